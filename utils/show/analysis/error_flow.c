/*
 * An error that a call returns goes on from one that it got, if it is or wraps that one; otherwise
 * it begins there. A call gets errors from its callees, and from other goroutines. Many errors are
 * variables that every failure shares, so for another goroutine's there must be more evidence than
 * an address: see handed_over().
 */
#include "utils/show/analysis/error_flow.h"

#include "utils/program/go/runtime_names.h"
#include "utils/show/analysis/values.h"
#include "utils/trace/values/returned_error.h"

/* So many errors are followed at once. An old one is then counted as it stands. */
#define FOLLOWED 32768
#define MOST_HELD 64 /* by one call */
#define MOST_RIVALS 64

/* An error from its origin on. They are numbered from 1. */
struct flow {
	uint64_t number;
	struct origin origin;
	char *first_message, *message;
	uint64_t identity, first_identity;
	uint64_t published,
		rival;	 /* its key as a descendant's, and the flow that had that before */
	uint64_t rested; /* when its task first waited since it moved, or 0 */
	uint32_t route;
	uint32_t task, holder;	/* the function that has it now, or 0 */
	uint64_t moved, pauses; /* when it last did, and how many there had been */
	uint64_t first_cancelled, next_cancelled; /* a list of those that may be its doing */
	bool is_fresh;				  /* it was made for this one failure */
	bool was_returned, is_unwinding, is_ignored;
};

struct error_frame {
	uint64_t start;
	uint32_t function;
	uint32_t first_held;
	bool has_synchronised; /* with other goroutines */
	bool is_in_maker;
};

struct lane {
	VECTOR(struct error_frame) frames;
	VECTOR(uint64_t) held; /* flows, by the frame that got them */
	uint32_t waker;	       /* of its last wait */
	uint64_t woken;
};

enum function_trait {
	TRAIT_KNOWN = 1 << 0,
	TRAIT_MAKES = 1 << 1,
	TRAIT_SYNCHRONISES = 1 << 2,
	TRAIT_LIBRARY = 1 << 3,
	TRAIT_RETURNS_ERRORS = 1 << 4,
	TRAIT_TAKES_ERRORS = 1 << 5,
};

/* What flows are looked up by, beside an identity and a task. */
enum key_kind {
	FRESH_IN_PROCESS,
	OF_DESCENDANT,
	HELD_BY_TASK,
	LAST_FAILURE_OF_CHILD, /* these two with no identity */
	LAST_FAILURE_OF_TASK,
};

struct following {
	struct origins *origins;
	struct trace *trace;
	struct names *names;
	struct value_decoder *decoder;
	struct flow *flows; /* a ring */
	uint64_t flow_count, pauses;
	bool has_events;
	struct map index; /* flows by key_of() */
	struct map lanes; /* by task, while it has calls open */
	uint8_t *traits;
	/* Of the step that is being taken. */
	const struct step *step;
	struct lane *lane;
	struct error_frame ended;
	struct returned_error error;
	VECTOR(uint64_t) moved;
};

static unsigned traits_of(struct following *following, uint32_t id)
{
	const struct function_info *function = trace_function(following->trace, id);

	if (unlikely(!following->traits[id]))
		following->traits[id] =
			TRAIT_KNOWN | (go_makes_error(function->name) ? TRAIT_MAKES : 0) |
			(go_synchronises(function->name) ? TRAIT_SYNCHRONISES : 0) |
			(function->flags & FUNCTION_LIBRARY ? TRAIT_LIBRARY : 0) |
			(function_has_errors(following->decoder, id, true) ? TRAIT_RETURNS_ERRORS
									   : 0) |
			(function_has_errors(following->decoder, id, false) ? TRAIT_TAKES_ERRORS
									    : 0);
	return following->traits[id];
}

static const struct task_info *task_of(const struct following *following, uint32_t task)
{
	return &trace_task(following->trace, task)->info;
}

/* NULL once it has been counted. */
static struct flow *flow_of(const struct following *following, uint64_t number)
{
	struct flow *flow = &following->flows[number % FOLLOWED];

	return number && flow->number == number ? flow : NULL;
}

