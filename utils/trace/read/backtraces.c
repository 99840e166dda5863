/* The callers of chosen calls, kept aside while a filtered copy that lacks them is made. */
#include "utils/trace/read/backtraces.h"

#include <xxhash.h>

static uint64_t key_of(const struct call *call)
{
	const uint64_t parts[] = { call->task, call->function, call->start };

	return XXH3_64bits(parts, sizeof(parts));
}

void backtraces_add(struct backtraces *all, const struct call *call, const function_ids *callers)
{
	uint32_t outer = 0;

	vector_for_each(function, callers) {
		uint64_t key = (uint64_t)outer << 32 | *function;

		if (!map_get(&all->link_numbers, key)) {
			vector_push(&all->links, (struct caller_link){ *function, outer });
			map_put(&all->link_numbers, key, all->links.count);
		}
		outer = map_get(&all->link_numbers, key);
	}
	if (outer)
		map_put(&all->innermost_links, key_of(call), outer);
}

bool backtraces_find(const struct backtraces *all, const struct call *call, function_ids *callers)
{
	uint32_t innermost = map_get(&all->innermost_links, key_of(call));

	for (uint32_t link = innermost; link; link = all->links.items[link - 1].outer)
		vector_push(callers, 0);

	size_t place = callers->count;

	for (uint32_t link = innermost; link; link = all->links.items[link - 1].outer)
		callers->items[--place] = all->links.items[link - 1].function;
	return innermost;
}

void backtraces_free(struct backtraces *all)
{
	vector_free(&all->links);
	map_free(&all->link_numbers);
	map_free(&all->innermost_links);
}
