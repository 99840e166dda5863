/*
 * The counts of dropped records, each kept under its own task's name until somebody takes it: the
 * task's next thread that has room, or the recorder. A count and its name share one word, so every
 * change is one atomic step, and the order of those steps matters to nothing else.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum loss_kind {
	LOST_ENTRY,
	LOST_EXIT, /* or tail jump */
	LOST_EVENT,
	LOST_END, /* of the goroutine */
	LOSS_KINDS,
};

/* A task's counts may be in any slots of the one window that its id picks. */
#define LOSS_WINDOW_SLOTS 16
#define LOSS_WINDOWS_PER_CHUNK 8

struct loss_window {
	_Atomic uint64_t slots[LOSS_WINDOW_SLOTS];
};

struct loss_totals {
	/* Raised before a slot is filled and lowered after it is emptied, so 0 means that none is
	 * in use. */
	_Atomic uint32_t used_slots;
	_Atomic uint64_t unowned; /* records whose window was full */
};

struct loss_table {
	struct loss_window *windows;
	uint32_t window_count;
	struct loss_totals *totals;
};

struct loser {
	uint32_t pid;
	bool is_thread;
	uint64_t id; /* a goid, or a thread's key */
};

/* A slot holds, from its lowest bit: a count, its kind, and these three parts of its owner. */
#define LOSS_COUNT_BITS 26
#define LOSS_OWNER_SHIFT (LOSS_COUNT_BITS + 2)
#define LOSS_PID_BITS 10
#define LOSS_COUNT_MASK ((1U << LOSS_COUNT_BITS) - 1)
#define LOSS_PID_MASK ((1U << LOSS_PID_BITS) - 1)

static inline uint64_t loss_owner_bits(struct loss_table table, struct loser loser)
{
	return ((loser.id / table.window_count << 1 | loser.is_thread) << LOSS_PID_BITS |
		(loser.pid & LOSS_PID_MASK))
	       << LOSS_OWNER_SHIFT;
}

/* Only the low bits of its pid are known. */
static inline struct loser loss_owner(struct loss_table table, uint32_t window, uint64_t slot)
{
	uint64_t bits = slot >> LOSS_OWNER_SHIFT;

	return (struct loser){ bits & LOSS_PID_MASK, bits >> LOSS_PID_BITS & 1,
			       (bits >> (LOSS_PID_BITS + 1)) * table.window_count + window };
}

static inline enum loss_kind loss_kind_of(uint64_t slot)
{
	return (enum loss_kind)((slot >> LOSS_COUNT_BITS) % LOSS_KINDS);
}

static inline void losses_add(struct loss_table table, struct loser loser, enum loss_kind kind)
{
	_Atomic uint64_t *slots = table.windows[loser.id % table.window_count].slots;
	uint64_t name = loss_owner_bits(table, loser) | (uint64_t)kind << LOSS_COUNT_BITS;

	for (int i = 0; i < LOSS_WINDOW_SLOTS; i++) {
		uint64_t seen = slots[i];

		if (seen && seen - name < LOSS_COUNT_MASK &&
		    atomic_compare_exchange_strong(&slots[i], &seen, seen + 1))
			return;
	}
	table.totals->used_slots++;
	for (int i = 0; i < LOSS_WINDOW_SLOTS; i++)
		if (!slots[i] &&
		    atomic_compare_exchange_strong(&slots[i], &(uint64_t){ 0 }, name + 1))
			return;
	table.totals->used_slots--;
	table.totals->unowned++;
}

/* Adds the task's counts to `counts`, by kind, and frees their slots. */
static inline void losses_take(struct loss_table table, struct loser loser,
			       uint64_t counts[LOSS_KINDS])
{
	_Atomic uint64_t *slots = table.windows[loser.id % table.window_count].slots;
	uint64_t owner = loss_owner_bits(table, loser) >> LOSS_OWNER_SHIFT;

	for (int i = 0; i < LOSS_WINDOW_SLOTS; i++) {
		uint64_t seen = slots[i];

		while (seen && seen >> LOSS_OWNER_SHIFT == owner) {
			if (!atomic_compare_exchange_strong(&slots[i], &seen, 0))
				continue;
			counts[loss_kind_of(seen)] += seen & LOSS_COUNT_MASK;
			table.totals->used_slots--;
			break;
		}
	}
}
