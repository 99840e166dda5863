/* The recorder's hot loop: turns a stretch of ordinary records into a run for the writer. */
#include "utils/recording/calls/run_encoder.h"

#include "utils/protocol/session.h"

#define SHORTEST_RUN 8

/* One step outwards on the stack. */
#define KEY_STEP ((uint64_t)1 << RECORD_KEY_SHIFT)

_Static_assert(CHUNK_RECORDS <= MAX_RUN_RECORDS, "a chunk fits in a run");

/* Each combination becomes a loop of its own, which keeps its state in registers. */
enum loop_kind {
	WITH_TIMES = 1 << 0,
	WITH_VALUES = 1 << 1,
};

/* A call that was entered in this run. The lowest stands for the frame below them. */
struct level {
	uint64_t word, time;
	const uint8_t *values_end;
	uint16_t function, values_size;
};

struct encoding {
	const struct run_input *input;
	struct run_batch *batch;
	struct time_span span;
	struct run_cursor cursor;
	const struct record *next, *end;
	struct site_count *counts;
	uint32_t site_count;
	struct level *top;
	uint32_t returns, events;
	uint64_t first_time;
	struct level levels[CHUNK_RECORDS + 1];
};

void run_batch_clear(struct run_batch *batch)
{
	if (!batch->start.mark)
		batch->start = (struct run_cursor){
			.mark = xmalloc(CHUNK_RECORDS),
			.extra = xmalloc((size_t)CHUNK_RECORDS * RUN_RECORD_BYTES),
			.code = xmalloc(CHUNK_RECORDS * sizeof(uint16_t)),
		};
	batch->next = batch->start;
	batch->ends.count = batch->frames.count = batch->assumptions.count = 0;
	batch->raw.count = batch->runs.count = 0;
}

void run_batch_free(struct run_batch *batch)
{
	free(batch->start.mark);
	free(batch->start.extra);
	free(batch->start.code);
	vector_free(&batch->ends);
	vector_free(&batch->frames);
	vector_free(&batch->assumptions);
	vector_free(&batch->raw);
	vector_free(&batch->runs);
}

bool is_run_worthwhile(const struct record *next, const struct record *end)
{
	/* A run starts at a time. */
	if (next < end && record_kind(next->word) == RECORD_ALLOCATION)
		return false;
	for (int count = 0; count < SHORTEST_RUN; count++, next++)
		if (next >= end || record_kind(next->word) == RECORD_NOTE ||
		    (next = past_values(next, end)) == end)
			return false;
	return true;
}

uint64_t first_stamp_of(const struct record *next, const struct record *end)
{
	next = past_values(next, end);
	if (next + 1 < end && next->stamp == NO_STAMP)
		next = past_values(next + 1, end);
	return next < end ? next->stamp : NO_STAMP;
}

const struct record *sum_allocations(const struct site_table *sites, const struct record *next,
				     const struct record *end, struct allocations *sum)
{
	struct allocations found = { 0 };

	for (uint64_t word; next < end && record_kind(word = next->word) == RECORD_ALLOCATION;
	     next++) {
		if (!(word >> ALLOCATION_SIZE_SHIFT))
			continue;
		found.objects++;
		found.bytes += go_allocated_size(
			&sites->planner->size_classes, word >> ALLOCATION_SIZE_SHIFT,
			word & ALLOCATION_HAS_POINTERS, word & ALLOCATION_MAY_HAVE_HEADER);
	}
	*sum = found;
	return next;
}

/* An entry or an exit. */
struct item {
	const struct record *record;
	uint64_t word;
	struct bytes values;
};

/* False if it is not whole. The program can still write, so each word is read once. */
HOT bool read_item(const struct record *next, const struct record *end, enum loop_kind kind,
		   struct item *item)
{
	*item = (struct item){ .record = next, .word = *(const volatile uint64_t *)&next->word };
	if (!(kind & WITH_VALUES) || record_kind(item->word) != RECORD_VALUES)
		return true;
	item->values = (struct bytes){ values_of(next), record_id(item->word) };
	item->record += values_length(item->values.size);
	if (unlikely(item->values.size > CAPTURE_MAX_PAYLOAD || item->record >= end))
		return false;
	for (size_t i = 0; next + i <= item->record; i += RECORDS_PER_CACHE_LINE)
		__builtin_prefetch(next + PREFETCHED_RECORDS + i);
	item->word = *(const volatile uint64_t *)&item->record->word;
	return true;
}

