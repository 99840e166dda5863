/* Gathers where the copies of each inlined function are, and which of them make a call. */
#include "utils/recording/plan/inlined.h"

#include "utils/base/text_set.h"
#include "utils/program/go/own_names.h"
#include "utils/program/go/runtime.h"
#include "utils/program/names/go_spelling.h"
#include "utils/recording/plan/planner.h"

struct gathering {
	struct binary *binary;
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

	function->is_hidden = function->is_hidden ||
			      strcmp(binary_display_name(gathering->binary, into), inlined) != 0;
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
	struct gathering gathering = { .binary = binary, .list = list };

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

static bool is_in_library(struct plan_file *file, const char *name, const char *host)
{
	size_t length = go_package_length(host);

	if (!file->own_names)
		file->own_names = own_names_create(file->binary);
	return !is_own_name(file->own_names, name) &&
	       (length != go_package_length(name) || strncmp(name, host, length) != 0);
}

bool planner_inlined_callers(struct plan_file *file, uint64_t address, bool calls_library,
			     struct buffer *names)
{
	struct source_frame frames[MAX_INLINE_DEPTH];
	const struct code_function *function = binary_info(file->binary)->runtime == RUNTIME_GC
						       ? binary_function_at(file->binary, address)
						       : NULL;

	if (!function)
		return false;

	const char *host = binary_display_name(file->binary, function->symbol);
	size_t count = binary_frames_at(file->binary, address, frames, COUNT_OF(frames));
	size_t in_library = 0;

	/* The last is the function itself. A wrapper's method may have more wrappers around it. */
	while (count && strcmp(frames[--count].function, host) != 0)
		;
	while (calls_library && in_library < count &&
	       is_in_library(file, frames[in_library].function, host))
		in_library++;
	for (size_t innermost = in_library ? in_library - 1 : 0; count-- > innermost;)
		buffer_printf(names, "%s\n", frames[count].function);
	return in_library;
}
