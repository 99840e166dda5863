/*
 * Reads the threads' streams. A goroutine's records may go on in another thread's stream, always
 * after a note. So notes are taken in the order of their stamps and turns, up to the moment at
 * which this round began; the calls between two notes of one stream need no such care.
 */
#include "utils/recording/drain/drain.h"

#define NO_POSITION UINT32_MAX

/* A worker keeps up with about so many threads that do nothing but calls. */
#define THREADS_FOR_A_WORKER 4

/* Beyond that need, a recorder that is this many chunks behind takes a few idle processors. */
#define CHUNKS_BEHIND 32
#define MOST_SPARE_WORKERS 4

struct moment {
	uint64_t stamp, turn;
};

/* Turns wrap around. */
static bool is_later(struct moment one, struct moment other)
{
	return one.stamp != other.stamp ? one.stamp > other.stamp
					: (int64_t)(one.turn - other.turn) > 0;
}

static const struct moment end_of_time = { UINT64_MAX, 0 };

/* A thread's records. Signal handlers that interrupt its probes write to a second stream. */
struct stream {
	uint32_t index;
	struct stream_origin header; /* a private copy */
	struct thread *thread;	     /* NULL in the handlers' stream */
	uint32_t cursor, end;	     /* records in the session's chunks */
	struct moment next;	     /* of the note that it waits at */
	uint32_t interrupted_at;     /* of that: where in the thread's its next records belong */
	uint32_t prepared;	     /* how far the workers have been given its records */
	uint32_t passed_over;	     /* as last read */
	struct stream *handlers;
	bool has_started, has_ended;
};

struct drain {
	const struct installer *installer;
	struct channel *channel;
	struct timeline *timeline;
	struct call_builder *builder;
	struct staffing staffing;
	unsigned processors;
	VECTOR(struct stream *) streams;
	VECTOR(struct stream *) ready; /* a heap by `next` */
	uint64_t known_streams[MAX_STREAMS / 64];
	uint64_t watermark; /* the stamp at which this round began */
	struct drain_counts counts;
};

struct drain *drain_create(const struct installer *installer, struct timeline *timeline,
			   struct call_builder *builder, struct staffing staffing)
{
	struct drain drain = { .installer = installer,
			       .channel = installer->channel,
			       .timeline = timeline,
			       .builder = builder,
			       .staffing = staffing,
			       .processors = usable_processors() };

	return xmemdup(&drain, sizeof(drain));
}

void drain_free(struct drain *drain)
{
	if (!drain)
		return;
	vector_free(&drain->streams);
	vector_free(&drain->ready);
	free(drain);
}

struct drain_counts drain_counts(const struct drain *drain)
{
	return drain->counts;
}

static bool is_of_handlers(const struct stream *stream)
{
	return stream->header.outer;
}

static void adopt(struct drain *drain, uint32_t index)
{
	const struct shared_stream *shared = &drain->channel->session->streams[index];

	/* Pairs with the release in libmcount/stream.c, which follows the origin's writing. */
	if (!atomic_load_explicit(&shared->ready, memory_order_acquire))
		return;

	struct stream *stream = xcalloc(1, sizeof(*stream));

	stream->header = shared->origin;
	stream->index = index;
	stream->thread =
		is_of_handlers(stream) ? NULL : builder_add_thread(drain->builder, &stream->header);
	stream->cursor = stream->end = stream->header.first_chunk * CHUNK_RECORDS;
	drain->channel->is_damaged |= stream->header.first_chunk >= drain->channel->chunk_count ||
				      !installer_image(drain->installer, stream->header.image);
	drain->known_streams[index / 64] |= 1ULL << index % 64;
	vector_push(&drain->streams, stream);
}

static void discover(struct drain *drain)
{
	size_t known = drain->streams.count;

	for (uint32_t word = 0; word < MAX_STREAMS / 64; word++)
		for (uint64_t bits = drain->channel->session->used_streams[word] &
				     ~drain->known_streams[word];
		     bits; bits &= bits - 1)
			adopt(drain, word * 64 + (uint32_t)__builtin_ctzll(bits));
	for (size_t i = known; i < drain->streams.count; i++) {
		struct stream *handlers = drain->streams.items[i];

		for (size_t j = 0; is_of_handlers(handlers) && j < drain->streams.count; j++) {
			struct stream *outer = drain->streams.items[j];

			if (outer->index + 1 == handlers->header.outer && !is_of_handlers(outer))
				outer->handlers = handlers;
		}
	}
}

