/* The routines that probes call. Each is written into the trampolines when it is first needed. */
#pragma once

#include "utils/base/map.h"
#include "utils/protocol/records.h"
#include "utils/recording/patch/patcher.h"

/* In the process. */
struct routine_addresses {
	uint64_t agent_entry, threads, stopped;
	uint64_t closed, heap_chunks;
	uint64_t static_data, static_data_end;
};

struct routines {
	const struct patcher_options *options;
	struct buffer *code;
	struct routine_addresses addresses;
	struct map by_kind, agent_calls;		   /* offsets in the code */
	struct map programs_by_address, programs_by_bytes; /* likewise */
	VECTOR(struct fixup) faults;			   /* FIXUP_CAPTURE */
};

/* `code` is empty. */
void routines_begin(struct routines *routines, const struct patcher_options *options,
		    struct buffer *code);
void routines_free(struct routines *routines);

/* A probe with its routine. */
struct routine_use {
	uint32_t offset;
	bool returns; /* the probe jumps there, and the routine returns from the function */
};

/* May add to the code, so it is not for the middle of a trampoline. */
struct routine_use routine_for(struct routines *routines, struct probe probe, bool precedes_return);

static inline bool is_allocation(struct probe probe)
{
	return probe.word == site_word(RECORD_NOTE, HOOK_ALLOCATE);
}

/* One that goes straight to the agent. */
static inline bool is_hook(struct probe probe)
{
	return record_kind(probe.word) == RECORD_NOTE && !is_allocation(probe);
}

static inline bool is_in_gc(const struct routines *routines, struct probe probe)
{
	return routines->options->runtime == RUNTIME_GC && !probe.in_c_convention;
}

/* Whether it does nothing behind a closed gate. */
static inline bool is_gated(const struct routines *routines, struct probe probe)
{
	return routines->options->settings->gates.mark && !is_hook(probe) &&
	       probe.gate == GATE_INSIDE;
}

/* The machine has the rest. Each writes code, and returns where that is entered. */
struct routine_request {
	struct probe probe;
	uint64_t site_bits; /* for the agent, beside the probe's word */
	uint32_t agent_call;
	bool has_fast_path, returns;
};

uint32_t put_routine(struct routines *routines, const struct routine_request *request);

/* Calls the agent, and returns. The checked way does nothing once the agent has stopped. */
struct agent_call {
	uint32_t checked, unchecked;
};

struct agent_call put_agent_call(struct routines *routines, bool is_gc, bool with_vectors);

/* Fills with traps. */
void put_alignment(struct buffer *code, size_t unit);

/* Whether a fast path can copy the register at this offset in struct registers. */
bool routine_keeps_register(uint32_t offset, enum runtime runtime);
