/*
 * An error that a call returns goes on from one that it got, if it is or wraps that one; otherwise
 * it begins there. A call gets errors from its callees, and from other goroutines.
 */
#include "utils/show/analysis/error_flow.h"

#include "utils/program/go/runtime_names.h"
#include "utils/show/analysis/following.h"
#include "utils/show/analysis/values.h"

/* Of too many, a call is the likeliest to pass on the first or the last. */
static void hold(struct lane *lane, uint64_t number)
{
	if (lane->held.count - vector_last(&lane->frames)->first_held >= MOST_HELD)
		vector_remove(&lane->held, vector_last(&lane->frames)->first_held + MOST_HELD / 2);
	vector_push(&lane->held, number);
}

/* Gives it to the caller of the call that has ended. */
static void pass_up(struct following *following, struct flow *flow)
{
	flow->task = following->step->task;
	flow->holder = caller_of_ended(following);
	flow->moved = following->step->time;
	flow->rested = 0;
	flow->pauses = following->pauses;
	if (following->lane->frames.count)
		hold(following->lane, flow->number);
}

/* The runtime's own panics have no value that is recorded, but an error may quote one. */
static void take_recovered(struct following *following, struct flow *flow)
{
	const char *quoted = strstr(buffer_text(&following->error.message), "runtime error: ");

	flow_add_turn(following, flow, TURN_RECOVERED, flow->holder);
	if (!quoted || *flow->first_message)
		return;
	free(flow->first_message);
	flow->first_message = xstrdup(quoted);
}

static void take_on_error(struct following *following, struct flow *flow)
{
	const struct returned_error *error = &following->error;
	bool is_made = following_traits(following, following->step->call.function) & TRAIT_MAKES;
	uint32_t maker = is_made ? caller_of_ended(following) : following->ended.function;

	if (flow->is_unwinding)
		take_recovered(following, flow);
	else if (flow->identity && flow->identity != error->identities[0] &&
		 flow->first_identity != error->identities[0])
		flow_add_turn(following, flow, TURN_WRAPPED, maker);
	if (flow->identity != error->identities[0]) {
		flow->is_fresh =
			error->count > 1 ||
			(is_made && maker &&
			 !go_initialises_package(trace_function(following->trace, maker)->name));
		free(flow->message);
		flow->message = xstrdup(buffer_text(&following->error.message));
	}
	flow->identity = error->identities[0];
	flow->first_identity = flow->first_identity ? flow->first_identity : flow->identity;
	flow->is_unwinding = false;
	flow->was_returned |= !is_made;
	pass_up(following, flow);
	flow_publish(following, flow);
}

static bool is_within(const struct returned_error *error, uint64_t identity)
{
	for (size_t i = 0; i < error->count; i++)
		if (error->identities[i] == identity)
			return true;
	return false;
}

/* As after fmt.Errorf("...: %v", err). A message that was cut has only the start of the other. */
static bool quotes(struct returned_error *error, const struct flow *flow)
{
	enum {
		TELLING_LENGTH = 24
	};
	const char *rest = buffer_text(&error->message);

	while (flow->message && (rest = strstr(rest, ": "))) {
		rest += strlen(": ");
		if (error->is_cut
			    ? strlen(rest) >= TELLING_LENGTH && starts_with(flow->message, rest)
			    : *rest && !strcmp(flow->message, rest))
			return true;
	}
	return false;
}

/* The flow that goes on in place of this one, which may be itself; or NULL. */
static struct flow *moved_for(const struct following *following, const struct flow *flow)
{
	vector_for_each(number, &following->moved) {
		struct flow *moved = flow_numbered(following, *number);

		if (moved == flow || (!flow->is_fresh && moved->first_identity == flow->identity))
			return moved;
	}
	return NULL;
}

/* Those of held[first, end) that the error goes on from, the latest first. */
static void find_among_held(struct following *following, size_t first, size_t end, bool only_fresh)
{
	const uint64_t *held = following->lane->held.items;

	for (size_t i = end; i-- > first;) {
		const struct flow *flow = flow_numbered(following, held[i]);

		if (!flow || (!flow->is_fresh && only_fresh) ||
		    !is_within(&following->error, flow->identity))
			continue;
		if (moved_for(following, flow))
			flow_doubt(following, moved_for(following, flow), flow);
		else
			vector_push(&following->moved, flow->number);
	}
	for (size_t i = end; i-- > first && !following->moved.count && !only_fresh;) {
		const struct flow *flow = flow_numbered(following, held[i]);

		if (flow &&
		    (flow->is_unwinding || flow->first_identity == following->error.identities[0] ||
		     quotes(&following->error, flow)))
			vector_push(&following->moved, flow->number);
	}
}