/* False if it is not within the span, or is before the last. */
HOT bool read_time(const struct time_span *span, enum loop_kind kind, const struct record *record,
		   uint64_t last, uint64_t *time)
{
	uint64_t ticks = record->stamp - span->stamp;

	*time = kind & WITH_TIMES ? ticks * span->scale >> TIMELINE_SCALE_BITS : 0;
	return !(kind & WITH_TIMES) || likely(ticks < span->ticks && *time >= last);
}

HOT bool nests_under(uint64_t word, uint64_t outer)
{
	return (int64_t)(record_key(outer) - word) > 0;
}

HOT void note_raw_values(struct encoding *encoding, const struct item *item, uint8_t *end)
{
	if (item->values.size &&
	    unlikely(quick_site(encoding->input->sites, record_id(item->word)) & QUICK_NEEDS_NAMES))
		vector_push(&encoding->batch->raw,
			    (struct raw_values){ item->word, end - item->values.size,
						 item->values.size });
}

HOT void enter(struct encoding *encoding, struct run_cursor *cursor, struct level *level,
	       const struct item *item, uint64_t time, uint16_t function, enum loop_kind kind)
{
	level->word = item->word;
	level->time = time;
	level->function = function;
	run_enter(cursor, time, function, item->values);
	if (!(kind & WITH_VALUES))
		return;
	level->values_end = cursor->extra;
	level->values_size = (uint16_t)item->values.size;
	note_raw_values(encoding, item, cursor->extra);
}

/* Takes what is usual. Times count from the span's. */
HOT void run_loop(struct encoding *encoding, enum loop_kind kind)
{
	struct site_count *const counts = encoding->counts;
	const struct record *next = encoding->next;
	struct run_cursor cursor = encoding->cursor;
	struct level *top = encoding->top;
	uint64_t top_word = top->word, time;

	for (struct item item;
	     next < encoding->end && read_item(next, encoding->end, kind, &item) &&
	     read_time(&encoding->span, kind, item.record, cursor.time, &time);
	     next = item.record + 1) {
		if (item.word == top_word + (RECORD_EXIT - RECORD_ENTER)) {
			if (unlikely(top == encoding->levels))
				break;
			top_word = (--top)->word;
			run_return(&cursor, time, item.values);
			note_raw_values(encoding, &item, cursor.extra);
			continue;
		}

		/* Any other kind leaves high bits. */
		uint32_t site = ((uint32_t)item.word & RECORD_SITE_MASK) - RECORD_ENTER;
		uint32_t id = site >> RECORD_KIND_BITS | site << (32 - RECORD_KIND_BITS);

		if (unlikely(id >= encoding->site_count || !nests_under(item.word, top_word) ||
			     !counts[id].function))
			break;
		if (!(kind & WITH_VALUES))
			__builtin_prefetch(next + 2 * (size_t)PREFETCHED_RECORDS);
		counts[id].calls++;
		top_word = item.word;
		enter(encoding, &cursor, ++top, &item, time, counts[id].function, kind);
	}
	encoding->next = next;
	encoding->cursor = cursor;
	encoding->top = top;
}

#define DEFINE_LOOP(name, kind)                                                                    \
	static __attribute__((noinline)) void name(struct encoding *encoding)                      \
	{                                                                                          \
		run_loop(encoding, kind);                                                          \
	}

DEFINE_LOOP(take_untimed, 0)
DEFINE_LOOP(take_timed, WITH_TIMES)
DEFINE_LOOP(take_untimed_values, WITH_VALUES)
DEFINE_LOOP(take_timed_values, WITH_TIMES | WITH_VALUES)

