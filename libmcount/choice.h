/* Chooses among the calls that would open a gate: by their values, and then by chance. */
#pragma once

#include "libmcount/gates.h"

#pragma GCC visibility push(hidden)

enum choice {
	CHOICE_TAKEN,
	CHOICE_MISMATCH,
	CHOICE_PASSED_OVER,
};

enum choice choose_call(const struct writing *writing, const struct probed_call *call);

#pragma GCC visibility pop