static uint32_t index_of_position(const struct stream *stream, uint32_t position)
{
	return (position - stream->header.chunks_address) / (uint32_t)sizeof(struct record);
}

static uint32_t stored_end(const struct drain *drain, const struct stream *stream)
{
	return index_of_position(stream, drain->channel->session->streams[stream->index].position);
}

static void read_ends(struct drain *drain, bool of_handlers)
{
	vector_for_each(item, &drain->streams) {
		struct stream *stream = *item;

		if (is_of_handlers(stream) != of_handlers)
			continue;

		uint32_t passed_over = drain->channel->session->streams[stream->index].passed_over;

		drain->counts.passed_over += passed_over - stream->passed_over;
		stream->passed_over = passed_over;
		stream->end = stored_end(drain, stream);
		drain->channel->is_damaged |=
			stream->end >= drain->channel->chunk_count * CHUNK_RECORDS;
	}
}

/* How far the stream can be read without leaving its chunk, or passing `interrupted_at`. */
static uint32_t readable_end(const struct stream *stream, uint32_t interrupted_at)
{
	uint32_t end = ALIGN_DOWN(stream->cursor, CHUNK_RECORDS) + CHUNK_RECORDS;

	if (stream->end >= stream->cursor)
		end = MIN(end, stream->end);
	return interrupted_at > stream->cursor ? MIN(end, interrupted_at) : end;
}

static bool follow_chain(struct drain *drain, struct stream *stream, uint64_t chunk)
{
	if (chunk >= drain->channel->chunk_count || chunk == stream->cursor / CHUNK_RECORDS)
		return false;
	if (stream->thread)
		builder_leave_chunk(drain->builder, stream->thread,
				    &drain->channel->session
					     ->chunks[ALIGN_DOWN(stream->cursor, CHUNK_RECORDS)]);
	channel_recycle_chunk(drain->channel, stream->index, stream->cursor / CHUNK_RECORDS);
	stream->cursor = (uint32_t)chunk * CHUNK_RECORDS;
	return ++drain->counts.chunks_this_round <= drain->channel->chunk_count;
}

enum take_result {
	TAKE_DONE,
	TAKE_WAITS, /* for other streams to catch up */
	TAKE_DAMAGED,
};

/* `outer` is the stream whose thread this one belongs to: itself, or for handlers another. */
static enum take_result take_one_note(struct drain *drain, struct stream *stream,
				      struct stream *outer, uint32_t end, struct moment latest)
{
	const struct record *shared = &drain->channel->session->chunks[stream->cursor];
	struct record record = *shared;
	struct stamped_note note = { .type = (enum note_type)record_id(record.word) };
	union note_extra extra;

	if (note.type >= NOTE_TYPE_COUNT || end - stream->cursor < note_length(note.type))
		return TAKE_DAMAGED;
	__builtin_prefetch(shared + PREFETCHED_RECORDS);
	__builtin_prefetch(shared + PREFETCHED_RECORDS + RECORDS_PER_CACHE_LINE);
	memcpy(&note.note, shared + 1, sizeof(note.note));
	if (note.type == NOTE_NEXT_CHUNK)
		return follow_chain(drain, stream, note.note.a) ? TAKE_DONE : TAKE_DAMAGED;
	if (note.type == NOTE_INTERRUPTION) {
		stream->interrupted_at = index_of_position(stream, (uint32_t)note.note.a);
		if (stream->interrupted_at != outer->cursor)
			return is_of_handlers(stream) ? TAKE_WAITS : TAKE_DAMAGED;
		stream->interrupted_at = NO_POSITION;
	}

	struct moment moment = { record.stamp, record_key(record.word) };

	if (is_later(moment, latest) || (record.stamp > drain->watermark && stream == outer)) {
		stream->next = moment;
		return record.stamp > drain->watermark + IMPOSSIBLE_LEAD ? TAKE_DAMAGED
									 : TAKE_WAITS;
	}
	if (note_extra_size(note.type))
		note.extra = memcpy(&extra, (const struct note *)(shared + 1) + 1,
				    note_extra_size(note.type));
	note.time = timeline_time(drain->timeline, record.stamp);
	stream->cursor += note_length(note.type);
	stream->has_ended = note.type == NOTE_STREAM_END;
	drain->counts.notes++;
	if (note.type > NOTE_INTERRUPTION)
		builder_take_note(drain->builder, outer->thread, &note);
	return TAKE_DONE;
}

