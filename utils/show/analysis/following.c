/* Keeps the errors that are under way, and finds them by who might take them over. */
#include "utils/show/analysis/following.h"

#include "utils/program/go/runtime_names.h"

unsigned following_traits(struct following *following, uint32_t id)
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

struct flow *flow_numbered(const struct following *following, uint64_t number)
{
	struct flow *flow = &following->flows[number % FOLLOWED];

	return number && flow->number == number ? flow : NULL;
}

static uint64_t key_of(enum key_kind kind, uint64_t identity, uint32_t owner)
{
	return identity + ((uint64_t)owner << 3 | kind) * UINT64_C(0xd6e8feb86659fd93);
}

struct flow *flow_look_up(const struct following *following, enum key_kind kind, uint64_t identity,
			  uint32_t owner)
{
	return flow_numbered(following, map_get(&following->index, key_of(kind, identity, owner)));
}

void flow_count_in(struct following *following, struct flow *flow)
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
		if (flow_numbered(following, entry->value))
			map_put(&kept, entry->key, entry->value);
	map_free(&following->index);
	following->index = kept;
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
		flow_count_in(following, flow);
		return flow;
	}
}

struct flow *flow_begin(struct following *following, enum origin_kind kind,
			struct error_source source, const char *message)
{
	struct flow *flow = take_room(following);

	*flow = (struct flow){ .number = following->flow_count,
			       .origin = { kind, source, .first_flow = following->flow_count,
					   .time = following->step->time,
					   .task = following->step->task },
			       .first_message = xstrdup(message),
			       .task = following->step->task };
	return flow;
}

struct error_source following_source(struct following *following, bool is_panic)
{
	unsigned traits = following_traits(following, following->step->call.function);

	if ((traits & (TRAIT_MAKES | (is_panic ? TRAIT_LIBRARY : 0))) && caller_of_ended(following))
		return (struct error_source){ caller_of_ended(following), 0 };
	return (struct error_source){ following->ended.function,
				      traits & TRAIT_LIBRARY ? caller_of_ended(following) : 0 };
}

void flow_add_turn(struct following *following, struct flow *flow, enum turn_kind kind,
		   uint32_t function)
{
	flow->route = origins_turn(following->origins, flow->route, kind, function);
}

void flow_publish(struct following *following, struct flow *flow)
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
		const struct flow *rival =
			flow_numbered(following, map_get(&following->index, keys[i]));

		/* A cancellation may carry the very error that caused it. */
		if (keys[i] && !(keys[i] == flow->published && is_published) &&
		    (is_failure || !rival || rival->origin.kind == ORIGIN_OF_CANCELLATION))
			map_put(&following->index, keys[i], flow->number);
	}
}

void flow_doubt(struct following *following, struct flow *flow, const struct flow *rival)
{
	if (flow->identity == rival->identity &&
	    flow->origin.source.function != rival->origin.source.function)
		flow_add_turn(following, flow, TURN_DOUBTED, rival->origin.source.function);
}
