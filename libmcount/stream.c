/* One thread's stream of records: taking chunks, and waiting for the recorder to free some. */
#include "libmcount/stream.h"

/* Sets the lowest clear bit, so that few pages are ever touched. Returns -1 if none is. */
static int32_t claim_bit(_Atomic uint64_t *bits, uint32_t count)
{
	for (uint32_t word = 0; word * 64 < count; word++) {
		for (uint64_t seen = bits[word]; ~seen;) {
			uint32_t bit = (uint32_t)__builtin_ctzll(~seen);

			if (word * 64 + bit >= count)
				return -1;
			if (atomic_compare_exchange_weak(&bits[word], &seen, seen | 1ULL << bit))
				return (int32_t)(word * 64 + bit);
		}
	}
	return -1;
}

void stream_note_stall(struct agent_thread *thread, bool begins)
{
	note_fill(thread, NOTE_STALL, agent_clock(), (struct note){ .a = begins });
	stream_commit(thread, note_length(NOTE_STALL));
}

/* If it has to wait, it says so in the stream of `waiter`, unless that is NULL. */
static int32_t claim_chunk(struct agent_thread *waiter, bool *has_waited)
{
	struct session *session = agent_session();

	while (recorder_is_listening()) {
		uint32_t backlog = session->backlog;

		if (backlog >= BACKLOG_TO_WAKE && session->doorbell)
			wake_recorder();
		if (backlog < agent.settings.backlog_limit) {
			int32_t chunk = claim_bit(session->used_chunks, agent.settings.chunk_count);

			/* With no backlog every chunk is some thread's, and waiting frees none. */
			if (chunk >= 0 || !backlog)
				return chunk;
		}
		if (agent.settings.is_attached)
			break;
		if (waiter && !*has_waited) {
			stream_note_stall(waiter, true);
			*has_waited = true;
		}
		session->waiters = 1;
		wake_recorder();
		wait_on(&session->backlog, backlog);
	}
	return -1;
}

/* Each chunk keeps room for the notes of a stall, for the one that ends it, and for its link. */
static void enter_chunk(struct agent_thread *thread, int32_t chunk)
{
	/* Where signals cannot be blocked, a handler may jump away between any two of these. */
	thread->limit = NULL;
	atomic_signal_fence(memory_order_seq_cst);
	thread->next = &agent_session()->chunks[(size_t)chunk * CHUNK_RECORDS];
	atomic_signal_fence(memory_order_seq_cst);
	thread->limit = thread->next + CHUNK_RECORDS - note_length(NOTE_NEXT_CHUNK) -
			2 * (size_t)note_length(NOTE_STALL) - 1;
	stream_commit(thread, 0);
}

static uint32_t present_chunk(const struct agent_thread *thread)
{
	return (uint32_t)((thread->next - agent_session()->chunks) / CHUNK_RECORDS);
}

static void move_to_chunk(struct agent_thread *thread, int32_t chunk)
{
	*chunk_link(agent_session(), present_chunk(thread)) = (uint64_t)chunk;
	note_fill(thread, NOTE_NEXT_CHUNK, 0, (struct note){ .a = (uint64_t)chunk });
	enter_chunk(thread, chunk);
}

static void strike_first_spare(struct shared_stream *header, uint32_t chunk)
{
	header->spares = (uint32_t)*chunk_link(agent_session(), chunk) & ~SPARES_IN_USE;
}

/* No signal is blocked. If a handler jumps out of this, the next call finishes its work. */
static bool move_to_spare(struct agent_thread *thread)
{
	struct shared_stream *header = stream_header(thread);
	uint32_t spares = header->spares;

	if ((spares & SPARES_IN_USE) && first_spare(spares) == present_chunk(thread)) {
		strike_first_spare(header, first_spare(spares));
		spares = header->spares;
	}
	do {
		if (!spares || first_spare(spares) >= agent.settings.chunk_count ||
		    !recorder_is_listening())
			return false;
	} while (!atomic_compare_exchange_weak(&header->spares, &spares, spares | SPARES_IN_USE));
	move_to_chunk(thread, (int32_t)first_spare(spares));
	strike_first_spare(header, first_spare(spares));
	return true;
}

bool stream_advance(struct agent_thread *thread)
{
	struct session *session = agent_session();

	if (move_to_spare(thread))
		return true;
	/* Dropping is cheap, or an overloaded program would be slowed further. */
	if (agent.settings.is_attached && session->backlog >= agent.settings.backlog_limit) {
		recorder_is_listening();
		return false;
	}

	uint64_t mask = block_signals();
	bool has_waited = false;
	/* A stall that got no chunk has used up the room for its notes. */
	int32_t chunk = claim_chunk(thread->next <= thread->limit ? thread : NULL, &has_waited);

	if (has_waited)
		stream_note_stall(thread, false);
	if (chunk >= 0) {
		session->backlog++;
		move_to_chunk(thread, chunk);
	}
	restore_signals(mask);
	return chunk >= 0;
}

bool stream_open(struct agent_thread *thread, const struct agent_thread *outer, uint64_t fork_token)
{
	struct session *session = agent_session();
	int32_t chunk = claim_chunk(NULL, NULL);

	if (chunk < 0)
		return false;

	int32_t stream = claim_bit(session->used_streams, MAX_STREAMS);

	if (stream < 0) {
		session->used_chunks[chunk / 64] &= ~(1ULL << chunk % 64);
		return false;
	}

	struct shared_stream *header = &session->streams[stream];

	remember_identity();
	thread->pid = own_pid();
	thread->tid = own_tid();
	thread->stream = (uint32_t)stream + 1;
	thread->position = &header->position;
	thread->goid = NO_GOID;
	enter_chunk(thread, chunk);

	header->origin.chunks_address = (uint32_t)(uintptr_t)session->chunks;
	header->origin.first_chunk = (uint32_t)chunk;
	header->origin.pid = thread->pid;
	header->origin.parent_pid = parent_pid();
	header->origin.pid_namespace = own_pid_namespace();
	header->origin.tid = thread->tid;
	header->origin.key = thread->key;
	header->origin.image = agent.settings.image;
	header->origin.outer = outer ? outer->stream : 0;
	header->origin.fork_token = (uint32_t)fork_token;
	header->origin.start = agent_clock();
	header->origin.turn = turn_key(++thread->turn);
	atomic_store_explicit(&header->ready, 1, memory_order_release);
	return true;
}

void stream_close(struct agent_thread *thread)
{
	if (!thread->stream)
		return;
	note_fill(thread, NOTE_STREAM_END, 0, (struct note){ 0 });
	stream_commit(thread, note_length(NOTE_STREAM_END));
	thread->stream = 0;
}