static enum take_result take_next(struct drain *drain, struct stream *stream, struct stream *outer,
				  uint32_t interrupted_at, struct moment latest)
{
	const struct record *chunks = drain->channel->session->chunks;
	const struct record *next = &chunks[stream->cursor];
	uint32_t end = readable_end(stream, interrupted_at);

	if (record_kind(next->word) == RECORD_NOTE)
		return take_one_note(drain, stream, outer, end, latest);

	const struct record *stop =
		builder_take_calls(drain->builder, outer->thread, next, &chunks[end]);

	/* Every chunk ends in a note. */
	if (!stop || stop == next || (stop - chunks) % CHUNK_RECORDS == 0)
		return TAKE_DAMAGED;
	drain->counts.records += (uint64_t)(stop - next);
	stream->cursor = (uint32_t)(stop - chunks);
	return TAKE_DONE;
}

static bool has_records(const struct stream *stream)
{
	return stream->cursor != stream->end && !stream->has_ended;
}

/* Takes what signal handlers stored at this point of the stream. Returns where they next did. */
static uint32_t take_interruptions(struct drain *drain, struct stream *outer)
{
	struct stream *handlers = outer->handlers;

	if (!handlers)
		return NO_POSITION;

	uint64_t goid = thread_goid(outer->thread);
	enum take_result result = TAKE_DONE;

	while (result == TAKE_DONE && has_records(handlers))
		result = take_next(drain, handlers, outer, NO_POSITION, end_of_time);
	drain->channel->is_damaged |= result == TAKE_DAMAGED;
	thread_set_goid(outer->thread, goid);
	if (handlers->has_ended)
		outer->handlers = NULL;
	return result == TAKE_WAITS ? handlers->interrupted_at : NO_POSITION;
}

/* True if it stopped at a note later than `latest`. */
static bool advance(struct drain *drain, struct stream *stream, struct moment latest)
{
	if (!stream->has_started)
		builder_start_thread(drain->builder, stream->thread);
	stream->has_started = true;
	if (thread_process_has_ended(stream->thread))
		return false;
	for (;;) {
		uint32_t interrupted_at = take_interruptions(drain, stream);

		if (!has_records(stream) || drain->channel->is_damaged)
			return false;

		enum take_result result = take_next(drain, stream, stream, interrupted_at, latest);

		drain->channel->is_damaged |= result == TAKE_DAMAGED;
		if (result != TAKE_DONE)
			return result == TAKE_WAITS;
	}
}

