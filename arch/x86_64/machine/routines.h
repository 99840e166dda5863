/* The routines that probes call. Each is written into the trampolines when it is first needed. */
#pragma once

#include "utils/base/map.h"
#include "utils/recording/patch/patcher.h"

struct routines {
	const struct patcher_options *options;
	struct buffer *code;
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

/* Writes the probe itself, and returns the offset of its call or jump. The flags are dead. */
uint32_t put_probe(const struct routines *routines, struct probe probe, struct routine_use routine,
		   bool has_g_register);
