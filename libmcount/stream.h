/* One thread's stream of records in the shared memory. */
#pragma once

#include "libmcount/identity.h"

#pragma GCC visibility push(hidden)

/* Makes the thread's next record start with a NOTE_SWITCH. */
#define NO_GOID UINT64_MAX

/* With a goid: the next record needs no such note, but its probe must come to the agent. */
#define GOID_OFF_PATH ((uint64_t)1 << 63)

static inline bool stream_is_of(const struct agent_thread *thread, uint64_t goid)
{
	return thread && (thread->goid & ~GOID_OFF_PATH) == goid;
}

static inline struct shared_stream *stream_header(const struct agent_thread *thread)
{
	return &agent_session()->streams[thread->stream - 1];
}

/* Its turn must be set. `outer` is the thread whose probe this stream's records interrupt. */
bool stream_open(struct agent_thread *thread, const struct agent_thread *outer,
		 uint64_t fork_token);

/* Hands the stream of a thread that has ended back to the recorder. */
void stream_close(struct agent_thread *thread);

bool stream_advance(struct agent_thread *thread);

/* There must be room for the note. */
void stream_note_stall(struct agent_thread *thread, bool begins);

/* Room for `count` records, or NULL if they must be dropped. */
static inline struct record *stream_reserve(struct agent_thread *thread, uint32_t count)
{
	if (unlikely(thread->limit - thread->next < (ptrdiff_t)count) && !stream_advance(thread))
		return NULL;
	return thread->next;
}

static inline void stream_commit(struct agent_thread *thread, uint32_t count)
{
	/* The recorder's core has the lines that come next. */
	for (uint32_t i = 0; i < count; i += RECORDS_PER_CACHE_LINE)
		prefetch_for_writing(thread->next + PREFETCHED_RECORDS + i);
	atomic_signal_fence(memory_order_release);
	thread->next += count;
	atomic_store_explicit(thread->position, (uint32_t)(uintptr_t)thread->next,
			      memory_order_release);
}

/* In turns.c: gives the key of the note's word. */
uint64_t take_turn(struct agent_thread *thread, enum note_type type, const struct note *note);

/* Fills the room that was reserved, and returns what follows the struct note. */
static inline void *note_fill(struct agent_thread *thread, enum note_type type, uint64_t stamp,
			      struct note note)
{
	struct record *record = thread->next;
	struct note *body = (struct note *)(record + 1);

	*record = (struct record){ site_word(RECORD_NOTE, type), stamp };
	body->a = note.a;
	body->b = note.b;
	body->c = note.c;
	body->d = note.d;
	if (agent.settings.takes_turns && stamp)
		record->word |= take_turn(thread, type, body);
	return body + 1;
}

#pragma GCC visibility pop
