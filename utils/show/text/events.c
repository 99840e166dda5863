/* Puts a task's events into words. */
#include "utils/show/text/events.h"

#include <inttypes.h>

#include "utils/base/text.h"
#include "utils/base/units.h"
#include "utils/show/text/gauges.h"
#include "utils/trace/filter/kernel_events.h"

/* Every wake-up takes the scheduler a moment, which is not worth words. */
#define NOTABLE_RUNNABLE_TIME (100 * NS_PER_US)

void describe_location(const struct trace *trace, uint32_t location, struct buffer *text)
{
	const struct location_info *where = trace_location(trace, location);

	if (where->line)
		buffer_printf(text, " at %s:%" PRIu32, file_base_name(where->file), where->line);
}

void describe_peer(const struct trace *trace, uint32_t peer, struct buffer *text)
{
	if (peer)
		buffer_printf(text, " for %s", trace_text(trace, peer));
}

void describe_start(const struct view *view, uint32_t task, struct buffer *text)
{
	const struct task_info *info = &trace_task(view->trace, task)->info;

	if (info->is_from_timer) {
		buffer_add_text(text, ", started by a timer");
		if (info->parent_call)
			buffer_printf(text, " that %s set",
				      names_text(view->names, info->parent_call));
		return;
	}
	if (!info->created_at && !info->parent_call)
		return;
	buffer_printf(text, ", started by %s",
		      info->created_at ? names_of_location(view->names, info->created_at)
				       : names_text(view->names, info->parent_call));
	describe_location(view->trace, info->created_at, text);
}

const char *wake_cause_words(enum wake_cause cause)
{
	static const char *const words[] = {
		[WAKE_NETWORK] = "the network",
		[WAKE_TIMER] = "a timer",
		[WAKE_RUNTIME] = "the runtime",
	};

	return words[cause];
}

static void describe_waker(const struct view *view, const struct wait_info *wait,
			   struct buffer *text)
{
	if (wait->cause != WAKE_TASK) {
		buffer_add_text(text, wake_cause_words(wait->cause));
		return;
	}
	buffer_add_text(text, task_label(view->trace, wait->waker).text);
	if (wait->waker_call)
		buffer_printf(text, " in %s", names_text(view->names, wait->waker_call));
}

static void add_duration(const struct view *view, uint64_t duration, struct buffer *text)
{
	if (!trace_summary(view->trace)->untimed)
		buffer_printf(text, "%s ", brief_time(duration).text);
}

static void describe_wait(const struct view *view, const struct wait_info *wait,
			  struct buffer *text)
{
	const char *reason = trace_text(view->trace, wait->reason);

	/* The kernel's events are spelled as uftrace spells them. */
	if (starts_with(reason, "linux:")) {
		buffer_add_text(text, reason);
		if (wait->hold == HOLD_QUOTA)
			buffer_add_text(text, " (CPU quota)");
		else if (wait->is_preemption && !strcmp(reason, "linux:schedule"))
			buffer_add_text(text, " (pre-empted)");
		return;
	}
	add_duration(view, wait->blocked ? wait->blocked : wait->runnable, text);
	buffer_add_text(text, reason);
	describe_peer(view->trace, wait->peer, text);
	if (view->srcline)
		describe_location(view->trace, wait->location, text);
	if (wait->cause != WAKE_NONE) {
		buffer_add_text(text, ", woken by ");
		describe_waker(view, wait, text);
	}
	if (wait->blocked && wait->runnable >= NOTABLE_RUNNABLE_TIME)
		buffer_printf(text, ", then %s runnable", brief_time(wait->runnable).text);
	if (wait->unfinished)
		buffer_add_text(text, ", still waiting at the end");
}

static void describe_creation(const struct view *view, uint32_t task, uint32_t child_id,
			      struct buffer *text)
{
	const struct trace_task *child = trace_task(view->trace, child_id);

	if (!child->missing && child->pid != trace_task(view->trace, task)->pid) {
		buffer_printf(text, "started process %" PRIu32, child->pid);
		return;
	}
	buffer_printf(text, "%sstarted %s", child->info.kind == TASK_GOROUTINE ? "go: " : "",
		      task_label(view->trace, child_id).text);
	if (view->srcline)
		describe_location(view->trace, child->info.created_at, text);
}

static void describe_loss(const struct loss_info *lost, struct buffer *text)
{
	if (lost->records)
		buffer_printf(text, "LOST %" PRIu64 " records!!", lost->records);
	else if (lost->events)
		buffer_printf(text, "LOST %" PRIu64 " events!!", lost->events);
	else
		buffer_add_text(text, "records may be LOST!!");
}

void describe_event(const struct view *view, uint32_t task, const struct task_event *event,
		    struct buffer *text)
{
	switch (event->kind) {
	case EVENT_THREAD:
		buffer_printf(text, "now on thread %" PRIu32, event->tid);
		break;
	case EVENT_CREATE:
		describe_creation(view, task, event->child, text);
		break;
	case EVENT_WAIT:
		describe_wait(view, &event->wait, text);
		break;
	case EVENT_PAUSE:
		add_duration(view, event->pause.duration, text);
		buffer_printf(text, "stop-the-world pause: %s",
			      trace_text(view->trace, event->pause.reason));
		break;
	case EVENT_LOST:
		describe_loss(&event->lost, text);
		break;
	case EVENT_NOTICE:
		buffer_add_text(text, trace_text(view->trace, event->notice));
		break;
	case EVENT_GAUGE:
		buffer_printf(text, "%s (", gauge_event_name(&event->gauge));
		describe_gauge_values(&event->gauge, text);
		buffer_add_byte(text, ')');
		break;
	case EVENT_COST:
	case EVENT_SAMPLE:
	case EVENT_STANDING:
	case EVENT_ALLOCATION:
	case EVENT_ASSIST:
	case EVENT_TRANSFER:
	case EVENT_RECOVERY:
		break;
	}
}

uint64_t event_duration(const struct task_event *event)
{
	if (event->kind == EVENT_WAIT)
		return event->wait.blocked + event->wait.runnable;
	return event->kind == EVENT_PAUSE ? event->pause.duration : 0;
}

bool event_is_clutter(const struct view *view, const struct step *step, bool outside_calls_too)
{
	const struct task_event *event = &step->event;

	if (event->kind == EVENT_LOST || event->kind == EVENT_PAUSE || view->show_noise)
		return false;
	if (event->kind == EVENT_CREATE && trace_task(view->trace, event->child)->info.is_system)
		return true;
	return !step->depth &&
	       (!outside_calls_too || trace_task(view->trace, step->task)->info.is_system);
}

static bool was_recorded(const struct trace *trace, const struct kernel_event_name *known)
{
	const struct trace_summary *summary = trace_summary(trace);
	const char *fact =
		trace_fact(trace, known->event == KERNEL_SWITCH ? SWITCHES_FACT : TASK_EVENTS_FACT);

	if (known->event != KERNEL_SWITCH)
		return fact && strstr(fact, known->name);
	/* Neither a Go program's trace nor uftrace.data says whether it has waits. */
	return fact ? !strcmp(fact, "recorded") : summary->has_goroutines || !summary->size;
}

char *describe_missing_events(const struct view *view)
{
	for (const struct kernel_event_name *known = kernel_event_names; known->name; known++)
		if (known->event & filter_kernel_events(view->filter) &&
		    !was_recorded(view->trace, known))
			return xasprintf("the trace has no %s events; give -E when recording",
					 known->name);
	return NULL;
}
