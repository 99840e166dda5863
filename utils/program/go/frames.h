/* What it takes to walk the stack of a gc goroutine from outside its process. */
#pragma once

#include "utils/program/binary.h"

enum go_frame_role {
	GO_FRAME_UNKNOWN,
	GO_FRAME_ORDINARY,
	GO_FRAME_DEFERS,
	GO_FRAME_OUTERMOST,
	GO_FRAME_INTERRUPTS, /* its caller made no call, and stands at the next instruction to run
			      */
	GO_FRAME_WAITS_ON_ARGUMENT,  /* its first */
	GO_FRAME_WAITS_ON_CONDITION, /* and so has let go of a lock */
	GO_FRAME_CHANGES_STATE, /* of some goroutine, whose fields may not agree until it returns */
};

struct go_frame {
	uint32_t size;
	enum go_frame_role role;
};

struct go_frame go_frame_at(struct binary *binary, uint64_t address);

/* Adds the runs of instructions from whose start a goroutine goes on that is preempted in one. */
void go_restartable_runs(struct binary *binary, uint64_t function, address_ranges *runs);

#define MOST_OPEN_DEFERS 8

/* A record of a defer holds its frame's stack pointer and, so many bytes on, its closure. */
#define DEFER_CLOSURE_AFTER_SP 16

/* Where a function whose defers are compiled into it keeps them, as offsets below its locals' end.
 */
struct go_open_defers {
	bool is_so; /* if not, it keeps records, whose pointers are cleared before they are run */
	uint32_t pending_bits;		  /* 0 if the layout is not known */
	uint32_t slots[MOST_OPEN_DEFERS]; /* by bit: of the pointer to a closure; or 0 */
};

struct go_open_defers go_open_defers_at(struct binary *binary, uint64_t address);

/*
 * Whoever is yet to call this function on a lock keeps others waiting on semaphores in the lock.
 * Gives their offsets, ended by 0.
 */
const uint8_t *go_semaphores_released_by(const char *function);
