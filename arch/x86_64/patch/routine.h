/* What the writers of one routine share. */
#pragma once

#include "machine/routines.h"
#include "patch/assembler.h"
#include "utils/protocol/records.h"

/* A module's trampolines start with this. */
struct routine_addresses {
	uint64_t agent_entry, threads, stopped;
	uint64_t closed, heap_chunks;
	uint64_t static_data, static_data_end;
};

#define ADDRESS_OF(field) in_code(offsetof(struct routine_addresses, field))

/* gc gives a probe these two, and the register for g, which can be loaded again. */
#define GC_SITE REGISTER_R12
#define GC_SPARE REGISTER_R13
#define GC_G REGISTER_R14

/* In C and gccgo a probe leaves its site this far below the stack pointer. */
#define NATIVE_SITE (-16)

enum spill_slot {
	SPILL_RAX,
	SPILL_RDX,
	SPILL_SOURCE,
	SPILL_CURSOR,
	SPILL_WORD,
	SPILL_THREAD, /* these two not in gc */
	SPILL_RECORD,
};

struct routine {
	struct routines *all;
	struct buffer *code;
	const struct agent_settings *settings;
	struct probe probe;
	bool is_gc;
	int32_t call; /* from the stack pointer to the probed call's return address */
	/* Beside rax and rdx. The last two are for following pointers. */
	enum general_register thread, record, source, cursor;
	struct label gives_up; /* once the record's word is known, and with all registers spilled */
};

#define THREAD_FIELD(routine, field)                                                               \
	in_memory((routine)->thread, offsetof(struct agent_thread, field))

/* Native code has a red zone, which no signal touches. gc has none, so the thread's state serves.
 */
static inline struct operand spilled(const struct routine *routine, enum spill_slot slot)
{
	const int64_t word = sizeof(uint64_t);

	return routine->is_gc
		       ? in_memory(routine->thread,
				   (int64_t)offsetof(struct agent_thread, spill) + word * slot)
		       : in_memory(REGISTER_RSP, routine->call + NATIVE_SITE - word * (slot + 1));
}

static inline bool is_allocation(struct probe probe)
{
	return probe.word == site_word(RECORD_NOTE, HOOK_ALLOCATE);
}

/* In fast_path.c. It goes on after its end, with all registers restored, where it cannot record. */
void put_fast_path(struct routine *routine);

/* In captures.c. */
bool capture_can_be_compiled(const struct capture_program *program, enum runtime runtime);

/* Writes the values at `record`, and moves that past them. The record's word is in its slot. */
void put_capture(struct routine *routine);

/* In agent_calls.c: writes code that calls the agent, unless that has stopped, and returns. */
struct agent_call {
	uint32_t checked, unchecked; /* where it starts */
};

struct agent_call put_agent_call(struct buffer *code, const struct agent_settings *settings,
				 bool is_gc, bool with_vectors);
