/* What every view works from: one open trace and the output. */
#include "utils/view/view.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void view_note(struct view *view, const char *format, ...)
{
	char *note;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&note, format, arguments) >= 0)
		vector_push(&view->notes, note);
	va_end(arguments);
}

bool view_needs_times(const struct view *view, const char *what, struct error *error)
{
	return !trace_summary(view->trace)->untimed ||
	       fail(error, "%s needs times, but %s has none; record it without --clock none", what,
		    view->directory);
}

const char *view_arguments(struct view *view UNUSED, const struct call *call UNUSED)
{
	return NULL;
}

const char *view_results(struct view *view UNUSED, const struct call *call UNUSED)
{
	return NULL;
}

uint64_t task_number(const struct trace_task *task)
{
	return task->info.kind == TASK_GOROUTINE ? task->info.goid : task->info.tid;
}

struct short_text task_label(struct trace *trace, uint32_t task)
{
	const struct trace_task *known = trace_task(trace, task);
	struct short_text label;

	if (!task || (known->missing && !task_number(known)))
		snprintf(label.text, sizeof(label.text), "a task that is not in the trace");
	else if (known->info.kind == TASK_THREAD)
		snprintf(label.text, sizeof(label.text), "thread %" PRIu32, known->info.tid);
	else
		snprintf(label.text, sizeof(label.text), "%s %" PRIu64,
			 known->info.kind == TASK_GOROUTINE ? "goroutine" : "context",
			 known->info.goid);
	return label;
}

const char *file_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *task_program(struct trace *trace, uint32_t task)
{
	return file_base_name(
		trace_process(trace, trace_task(trace, task)->info.process)->executable);
}
