/*
 * Sorts the steps of a walk into strands that nest: a goroutine's lies in the call that started it,
 * and a server's work for a request in the call that sent that.
 */
#pragma once

#include "utils/show/analysis/joins.h"

/* A timer that sets itself again would nest without end, so deeper strands stand side by side. */
#define MAX_STRAND_NESTING 32

enum strand_kind {
	STRAND_ROOT, /* one call that lies in no other */
	STRAND_TASK,
	STRAND_MESSAGE, /* it has no steps, but the services of its message */
	STRAND_SERVICE,
};

struct strand_start {
	enum strand_kind kind;
	uint32_t task;
	uint64_t time;
	const struct message *message;
};

struct strand_handler {
	void *context;
	/* It lies where `parent` has come to. That is NULL for a root. */
	void *(*open)(void *context, void *parent, const struct strand_start *start);
	/* Its depth counts within the strand, and it is no leaf if a strand may open in it. */
	void (*step)(void *context, void *strand, struct step *step);
	void (*close)(void *context, void *strand);
};

struct strands;

/* Before the trace's first filtered walk, which then follows the joins too. */
struct strands *strands_create(struct trace *trace, const struct joins *joins,
			       struct strand_handler handler);

/* Each step of a walk by time. */
void strands_take(struct strands *strands, const struct step *step);

/* Closes what is open. */
void strands_free(struct strands *strands);