static uint64_t key_of(enum key_kind kind, uint64_t identity, uint32_t owner)
{
	return identity + ((uint64_t)owner << 3 | kind) * UINT64_C(0xd6e8feb86659fd93);
}

static struct flow *look_up(const struct following *following, enum key_kind kind,
			    uint64_t identity, uint32_t owner)
{
	return flow_of(following, map_get(&following->index, key_of(kind, identity, owner)));
}

static void count_flow(struct following *following, struct flow *flow)
{
	if (flow->was_returned && !flow->is_ignored)
		origins_count(following->origins, &flow->origin, flow->first_message,
			      origins_turn(following->origins, flow->route,
					   flow->is_unwinding ? TURN_RECOVERED : TURN_STOPPED,
					   flow->holder));
	free(flow->first_message);
	free(flow->message);
}

static void forget_counted(struct following *following)
{
	struct map kept = { 0 };

	map_for_each(entry, &following->index)
		if (flow_of(following, entry->value))
			map_put(&kept, entry->key, entry->value);
	map_free(&following->index);
	following->index = kept;
}

static uint32_t caller_of_ended(const struct following *following)
{
	const struct lane *lane = following->lane;

	return lane->frames.count ? vector_last(&lane->frames)->function : 0;
}

static bool is_held(const struct following *following, const struct flow *flow)
{
	const struct lane *lane =
		flow->number ? map_get_pointer(&following->lanes, flow->task) : NULL;

	for (size_t i = 0; lane && i < MIN(lane->held.count, 4 * (size_t)MOST_HELD); i++)
		if (lane->held.items[i] == flow->number)
			return true;
	return false;
}

/* Counts the flow that was there, and spares a few that an open call still holds. */
static struct flow *take_room(struct following *following)
{
	for (int tries = 8;; tries--) {
		struct flow *flow = &following->flows[++following->flow_count % FOLLOWED];
		bool is_in_use = is_held(following, flow);

		if (following->flow_count % FOLLOWED == 0)
			forget_counted(following);
		if (is_in_use && tries)
			continue;
		following->origins->given_up += is_in_use;
		count_flow(following, flow);
		return flow;
	}
}

static struct flow *begin_flow(struct following *following, enum origin_kind kind,
			       struct error_source source, const char *message)
{
	struct flow *flow = take_room(following);

	*flow = (struct flow){ .number = following->flow_count,
			       .origin = { kind, source, .first_time = following->flow_count },
			       .first_message = xstrdup(message),
			       .task = following->step->task };
	return flow;
}

/* For an error or a panic that came out of the call that has ended. */
static struct error_source source_of_ended(struct following *following, bool is_panic)
{
	unsigned traits = traits_of(following, following->step->call.function);

	if ((traits & (TRAIT_MAKES | (is_panic ? TRAIT_LIBRARY : 0))) && caller_of_ended(following))
		return (struct error_source){ caller_of_ended(following), 0 };
	return (struct error_source){ following->ended.function,
				      traits & TRAIT_LIBRARY ? caller_of_ended(following) : 0 };
}

static void add_turn(struct following *following, struct flow *flow, enum turn_kind kind,
		     uint32_t function)
{
	flow->route = origins_turn(following->origins, flow->route, kind, function);
}

static void publish(struct following *following, struct flow *flow)
{
	const struct task_info *task = task_of(following, flow->task);
	bool is_failure = flow->origin.kind != ORIGIN_OF_CANCELLATION;
	const uint64_t keys[] = {
		key_of(HELD_BY_TASK, flow->identity, flow->task),
		key_of(OF_DESCENDANT, flow->identity, task->parent),
		key_of(OF_DESCENDANT, flow->identity, task_of(following, task->parent)->parent),
		flow->is_fresh ? key_of(FRESH_IN_PROCESS, flow->identity, task->process) : 0,
		is_failure ? key_of(LAST_FAILURE_OF_CHILD, 0, task->parent) : 0,
		is_failure ? key_of(LAST_FAILURE_OF_TASK, 0, flow->task) : 0,
	};

	bool is_published = flow->published == keys[1];

	if (!is_published)
		flow->rival = map_get(&following->index, keys[1]);
	flow->published = keys[1];
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		const struct flow *rival = flow_of(following, map_get(&following->index, keys[i]));

		/* A cancellation may carry the very error that caused it. */
		if (keys[i] && !(keys[i] == flow->published && is_published) &&
		    (is_failure || !rival || rival->origin.kind == ORIGIN_OF_CANCELLATION))
			map_put(&following->index, keys[i], flow->number);
	}
}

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

	add_turn(following, flow, TURN_RECOVERED, flow->holder);
	if (!quoted || *flow->first_message)
		return;
	free(flow->first_message);
	flow->first_message = xstrdup(quoted);
}

