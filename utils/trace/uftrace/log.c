/* Reads the records of one thread's TID.dat in a uftrace.data directory. */
#include "utils/trace/uftrace/log.h"

#include <stdio.h>
#include <unistd.h>

#include "utils/base/file.h"

#define RECORD_SIZE 16
#define MAX_VALUES_SIZE 1024
#define WINDOW_SIZE (128 << 10)
#define FIRST_EVENT_ID 100001
#define LAST_EVENT_ID 2000000

void log_open(struct log *log, struct import *import, const struct imported_thread *thread)
{
	*log = (struct log){ import, thread, map_get_pointer(&import->first_images, thread->pid),
			     .time = import->first_time };
}

void log_close(struct log *log)
{
	buffer_free(&log->window);
}

void log_park(struct log *log)
{
	buffer_free(&log->window);
	log->is_at_end = false;
}

static void refill(struct log *log)
{
	uint64_t size = 0;
	char name[32];

	snprintf(name, sizeof(name), "%u.dat", log->thread->tid);

	int file = file_open_in(log->import->directory, name, &size);

	log->offset += log->used;
	log->used = log->window.size = 0;
	log->is_damaged |= log->offset > size;
	size = MIN(size - MIN(size, log->offset), WINDOW_SIZE);
	if (file >= 0) {
		log->window.size =
			file_read_at(file, buffer_room(&log->window, size), size, log->offset);
		close(file);
	}
	log->is_at_end = log->window.size < WINDOW_SIZE;
}

static const struct imported_image *image_at(const struct imported_image *image, uint64_t time)
{
	while (image->later && image->later->start <= time)
		image = image->later;
	return image;
}

static bool is_plausible_time(const struct log *log, uint64_t time)
{
	return time >= log->time && time <= log->import->last_time;
}

/* The last word of the values and the next record's time can together look like a record. */
static bool ends_in_a_time(const struct log *log, const struct stored_record *record)
{
	uint64_t words[2];

	memcpy(words, record, sizeof(words));
	return is_plausible_time(log, words[1]);
}

static bool could_come_next(const struct log *log, const struct stored_record *record)
{
	if (record->magic != RECORD_MAGIC)
		return false;
	if (record->type == RECORD_LOST)
		return !record->time && !record->depth && !record->has_payload &&
		       !ends_in_a_time(log, record);
	if (!is_plausible_time(log, record->time))
		return false;
	if (record->type == RECORD_EVENT)
		return record->address >= FIRST_EVENT_ID && record->address <= LAST_EVENT_ID &&
		       (!ends_in_a_time(log, record) || record->has_payload);

	bool has_depth =
		record->depth == (log->depth - (record->type == RECORD_EXIT) + DEPTHS) % DEPTHS;
	bool has_symbol = session_has_symbol(image_at(log->image, record->time)->session,
					     &log->import->files, record->address);

	return ends_in_a_time(log, record) ? has_depth && has_symbol : has_depth || has_symbol;
}

/*
 * Values carry no length: uftrace works it out again from its options and its own tables. Here
 * they end at the first thing that has a record's magic, a time between the last record's and the
 * recording's end, and either the right depth or the address of a function.
 */
static void skip_values(struct log *log)
{
	struct stored_record record;
	size_t end = log->used + MAX_VALUES_SIZE;

	for (; log->used <= end && log->used + RECORD_SIZE <= log->window.size; log->used += 8) {
		memcpy(&record, log->window.bytes + log->used, RECORD_SIZE);
		if (could_come_next(log, &record))
			return;
	}
	log->is_damaged |= log->used > end;
	log->used = log->window.size;
}

static void take_event_payload(struct log *log, struct log_record *record)
{
	uint16_t size = 0;

	if (log->used + sizeof(size) <= log->window.size)
		memcpy(&size, log->window.bytes + log->used, sizeof(size));
	if (size <= sizeof(record->values) && log->used + sizeof(size) + size <= log->window.size) {
		memcpy(record->values, log->window.bytes + log->used + sizeof(size), size);
		record->value_count = size / sizeof(record->values[0]);
	}
	log->used += ALIGN_UP(size + sizeof(size), 8);
}

static bool take_record(struct log *log, struct stored_record *stored)
{
	if (!log->is_at_end && log->used + MAX_VALUES_SIZE + 2 * RECORD_SIZE > log->window.size)
		refill(log);
	if (log->is_in_values)
		skip_values(log);
	if (log->is_damaged || log->used + RECORD_SIZE > log->window.size) {
		log->is_damaged |= log->used != log->window.size;
		return false;
	}
	memcpy(stored, log->window.bytes + log->used, RECORD_SIZE);
	log->used += RECORD_SIZE;
	log->is_damaged = stored->magic != RECORD_MAGIC;
	return !log->is_damaged;
}

bool log_next(struct log *log, struct log_record *record)
{
	struct stored_record stored;

	if (!log->image || !take_record(log, &stored))
		return false;
	log->is_in_values = stored.has_payload && stored.type != RECORD_EVENT;
	log->time = MAX(log->time, stored.time);
	log->image = image_at(log->image, log->time);
	*record = (struct log_record){ log->time, stored.type, log->depth,
				       .address = stored.address };
	if (stored.has_payload && stored.type == RECORD_EVENT)
		take_event_payload(log, record);
	if (stored.type == RECORD_ENTRY || stored.type == RECORD_EXIT) {
		/* The nearest depth with these low bits. */
		int64_t change = (stored.depth - log->depth + DEPTHS / 2) & (DEPTHS - 1);

		record->depth += change - DEPTHS / 2;
		record->depth += record->depth < 0 ? DEPTHS : 0;
		log->depth = record->depth + (stored.type == RECORD_ENTRY);
	}
	return true;
}
