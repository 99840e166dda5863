/*
 * What the writers of one routine share. A probe leaves its site in x16, and keeps the program's
 * link register: gc's in x17, the others' in a frame. All else is left to the routine.
 */
#pragma once

#include "patch/assembler.h"
#include "utils/recording/patch/routines.h"

/* gc has these free at every call and return. Other code gets them back as they were. */
enum routine_register {
	SITE = REGISTER_VENEER,
	GC_LINK,
	THREAD = 19,
	THREAD_ID,
	FIRST,
	WORD,
	RECORD,
	SECOND,
	SOURCE,
	/* While pointers are followed. What they held can be found again. */
	SIZE = SITE,
	CURSOR = THREAD_ID,
};

_Static_assert(SECOND == OFFSET_SPARE, "no store may need this register's value");

/*
 * The frame of a probe outside gc: x16 and x30, then the routine's registers. Its top is left
 * alone, since gc's signal handler is entered this way, and gc keeps a word below the stack
 * pointer.
 */
#define NATIVE_FRAME 96
#define NATIVE_SPILLS 16

/* In gc, how far below the stack pointer a probe may have put things. */
#define GC_SPILL_DEPTH 128

struct routine {
	struct routines *all;
	struct buffer *code;
	const struct agent_settings *settings;
	struct probe probe;
	bool is_gc;
	size_t addresses;      /* the offset of its own struct routine_addresses */
	struct label gives_up; /* once the record's word is known */
};

#define LOAD_ADDRESS(routine, to, field)                                                           \
	put_literal_load((routine)->code, to,                                                      \
			 (routine)->addresses + offsetof(struct routine_addresses, field))

/* From the stack pointer to the probed call's address. */
static inline int32_t call_offset(bool is_gc)
{
	return (is_gc ? 0 : NATIVE_FRAME) - (int32_t)sizeof(uint64_t);
}

/* In routines.c. A probe that keeps all can stand where gc has every register in use. */
uint32_t put_probe(const struct routines *routines, struct probe probe, struct routine_use routine,
		   bool keeps_all);
void put_end_of_native_frame(struct buffer *code);

/* In fast_path.c. It goes on after its end once the record is stored, or else at `needs_agent`. */
struct detour {
	struct label is_unusual, needs_agent;
};

void put_fast_path(struct routine *routine, struct detour *detour);

/* Where it gives up: puts the thread's state and the site back, and ends at `needs_agent`. */
void put_way_off_fast_path(struct routine *routine, const struct detour *detour);

/* Of the thread, or in gccgo its g, at this offset from the thread pointer. Overwrites FIRST. */
void put_thread_load(struct routine *routine, enum transfer_form form, unsigned to, int32_t offset);

/* In captures.c: writes the values at RECORD, and moves that past them. */
void put_capture(struct routine *routine);
