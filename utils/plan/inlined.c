/* Gathers, for each inlined function, where its copies are. */
#include "utils/plan/inlined.h"

#include "utils/base/map.h"

#define NAMED_PLACES 3

struct gathering {
	inlined_list *list;
	struct map index_of_name; /* by hash, counted from 1 */
};

static uint64_t hash_of(const char *name)
{
	uint64_t hash = 0xcbf29ce484222325U;

	for (; *name; name++)
		hash = (hash ^ (uint8_t)*name) * 0x100000001b3U;
	return hash;
}

static void add_copy(void *context, const char *inlined, const char *into)
{
	struct gathering *gathering = context;
	uint64_t hash = hash_of(inlined);
	size_t index = map_get(&gathering->index_of_name, hash);

	if (!index) {
		vector_push(gathering->list, (struct inlined_function){ .name = xstrdup(inlined) });
		index = gathering->list->count;
		map_put(&gathering->index_of_name, hash, index);
	}

	struct inlined_function *function = &gathering->list->items[index - 1];

	if (function->into_count > NAMED_PLACES || strstr(buffer_text(&function->into), into))
		return;
	if (function->into_count++ == NAMED_PLACES)
		buffer_add_text(&function->into, " and others");
	else
		buffer_printf(&function->into, "%s%s", function->into.size ? ", " : "", into);
}

void find_inlined(struct binary *binary, inlined_list *list)
{
	struct gathering gathering = { .list = list };

	binary_visit_inlined(binary, add_copy, &gathering);
	map_free(&gathering.index_of_name);
}

void inlined_list_free(inlined_list *list)
{
	vector_for_each(function, list) {
		free(function->name);
		buffer_free(&function->into);
	}
	vector_free(list);
}
