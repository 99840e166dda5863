/* Turns descriptions and events into lists of fields, and back. */
#pragma once

#include "utils/trace/layout/layout.h"
#include "utils/trace/layout/varint.h"

/* A task is described when it is first stored, and again when it has ended. */
struct task_description {
	struct task_info info;
	uint64_t end, calls;
	uint32_t first_block, last_block; /* with records of it, or 0 */
	bool ended, finished;
};

struct description {
	enum description_kind kind;
	uint64_t id; /* or an attachment's key */
	union {
		struct process_info process;
		struct function_info function;
		struct location_info location;
		struct task_description task;
		const char *text; /* or caveat */
		struct {
			enum attachment_kind kind;
			struct bytes bytes;
		} attachment;
		struct {
			const char *key, *value;
		} fact;
		struct {
			const char *name, *detail;
			enum catalogue_status status;
		} entry;
	};
};

/* Some fields are differences from the stream's last task. All zeros starts a stream. */
struct description_stream {
	struct buffer bytes;
	struct description last_task;
};

void description_add(struct description_stream *stream, const struct description *description);

/* Passes over unknown kinds. Texts point into the bytes read. False at the end, or on overrun. */
bool description_take(struct byte_reader *from, struct description *last_task,
		      struct description *description);

#define MAX_EVENT_FIELDS 16
#define MAX_EVENT_SIZE (MAX_EVENT_FIELDS * MAX_VARINT_SIZE)

uint8_t *event_put(uint8_t *at, const struct task_event *event);

/* False for a kind that this version does not know. Leaves the time alone. */
bool event_take(unsigned kind, struct bytes payload, struct task_event *event);
