/* Finds the calling thread's state, and guards it while a probe writes. */
#pragma once

#include "libmcount/stream.h"

#pragma GCC visibility push(hidden)

struct writing {
	struct agent_thread *thread; /* whose stream is written; NULL if records must be dropped */
	struct agent_thread *host;   /* set if `thread` is a guest; signals are blocked then */
	uint64_t signal_mask;
	uint32_t key;
};

static inline bool is_busy(const struct agent_thread *thread)
{
	return thread->pass != thread->key;
}

static inline void end_busy(struct agent_thread *thread)
{
	thread->pass = thread->key;
}

void writing_begin_slowly(struct writing *writing, uint64_t stack);

/* Every writing_begin() needs its writing_end(). */
static inline void writing_begin(struct writing *writing, uint64_t g, uint64_t stack)
{
	uint32_t key = thread_key(g);
	struct agent_thread *thread = &agent_threads()->items[key % THREAD_BUCKETS];

	writing->host = NULL;
	writing->key = key;
	if (likely(thread->pass == key && key)) {
		thread->pass = stack;
		writing->thread = thread;
	} else {
		writing_begin_slowly(writing, stack);
	}
	atomic_signal_fence(memory_order_seq_cst);
}

static inline void writing_end(const struct writing *writing)
{
	atomic_signal_fence(memory_order_seq_cst);
	if (likely(writing->thread))
		end_busy(writing->thread);
	if (unlikely(writing->host))
		restore_signals(writing->signal_mask);
}

/* Sends this thread's next probe to tracer_probe(). */
void leave_fast_path(void);

void writing_drop(const struct writing *writing, uint64_t goid, enum loss_kind kind);

/* Room for records about this goroutine, or NULL once their loss has been counted as one `kind`. */
static inline struct record *writing_reserve(const struct writing *writing, uint32_t count,
					     uint64_t goid, enum loss_kind kind)
{
	struct record *room = writing->thread ? stream_reserve(writing->thread, count) : NULL;

	if (unlikely(!room))
		writing_drop(writing, goid, kind);
	return room;
}

/* Writes a note whose `a` is a goid. */
static inline void write_note_about(const struct writing *writing, enum note_type type,
				    uint64_t stamp, struct note note)
{
	struct record *room = writing_reserve(writing, note_length(type), note.a, LOST_EVENT);

	if (room) {
		note_fill(writing->thread, type, stamp, note);
		stream_commit(writing->thread, note_length(type));
	}
}

/* Moves the goroutine's losses from their table into a note like NOTE_SWITCH. */
void take_losses(const struct writing *writing, struct note *note);

/* Writes a note like NOTE_SWITCH, which says whose records follow. */
static inline bool write_switch(const struct writing *writing, enum note_type type, uint64_t stamp,
				uint64_t goid, enum loss_kind kind)
{
	struct record *room = writing_reserve(writing, note_length(type), goid, kind);
	struct note note = { .a = goid, .d = agent_session()->losses.unowned << 32 };

	if (unlikely(!room))
		return false;
	if (unlikely(agent_session()->losses.used_slots))
		take_losses(writing, &note);
	note_fill(writing->thread, type, stamp, note);
	stream_commit(writing->thread, note_length(type));
	/* Only the agent knows whether that goroutine's gate is open. */
	goid |= agent.settings.gates.mark ? GOID_OFF_PATH : 0;
	writing->thread->goid = type == NOTE_GOROUTINE_END ? NO_GOID : goid;
	return true;
}

/* Writes a NOTE_STALL, if the thread has a stream that is not in use. */
void note_stall(bool begins);

/* Writes a note that belongs to this goroutine's own records, or with 0 to the thread's. */
void write_task_note(const struct writing *writing, uint64_t goid, enum note_type type,
		     struct note note);

/* Notes a fork in the parent, so that the child inherits its open calls. */
void announce_fork(struct writing *writing, uint64_t goid, bool shares_memory);

#pragma GCC visibility pop
