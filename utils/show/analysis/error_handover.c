/*
 * Tells whether an error came from another goroutine, and what caused a cancellation. Many errors
 * are variables that every failure shares, so there must be more evidence than an address.
 */
#include "utils/base/text.h"
#include "utils/show/analysis/following.h"

#define MOST_RIVALS 64

/* A group of goroutines keeps its first error, and a channel gives that first. */
static struct flow *first_of_descendants(struct following *following, uint64_t identity,
					 uint64_t since)
{
	uint32_t task = following->step->task;
	struct flow *flow = flow_look_up(following, OF_DESCENDANT, identity, task), *first = NULL,
		    *second = NULL;

	for (int i = 0; flow && i < MOST_RIVALS;
	     i++, flow = flow_numbered(following, flow->rival)) {
		if (flow->task == task || flow->identity != identity ||
		    task_of(following, flow->task)->start < since ||
		    (first && flow->origin.kind == ORIGIN_OF_CANCELLATION))
			continue;
		second = first;
		first = flow;
	}
	if (second)
		flow_doubt(following, first, second);
	return first;
}

/*
 * Another goroutine's error counts as passed to this one if that was started by the call or its
 * caller, or has just woken it. One that is fresh needs no such tie, until the collector may have
 * given its address to another.
 */
static struct flow *handed_over(struct following *following, uint64_t identity, bool *is_tied)
{
	const struct lane *lane = following->lane;
	uint32_t task = following->step->task;
	bool is_made = following_traits(following, following->step->call.function) & TRAIT_MAKES;
	size_t depth = lane->frames.count - MIN(lane->frames.count, 1U + is_made);
	uint64_t since =
		lane->frames.count ? lane->frames.items[depth].start : following->ended.start;

	*is_tied = following->ended.has_synchronised ||
		   (is_made && lane->frames.count && vector_last(&lane->frames)->has_synchronised);

	struct flow *flow = *is_tied ? first_of_descendants(following, identity, since) : NULL;

	if (flow)
		return flow;
	flow = flow_look_up(following, HELD_BY_TASK, identity, lane->waker);
	if (*is_tied && flow && flow->task == lane->waker && flow->task != task)
		return flow;
	flow = flow_look_up(following, FRESH_IN_PROCESS, identity,
			    task_of(following, task)->process);
	*is_tied = false;
	return flow && following->has_events && following->pauses < flow->pauses + 2 ? flow : NULL;
}

/* The failure whose task went straight on to wake this one, or one that their parent may take. */
static void seek_cause(struct following *following, struct flow *cancelled)
{
	const struct task_info *task = task_of(following, cancelled->task);
	struct flow *failure =
		flow_look_up(following, LAST_FAILURE_OF_TASK, 0, following->lane->waker);
	bool is_callers = following->lane->frames.count &&
			  (following_traits(following, following->step->call.function) &
			   (TRAIT_MAKES | TRAIT_LIBRARY));
	uint64_t since =
		is_callers ? vector_last(&following->lane->frames)->start : following->ended.start;

	if (failure && following->lane->woken >= since && failure->moved >= task->start &&
	    failure->moved <= following->lane->woken &&
	    (!failure->rested || failure->rested >= following->lane->woken)) {
		cancelled->origin.cause = failure->origin.source;
		return;
	}
	failure = task->parent ? flow_look_up(following, LAST_FAILURE_OF_CHILD, 0, task->parent)
			       : NULL;
	if (!failure || failure->task == task->parent)
		return;
	cancelled->next_cancelled = failure->first_cancelled;
	failure->first_cancelled = cancelled->number;
}

static void cross(struct following *following, struct flow *flow)
{
	bool is_made = following_traits(following, following->step->call.function) & TRAIT_MAKES;

	if (flow->task != following->step->task)
		flow_add_turn(following, flow, TURN_CROSSED,
			      is_made ? caller_of_ended(following) : following->ended.function);
	for (struct flow *cancelled = flow_numbered(following, flow->first_cancelled); cancelled;
	     cancelled = flow_numbered(following, cancelled->next_cancelled))
		cancelled->origin.cause = flow->origin.source;
	flow->first_cancelled = 0;
	vector_push(&following->moved, flow->number);
}

/* A library gives a goroutine the error of a stranger only as the cause of a cancelled context. */
static bool is_cancelled_by(struct following *following, const struct flow *flow)
{
	uint32_t function = following->step->call.function;
	const char *name = trace_function(following->trace, function)->name;
	unsigned traits = following_traits(following, function);

	return flow->task != following->step->task && !(traits & TRAIT_MAKES) &&
	       (starts_with(name, "context.") ||
		((traits & TRAIT_LIBRARY) && !strstr(name, "singleflight")));
}

void flow_begin_or_take_over(struct following *following)
{
	struct returned_error *error = &following->error;
	bool is_made = following_traits(following, following->step->call.function) & TRAIT_MAKES;
	struct error_source cause = { 0 };

	for (size_t i = is_made; i < error->count && !cause.function; i++) {
		bool is_tied;
		struct flow *flow = handed_over(following, error->identities[i], &is_tied);

		if (flow && (is_tied || !is_cancelled_by(following, flow))) {
			cross(following, flow);
			return;
		}
		cause = flow ? flow->origin.source : cause;
	}

	char *message = xasprintf("%s%s", buffer_text(&error->message), error->is_cut ? "..." : "");
	struct flow *flow =
		flow_begin(following,
			   error->is_cancellation || cause.function ? ORIGIN_OF_CANCELLATION
								    : ORIGIN_OF_FAILURE,
			   following_source(following, false), message);

	free(message);
	flow->origin.cause = cause;
	if (error->is_cancellation && !error->is_deadline && !cause.function)
		seek_cause(following, flow);
	vector_push(&following->moved, flow->number);
}
