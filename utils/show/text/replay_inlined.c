/* Works out which inlined functions a line of replay stands in. */
#include "utils/show/text/replay_inlined.h"

static uint32_t location_of(struct view *view, const struct task_event *event)
{
	if (event->kind == EVENT_CREATE)
		return trace_task(view->trace, event->child)->info.created_at;
	return event->kind == EVENT_WAIT && !event->wait.began_earlier ? event->wait.location : 0;
}

/* The line's callers count only if they lead to the very call that the event is in. */
static void find_for_event(struct view *view, const struct step *step, text_list *callers)
{
	const char *host = trace_function(view->trace, step->call.function)->name;
	size_t count = 0;

	for (uint32_t id = location_of(view, &step->event); id;
	     id = trace_location(view->trace, id)->caller) {
		if (!strcmp(trace_location(view->trace, id)->function, host))
			count = callers->count;
		vector_insert(callers, 0, names_of_location(view->names, id));
	}
	while (callers->count > count)
		vector_remove(callers, 0);
}

void find_inlined_callers(struct view *view, const struct step *step, text_list *callers)
{
	callers->count = 0;
	if (step->kind == STEP_EVENT && step->depth)
		find_for_event(view, step, callers);
	if (step->kind != STEP_ENTRY ||
	    !has_inlined_callers(trace_function(view->trace, step->call.function)))
		return;
	names_of_inlined_callers(view->names, step->call.function, callers);
	callers->count -= names_is_as_source_calls(view->names, step->call.function);
}

size_t count_inlined_staying(const inlined_stack *open, uint32_t depth, const text_list *callers,
			     size_t *callers_open)
{
	size_t staying = open->count;

	while (staying && open->items[staying - 1].depth >= depth)
		staying--;
	for (*callers_open = 0; *callers_open < callers->count && staying < open->count &&
				open->items[staying].depth == depth &&
				!strcmp(open->items[staying].name, callers->items[*callers_open]);
	     staying++)
		++*callers_open;
	return staying;
}
