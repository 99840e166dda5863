/*
 * The table of threads. A probe that finds its thread busy runs in a signal handler or in a child
 * of vfork(); it writes to the thread's guest, which has a stream of its own.
 */
#include "libmcount/threads.h"

#include <errno.h>

#include "libmcount/gates.h"

/* Stands for the stack pointer where no handler can jump out. No thread has this key. */
#define BUSY UINT64_MAX

struct bequest {
	uint64_t fork_token, turn;
	struct gate gate;
};

/* Unlike the table, this survives a fork. By thread pointer, which the child keeps. */
static struct bequest bequests[251];

static struct bequest *bequest(void)
{
	/* gc's threads have no thread pointer of libc's kind, and its forks are not announced. */
	uint64_t thread = agent.settings.scheduler == RUNTIME_GC ? 0 : thread_pointer();

	return &bequests[thread % COUNT_OF(bequests)];
}

/*
 * Taken only when a thread starts or is first interrupted. False for a handler that interrupted the
 * holder, as one can where a sandbox forbids blocking signals.
 */
static bool lock_table(uint32_t key)
{
	for (uint32_t holder = 0;
	     !atomic_compare_exchange_strong(&agent_threads()->lock, &holder, key); holder = 0) {
		if (holder == key)
			return false;
		OWN_CALL(CALL_YIELD);
	}
	return true;
}

static void unlock_table(void)
{
	agent_threads()->lock = 0;
}

static struct agent_thread *take_overflow_entry(void)
{
	if (THREAD_BUCKETS + agent_threads()->overflow_count == MAX_THREADS)
		return NULL;
	return &agent_threads()->items[THREAD_BUCKETS + agent_threads()->overflow_count++];
}

static void release_if_dead(struct agent_thread *thread)
{
	if (!thread->key || OWN_CALL(CALL_CHECK_THREAD, thread->pid, thread->tid) != -ESRCH)
		return;
	if (thread->guest && thread->guest->pid == thread->pid)
		stream_close(thread->guest);
	if (thread->guest)
		thread->guest->stream = 0;
	stream_close(thread);
	thread->pass = thread->key = 0;
}

/* No hook sees every thread end, so each new thread looks at a few old ones. */
static void release_some_dead(void)
{
	struct agent_threads *threads = agent_threads();

	for (uint32_t i = 0; i < MIN(threads->known_count, 4); i++) {
		if (threads->sweep >= threads->known_count)
			threads->sweep = 0;

		struct agent_thread *thread = &threads->items[threads->known[threads->sweep]];

		release_if_dead(thread);
		if (thread->key) {
			threads->sweep++;
		} else {
			thread->is_known = false;
			threads->known[threads->sweep] = threads->known[--threads->known_count];
		}
	}
}

static struct agent_thread *free_entry_for(uint32_t key)
{
	struct agent_thread *thread = &agent_threads()->items[key % THREAD_BUCKETS];

	for (; thread; thread = thread->next_in_bucket) {
		release_if_dead(thread);
		if (!thread->key)
			break;
		if (!thread->next_in_bucket)
			thread->next_in_bucket = take_overflow_entry();
	}
	return thread;
}

static struct agent_thread *find_thread(uint32_t key)
{
	struct agent_thread *thread = &agent_threads()->items[key % THREAD_BUCKETS];

	while (thread && thread->key != key)
		thread = thread->next_in_bucket;
	return thread;
}

static struct agent_thread *add_thread(uint32_t key)
{
	struct agent_threads *threads = agent_threads();
	struct agent_thread opened;

	opened.key = key;
	opened.turn = bequest()->turn;
	/* Outside the lock, since it may wait for the recorder. */
	if (!stream_open(&opened, NULL, bequest()->fork_token))
		return NULL;
	if (!lock_table(key)) {
		stream_close(&opened);
		return NULL;
	}
	release_some_dead();

	/* A handler may have added it meanwhile. */
	struct agent_thread *thread = find_thread(key) ? NULL : free_entry_for(key);

	if (thread) {
		/* The first thread of a process may be a forked child's. */
		thread->gate = threads->known_count ? (struct gate){ 0 } : bequest()->gate;
		thread->sample_pick = 0;
		thread->is_vforking = false;
		thread->goid = opened.goid;
		thread->turn = opened.turn;
		thread->next = opened.next;
		thread->limit = opened.limit;
		thread->position = opened.position;
		thread->pid = opened.pid;
		thread->tid = opened.tid;
		thread->stream = opened.stream;
		thread->key = key;
		end_busy(thread);
		if (!thread->is_known)
			threads->known[threads->known_count++] =
				(uint16_t)(thread - threads->items);
		thread->is_known = true;
	} else {
		stream_close(&opened);
	}
	unlock_table();
	return find_thread(key);
}

static bool open_guest(struct agent_thread *host, uint32_t pid)
{
	struct agent_thread *guest = host->guest;

	if (guest->stream && guest->pid == pid)
		return true;
	/* The recorder itself frees the streams of a child that has gone. */
	if (guest->pid == host->pid)
		stream_close(guest);
	guest->stream = 0;
	guest->gate = bequest()->gate;
	guest->turn = host->turn;
	return stream_open(guest, pid == host->pid ? host : NULL, host->fork_token);
}

