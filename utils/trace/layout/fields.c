/* The fields of each description and event. A list may grow at its end, and in no other way. */
#include "utils/trace/layout/fields.h"

#define MAX_TEXT_SIZE (1U << 20)

enum field_type {
	FIELD_END,
	FIELD_NUMBER,
	FIELD_DIFFERENCE,
	FIELD_TEXT, /* ends in a zero byte */
	FIELD_BYTES,
};

struct field {
	uint8_t type, offset, size;
	uint8_t highest; /* of an enumeration; a higher value reads as 0 */
};

#define FIELD(owner, type, member, highest)                                                        \
	{ type, offsetof(struct owner, member), sizeof(((struct owner *)0)->member), highest }
#define NUMBER(member) FIELD(description, FIELD_NUMBER, member, 0)
#define CHOICE(member, highest) FIELD(description, FIELD_NUMBER, member, highest)
#define DIFFERENCE(member) FIELD(description, FIELD_DIFFERENCE, member, 0)
#define TEXT(member) FIELD(description, FIELD_TEXT, member, 0)
#define EVENT(member) FIELD(task_event, FIELD_NUMBER, member, 0)

static const struct field description_fields[DESCRIPTION_KINDS][19] = {
	[DESCRIBE_PROCESS] = { NUMBER(id), NUMBER(process.pid), NUMBER(process.parent_pid),
			       CHOICE(process.runtime, RUNTIME_GC), NUMBER(process.start),
			       TEXT(process.executable), TEXT(process.build_id) },
	[DESCRIBE_FUNCTION] = { NUMBER(id), TEXT(function.name), TEXT(function.symbol),
				TEXT(function.module), TEXT(function.file), NUMBER(function.line),
				NUMBER(function.size), NUMBER(function.flags),
				NUMBER(function.address), TEXT(function.inlined_callers) },
	[DESCRIBE_LOCATION] = { NUMBER(id), TEXT(location.function), TEXT(location.file),
				NUMBER(location.line), NUMBER(location.caller) },
	[DESCRIBE_TEXT] = { NUMBER(id), TEXT(text) },
	[DESCRIBE_ATTACHMENT] = { NUMBER(id), NUMBER(attachment.kind),
				  FIELD(description, FIELD_BYTES, attachment.bytes, 0) },
	[DESCRIBE_FACT] = { TEXT(fact.key), TEXT(fact.value) },
	[DESCRIBE_CAVEAT] = { TEXT(text) },
	[DESCRIBE_CALLED] = { NUMBER(id) },
	[DESCRIBE_TASK] = { DIFFERENCE(id), CHOICE(task.info.kind, TASK_CONTEXT),
			    NUMBER(task.info.process), DIFFERENCE(task.info.tid),
			    DIFFERENCE(task.info.goid), DIFFERENCE(task.info.start),
			    DIFFERENCE(task.info.parent), NUMBER(task.info.parent_call),
			    NUMBER(task.info.created_at), NUMBER(task.info.start_function),
			    CHOICE(task.info.is_system, true), DIFFERENCE(task.first_block),
			    CHOICE(task.ended, true), CHOICE(task.finished, true),
			    DIFFERENCE(task.last_block), DIFFERENCE(task.end), NUMBER(task.calls),
			    CHOICE(task.info.is_from_timer, true), NUMBER(task.info.timer_set) },
	[DESCRIBE_CATALOGUE_ENTRY] = { TEXT(entry.name), TEXT(entry.detail),
				       CHOICE(entry.status, CATALOGUE_INLINED) },
};

#define WAIT_FIELDS                                                                                \
	{ EVENT(wait.blocked),                                                                     \
	  EVENT(wait.runnable),                                                                    \
	  EVENT(wait.object),                                                                      \
	  EVENT(wait.reason),                                                                      \
	  EVENT(wait.location),                                                                    \
	  FIELD(task_event, FIELD_NUMBER, wait.cause, WAKE_RUNTIME),                               \
	  EVENT(wait.waker),                                                                       \
	  EVENT(wait.waker_call),                                                                  \
	  FIELD(task_event, FIELD_NUMBER, wait.unfinished, true),                                  \
	  FIELD(task_event, FIELD_NUMBER, wait.hold, HOLD_TRACER),                                 \
	  FIELD(task_event, FIELD_NUMBER, wait.is_for_mutex, true),                                \
	  EVENT(wait.object_name),                                                                 \
	  FIELD(task_event, FIELD_NUMBER, wait.began_earlier, true),                               \
	  EVENT(wait.stack),                                                                       \
	  EVENT(wait.holder),                                                                      \
	  EVENT(wait.peer) }

static const struct field event_fields[][MAX_EVENT_FIELDS] = {
	[EVENT_THREAD] = { EVENT(tid) },
	[EVENT_CREATE] = { EVENT(child) },
	[EVENT_WAIT] = WAIT_FIELDS,
	[EVENT_PAUSE] = { EVENT(pause.duration), EVENT(pause.reason) },
	[EVENT_LOST] = { EVENT(lost.records), EVENT(lost.calls), EVENT(lost.events) },
	[EVENT_GAUGE] = { EVENT(gauge.gauge),
			  FIELD(task_event, FIELD_NUMBER, gauge.is_difference, true),
			  EVENT(gauge.reading.failure), EVENT(gauge.reading.values[0]),
			  EVENT(gauge.reading.values[1]), EVENT(gauge.reading.values[2]) },
	[EVENT_NOTICE] = { EVENT(notice) },
	[EVENT_COST] = { EVENT(cost.calls), EVENT(cost.hooks) },
	[EVENT_SAMPLE] = { EVENT(sample.location), EVENT(sample.host),
			   FIELD(task_event, FIELD_NUMBER, sample.in_kernel, true) },
	[EVENT_STANDING] = WAIT_FIELDS,
	[EVENT_ALLOCATION] = { EVENT(allocated.bytes), EVENT(allocated.objects) },
	[EVENT_ASSIST] = { EVENT(assist_time) },
	[EVENT_RECOVERY] = { { 0 } },
	[EVENT_TRANSFER] = { FIELD(task_event, FIELD_NUMBER, transfer.step, SOCKET_RECEIVED),
			     FIELD(task_event, FIELD_NUMBER, transfer.role, SOCKET_ACCEPTED),
			     EVENT(transfer.socket), EVENT(transfer.local), EVENT(transfer.peer),
			     EVENT(transfer.bytes), EVENT(transfer.asker), EVENT(transfer.asked),
			     EVENT(transfer.digest) },
};