static void take_on_error(struct following *following, struct flow *flow)
{
	const struct returned_error *error = &following->error;
	bool is_made = traits_of(following, following->step->call.function) & TRAIT_MAKES;
	uint32_t maker = is_made ? caller_of_ended(following) : following->ended.function;

	if (flow->is_unwinding)
		take_recovered(following, flow);
	else if (flow->identity && flow->identity != error->identities[0] &&
		 flow->first_identity != error->identities[0])
		add_turn(following, flow, TURN_WRAPPED, maker);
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
	publish(following, flow);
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
		struct flow *moved = flow_of(following, *number);

		if (moved == flow || (!flow->is_fresh && moved->first_identity == flow->identity))
			return moved;
	}
	return NULL;
}

/* Two calls gave one variable, and nothing tells which of them it is. */
static void doubt(struct following *following, struct flow *flow, const struct flow *rival)
{
	if (flow->identity == rival->identity &&
	    flow->origin.source.function != rival->origin.source.function)
		add_turn(following, flow, TURN_DOUBTED, rival->origin.source.function);
}

/* Those of held[first, end) that the error goes on from, the latest first. */
static void find_among_held(struct following *following, size_t first, size_t end, bool only_fresh)
{
	const uint64_t *held = following->lane->held.items;

	for (size_t i = end; i-- > first;) {
		const struct flow *flow = flow_of(following, held[i]);

		if (!flow || (!flow->is_fresh && only_fresh) ||
		    !is_within(&following->error, flow->identity))
			continue;
		if (moved_for(following, flow))
			doubt(following, moved_for(following, flow), flow);
		else
			vector_push(&following->moved, flow->number);
	}
	for (size_t i = end; i-- > first && !following->moved.count && !only_fresh;) {
		const struct flow *flow = flow_of(following, held[i]);

		if (flow &&
		    (flow->is_unwinding || flow->first_identity == following->error.identities[0] ||
		     quotes(&following->error, flow)))
			vector_push(&following->moved, flow->number);
	}
}

/* A group of goroutines keeps its first error, and a channel gives that first. */
static struct flow *first_of_descendants(struct following *following, uint64_t identity,
					 uint64_t since)
{
	uint32_t task = following->step->task;
	struct flow *flow = look_up(following, OF_DESCENDANT, identity, task), *first = NULL,
		    *second = NULL;

	for (int i = 0; flow && i < MOST_RIVALS; i++, flow = flow_of(following, flow->rival)) {
		if (flow->task == task || flow->identity != identity ||
		    task_of(following, flow->task)->start < since ||
		    (first && flow->origin.kind == ORIGIN_OF_CANCELLATION))
			continue;
		second = first;
		first = flow;
	}
	if (second)
		doubt(following, first, second);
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
	bool is_made = traits_of(following, following->step->call.function) & TRAIT_MAKES;
	size_t depth = lane->frames.count - MIN(lane->frames.count, 1U + is_made);
	uint64_t since =
		lane->frames.count ? lane->frames.items[depth].start : following->ended.start;

	*is_tied = following->ended.has_synchronised ||
		   (is_made && lane->frames.count && vector_last(&lane->frames)->has_synchronised);

	struct flow *flow = *is_tied ? first_of_descendants(following, identity, since) : NULL;

	if (flow)
		return flow;
	flow = look_up(following, HELD_BY_TASK, identity, lane->waker);
	if (*is_tied && flow && flow->task == lane->waker && flow->task != task)
		return flow;
	flow = look_up(following, FRESH_IN_PROCESS, identity, task_of(following, task)->process);
	*is_tied = false;
	return flow && following->has_events && following->pauses < flow->pauses + 2 ? flow : NULL;
}

