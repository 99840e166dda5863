/* Has runs of calls encoded, ahead of time or when they are due, and gives them to their tasks. */
#include "utils/recording/calls/runs.h"

#include "utils/protocol/session.h"

struct prepared_chunk {
	struct work work; /* first, for the method's sake */
	struct runs *runs;
	struct prepared_chunk *next;
	const struct record *first, *end;
	const uint64_t *breaks, *breaks_end;
	struct run_batch batch;
	size_t next_run;
	unsigned borrowers; /* of its runs, by the writer */
	bool is_claimed;    /* no worker has it, or will */
};

void runs_free(struct runs *runs)
{
	for (struct prepared_chunk *chunk; (chunk = runs->spare.first); free(chunk)) {
		runs->spare.first = chunk->next;
		run_batch_free(&chunk->batch);
	}
	run_batch_free(&runs->own);
}

/* Past what the general path will take, as far as that can be foreseen. */
static const struct record *past_unusual(const struct record *next, const struct record *end)
{
	uint64_t word = next->word;

	if (record_kind(word) == RECORD_NOTE)
		return record_id(word) > NOTE_STREAM_END && record_id(word) < NOTE_TYPE_COUNT
			       ? next + note_length((enum note_type)record_id(word))
			       : end;
	if (record_kind(word) == RECORD_GAUGES)
		next += GAUGE_RECORD_LENGTH;
	next = next < end ? past_values(next, end) : end;
	/* The entry that it announces depends on it. */
	if (next + 1 < end && record_kind(word) == RECORD_ENTER && next->stamp == NO_STAMP &&
	    record_kind(next[1].word) != RECORD_NOTE)
		next = past_values(next + 1, end);
	return next + 1;
}

static void prepare(struct work *work, unsigned worker)
{
	struct prepared_chunk *chunk = (struct prepared_chunk *)work;
	const struct timeline *timeline = chunk->runs->timeline;
	struct run_input input = { .sites = chunk->runs->sites,
				   .worker = worker,
				   .timeline = timeline,
				   .next = chunk->first,
				   .end = chunk->end };

	while (input.next < input.end) {
		const struct record *next = input.next;

		if (is_run_worthwhile(next, input.end)) {
			uint64_t time =
				timeline ? timeline_time(timeline, first_stamp_of(next, input.end))
					 : 0;

			while (chunk->breaks < chunk->breaks_end && *chunk->breaks < time)
				chunk->breaks++;
			input.latest =
				chunk->breaks < chunk->breaks_end ? *chunk->breaks : UINT64_MAX;
			next = encode_run_of(&chunk->batch, &input);
		}
		input.next = next > input.next ? next : past_unusual(next, input.end);
	}
}

static void append(struct prepared_chunks *chunks, struct prepared_chunk *chunk)
{
	chunk->next = NULL;
	*(chunks->first ? &chunks->last->next : &chunks->first) = chunk;
	chunks->last = chunk;
}

/* The writer lets go of them in about the order that they were used. */
static struct prepared_chunk *take_spare(struct runs *runs)
{
	struct prepared_chunk *chunk = runs->spare.first;

	if (!chunk || chunk->borrowers)
		return xcalloc(1, sizeof(*chunk));
	runs->spare.first = chunk->next;
	return chunk;
}

void runs_prepare(struct runs *runs, struct prepared_chunks *chunks, const struct record *first,
		  const struct record *end)
{
	struct prepared_chunk *chunk = take_spare(runs);

	*chunk = (struct prepared_chunk){ .work.run = prepare,
					  .runs = runs,
					  .first = first,
					  .end = end,
					  .breaks = chunks->breaks.items,
					  .breaks_end = chunks->breaks.count
								? vector_last(&chunks->breaks) + 1
								: chunks->breaks.items,
					  .batch = chunk->batch };
	run_batch_clear(&chunk->batch);
	append(chunks, chunk);
	workers_add(runs->workers, &chunk->work, false);
}

/* For a run that is not used. */
static void uncount(struct site_table *sites, const struct encoded_run *run)
{
	for (const struct record *next = run->first;
	     next < run->stop && (next = past_values(next, run->stop)) < run->stop; next++) {
		uint64_t word = next->word;

		if (record_kind(word) == RECORD_ENTER && record_id(word) < sites->quick.count &&
		    site_of_word(sites, word)->kind != SITE_WATCH)
			sites->counts[0].items[record_id(word)].calls--;
	}
}

static void prefetch_bytes(const void *start, size_t size)
{
	for (size_t at = 0; at < size; at += RECORDS_PER_CACHE_LINE * sizeof(struct record))
		__builtin_prefetch((const char *)start + at);
}

/* Another core has all that was prepared. To ask for it together saves waiting for each line. */
static void claim(struct runs *runs, struct prepared_chunk *chunk)
{
	const struct run_batch *batch = &chunk->batch;

	workers_take_back(runs->workers, &chunk->work);
	chunk->is_claimed = true;
	prefetch_bytes(batch->runs.items, batch->runs.count * sizeof(*batch->runs.items));
	prefetch_bytes(batch->assumptions.items,
		       batch->assumptions.count * sizeof(struct assumption));
	prefetch_bytes(batch->ends.items, batch->ends.count * sizeof(*batch->ends.items));
	prefetch_bytes(batch->frames.items, batch->ends.count * sizeof(*batch->frames.items));
	vector_for_each(run, &batch->runs) {
		__builtin_prefetch(run->start.mark);
		__builtin_prefetch(run->stop - 1);
		__builtin_prefetch(run->stop + RECORDS_PER_CACHE_LINE - 1);
	}
}