#define for_each_field(field, list)                                                                \
	for (const struct field *field = (list); field < (list) + COUNT_OF(list) && field->type;   \
	     field++)

static inline uint64_t load_number(const void *owner, const struct field *field)
{
	const void *place = (const char *)owner + field->offset;

	if (field->size == sizeof(uint32_t))
		return *(const uint32_t *)place;
	return field->size == sizeof(uint64_t) ? *(const uint64_t *)place : *(const uint8_t *)place;
}

static inline void store_number(void *owner, const struct field *field, uint64_t number)
{
	void *place = (char *)owner + field->offset;

	if (field->highest && number > field->highest)
		number = 0;
	if (field->size == sizeof(uint32_t))
		*(uint32_t *)place = number;
	else if (field->size == sizeof(uint64_t))
		*(uint64_t *)place = number;
	else
		*(uint8_t *)place = number;
}

static void add_field(struct description_stream *stream, const struct field *field,
		      const struct description *description)
{
	const void *place = (const char *)description + field->offset;

	if (field->type == FIELD_TEXT) {
		const char *text = *(const char *const *)place;

		buffer_add(&stream->bytes, text, text ? strnlen(text, MAX_TEXT_SIZE) : 0);
		buffer_add_byte(&stream->bytes, 0);
	} else if (field->type == FIELD_BYTES) {
		const struct bytes *bytes = place;

		buffer_add_varint(&stream->bytes, bytes->size);
		buffer_add(&stream->bytes, bytes->data, bytes->size);
	} else {
		uint64_t number = load_number(description, field);

		if (field->type == FIELD_DIFFERENCE)
			number = zigzag(number - load_number(&stream->last_task, field));
		buffer_add_varint(&stream->bytes, number);
	}
}

void description_add(struct description_stream *stream, const struct description *description)
{
	struct buffer *bytes = &stream->bytes;
	uint8_t length[MAX_VARINT_SIZE];

	buffer_add_varint(bytes, description->kind);
	buffer_add_byte(bytes, 0);

	size_t start = bytes->size;

	for_each_field(field, description_fields[description->kind])
		add_field(stream, field, description);

	/* One byte was left for the length, which is nearly always enough. */
	size_t size = bytes->size - start;
	size_t more = put_varint(length, size) - length - 1;

	if (more) {
		buffer_room(bytes, more);
		memmove(bytes->bytes + start + more, bytes->bytes + start, size);
		bytes->size += more;
	}
	memcpy(bytes->bytes + start - 1, length, more + 1);
	if (description->kind == DESCRIBE_TASK)
		stream->last_task = *description;
}

static const char *take_text(struct byte_reader *from)
{
	const uint8_t *end = bytes_left(from) ? memchr(from->at, 0, bytes_left(from)) : NULL;

	return end ? (const char *)take_bytes(from, end + 1 - from->at).data : "";
}

static void take_field(struct byte_reader *from, const struct field *field,
		       const struct description *last_task, struct description *description)
{
	void *place = (char *)description + field->offset;

	if (field->type == FIELD_TEXT)
		*(const char **)place = take_text(from);
	else if (field->type == FIELD_BYTES)
		*(struct bytes *)place = take_counted(from);
	else if (field->type == FIELD_DIFFERENCE)
		store_number(description, field,
			     load_number(last_task, field) + unzigzag(take_varint(from)));
	else
		store_number(description, field, take_varint(from));
}

bool description_take(struct byte_reader *from, struct description *last_task,
		      struct description *description)
{
	while (bytes_left(from)) {
		uint64_t kind = take_varint(from);
		struct byte_reader fields = byte_reader_over(take_counted(from));

		if (from->overrun || !kind || kind >= DESCRIPTION_KINDS)
			continue;
		*description = (struct description){ .kind = kind };
		for_each_field(field, description_fields[kind])
			take_field(&fields, field, last_task, description);
		if (kind == DESCRIBE_TASK)
			*last_task = *description;
		return true;
	}
	return false;
}

uint8_t *event_put(uint8_t *at, const struct task_event *event)
{
	uint8_t *end = at;

	/* Zeros at the end are left out, since a missing field reads as one. */
	for_each_field(field, event_fields[event->kind]) {
		uint64_t number = load_number(event, field);

		at = put_varint(at, number);
		end = number ? at : end;
	}
	return end;
}

bool event_take(unsigned kind, struct bytes payload, struct task_event *event)
{
	struct byte_reader from = byte_reader_over(payload);

	if (kind >= COUNT_OF(event_fields))
		return false;
	event->kind = kind;
	for_each_field(field, event_fields[kind])
		store_number(event, field, take_varint(&from));
	if (kind == EVENT_WAIT || kind == EVENT_STANDING)
		event->wait.is_preemption = wait_shows_preemption(&event->wait);
	return kind != EVENT_GAUGE || (unsigned)event->gauge.gauge < GAUGE_COUNT;
}
