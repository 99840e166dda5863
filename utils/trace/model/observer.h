/* How a recording hands calls to a view while the program runs. */
#pragma once

#include "utils/trace/model/model.h"

struct live_call {
	uint32_t function;
	const char *name;
	uint32_t pid, tid;
	uint64_t goid, start, end;
	enum call_exit exit;
	struct bytes args, results;
};

/* Sees calls as they finish. Any method but the first two may be NULL. */
struct call_observer {
	bool (*wants)(void *context, const struct function_info *function);
	void (*on_call)(void *context, const struct live_call *call);
	void (*on_attachment)(void *context, enum attachment_kind kind, uint64_t key,
			      struct bytes bytes);
	bool (*on_idle)(void *context, uint64_t now); /* false ends the recording */
	void *context;
};
