/* The sockets of a trace, what passed through each, and which two are one connection. */
#pragma once

#include "utils/trace/read/reader.h"

/* Beyond this many, transfers are left out and counted. */
enum {
	MAX_TRANSFERS = 2500000
};

struct transfer_step {
	uint64_t time;
	/* Of a send: when its asker asked; without one, when the call began that it is for. */
	uint64_t since;
	uint32_t socket, task;
	uint32_t asker; /* the task for which net/http sends this, or reads ahead; or 0 */
	uint32_t bytes : 30;
	uint32_t step : 2; /* enum socket_step */
};

struct socket_end {
	uint32_t local, peer, process;
	enum socket_role role;
	const struct transfer_step *first, *end; /* by time */
	struct socket_end *other;		 /* NULL if it is not in the trace, or not known */
	bool is_ambiguous;			 /* several sockets might be the other */
	bool has_gaps;				 /* some of its transfers may be missing */
};

struct sockets {
	VECTOR(struct transfer_step) transfers;
	VECTOR(struct socket_end) ends;
	uint64_t left_out;
};

/* From the whole trace, whatever its filter. */
void sockets_find(struct sockets *sockets, struct trace *trace);
void sockets_free(struct sockets *sockets);