static void take_error(struct following *following)
{
	struct lane *lane = following->lane;
	bool is_made = following_traits(following, following->step->call.function) & TRAIT_MAKES;
	size_t own = following->ended.first_held;
	size_t callers = lane->frames.count ? vector_last(&lane->frames)->first_held : 0;

	following->moved.count = 0;
	find_among_held(following, own, lane->held.count, false);
	/* It may have been given the error, or have been called by one that was. */
	if (!following->moved.count)
		find_among_held(following, callers, own, !is_made);
	if (!following->moved.count && is_made && lane->frames.count > 1)
		find_among_held(following, vector_last(&lane->frames)[-1].first_held, callers,
				true);
	if (!following->moved.count)
		flow_begin_or_take_over(following);
	following->origins->given_up += is_made && following->error.wraps_more;
	lane->held.count = own;
	vector_for_each(number, &following->moved)
		take_on_error(following, flow_numbered(following, *number));
}

static void take_unwinding(struct following *following)
{
	const struct call *call = &following->step->call;
	const struct trace_task *task = trace_task(following->trace, call->task);
	struct lane *lane = following->lane;
	struct flow *flow = lane->held.count > following->ended.first_held
				    ? flow_numbered(following, *vector_last(&lane->held))
				    : NULL;
	const char *name = trace_function(following->trace, call->function)->name;
	struct buffer message = { 0 };

	if (strcmp(name, GO_PANICS) == 0)
		format_values(following->decoder, call->function, call->args, 0, NULL, &message);
	if (!flow || !flow->is_unwinding) {
		flow = flow_begin(following, ORIGIN_OF_PANIC, following_source(following, true),
				  buffer_text(&message));
		flow->is_unwinding = flow->was_returned = true;
		flow->is_ignored = (task->finished && call->end >= task->end) ||
				   strcmp(name, GO_ENDS_GOROUTINE) == 0 ||
				   starts_with(name, "testing.");
	} else if (strcmp(name, GO_PANICS) == 0) {
		/* What was unwound first came from a deferred call that this panic ran. */
		flow_add_turn(following, flow, TURN_REPANICKED, flow->origin.source.function);
		flow->origin.source = following_source(following, true);
		free(flow->first_message);
		flow->first_message = xstrdup(buffer_text(&message));
	}
	buffer_free(&message);
	lane->held.count = following->ended.first_held;
	pass_up(following, flow);
}

/* From the results, or else the arguments, of the call that is being taken. */
static bool read_error(struct following *following, bool in_results)
{
	const struct call *call = &following->step->call;
	uint32_t process = task_of(following, following->step->task)->process;

	following->error.has_many_tables =
		trace_process(following->trace, process)->runtime == RUNTIME_GCCGO;
	return returned_error_read(&following->error, following->decoder, call->function,
				   in_results, in_results ? call->results : call->args);
}

static void take_exit(struct following *following, const struct step *step)
{
	struct lane *lane = following->lane;
	unsigned traits = following_traits(following, step->call.function);

	following->ended = lane->frames.items[--lane->frames.count];
	following->ended.has_synchronised |= !!(traits & TRAIT_SYNCHRONISES);
	if (step->call.exit == EXIT_UNWOUND &&
	    task_of(following, step->task)->kind == TASK_GOROUTINE)
		take_unwinding(following);
	else if ((traits & TRAIT_RETURNS_ERRORS) && !following->ended.is_in_maker &&
		 read_error(following, true))
		take_error(following);
	else
		lane->held.count = following->ended.first_held;
	if (lane->frames.count) {
		vector_last(&lane->frames)->has_synchronised |= following->ended.has_synchronised;
		return;
	}
	map_remove(&following->lanes, step->task);
	vector_free(&lane->frames);
	vector_free(&lane->held);
	free(lane);
}

/* A call holds the error that it was given, too. */
static void take_argument(struct following *following, struct lane *lane, size_t callers)
{
	if (!read_error(following, false))
		return;
	for (size_t i = lane->held.count; i-- > callers;) {
		const struct flow *flow = flow_numbered(following, lane->held.items[i]);

		if (flow && flow->identity == following->error.identities[0]) {
			hold(lane, flow->number);
			return;
		}
	}
}

