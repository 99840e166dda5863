/* Joins what a task sends over a socket to the task that reads it, and to the work that follows. */
#pragma once

#include "utils/trace/read/reader.h"

enum join_state {
	JOIN_NO_PEER, /* the other end is not in the trace */
	JOIN_CERTAIN,
	JOIN_SHARED,	/* the connection carries several requests at once */
	JOIN_AMBIGUOUS, /* several Unix sockets got the same bytes at once */
	JOIN_HAS_GAPS,
	JOIN_UNDIRECTED, /* the end that accepted may be the one that asks */
};

/* A request, as a client made it. */
struct message {
	uint64_t time;
	uint64_t answered; /* when the last part of the reply was sent, or 0 */
	uint32_t task;
	uint32_t peer;	  /* a text */
	uint32_t process; /* of the peer, or 0 */
	enum join_state state;
};

/* The work of one task for a message that is certain. */
struct service {
	struct branch branch;
	uint32_t message; /* an index */
};

/* Bytes that a task read, and who had sent them. */
struct arrival {
	uint64_t time, sent;
	uint32_t task, sender, peer;
	enum join_state state;
};

struct joins {
	VECTOR(struct message) messages;
	VECTOR(struct service) services; /* by message */
	VECTOR(struct arrival) arrivals; /* by task, then by time */
	uint64_t left_out;		 /* transfers */
};

/* From the whole trace, whatever its filter. */
void joins_find(struct joins *joins, struct trace *trace);
void joins_free(struct joins *joins);

/* The task's first at or after that time, or NULL. */
const struct arrival *joins_next_arrival(const struct joins *joins, uint32_t task, uint64_t time);

/* Why it was not followed; NULL if there is no doubt. */
const char *join_doubt(enum join_state state);

/* A sentence to free, if some transfers were left out; or NULL. */
char *joins_describe_limit(const struct joins *joins);
