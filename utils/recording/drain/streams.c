/*
 * Reads the threads' streams. A goroutine's records may go on in another thread's stream, always
 * after a note. So notes are taken in the order of their stamps, up to the moment at which this
 * round began; the calls between two notes of one stream need no such care.
 */
#include "utils/recording/recorder/recorder.h"

#define NO_POSITION UINT32_MAX

static bool is_guest(const struct stream *stream)
{
	return stream->header.outer;
}

static void adopt(struct recorder *recorder, uint32_t index)
{
	const struct shared_stream *shared = &recorder->channel.session->streams[index];

	if (!atomic_load_explicit(&shared->ready, memory_order_acquire))
		return;

	struct stream *stream = xcalloc(1, sizeof(*stream));

	stream->header = shared->origin;
	stream->index = index;
	stream->cursor = stream->end = stream->header.first_chunk * CHUNK_RECORDS;
	recorder->is_damaged |= stream->header.first_chunk >= recorder->channel.chunk_count ||
				!installer_image(&recorder->installer, stream->header.image);
	recorder->known_streams[index / 64] |= 1ULL << index % 64;
	vector_push(&recorder->streams, stream);
}

static void discover(struct recorder *recorder)
{
	size_t known = recorder->streams.count;

	for (uint32_t word = 0; word < MAX_STREAMS / 64; word++)
		for (uint64_t bits = recorder->channel.session->used_streams[word] &
				     ~recorder->known_streams[word];
		     bits; bits &= bits - 1)
			adopt(recorder, word * 64 + (uint32_t)__builtin_ctzll(bits));
	for (size_t i = known; i < recorder->streams.count; i++) {
		struct stream *guest = recorder->streams.items[i];

		for (size_t j = 0; is_guest(guest) && j < recorder->streams.count; j++) {
			struct stream *host = recorder->streams.items[j];

			if (host->index + 1 == guest->header.outer && !is_guest(host))
				host->guest = guest;
		}
	}
}

static uint32_t index_of_position(const struct stream *stream, uint32_t position)
{
	return (position - stream->header.chunks_address) / (uint32_t)sizeof(struct record);
}

bool stream_has_grown(const struct recorder *recorder, const struct stream *stream)
{
	return stream->end !=
	       index_of_position(stream,
				 recorder->channel.session->streams[stream->index].position);
}

static void read_ends(struct recorder *recorder, bool of_guests)
{
	vector_for_each(item, &recorder->streams) {
		struct stream *stream = *item;

		if (is_guest(stream) != of_guests)
			continue;
		stream->end = index_of_position(
			stream, recorder->channel.session->streams[stream->index].position);
		recorder->is_damaged |=
			stream->end >= recorder->channel.chunk_count * CHUNK_RECORDS;
	}
}

/* How far the stream can be read without leaving its chunk, or passing `pause`. */
static uint32_t readable_end(const struct stream *stream, uint32_t pause)
{
	uint32_t end = ALIGN_DOWN(stream->cursor, CHUNK_RECORDS) + CHUNK_RECORDS;

	if (stream->end >= stream->cursor)
		end = MIN(end, stream->end);
	return pause > stream->cursor ? MIN(end, pause) : end;
}

static bool follow_chain(struct recorder *recorder, struct stream *stream, uint64_t chunk)
{
	if (chunk >= recorder->channel.chunk_count || chunk == stream->cursor / CHUNK_RECORDS)
		return false;
	channel_free_chunk(&recorder->channel, stream->cursor / CHUNK_RECORDS, true);
	stream->cursor = (uint32_t)chunk * CHUNK_RECORDS;
	return ++recorder->chunks_this_round <= recorder->channel.chunk_count;
}

enum step {
	STEP_TAKEN,
	STEP_WAITS, /* for other streams to catch up */
	STEP_DAMAGED,
};

