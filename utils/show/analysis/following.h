/* What the files that follow errors share: the errors under way, and the open calls that hold them.
 */
#pragma once

#include "utils/show/analysis/error_flow.h"
#include "utils/trace/values/returned_error.h"

/* So many errors are followed at once. An old one is then counted as it stands. */
#define FOLLOWED 32768
#define MOST_HELD 64 /* by one call */

/* An error from its origin on. They are numbered from 1. */
struct flow {
	uint64_t number;
	struct origin origin;
	char *first_message, *message;
	uint64_t identity, first_identity;
	uint64_t published; /* its key as a descendant's */
	uint64_t rival;	    /* the flow that had that key before */
	uint64_t rested;    /* when its task first waited since it moved, or 0 */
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

static inline const struct task_info *task_of(const struct following *following, uint32_t task)
{
	return &trace_task(following->trace, task)->info;
}

static inline uint32_t caller_of_ended(const struct following *following)
{
	const struct lane *lane = following->lane;

	return lane->frames.count ? vector_last(&lane->frames)->function : 0;
}

unsigned following_traits(struct following *following, uint32_t id);

/* NULL once it has been counted. */
struct flow *flow_numbered(const struct following *following, uint64_t number);

struct flow *flow_look_up(const struct following *following, enum key_kind kind, uint64_t identity,
			  uint32_t owner);
void flow_count_in(struct following *following, struct flow *flow);
struct flow *flow_begin(struct following *following, enum origin_kind kind,
			struct error_source source, const char *message);
void flow_add_turn(struct following *following, struct flow *flow, enum turn_kind kind,
		   uint32_t function);
void flow_publish(struct following *following, struct flow *flow);

/* Two calls gave one variable, and nothing tells which of them it is. */
void flow_doubt(struct following *following, struct flow *flow, const struct flow *rival);

/* For an error or a panic that came out of the call that has ended. */
struct error_source following_source(struct following *following, bool is_panic);

void flow_begin_or_take_over(struct following *following);