/* The failure whose goroutine went straight on to wake this one, or else one that their parent may
 * yet take over. */
static void seek_cause(struct following *following, struct flow *cancelled)
{
	const struct task_info *task = task_of(following, cancelled->task);
	struct flow *failure = look_up(following, LAST_FAILURE_OF_TASK, 0, following->lane->waker);
	bool is_callers = following->lane->frames.count &&
			  (traits_of(following, following->step->call.function) &
			   (TRAIT_MAKES | TRAIT_LIBRARY));
	uint64_t since =
		is_callers ? vector_last(&following->lane->frames)->start : following->ended.start;

	if (failure && following->lane->woken >= since && failure->moved >= task->start &&
	    failure->moved <= following->lane->woken &&
	    (!failure->rested || failure->rested >= following->lane->woken)) {
		cancelled->origin.cause = failure->origin.source;
		return;
	}
	failure = task->parent ? look_up(following, LAST_FAILURE_OF_CHILD, 0, task->parent) : NULL;
	if (!failure || failure->task == task->parent)
		return;
	cancelled->next_cancelled = failure->first_cancelled;
	failure->first_cancelled = cancelled->number;
}

static void cross(struct following *following, struct flow *flow)
{
	bool is_made = traits_of(following, following->step->call.function) & TRAIT_MAKES;

	if (flow->task != following->step->task)
		flow->route = origins_turn(following->origins, flow->route, TURN_CROSSED,
					   is_made ? caller_of_ended(following)
						   : following->ended.function);
	for (struct flow *cancelled = flow_of(following, flow->first_cancelled); cancelled;
	     cancelled = flow_of(following, cancelled->next_cancelled))
		cancelled->origin.cause = flow->origin.source;
	flow->first_cancelled = 0;
	vector_push(&following->moved, flow->number);
}

/* A library gives a goroutine the error of a stranger only as the cause of a cancelled context. */
static bool is_cancelled_by(struct following *following, const struct flow *flow)
{
	uint32_t function = following->step->call.function;
	const char *name = trace_function(following->trace, function)->name;
	unsigned traits = traits_of(following, function);

	return flow->task != following->step->task && !(traits & TRAIT_MAKES) &&
	       (starts_with(name, "context.") ||
		((traits & TRAIT_LIBRARY) && !strstr(name, "singleflight")));
}

static void begin_or_take_over(struct following *following)
{
	struct returned_error *error = &following->error;
	bool is_made = traits_of(following, following->step->call.function) & TRAIT_MAKES;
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
		begin_flow(following,
			   error->is_cancellation || cause.function ? ORIGIN_OF_CANCELLATION
								    : ORIGIN_OF_FAILURE,
			   source_of_ended(following, false), message);

	free(message);
	flow->origin.cause = cause;
	if (error->is_cancellation && !error->is_deadline && !cause.function)
		seek_cause(following, flow);
	vector_push(&following->moved, flow->number);
}

static void take_error(struct following *following)
{
	struct lane *lane = following->lane;
	bool is_made = traits_of(following, following->step->call.function) & TRAIT_MAKES;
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
		begin_or_take_over(following);
	following->origins->given_up += is_made && following->error.wraps_more;
	lane->held.count = own;
	vector_for_each(number, &following->moved)
		take_on_error(following, flow_of(following, *number));
}