static void take_entry(struct following *following, const struct step *step)
{
	struct lane *lane = following->lane;

	if (!lane)
		map_put_pointer(&following->lanes, step->task, lane = xcalloc(1, sizeof(*lane)));

	const struct error_frame *caller = lane->frames.count ? vector_last(&lane->frames) : NULL;
	struct error_frame frame = {
		.start = step->call.start,
		.function = names_representative(following->names, step->call.function),
		.first_held = (uint32_t)lane->held.count,
		.is_in_maker =
			caller && (caller->is_in_maker ||
				   (following_traits(following, caller->function) & TRAIT_MAKES)),
	};
	size_t callers = caller ? caller->first_held : 0;

	vector_push(&lane->frames, frame);
	if (callers < lane->held.count &&
	    (following_traits(following, step->call.function) & TRAIT_TAKES_ERRORS))
		take_argument(following, lane, callers);
}

/* Unless it has unwound a call, it began in the one that is open. A library's do not count. */
static void take_recovery(struct following *following)
{
	struct lane *lane = following->lane;
	const struct error_frame *frame = vector_last(&lane->frames);
	struct flow *flow = lane->held.count > frame->first_held
				    ? flow_numbered(following, *vector_last(&lane->held))
				    : NULL;

	if ((flow && flow->is_unwinding) ||
	    (following_traits(following, frame->function) & TRAIT_LIBRARY))
		return;
	flow = flow_begin(following, ORIGIN_OF_PANIC, (struct error_source){ frame->function, 0 },
			  "");
	flow->is_unwinding = flow->was_returned = true;
	pass_up(following, flow);
}

static void take_wait(struct following *following, const struct task_event *event)
{
	const struct wait_info *wait = &event->wait;
	struct flow *failure =
		flow_look_up(following, LAST_FAILURE_OF_TASK, 0, following->step->task);

	if (failure && !failure->rested)
		failure->rested = event->time - wait->runnable - wait->blocked;
	if (!following->lane)
		return;
	following->lane->waker = wait->waker;
	following->lane->woken = event->time - wait->runnable;
	vector_last(&following->lane->frames)->has_synchronised |= wait->cause == WAKE_TASK;
}

static void take_event(struct following *following, const struct task_event *event)
{
	following->pauses += event->kind == EVENT_PAUSE;
	following->has_events |= event->kind == EVENT_WAIT && event->wait.hold == HOLD_NONE;
	if (event->kind == EVENT_WAIT && event->wait.cause != WAKE_NONE)
		take_wait(following, event);
	else if (event->kind == EVENT_RECOVERY && following->lane)
		take_recovery(following);
}

bool trace_has_errors_recorded(const struct trace *trace)
{
	struct value_decoder *decoder = trace_value_decoder(trace);
	bool has_any = false;

	for (uint32_t id = 1; id <= trace_summary(trace)->functions && !has_any; id++)
		has_any = function_has_errors(decoder, id, true);
	value_decoder_free(decoder);
	return has_any;
}

void error_flow_follow(struct origins *origins, struct trace *trace, struct names *names)
{
	struct following following = {
		.origins = origins,
		.trace = trace,
		.names = names,
		.decoder = trace_value_decoder(trace),
		.flows = xcalloc(FOLLOWED, sizeof(struct flow)),
		.traits = xcalloc((size_t)trace_summary(trace)->functions + 1, 1),
	};
	struct trace_walk *walk = trace_walk_begin(
		trace, &(struct walk_options){ .hidden_events = true, .causes = true });

	origins_start(origins);
	while ((following.step = trace_walk_next(walk))) {
		following.lane = map_get_pointer(&following.lanes, following.step->task);
		if (following.step->kind == STEP_ENTRY)
			take_entry(&following, following.step);
		else if (following.step->kind == STEP_EVENT)
			take_event(&following, &following.step->event);
		else if (following.lane)
			take_exit(&following, following.step);
	}
	trace_walk_end(walk);
	for (size_t i = 1; i <= FOLLOWED; i++)
		flow_count_in(&following, &following.flows[(following.flow_count + i) % FOLLOWED]);
	origins_sort(origins);
	value_decoder_free(following.decoder);
	buffer_free(&following.error.message);
	vector_free(&following.moved);
	map_free(&following.index);
	map_free(&following.lanes);
	free(following.flows);
	free(following.traits);
}
