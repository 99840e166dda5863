/* Gathers, for each inlined function, where its copies are. */
#include "utils/recording/plan/inlined.h"

#include "utils/base/text_set.h"
#include "utils/program/names/go_spelling.h"

struct gathering {
	inlined_list *list;
	struct text_set names; /* numbered as the list is, but from 1 */
	struct map numbers; /* the same by a name's address, which is quicker and mostly repeats */
};

static void add_copy(void *context, const char *inlined, const char *into)
{
	struct gathering *gathering = context;
	size_t number = map_get(&gathering->numbers, (uintptr_t)inlined);

	if (!number) {
		number = text_set_add(&gathering->names, inlined);
		map_put(&gathering->numbers, (uintptr_t)inlined, number);
	}
	if (number > gathering->list->count)
		vector_push(gathering->list, (struct inlined_function){ .name = inlined });

	struct inlined_function *function = &gathering->list->items[number - 1];

	if (function->holder_count > NAMED_HOLDERS)
		return;
	/* Overloads and clones share a name. */
	for (size_t i = 0; i < function->holder_count; i++)
		if (strcmp(function->holders[i], into) == 0)
			return;
	if (function->holder_count == NAMED_HOLDERS) {
		buffer_add_text(&function->into, " and others");
	} else {
		buffer_add_text(&function->into, function->holder_count ? ", " : "");
		go_add_short_name(&function->into, into);
		function->holders[function->holder_count] = into;
	}
	function->holder_count++;
}

void find_inlined(struct binary *binary, inlined_list *list)
{
	struct gathering gathering = { .list = list };

	binary_visit_inlined(binary, add_copy, &gathering);
	text_set_free(&gathering.names);
	map_free(&gathering.numbers);
}

void inlined_list_free(inlined_list *list)
{
	vector_for_each(function, list)
		buffer_free(&function->into);
	vector_free(list);
}
