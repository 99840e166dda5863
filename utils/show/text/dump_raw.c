/* One line for each entry, exit and event, task by task. */
#include <inttypes.h>

#include "utils/base/escape.h"
#include "utils/show/text/dump.h"
#include "utils/show/text/events.h"

static const char *const origin_words[] = {
	[ORIGIN_ENTERED] = "",
	[ORIGIN_INHERITED] = " inherited",
	[ORIGIN_UNDER_WAY] = " under-way",
};

static const char *const exit_words[] = {
	[EXIT_RETURN] = "",	   [EXIT_UNWOUND] = " unwound", [EXIT_OPEN] = " open",
	[EXIT_JUMPED] = " jumped", [EXIT_LOST] = " lost",
};

/* `labels` keeps each function's "name(address) depth: " from when it is first needed. */
static void print_call(struct view *view, struct buffer *labels, const struct step *step)
{
	const struct call *call = &step->call;
	struct buffer *label = &labels[call->function];
	struct output *out = view->out;
	bool is_entry = step->kind == STEP_ENTRY;
	const char *values = is_entry ? view_arguments(view, call) : view_results(view, call);

	if (unlikely(!label->bytes)) {
		buffer_add_printable(label, names_text(view->names, call->function));
		buffer_printf(label, "(%" PRIx64 ") depth: ",
			      trace_function(view->trace, call->function)->address);
	}
	output_text(out, is_entry ? "[entry] " : "[exit ] ");
	output_bytes(out, label->bytes, label->size);
	output_number(out, step->depth);
	output_text(out, is_entry ? origin_words[call->origin] : exit_words[call->exit]);
	output_text(out, step->is_outside_range ? " outside-range\n" : "\n");
	if (values)
		output_printf(out, "  %s: %s\n", is_entry ? "args" : "results", values);
}

bool dump_raw(struct view *view, struct error *error UNUSED)
{
	struct trace_walk *walk =
		trace_walk_begin(view->trace, &(struct walk_options){ .order = WALK_BY_TASK });
	struct output *out = view->out;
	size_t functions = (size_t)trace_summary(view->trace)->functions + 1;
	struct buffer text = { 0 }, *labels = xcalloc(functions, sizeof(*labels));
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
			print_call(view, labels, step);
			continue;
		}
		text.size = 0;
		describe_event(view, step->task, &step->event, &text);
		output_printf(out, "[event] %s\n", buffer_text(&text));
	}
	trace_walk_end(walk);
	for (size_t id = 0; id < functions; id++)
		buffer_free(&labels[id]);
	free(labels);
	buffer_free(&text);
	return true;
}
