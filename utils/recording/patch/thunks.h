/* The thunks that stand for a return or an indirect jump. */
#pragma once

#include "utils/program/binary.h"

enum thunk_kind {
	THUNK_NONE,
	THUNK_RETURN,
	THUNK_JUMP,
};

struct thunk {
	enum thunk_kind kind;
	uint8_t target_register;
};

/* The machine has this. */
struct thunk thunk_at(const struct binary *binary, uint64_t address);
