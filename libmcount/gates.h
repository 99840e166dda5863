/* Opens and closes the gates of protocol/gates.h. Without gates, these do nothing. */
#pragma once

#include "libmcount/threads.h"
#include "utils/protocol/capture.h"

#pragma GCC visibility push(hidden)

/* An entry, exit or tail jump that has come to the agent. */
struct probed_call {
	uint64_t g;
	const struct registers *registers;
	uint32_t word; /* with the SITE_ bits */
	const struct capture_program *program;
};

/* Its address on the stack; in gc, less the stack's top. */
static inline uint64_t address_of_call(const struct probed_call *call)
{
	uint64_t stack = stack_pointer(call->registers);

	return agent.settings.scheduler == RUNTIME_GC
		       ? stack - field_of(call->g, agent.settings.go.g_stack_high)
		       : stack;
}

/* Whether the call is to be recorded. These two need gates. */
bool gate_admits(const struct writing *writing, const struct probed_call *call);

/* Afterwards: lets later probes record, or do nothing, without coming to the agent. */
void gate_direct_probes(const struct writing *writing, uint64_t g);

bool gate_is_closed(const struct writing *writing, uint64_t g);

/* The calls from `low` up to `high` are gone. True if that closes the gate. */
bool gate_unwind(const struct writing *writing, uint64_t g, uint64_t low, uint64_t high);

/* For a goroutine that `parent` starts, and for one that ends. */
void gate_begin(const struct writing *writing, uint64_t g, bool starts_behind_open_gate);
void gate_end(const struct writing *writing, uint64_t g);

/* What the child of a fork starts with. */
struct gate gate_for_child(const struct writing *writing);

void hold_gates_open(void);

#pragma GCC visibility pop
