/* A row of the tables that say which functions of libc and Go's runtime get hooks. */
#pragma once

#include "utils/protocol/agent.h"

enum hook_place {
	PLACE_ENTRY,
	PLACE_RETURN,
	PLACE_GOGO, /* before the call by which gc's scheduler resumes a goroutine */
};

enum hook_condition {
	IN_LIBC = 1 << 0,
	IN_LOADER = 1 << 1,
	IN_UNWINDER = 1 << 2,
	IN_GCCGO = 1 << 3,
	IN_GC = 1 << 4,
	IN_CGO_PROGRAM = 1 << 5, /* a gc program that loads the C library */
	IN_CGO_LIBC = 1 << 6,	 /* which knows nothing of its threads */
	IN_GO = IN_GCCGO | IN_GC,

	/* Each of these must hold too. */
	WITH_THREADS = 1 << 7, /* not where contexts are goroutines */
	WITH_EVENTS = 1 << 8,
	WITH_FOLLOWING = 1 << 9,
	WITH_ATTACH = 1 << 10,
	WITH_VALUES = 1 << 11,
	WITH_TRIGGERS = 1 << 12, /* by signals */

	WITH_ANY = WITH_THREADS | WITH_EVENTS | WITH_FOLLOWING | WITH_ATTACH | WITH_VALUES |
		   WITH_TRIGGERS,
};

struct hook_rule {
	enum hook hook;
	uint32_t conditions;
	const char *symbols[3]; /* the first that exists */
	enum hook_place place;
	enum hook second_hook; /* in the same function, if not 0 */
	enum hook_place second_place;
	bool is_required;
	bool may_be_traced; /* it is no part of the runtime, and may get probes as well */
};

/* A table ends with a row of zeros. */
#define HOOK_RULE(which, when, ...)                                                                \
	.hook = (which), .conditions = (when), .symbols = { __VA_ARGS__ }
