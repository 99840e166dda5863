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

/*
 * Whoever is yet to call this function on a lock keeps others waiting on semaphores in the lock.
 * Gives their offsets, ended by 0.
 */
const uint8_t *go_semaphores_released_by(const char *function);