/* The frame below the run's own calls, if the open calls are known; NULL if there is none. */
static const uint64_t *known_frame(const struct encoding *encoding)
{
	const frame_list *frames = encoding->input->frames;

	return frames && encoding->returns < frames->count ? vector_last(frames) - encoding->returns
							   : NULL;
}

static void set_lowest(struct encoding *encoding, uint64_t key)
{
	encoding->levels[0].word = record_key(key) | RECORD_KIND_MASK;
}

/* `word` is of a record further in. False if nothing can be entered under that frame. */
static bool begin_lowest(struct encoding *encoding, uint64_t word)
{
	const uint64_t *frame = known_frame(encoding);

	set_lowest(encoding, frame ? *frame : word);
	return !frame || !(*frame & FRAME_LEFT);
}

/* Whether a call at `word` nests, assuming that the frame below lies further out if need be. */
static bool make_room_for(struct encoding *encoding, uint64_t word)
{
	if (!nests_under(word, encoding->top->word) && encoding->top == encoding->levels &&
	    !known_frame(encoding))
		set_lowest(encoding, word + KEY_STEP);
	return nests_under(word, encoding->top->word);
}

static bool take_loose_return(struct encoding *encoding, const struct item *item, uint64_t time)
{
	const uint64_t *frame = known_frame(encoding);
	struct run_batch *batch = encoding->batch;

	if (encoding->input->frames && (encoding->returns >= encoding->input->most_returns ||
					*frame != item->word - RECORD_EXIT))
		return false;
	run_return(&encoding->cursor, time, item->values);
	note_raw_values(encoding, item, encoding->cursor.extra);
	vector_push(&batch->ends,
		    (struct loose_end){ encoding->span.time + time,
					run_last_values(&encoding->cursor, item->values.size), 0 });
	vector_push(&batch->assumptions,
		    (struct assumption){ encoding->levels[0].word, item->word });
	encoding->returns++;
	encoding->next = item->record + 1;
	return begin_lowest(encoding, item->word);
}

static bool take_exit(struct encoding *encoding, const struct item *item, enum loop_kind kind)
{
	uint64_t quick = quick_site(encoding->input->sites, record_id(item->word)), time;
	bool is_lowest = encoding->top == encoding->levels;
	/* A run starts at its first stamp. A library call that was open before it mostly ends
	 * there. */
	bool is_first = encoding->cursor.mark == encoding->batch->next.mark;

	if ((quick & QUICK_HAS_IDLE_EXITS) && !is_first && make_room_for(encoding, item->word)) {
		encoding->next = item->record + 1;
		return true;
	}
	return is_lowest && !(quick >> QUICK_ENTRY_SHIFT) &&
	       read_time(&encoding->span, kind, item->record, encoding->cursor.time, &time) &&
	       take_loose_return(encoding, item, time);
}

/* A call from inlined code is announced. If the same callee follows as last time, both are taken.
 */
static bool take_entry(struct encoding *encoding, struct item *item, enum loop_kind kind)
{
	const struct run_input *input = encoding->input;
	uint64_t quick = quick_site(input->sites, record_id(item->word)), mark = item->word, time;
	uint16_t function = (uint16_t)quick;

	encoding->counts[record_id(mark)].function = function;
	if (!function) {
		function = (uint16_t)(quick >> QUICK_WAY_SHIFT);
		if (item->record + 1 >= input->end ||
		    !read_item(item->record + 1, input->end, kind, item) ||
		    (item->word & RECORD_SITE_MASK) != quick >> QUICK_ENTRY_SHIFT ||
		    key_distance(item->word, mark) > 0)
			return false;
	}
	if (!function ||
	    !read_time(&encoding->span, kind, item->record, encoding->cursor.time, &time) ||
	    !make_room_for(encoding, item->word))
		return false;
	/* The span may start at the announcement, which is not stored. */
	if (encoding->cursor.mark == encoding->batch->next.mark)
		encoding->cursor.time = encoding->first_time = time;
	encoding->counts[record_id(item->word)].calls++;
	enter(encoding, &encoding->cursor, ++encoding->top, item, time, function, kind);
	encoding->next = item->record + 1;
	return true;
}