/* `host` is the stream whose thread this one belongs to: itself, unless it is a guest. */
static enum step take_one_note(struct recorder *recorder, struct stream *stream,
			       struct stream *host, uint32_t end, uint64_t latest)
{
	const struct record *shared = &recorder->channel.session->chunks[stream->cursor];
	struct record record = *shared;
	struct stamped_note note = { .type = (enum note_type)record_id(record.word) };
	struct park_place place;

	if (note.type >= NOTE_TYPE_COUNT || record_key(record.word) ||
	    end - stream->cursor < note_length(note.type))
		return STEP_DAMAGED;
	__builtin_prefetch(shared + PREFETCHED_RECORDS);
	__builtin_prefetch(shared + PREFETCHED_RECORDS + RECORDS_PER_CACHE_LINE);
	memcpy(&note.note, shared + 1, sizeof(note.note));
	if (note.type == NOTE_NEXT_CHUNK)
		return follow_chain(recorder, stream, note.note.a) ? STEP_TAKEN : STEP_DAMAGED;
	if (note.type == NOTE_INTERRUPTION) {
		stream->pause = index_of_position(stream, (uint32_t)note.note.a);
		if (stream->pause != host->cursor)
			return is_guest(stream) ? STEP_WAITS : STEP_DAMAGED;
		stream->pause = NO_POSITION;
	}
	if (record.stamp > latest) {
		stream->next_stamp = record.stamp;
		return record.stamp > recorder->watermark + IMPOSSIBLE_LEAD ? STEP_DAMAGED
									    : STEP_WAITS;
	}
	if (note.type == NOTE_PARK)
		note.place = memcpy(&place, (const struct note *)(shared + 1) + 1, sizeof(place));
	note.time = timeline_time(&recorder->timeline, record.stamp);
	stream->cursor += note_length(note.type);
	stream->has_ended = note.type == NOTE_STREAM_END;
	recorder->notes_read++;
	if (note.type > NOTE_INTERRUPTION)
		take_note(recorder, host, &note);
	return STEP_TAKEN;
}

static enum step take_next(struct recorder *recorder, struct stream *stream, struct stream *host,
			   uint32_t pause, uint64_t latest)
{
	const struct record *chunks = recorder->channel.session->chunks;
	const struct record *next = &chunks[stream->cursor];
	uint32_t end = readable_end(stream, pause);

	if (record_kind(next->word) == RECORD_NOTE)
		return take_one_note(recorder, stream, host, end, latest);

	const struct record *stop = calls_take(recorder, host, next, &chunks[end]);

	/* Every chunk ends in a note. */
	if (!stop || stop == next || (stop - chunks) % CHUNK_RECORDS == 0)
		return STEP_DAMAGED;
	recorder->records_read += (uint64_t)(stop - next);
	stream->cursor = (uint32_t)(stop - chunks);
	return STEP_TAKEN;
}

static bool has_records(const struct stream *stream)
{
	return stream->cursor != stream->end && !stream->has_ended;
}

/* Takes what signal handlers stored at this point of the host. Returns where they next did. */
static uint32_t take_interruptions(struct recorder *recorder, struct stream *host)
{
	struct stream *guest = host->guest;
	uint64_t goid = host->goid;
	enum step step = STEP_TAKEN;

	if (!guest)
		return NO_POSITION;
	while (step == STEP_TAKEN && has_records(guest))
		step = take_next(recorder, guest, host, NO_POSITION, UINT64_MAX);
	recorder->is_damaged |= step == STEP_DAMAGED;
	host->goid = goid;
	if (guest->has_ended)
		host->guest = NULL;
	return step == STEP_WAITS ? guest->pause : NO_POSITION;
}

/* True if it stopped at a note later than `latest`. */
static bool advance(struct recorder *recorder, struct stream *stream, uint64_t latest)
{
	if (!stream->process) {
		stream->process = process_of_stream(recorder, stream);
		stream->switch_time = timeline_time(&recorder->timeline, stream->header.start);
	}
	while (!stream->process->has_ended) {
		uint32_t pause = take_interruptions(recorder, stream);

		if (!has_records(stream) || recorder->is_damaged)
			break;

		enum step step = take_next(recorder, stream, stream, pause, latest);

		recorder->is_damaged |= step == STEP_DAMAGED;
		if (step != STEP_TAKEN)
			return step == STEP_WAITS;
	}
	return false;
}