static void sift_down(struct drain *drain, size_t at)
{
	struct stream **heap = drain->ready.items;

	for (size_t child; (child = 2 * at + 1) < drain->ready.count; at = child) {
		struct stream *parent = heap[at];

		if (child + 1 < drain->ready.count &&
		    is_later(heap[child]->next, heap[child + 1]->next))
			child++;
		if (!is_later(parent->next, heap[child]->next))
			break;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static void merge(struct drain *drain)
{
	struct stream **heap = drain->ready.items;

	for (size_t i = drain->ready.count / 2; i > 0; i--)
		sift_down(drain, i - 1);
	while (drain->ready.count && heap[0]->next.stamp <= drain->watermark &&
	       !drain->channel->is_damaged) {
		struct moment latest = end_of_time;

		for (size_t child = 1; child < MIN(drain->ready.count, 3); child++)
			if (is_later(latest, heap[child]->next))
				latest = heap[child]->next;
		if (!advance(drain, heap[0], latest))
			heap[0] = heap[--drain->ready.count];
		sift_down(drain, 0);
	}
}

void drain_forget_ended(struct drain *drain, bool all)
{
	size_t kept = 0;

	vector_for_each(stream, &drain->streams) {
		(*stream)->has_ended |=
			all || ((*stream)->thread && thread_process_has_ended((*stream)->thread));
		if ((*stream)->has_ended && (*stream)->handlers)
			(*stream)->handlers->has_ended = true;
	}
	vector_for_each(item, &drain->streams) {
		struct stream *stream = *item;

		if (!stream->has_ended) {
			drain->streams.items[kept++] = stream;
			continue;
		}
		if (stream->thread)
			builder_end_thread(drain->builder, stream->thread);
		drain->counts.passed_over +=
			drain->channel->session->streams[stream->index].passed_over -
			stream->passed_over;
		channel_free_stream(drain->channel, stream->index, stream->cursor / CHUNK_RECORDS);
		drain->known_streams[stream->index / 64] &= ~(1ULL << stream->index % 64);
		free(stream);
	}
	drain->streams.count = kept;
	builder_forget_ended(drain->builder);
}

static unsigned workers_wanted(const struct drain *drain)
{
	unsigned busy = 0, idle_processors = 0;

	if (drain->staffing.count)
		return drain->staffing.count;
	vector_for_each(stream, &drain->streams)
		busy += (*stream)->cursor / CHUNK_RECORDS != (*stream)->end / CHUNK_RECORDS;
	if (drain->counts.chunks_this_round >= CHUNKS_BEHIND && busy < drain->processors)
		idle_processors = MIN(drain->processors - busy, MOST_SPARE_WORKERS);
	return MAX(MIN(1 + busy / THREADS_FOR_A_WORKER, drain->processors), idle_processors);
}

/* Gives the workers the stream's next chunk, if this round will take one. */
static bool prepare_chunk(struct drain *drain, struct stream *stream)
{
	struct session *session = drain->channel->session;
	uint32_t chunk = stream->prepared / CHUNK_RECORDS;
	bool is_last = stream->end / CHUNK_RECORDS == chunk;

	if (stream->prepared == stream->end || chunk >= drain->channel->chunk_count)
		return false;
	builder_prepare_calls(
		drain->builder, stream->thread, &session->chunks[stream->prepared],
		&session->chunks[is_last ? stream->end : (chunk + 1) * CHUNK_RECORDS]);
	stream->prepared =
		is_last ? stream->end
			: (uint32_t)MIN(*chunk_link(session, chunk), MAX_CHUNKS) * CHUNK_RECORDS;
	return true;
}

/* The threads' chunks take turns, as they will roughly be needed. */
static void prepare_round(struct drain *drain)
{
	/* A chain that the program has written over may be a ring. */
	uint32_t left = drain->channel->is_damaged ? 0 : drain->channel->chunk_count;

	vector_for_each(stream, &drain->ready)
		(*stream)->prepared = (*stream)->cursor;
	for (uint32_t before = 0; left != before;) {
		before = left;
		vector_for_each(stream, &drain->ready)
			left -= left && prepare_chunk(drain, *stream);
		workers_wake(drain->staffing.workers);
	}
}

uint64_t drain_begin_round(struct drain *drain)
{
	timeline_calibrate(drain->timeline);
	drain->watermark = timeline_now(drain->timeline);
	drain->channel->is_damaged |= !channel_is_intact(drain->channel);
	/* Handlers last, so that whatever interrupted a record is seen no later than it. */
	for (int of_handlers = 0; of_handlers < 2 && !drain->channel->is_damaged; of_handlers++) {
		discover(drain);
		read_ends(drain, of_handlers);
	}
	workers_employ(drain->staffing.workers, workers_wanted(drain));
	drain->counts.chunks_this_round = 0;
	return timeline_time(drain->timeline, drain->watermark);
}

/* True if its latest waits may be for an answer, which a record that is still unread will tell. */
static bool may_have_asked(const struct drain *drain, const struct stream *stream)
{
	const struct session *session = drain->channel->session;

	return stream->index < MAX_QUESTIONS &&
	       (session->questions.items[stream->index].turn % QUESTION_STATES != QUESTION_NONE ||
		stream->end != stored_end(drain, stream));
}

void drain_finish_round(struct drain *drain, bool has_questions)
{
	drain->ready.count = 0;
	vector_for_each(item, &drain->streams) {
		struct stream *stream = *item;

		stream->next = stream->has_started ? (struct moment){ 0 }
						   : (struct moment){ stream->header.start,
								      stream->header.turn };
		drain->channel->is_damaged |=
			stream->next.stamp > drain->watermark + IMPOSSIBLE_LEAD;
		if (!is_of_handlers(stream) &&
		    (!stream->has_started || has_records(stream) || stream->handlers))
			vector_push(&drain->ready, stream);
	}
	if (builder_can_prepare(drain->builder))
		prepare_round(drain);
	merge(drain);
	builder_end_preparation(drain->builder);
	/* The recorder is about to doze, and is woken by a count that spares would spoil. */
	if (!drain->counts.chunks_this_round || channel_lacks_chunks(drain->channel))
		vector_for_each(stream, &drain->streams)
			channel_free_spares(drain->channel, (*stream)->index);
	vector_for_each(stream, &drain->streams)
		if ((*stream)->has_started && !has_records(*stream) &&
		    !(has_questions && may_have_asked(drain, *stream)))
			builder_catch_up(drain->builder, (*stream)->thread);
	drain_forget_ended(drain, false);
}
