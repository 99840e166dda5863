/*
 * Where the clock is coarse, a note may have the same stamp as one that caused it on another
 * thread. So each gets a turn too, as in Lamport's clock: later than its thread's last, and than
 * the last about the same goroutine or object. No counter is shared by all threads.
 */
#include "libmcount/stream.h"

/* The timer, connection or descriptor by which two goroutines' notes belong together; or 0. */
static uint64_t object_of(enum note_type type, const struct note *note)
{
	if (type == NOTE_CREATE)
		return note->d & ~(uint64_t)CREATE_FLAGS;
	if (type == NOTE_SOCKET || type == NOTE_TRANSFER)
		return ~(uint64_t)(uint32_t)note->b;
	if (type == NOTE_WORLD)
		return NOTE_WORLD;
	return type == NOTE_TIMER || type == NOTE_REQUEST ? note->b : 0;
}

static _Atomic uint64_t *slot_of(uint64_t subject)
{
	return &agent_threads()->turns[(subject * UINT64_C(0x9e3779b97f4a7c15) >> 32) % TURN_SLOTS];
}

/*
 * Relaxed will do: where one note causes another, the program's own locks order the accesses. A
 * slot only grows, so subjects that share one lose nothing.
 */
uint64_t take_turn(struct agent_thread *thread, enum note_type type, const struct note *note)
{
	const uint64_t subjects[] = { note->a, object_of(type, note) };
	uint64_t seen[COUNT_OF(subjects)], turn = thread->turn;

	for (size_t i = 0; i < COUNT_OF(subjects); i++) {
		seen[i] = subjects[i]
				  ? atomic_load_explicit(slot_of(subjects[i]), memory_order_relaxed)
				  : 0;
		turn = MAX(turn, seen[i]);
	}
	thread->turn = ++turn;
	for (size_t i = 0; i < COUNT_OF(subjects); i++)
		while (subjects[i] && seen[i] < turn &&
		       !atomic_compare_exchange_weak_explicit(slot_of(subjects[i]), &seen[i], turn,
							      memory_order_relaxed,
							      memory_order_relaxed))
			continue;
	return turn_key(turn);
}