static void take_unwinding(struct following *following)
{
	const struct call *call = &following->step->call;
	const struct trace_task *task = trace_task(following->trace, call->task);
	struct lane *lane = following->lane;
	struct flow *flow = lane->held.count > following->ended.first_held
				    ? flow_of(following, *vector_last(&lane->held))
				    : NULL;
	const char *name = trace_function(following->trace, call->function)->name;
	struct buffer message = { 0 };

	if (strcmp(name, GO_PANICS) == 0)
		format_values(following->decoder, call->function, call->args, 0, NULL, &message);
	if (!flow || !flow->is_unwinding) {
		flow = begin_flow(following, ORIGIN_OF_PANIC, source_of_ended(following, true),
				  buffer_text(&message));
		flow->is_unwinding = flow->was_returned = true;
		flow->is_ignored = (task->finished && call->end >= task->end) ||
				   strcmp(name, GO_ENDS_GOROUTINE) == 0 ||
				   starts_with(name, "testing.");
	} else if (strcmp(name, GO_PANICS) == 0) {
		/* What was unwound first came from a deferred call that this panic ran. */
		add_turn(following, flow, TURN_REPANICKED, flow->origin.source.function);
		flow->origin.source = source_of_ended(following, true);
		free(flow->first_message);
		flow->first_message = xstrdup(buffer_text(&message));
	}
	buffer_free(&message);
	lane->held.count = following->ended.first_held;
	pass_up(following, flow);
}

static void take_exit(struct following *following, const struct step *step)
{
	struct lane *lane = following->lane;
	unsigned traits = traits_of(following, step->call.function);

	following->ended = lane->frames.items[--lane->frames.count];
	following->ended.has_synchronised |= !!(traits & TRAIT_SYNCHRONISES);
	if (step->call.exit == EXIT_UNWOUND &&
	    task_of(following, step->task)->kind == TASK_GOROUTINE)
		take_unwinding(following);
	else if ((traits & TRAIT_RETURNS_ERRORS) && !following->ended.is_in_maker &&
		 returned_error_read(&following->error, following->decoder, step->call.function,
				     true, step->call.results))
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
	const struct call *call = &following->step->call;

	if (!returned_error_read(&following->error, following->decoder, call->function, false,
				 call->args))
		return;
	for (size_t i = lane->held.count; i-- > callers;) {
		const struct flow *flow = flow_of(following, lane->held.items[i]);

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
		.is_in_maker = caller && (caller->is_in_maker ||
					  (traits_of(following, caller->function) & TRAIT_MAKES)),
	};
	size_t callers = caller ? caller->first_held : 0;

	vector_push(&lane->frames, frame);
	if (callers < lane->held.count &&
	    (traits_of(following, step->call.function) & TRAIT_TAKES_ERRORS))
		take_argument(following, lane, callers);
}

/* Unless it has unwound a call, it began in the one that is open. A library's are its own affair.
 */
static void take_recovery(struct following *following)
{
	struct lane *lane = following->lane;
	const struct error_frame *frame = vector_last(&lane->frames);
	struct flow *flow = lane->held.count > frame->first_held
				    ? flow_of(following, *vector_last(&lane->held))
				    : NULL;

	if ((flow && flow->is_unwinding) || (traits_of(following, frame->function) & TRAIT_LIBRARY))
		return;
	flow = begin_flow(following, ORIGIN_OF_PANIC, (struct error_source){ frame->function, 0 },
			  "");
	flow->is_unwinding = flow->was_returned = true;
	pass_up(following, flow);
}

static void take_wait(struct following *following, const struct task_event *event)
{
	const struct wait_info *wait = &event->wait;
	struct flow *failure = look_up(following, LAST_FAILURE_OF_TASK, 0, following->step->task);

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
		following.error.has_many_tables =
			trace_process(trace, task_of(&following, following.step->task)->process)
				->runtime == RUNTIME_GCCGO;
		if (following.step->kind == STEP_ENTRY)
			take_entry(&following, following.step);
		else if (following.step->kind == STEP_EVENT)
			take_event(&following, &following.step->event);
		else if (following.lane)
			take_exit(&following, following.step);
	}
	trace_walk_end(walk);
	for (size_t i = 1; i <= FOLLOWED; i++)
		count_flow(&following, &following.flows[(following.flow_count + i) % FOLLOWED]);
	origins_sort(origins);
	value_decoder_free(following.decoder);
	buffer_free(&following.error.message);
	vector_free(&following.moved);
	map_free(&following.index);
	map_free(&following.lanes);
	free(following.flows);
	free(following.traits);
}
