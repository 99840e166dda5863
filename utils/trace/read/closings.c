/* Finds the end of a call that outlasts its block, reading only the lists of such ends. */
#include "utils/trace/read/closings.h"

/* Most ends are stored long before they are asked about, so they are indexed only then. */
struct origin_block {
	struct buffer ends;
	size_t indexed;
	struct map offsets; /* task and depth -> where its fields start in `ends` */
	size_t searched;    /* blocks before this index hold no more of its ends */
};

static struct origin_block forgotten;

void closings_init(struct closings *closings, const struct task_table *tasks, task_test *is_wanted,
		   void *context)
{
	*closings = (struct closings){
		.tasks = tasks,
		.is_wanted = is_wanted,
		.context = context,
		.is_read = xcalloc(tasks->store->blocks.count + 1, sizeof(bool)),
	};
}

static void origin_free(struct origin_block *origin)
{
	if (!origin || origin == &forgotten)
		return;
	buffer_free(&origin->ends);
	map_free(&origin->offsets);
	free(origin);
}

void closings_free(struct closings *closings)
{
	map_for_each(entry, &closings->by_origin)
		origin_free(entry->pointer);
	map_free(&closings->by_origin);
	free(closings->is_read);
	stream_reader_free(&closings->reader);
	buffer_free(&closings->list);
}

void closings_forget(struct closings *closings, uint32_t origin)
{
	origin_free(map_get_pointer(&closings->by_origin, origin));
	map_put_pointer(&closings->by_origin, origin, &forgotten);
}

static struct origin_block *origin_of(struct closings *closings, uint32_t number)
{
	struct origin_block *origin = map_get_pointer(&closings->by_origin, number);

	if (!origin) {
		origin = xcalloc(1, sizeof(*origin));
		map_put_pointer(&closings->by_origin, number, origin);
	}
	return origin;
}

/* What follows a closing's task and depth. */
static struct exit_record take_end(struct byte_reader *from, uint64_t start)
{
	struct exit_record exit = { .time = start + take_varint(from) };

	exit.how = known_exit(take_varint(from));
	exit.results = take_counted(from);
	return exit;
}

static bool read_list(struct closings *closings, size_t index)
{
	struct store *store = closings->tasks->store;

	stream_reader_start(&closings->reader, store, &store->blocks.items[index].header);
	if (!stream_read(&closings->reader, &closings->list))
		return false;
	for (struct byte_reader from = byte_reader_over(buffer_bytes(&closings->list));
	     bytes_left(&from);) {
		uint32_t number = take_varint(&from);
		uint32_t task = tasks_id(closings->tasks, take_varint(&from));
		uint32_t depth = take_varint(&from);
		const uint8_t *fields = from.at;

		take_end(&from, 0);
		if (from.overrun || !closings->is_wanted(closings->context, task))
			continue;

		struct origin_block *origin = origin_of(closings, number);

		if (origin == &forgotten)
			continue;
		buffer_add_varint(&origin->ends, task);
		buffer_add_varint(&origin->ends, depth);
		buffer_add_varint(&origin->ends, index);
		buffer_add(&origin->ends, fields, from.at - fields);
	}
	closings->is_read[index] = true;
	return true;
}

static struct byte_reader ends_from(const struct origin_block *origin, size_t offset)
{
	return byte_reader_over(
		(struct bytes){ origin->ends.bytes + offset, origin->ends.size - offset });
}

static size_t offset_of(struct origin_block *origin, const struct spanning_call *call)
{
	while (origin->indexed < origin->ends.size) {
		struct byte_reader from = ends_from(origin, origin->indexed);
		uint64_t key = take_varint(&from) << 32;

		key |= take_varint(&from);
		map_put(&origin->offsets, key, from.at - origin->ends.bytes);
		take_varint(&from);
		take_end(&from, 0);
		origin->indexed = from.at - origin->ends.bytes;
	}
	return map_get(&origin->offsets, (uint64_t)call->task << 32 | call->depth);
}

/* Reads the next list that may have ends of this origin. False at a gap, or after the last. */
static bool read_further(struct closings *closings, struct origin_block *origin, uint32_t number)
{
	const struct store *store = closings->tasks->store;

	for (; origin->searched < store->blocks.count; origin->searched++) {
		const struct stored_block *block = &store->blocks.items[origin->searched];

		if (block->follows_gap)
			return false;
		if (block->header.oldest && block->header.oldest <= number &&
		    !closings->is_read[origin->searched])
			return read_list(closings, origin->searched);
	}
	return false;
}

struct exit_record closings_find(struct closings *closings, const struct spanning_call *call,
				 size_t *index)
{
	if (map_get_pointer(&closings->by_origin, call->origin) == &forgotten)
		map_remove(&closings->by_origin, call->origin);

	struct origin_block *origin = origin_of(closings, call->origin);
	size_t offset;

	origin->searched = MAX(origin->searched, call->open_at + 1);
	while (!(offset = offset_of(origin, call)))
		if (!read_further(closings, origin, call->origin)) {
			struct cut cut = store_cut_before(closings->tasks->store, origin->searched);

			*index = origin->searched;
			return (struct exit_record){ .time = cut.time, .how = cut.how };
		}

	struct byte_reader from = ends_from(origin, offset);

	*index = take_varint(&from);
	return take_end(&from, call->start);
}
