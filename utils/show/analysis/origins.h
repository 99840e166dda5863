/* The places where errors began, each with what became of them. */
#pragma once

#include <stdbool.h>

#include "utils/base/map.h"
#include "utils/base/vector.h"

enum origin_kind {
	ORIGIN_OF_FAILURE,
	ORIGIN_OF_PANIC,
	ORIGIN_OF_CANCELLATION,
};

/* Functions are those that stand for their names. */
struct error_source {
	uint32_t function;
	uint32_t caller; /* if the function is a library's; else 0 */
};

enum turn_kind {
	TURN_WRAPPED,	 /* by the function */
	TURN_CROSSED,	 /* into another goroutine, where the function returned it */
	TURN_DOUBTED,	 /* it may as well be the same value from the function */
	TURN_REPANICKED, /* in the function */
	TURN_RECOVERED,	 /* in the function */
	TURN_STOPPED,	 /* there; with no function, in untraced code */
};

/* A route is its last turn. Turn 0 is the origin. */
struct turn {
	uint32_t before, depth;
	enum turn_kind kind;
	uint32_t function;
};

struct tally {
	uint64_t key, count;
	char *example; /* of a message */
	bool varies;   /* in its numbers */
};

typedef VECTOR(struct tally) tally_list;

struct origin {
	enum origin_kind kind;
	struct error_source source;
	struct error_source cause; /* of a cancellation: the failure's source, or zeros */
	uint64_t count, first_flow;
	uint64_t time; /* where one of them began */
	uint32_t task;
	/* The first few of each, the commonest first. A route's key is its last turn. */
	tally_list messages, routes;
};

struct origins {
	VECTOR(struct origin) items;
	VECTOR(struct turn) turns;
	struct map by_key, turns_by_key;
	uint64_t given_up; /* errors that could not be followed to their end */
};

void origins_start(struct origins *origins);
uint32_t origins_turn(struct origins *origins, uint32_t before, enum turn_kind kind,
		      uint32_t function);

/* One error. The count and the tallies of `like` are ignored. */
void origins_count(struct origins *origins, const struct origin *like, const char *message,
		   uint32_t route);

/* By kind, and then the commonest first. */
void origins_sort(struct origins *origins);
void origins_free(struct origins *origins);
