/* The named values that formats with attributes give to a call or an event. */
#include "utils/show/export/details.h"

#include <inttypes.h>
#include <stdio.h>

#include "utils/show/text/events.h"
#include "utils/show/text/gauges.h"

const char *exit_word(enum call_exit how)
{
	static const char *const words[] = {
		[EXIT_RETURN] = "return", [EXIT_UNWOUND] = "unwound", [EXIT_OPEN] = "open",
		[EXIT_JUMPED] = "jumped", [EXIT_LOST] = "lost",
	};

	return words[how];
}

const char *origin_word(enum call_origin origin)
{
	static const char *const words[] = {
		[ORIGIN_ENTERED] = "entered",
		[ORIGIN_INHERITED] = "inherited",
		[ORIGIN_UNDER_WAY] = "under way",
	};

	return words[origin];
}

const char *event_name(const struct view *view, const struct task_event *event)
{
	if (event->kind == EVENT_CREATE)
		return trace_task(view->trace, event->child)->info.kind == TASK_GOROUTINE ? "go"
											  : "spawn";
	if (event->kind == EVENT_LOST)
		return "lost records";
	if (event->kind == EVENT_GAUGE)
		return gauge_event_name(&event->gauge);
	if (event->kind == EVENT_NOTICE)
		return trace_text(view->trace, event->notice);
	return trace_text(view->trace,
			  event->kind == EVENT_WAIT ? event->wait.reason : event->pause.reason);
}

void details_add_number(struct details *details, const char *key, uint64_t number)
{
	details->items[details->count++] = (struct detail){ key, false, number };
}

void details_add_text(struct details *details, const char *key, const char *text)
{
	if (!text)
		return;
	details->items[details->count++] = (struct detail){ key, true, details->texts.size };
	buffer_add(&details->texts, text, strlen(text) + 1);
}

static void add_source(struct details *details, const char *file, uint32_t line)
{
	if (!line)
		return;
	details_add_text(details, "file", file);
	details_add_number(details, "line", line);
}

static void add_location(struct details *details, const struct trace *trace, uint32_t id)
{
	const struct location_info *location = trace_location(trace, id);

	add_source(details, location->file, location->line);
}

void details_of_call(struct details *details, struct view *view, const struct call *call)
{
	details_clear(details);
	details_add_text(details, "arguments", view_arguments(view, call));
	details_add_text(details, "results", view_result_list(view, call));
	if (call->origin != ORIGIN_ENTERED)
		details_add_text(details, "origin", origin_word(call->origin));
	if (call->exit != EXIT_RETURN)
		details_add_text(details, "exit", exit_word(call->exit));
	if (view->srcline) {
		const struct function_info *function = trace_function(view->trace, call->function);

		add_source(details, function->file, function->line);
	}
}

static void add_wait(struct details *details, struct view *view, const struct wait_info *wait)
{
	details_add_text(details, "woken_by",
			 wait->cause == WAKE_TASK ? task_label(view->trace, wait->waker).text
						  : wake_cause_words(wait->cause));
	if (wait->waker_call)
		details_add_text(details, "woken_in", names_text(view->names, wait->waker_call));
	if (wait->object) {
		char address[MAX_NUMBER_SIZE];

		snprintf(address, sizeof(address), "0x%" PRIx64, wait->object);
		details_add_text(details, "object", address);
	}
	add_location(details, view->trace, wait->location);
	if (wait->unfinished)
		details_add_text(details, "exit", exit_word(EXIT_OPEN));
}

void details_of_event(struct details *details, struct view *view, const struct task_event *event)
{
	details_clear(details);
	if (event->kind == EVENT_WAIT) {
		add_wait(details, view, &event->wait);
	} else if (event->kind == EVENT_CREATE) {
		details_add_text(details, "started", task_label(view->trace, event->child).text);
		add_location(details, view->trace,
			     trace_task(view->trace, event->child)->info.created_at);
	} else if (event->kind == EVENT_LOST) {
		details_add_number(details, "records", event->lost.records);
	} else if (event->kind == EVENT_GAUGE) {
		struct buffer values = { 0 };

		describe_gauge_values(&event->gauge, &values);
		details_add_text(details, "values", buffer_text(&values));
		buffer_free(&values);
	}
}
