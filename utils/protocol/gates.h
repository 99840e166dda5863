/*
 * Under -F each goroutine or thread has a gate, and most probes record only while it is open. A
 * call of an -F function opens it, if that call is chosen, and the call's end closes it. The
 * recorder's filter has the last word, so a gate that stays open too long costs only time.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum gate_role {
	GATE_INSIDE, /* records while the gate is open */
	GATE_OPENER,
	GATE_ALWAYS,	  /* the filter must see it wherever it is */
	GATE_JUMP_OPENER, /* a tail jump that begins a library call which -F selects */
};

static inline bool gate_role_opens(enum gate_role role, bool is_entry)
{
	return role == GATE_JUMP_OPENER || (role == GATE_OPENER && is_entry);
}

enum gate_state {
	GATE_CLOSED,
	GATE_OPEN,
	GATE_LEFT, /* open, but its call has jumped to code whose return may go unseen */
	GATE_STATES = 4,
};

/* Aligned, so that it changes in one store. */
struct gate {
	/* The low half of the stack address of the call that opened it, or that was passed over. */
	_Alignas(8) uint32_t key;
	uint32_t mark; /* settings.mark plus the state; any other is closed */
};

/* No call has this address. */
#define GATE_NO_KEY 1U

/*
 * gc's gates lie in g.stackguard1. In a goroutine that is all ones, and is only ever compared with
 * the stack pointer, which is below any word that has its top bit set.
 */
#define GATE_MARK_BIT 0x80000000U

/* Each recording has its own marks, since an earlier attach leaves its gates behind. */
static inline uint32_t gate_mark_from(uint64_t noise)
{
	return GATE_MARK_BIT | (uint32_t)noise % (1U << 28) * GATE_STATES;
}

/* gccgo's gates lie in a table, by g. */
struct gate_slot {
	_Atomic uint64_t g; /* only claims the slot: the scheduler orders the gate's uses */
	struct gate gate;
};

#define GATE_SLOTS 32768U

/* In C and gccgo, a probe does nothing if its thread's id, or its g, is in that one's slot. */
#define CLOSED_SLOT_BITS 13
#define CLOSED_SLOT_FACTOR 0x9e3779b1U

static inline uint32_t closed_slot_of(uint64_t id)
{
	return (uint32_t)id * CLOSED_SLOT_FACTOR >> (32 - CLOSED_SLOT_BITS);
}

struct code_range {
	uint64_t start, end;
};

#define MAX_OPENERS 32

struct gate_settings {
	uint32_t mark; /* 0 if there are no gates */
	bool follows;  /* goroutines and children that start behind an open gate have theirs open */
	bool may_pass_over;
	bool takes_calls_under_way; /* from before an attach */
	/* With more than fit, every goroutine from before an attach has its gate open. */
	uint32_t opener_count;
	struct code_range openers[MAX_OPENERS];
};

/* The share of calls that are chosen is a number of these parts. */
#define SAMPLE_ALL ((uint64_t)1 << 32)