static bool take_allocations(struct encoding *encoding)
{
	const struct record *first = encoding->next;
	struct allocations sum;

	if (encoding->cursor.mark == encoding->batch->next.mark)
		return false;
	encoding->next = sum_allocations(encoding->input->sites, first, encoding->end, &sum);
	if (sum.objects) {
		run_allocation(&encoding->cursor, sum);
		encoding->events++;
	}
	return encoding->next > first;
}

/* Takes one record that the loop would not. False if the run ends here. */
static bool take_unusual(struct encoding *encoding, enum loop_kind kind)
{
	struct item item;

	if (encoding->next < encoding->end &&
	    record_kind(encoding->next->word) == RECORD_ALLOCATION)
		return take_allocations(encoding);
	if (encoding->next >= encoding->end ||
	    !read_item(encoding->next, encoding->end, kind, &item) ||
	    record_id(item.word) >= encoding->site_count)
		return false;
	if (record_kind(item.word) == RECORD_EXIT)
		return take_exit(encoding, &item, kind);
	return record_kind(item.word) == RECORD_ENTER && take_entry(encoding, &item, kind);
}

static void add_loose_entries(struct encoding *encoding, bool has_values)
{
	struct run_batch *batch = encoding->batch;

	vector_reserve(&batch->ends,
		       batch->ends.count + (size_t)(encoding->top - encoding->levels));
	vector_reserve(&batch->frames, batch->ends.capacity);
	for (const struct level *level = encoding->levels + 1; level <= encoding->top; level++) {
		struct loose_end end = { encoding->span.time + level->time,
					 { 0 },
					 level->function };

		if (has_values)
			end.values = (struct bytes){ level->values_end - level->values_size,
						     level->values_size };
		batch->frames.items[batch->ends.count] = level->word - RECORD_ENTER;
		batch->ends.items[batch->ends.count++] = end;
	}
}

const struct record *encode_run_of(struct run_batch *batch, const struct run_input *input)
{
	static void (*const loops[])(struct encoding *) = { take_untimed, take_timed,
							    take_untimed_values,
							    take_timed_values };
	enum loop_kind kind = (input->timeline ? WITH_TIMES : 0) |
			      (input->sites->planner->values ? WITH_VALUES : 0);
	const struct record *first = past_values(input->next, input->end);
	struct encoded_run run = { .first = input->next,
				   .start = batch->next,
				   .first_end = (uint32_t)batch->ends.count,
				   .first_assumption = (uint32_t)batch->assumptions.count,
				   .first_raw = (uint32_t)batch->raw.count };
	struct encoding encoding;

	encoding.input = input;
	encoding.batch = batch;
	encoding.span = input->timeline ? timeline_span(input->timeline,
							first_stamp_of(input->next, input->end),
							input->latest)
					: (struct time_span){ 0 };
	encoding.cursor = batch->next;
	encoding.cursor.time = encoding.first_time = 0;
	encoding.next = input->next;
	encoding.end = input->end;
	encoding.counts = input->sites->counts[input->worker].items;
	encoding.site_count = (uint32_t)input->sites->quick.count;
	encoding.top = encoding.levels;
	encoding.returns = encoding.events = 0;
	if (first == input->end || !begin_lowest(&encoding, first->word))
		return input->next;
	do
		loops[kind](&encoding);
	while (take_unusual(&encoding, kind));
	if (encoding.cursor.mark == run.start.mark)
		return input->next;
	vector_push(&batch->assumptions, (struct assumption){ encoding.levels[0].word, 0 });
	add_loose_entries(&encoding, kind & WITH_VALUES);
	run.stop = encoding.next;
	run.end = batch->next = encoding.cursor;
	run.start.time = encoding.span.time + encoding.first_time;
	run.end.time += encoding.span.time;
	run.return_count = encoding.returns;
	run.event_count = encoding.events;
	run.entry_count = (uint32_t)(encoding.top - encoding.levels);
	run.raw_count = (uint32_t)batch->raw.count - run.first_raw;
	vector_push(&batch->runs, run);
	return run.stop;
}