static void skip_runs_before(struct runs *runs, struct prepared_chunk *chunk,
			     const struct record *next)
{
	if (!chunk->is_claimed)
		claim(runs, chunk);
	while (chunk->next_run < chunk->batch.runs.count &&
	       chunk->batch.runs.items[chunk->next_run].first < next)
		uncount(runs->sites, &chunk->batch.runs.items[chunk->next_run++]);
}

void runs_drop_oldest(struct runs *runs, struct prepared_chunks *chunks)
{
	struct prepared_chunk *chunk = chunks->first;

	skip_runs_before(runs, chunk, chunk->end);
	chunks->first = chunk->next;
	append(&runs->spare, chunk);
}

bool prepared_chunks_start_in(const struct prepared_chunks *chunks, const struct record *chunk)
{
	return chunks->first && (size_t)(chunks->first->first - chunk) < CHUNK_RECORDS;
}

const struct encoded_run *runs_prepared_at(struct runs *runs, struct prepared_chunks *chunks,
					   const struct record *next)
{
	struct prepared_chunk *chunk = chunks->first;

	if (!chunk || next < chunk->first || next >= chunk->end)
		return NULL;
	skip_runs_before(runs, chunk, next);
	return chunk->next_run < chunk->batch.runs.count &&
			       chunk->batch.runs.items[chunk->next_run].first == next
		       ? &chunk->batch.runs.items[chunk->next_run]
		       : NULL;
}

bool task_can_run(const struct task *task)
{
	size_t returns = 0;

	return !task->watched_key && !task->landing.unwinder &&
	       task_takes_runs(task->writer, &returns);
}

static size_t most_returns(const struct task *task)
{
	size_t kept = task->observed.count ? vector_last(&task->observed)->depth : 0, most = 0;

	task_takes_runs(task->writer, &most);
	return MIN(most, task->frames.count - kept);
}

static bool assumes_rightly(const struct task *task, const struct run_batch *batch,
			    const struct encoded_run *run)
{
	if (run->return_count > most_returns(task))
		return false;
	for (size_t i = 0; i <= run->return_count && i < task->frames.count; i++) {
		struct assumption assumed = batch->assumptions.items[run->first_assumption + i];
		uint64_t frame = task->frames.items[task->frames.count - 1 - i];

		if ((frame & FRAME_LEFT) || key_distance(frame, assumed.least_key) < 0 ||
		    (assumed.exit && frame != assumed.exit - RECORD_EXIT))
			return false;
	}
	return true;
}

static void add_run(struct runs *runs, struct task *task, const struct run_batch *batch,
		    const struct encoded_run *run, unsigned *borrowers)
{
	const struct loose_end *ends = batch->ends.items + run->first_end;

	for (uint32_t i = 0; i < run->raw_count; i++) {
		struct raw_values raw = batch->raw.items[run->first_raw + i];

		annotate_values(runs->sites, task->process->value_modules, raw.word, raw.bytes,
				raw.size);
	}
	task_add_run(task->writer,
		     &(struct call_run){ run->start, run->end, ends, ends + run->return_count,
					 run->return_count, run->entry_count, run->event_count,
					 borrowers });
	task->frames.count -= run->return_count;
	vector_reserve(&task->frames, task->frames.count + run->entry_count);
	memcpy(task->frames.items + task->frames.count,
	       batch->frames.items + run->first_end + run->return_count,
	       run->entry_count * sizeof(uint64_t));
	task->frames.count += run->entry_count;
	task->last_time = MAX(task->last_time, run->end.time);
}

const struct record *runs_take_prepared(struct runs *runs, struct prepared_chunks *chunks,
					struct task *task, struct run_bounds bounds)
{
	const struct encoded_run *run = runs_prepared_at(runs, chunks, bounds.next);

	if (!run || run->stop > bounds.end || run->end.time > bounds.latest ||
	    run->start.time < task_writer_time(task->writer) ||
	    !assumes_rightly(task, &chunks->first->batch, run))
		return bounds.next;
	add_run(runs, task, &chunks->first->batch, run, &chunks->first->borrowers);
	chunks->first->next_run++;
	return run->stop;
}

const struct record *runs_take(struct runs *runs, struct task *task, struct run_bounds bounds)
{
	/* Clocks of two processors may differ by a little. */
	if (runs->timeline &&
	    timeline_time(runs->timeline, first_stamp_of(bounds.next, bounds.end)) <
		    task_writer_time(task->writer))
		return bounds.next;
	run_batch_clear(&runs->own);

	const struct record *stop = encode_run_of(
		&runs->own, &(struct run_input){ .sites = runs->sites,
						 .timeline = runs->timeline,
						 .next = bounds.next,
						 .end = bounds.end,
						 .latest = bounds.latest,
						 .frames = &task->frames,
						 .most_returns = most_returns(task) });

	if (runs->own.runs.count)
		add_run(runs, task, &runs->own, runs->own.runs.items, NULL);
	return stop;
}