static void sift_down(struct recorder *recorder, size_t at)
{
	struct stream **heap = recorder->ready.items;

	for (size_t child; (child = 2 * at + 1) < recorder->ready.count; at = child) {
		struct stream *parent = heap[at];

		if (child + 1 < recorder->ready.count &&
		    heap[child + 1]->next_stamp < heap[child]->next_stamp)
			child++;
		if (parent->next_stamp <= heap[child]->next_stamp)
			break;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static void merge(struct recorder *recorder)
{
	struct stream **heap = recorder->ready.items;

	for (size_t i = recorder->ready.count / 2; i > 0; i--)
		sift_down(recorder, i - 1);
	while (recorder->ready.count && heap[0]->next_stamp <= recorder->watermark &&
	       !recorder->is_damaged) {
		uint64_t latest = recorder->watermark;

		for (size_t child = 1; child < MIN(recorder->ready.count, 3); child++)
			latest = MIN(latest, heap[child]->next_stamp);
		if (!advance(recorder, heap[0], latest))
			heap[0] = heap[--recorder->ready.count];
		sift_down(recorder, 0);
	}
}

void streams_forget_ended(struct recorder *recorder)
{
	size_t kept = 0;

	vector_for_each(stream, &recorder->streams) {
		(*stream)->has_ended |= (*stream)->process && (*stream)->process->has_ended;
		if ((*stream)->has_ended && (*stream)->guest)
			(*stream)->guest->has_ended = true;
	}
	vector_for_each(item, &recorder->streams) {
		struct stream *stream = *item;

		if (!stream->has_ended) {
			recorder->streams.items[kept++] = stream;
			continue;
		}
		stream_finish_thread(recorder, stream, 0, true);
		if (stream->cursor / CHUNK_RECORDS < recorder->channel.chunk_count)
			channel_free_chunk(&recorder->channel, stream->cursor / CHUNK_RECORDS,
					   false);
		channel_free_stream(&recorder->channel, stream->index);
		recorder->known_streams[stream->index / 64] &= ~(1ULL << stream->index % 64);
		vector_free(&stream->waits);
		vector_free(&stream->notices);
		vector_free(&stream->callers);
		free(stream);
	}
	recorder->streams.count = kept;
	vector_for_each(process, &recorder->ended)
		free(*process);
	recorder->ended.count = 0;
}

void streams_drain(struct recorder *recorder)
{
	timeline_calibrate(&recorder->timeline);
	recorder->watermark = timeline_now(&recorder->timeline);
	recorder->round_time = timeline_time(&recorder->timeline, recorder->watermark);
	recorder->chunks_this_round = 0;
	recorder->is_damaged |= !channel_is_intact(&recorder->channel);
	/* Guests last: whatever interrupted a host's record is then seen no later than that record.
	 */
	for (int of_guests = 0; of_guests < 2 && !recorder->is_damaged; of_guests++) {
		discover(recorder);
		read_ends(recorder, of_guests);
	}
	switching_take_signals(recorder);
	thread_waits_collect(recorder);
	recorder->ready.count = 0;
	vector_for_each(item, &recorder->streams) {
		struct stream *stream = *item;

		stream->next_stamp = stream->process ? 0 : stream->header.start;
		recorder->is_damaged |= stream->next_stamp > recorder->watermark + IMPOSSIBLE_LEAD;
		if (!is_guest(stream) && (!stream->process || has_records(stream) || stream->guest))
			vector_push(&recorder->ready, stream);
	}
	merge(recorder);
	vector_for_each(stream, &recorder->streams)
		if ((*stream)->process && !has_records(*stream))
			thread_waits_catch_up(recorder, *stream);
	streams_forget_ended(recorder);
}