static bool note_interruption(struct agent_thread *host)
{
	struct agent_thread *guest = host->guest;
	struct record *room = stream_reserve(guest, note_length(NOTE_INTERRUPTION));

	if (!room)
		return false;
	/* The host may have finished a record, and never get to publish it. */
	stream_commit(host, 0);
	note_fill(guest, NOTE_INTERRUPTION, 0, (struct note){ .a = (uintptr_t)host->next });
	stream_commit(guest, note_length(NOTE_INTERRUPTION));
	guest->goid = NO_GOID;
	return true;
}

/* NULL if the guest is itself interrupted, as it can be only where signals cannot be blocked. */
static struct agent_thread *take_guest(struct agent_thread *host, uint32_t pid)
{
	if (!host->guest && lock_table(host->key)) {
		host->guest = host->guest ? host->guest : take_overflow_entry();
		unlock_table();
	}

	struct agent_thread *guest = host->guest;

	if (!guest || is_busy(guest))
		return NULL;
	guest->pass = BUSY;
	guest->key = host->key;
	atomic_signal_fence(memory_order_seq_cst);
	if (open_guest(host, pid) && (pid != host->pid || note_interruption(host)))
		return guest;
	end_busy(guest);
	return NULL;
}

void leave_fast_path(void)
{
	struct agent_thread *thread = find_thread(thread_key(current_g()));

	if (thread)
		thread->goid = NO_GOID;
}

void writing_begin_slowly(struct writing *writing, uint64_t stack)
{
	writing->thread = NULL;
	/* gc starts its first goroutine before it has stored the thread's id. */
	if (!writing->key)
		writing->key = own_tid();

	struct agent_thread *thread = writing->key ? find_thread(writing->key) : NULL;

	if (!thread && writing->key) {
		uint64_t mask = block_signals();

		thread = find_thread(writing->key);
		thread = thread ? thread : add_thread(writing->key);
		restore_signals(mask);
	}
	if (!thread)
		return;

	uint32_t pid = thread->is_vforking ? own_pid() : thread->pid;

	if (pid == thread->pid && (!is_busy(thread) || thread->is_vforking)) {
		thread->is_vforking = false;
		thread->pass = stack;
		writing->thread = thread;
		return;
	}
	writing->signal_mask = block_signals();
	writing->host = thread;
	writing->thread = take_guest(thread, pid);
}

static struct loss_table loss_table(void)
{
	return session_losses(agent_session(), agent.settings.chunk_count);
}

static struct loser loser_of(const struct writing *writing, uint64_t goid)
{
	return (struct loser){ writing->thread ? writing->thread->pid : agent_threads()->pid, !goid,
			       goid ? goid : writing->key };
}

void writing_drop(const struct writing *writing, uint64_t goid, enum loss_kind kind)
{
	if (agent.stopped)
		return;
	if (agent_session()->backlog < agent.settings.backlog_limit / 2 &&
	    (forbidden_calls() & DISPENSABLE_CALLS))
		tell_recorder(NEWS_DROPPED_IN_SANDBOX);
	losses_add(loss_table(), loser_of(writing, goid), kind);
	if (writing->thread)
		writing->thread->goid = NO_GOID;
}

void take_losses(const struct writing *writing, struct note *note)
{
	uint64_t counts[LOSS_KINDS] = { 0 };

	losses_take(loss_table(), loser_of(writing, note->a), counts);
	note->b = counts[LOST_ENTRY];
	note->c = counts[LOST_EXIT];
	note->d |= MIN(counts[LOST_EVENT], UINT32_MAX);
}

void note_stall(bool begins)
{
	uint32_t key = thread_key(current_g());
	struct agent_thread *thread = key && !agent.stopped ? find_thread(key) : NULL;

	if (!thread || is_busy(thread))
		return;
	thread->pass = BUSY;
	atomic_signal_fence(memory_order_seq_cst);
	if (stream_reserve(thread, note_length(NOTE_STALL)))
		stream_note_stall(thread, begins);
	atomic_signal_fence(memory_order_seq_cst);
	end_busy(thread);
}

void write_task_note(const struct writing *writing, uint64_t goid, enum note_type type,
		     struct note note)
{
	uint64_t stamp = agent_clock();

	if (!stream_is_of(writing->thread, goid) &&
	    !write_switch(writing, NOTE_SWITCH, stamp, goid, LOST_EVENT))
		return;

	struct record *room = writing_reserve(writing, note_length(type), goid, LOST_EVENT);

	if (room) {
		note_fill(writing->thread, type, stamp, note);
		stream_commit(writing->thread, note_length(type));
	}
}

void announce_fork(struct writing *writing, uint64_t goid, bool shares_memory)
{
	uint32_t token = ++agent_session()->fork_count;
	struct agent_thread *thread = writing->thread;

	write_task_note(writing, goid, NOTE_FORK, (struct note){ .a = token });
	*bequest() = (struct bequest){ token, thread ? thread->turn : 0, gate_for_child(writing) };
	if (!shares_memory || !thread || writing->host)
		return;
	/* Without its id the child passes for its parent, whose open calls are then in doubt. */
	if (forbidden_calls() & CALL_BIT(CALL_GET_PID))
		writing_drop(writing, goid, LOST_EVENT);
	/* The thread stays busy, so that the child's probes take the slow path. */
	thread->fork_token = token;
	thread->is_vforking = true;
	writing->thread = NULL;
}
