/* One line for each entry, exit and event, task by task. */
#include <inttypes.h>

#include "utils/view/dump.h"
#include "utils/view/events.h"

static const char *const origin_words[] = {
	[ORIGIN_ENTERED] = "",
	[ORIGIN_INHERITED] = " inherited",
	[ORIGIN_UNDER_WAY] = " under-way",
};

static const char *const exit_words[] = {
	[EXIT_RETURN] = "",	   [EXIT_UNWOUND] = " unwound", [EXIT_OPEN] = " open",
	[EXIT_JUMPED] = " jumped", [EXIT_LOST] = " lost",
};

static void print_call(struct view *view, const struct step *step)
{
	const struct call *call = &step->call;
	bool is_entry = step->kind == STEP_ENTRY;
	const char *values = is_entry ? view_arguments(view, call) : view_result_list(view, call);

	output_printf(view->out, "[%s] %s(%" PRIx64 ") depth: %" PRIu32 "%s%s\n",
		      is_entry ? "entry" : "exit ", names_text(view->names, call->function),
		      trace_function(view->trace, call->function)->address, step->depth,
		      is_entry ? origin_words[call->origin] : exit_words[call->exit],
		      step->is_outside_range ? " outside-range" : "");
	if (values)
		output_printf(view->out, "  %s: %s\n", is_entry ? "args" : "results", values);
}

bool dump_raw(struct view *view, struct error *error UNUSED)
{
	struct trace_walk *walk =
		trace_walk_begin(view->trace, &(struct walk_options){ .order = WALK_BY_TASK });
	struct output *out = view->out;
	struct buffer text = { 0 };
	const struct trace_task *task = NULL;
	const struct step *step;

	while (!out->is_closed && (step = trace_walk_next(walk))) {
		if (!task || task->id != step->task) {
			task = trace_task(view->trace, step->task);
			output_printf(out, "reading %s of process %" PRIu32 "\n",
				      task_label(view->trace, step->task).text, task->pid);
		}

		char *at = put_timestamp(output_room(out, 3 * MAX_NUMBER_SIZE), step->time, 0);

		at = put_right_aligned(put_text(at, " "), task_number(task), 6);
		out->next = put_text(at, ": ");
		if (step->kind != STEP_EVENT) {
			print_call(view, step);
			continue;
		}
		text.size = 0;
		describe_event(view, step->task, &step->event, &text);
		output_printf(out, "[event] %s\n", buffer_text(&text));
	}
	trace_walk_end(walk);
	buffer_free(&text);
	return true;
}
