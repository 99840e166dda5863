/* What the writers of one routine share. */
#pragma once

#include "patch/assembler.h"
#include "utils/protocol/records.h"
#include "utils/recording/patch/routines.h"

/* A module's trampolines start with its struct routine_addresses. */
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

/* In routines.c: writes the probe itself, and returns the offset of its call or jump. The flags are
 * dead. */
uint32_t put_probe(const struct routines *routines, struct probe probe, struct routine_use routine,
		   bool has_g_register);

/* In fast_path.c. It goes on after its end, with all registers restored, where it cannot record. */
void put_fast_path(struct routine *routine);

/* In captures.c: writes the values at `record`, and moves that past them. The record's word is in
 * its slot. */
void put_capture(struct routine *routine);
