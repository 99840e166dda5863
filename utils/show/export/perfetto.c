/* Perfetto's binary trace: one sequence of packets that hold track events. */
#include "utils/show/export/export.h"
#include "utils/show/export/protobuf.h"
#include "utils/show/export/tracks.h"

/* Field numbers and constants of perfetto_trace.proto, each after the name of its message. */
enum {
	TRACE_PACKET = 1,

	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT = 11,
	PACKET_INTERNED = 12,
	PACKET_FLAGS = 13,
	PACKET_TRACK = 60,
	STATE_CLEARED = 1,
	STATE_NEEDED = 2,

	INTERNED_EVENT_NAME = 2,
	NAME_ID = 1,
	NAME_TEXT = 2,

	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_OS_THREAD = 4,
	TRACK_PARENT = 5,
	TRACK_CHILD_ORDER = 11,
	ORDER_CHRONOLOGICAL = 2,
	PROCESS_PID = 1,
	PROCESS_NAME = 6,
	THREAD_PID = 1,
	THREAD_TID = 2,
	THREAD_NAME = 5,

	TRACK_EVENT_ANNOTATION = 4,
	TRACK_EVENT_TYPE = 9,
	TRACK_EVENT_NAME_ID = 10,
	TRACK_EVENT_TRACK = 11,
	TRACK_EVENT_CATEGORY = 22,
	TRACK_EVENT_NAME = 23,
	TRACK_EVENT_FLOW = 47,
	TRACK_EVENT_ENDED_FLOW = 48,
	TYPE_BEGIN = 1,
	TYPE_END = 2,
	TYPE_INSTANT = 3,

	ANNOTATION_NUMBER = 3,
	ANNOTATION_TEXT = 6,
	ANNOTATION_NAME = 10,
};

enum {
	ONLY_SEQUENCE = 1
};

struct perfetto {
	struct view *view;
	bool *is_interned; /* by function */
	struct buffer packet;
	size_t packet_begun;
};

/* A task's track goes by its tid. */
static uint64_t process_uuid(uint32_t pid)
{
	return UINT64_C(1) << 32 | pid;
}

static struct buffer *start_packet(struct perfetto *perfetto)
{
	perfetto->packet.size = 0;
	perfetto->packet_begun = proto_begin(&perfetto->packet, TRACE_PACKET);
	proto_number(&perfetto->packet, PACKET_SEQUENCE, ONLY_SEQUENCE);
	return &perfetto->packet;
}

static void send_packet(struct perfetto *perfetto)
{
	proto_end(&perfetto->packet, perfetto->packet_begun);
	output_bytes(perfetto->view->out, perfetto->packet.bytes, perfetto->packet.size);
}

static void write_process(void *state, uint32_t pid, const char *name)
{
	struct buffer *packet = start_packet(state);
	size_t track = proto_begin(packet, PACKET_TRACK);
	size_t process = proto_begin(packet, TRACK_PROCESS);

	proto_number(packet, PROCESS_PID, pid);
	proto_text(packet, PROCESS_NAME, name);
	proto_end(packet, process);
	proto_number(packet, TRACK_UUID, process_uuid(pid));
	proto_number(packet, TRACK_CHILD_ORDER, ORDER_CHRONOLOGICAL);
	proto_end(packet, track);
	send_packet(state);
}

static void write_track(void *state, struct track track, const char *name, bool is_thread)
{
	struct buffer *packet = start_packet(state);
	size_t descriptor = proto_begin(packet, PACKET_TRACK);

	proto_number(packet, TRACK_UUID, track.tid);
	if (is_thread) {
		size_t thread = proto_begin(packet, TRACK_OS_THREAD);

		proto_number(packet, THREAD_PID, track.pid);
		proto_number(packet, THREAD_TID, track.tid);
		proto_text(packet, THREAD_NAME, name);
		proto_end(packet, thread);
	} else {
		proto_number(packet, TRACK_PARENT, process_uuid(track.pid));
		proto_text(packet, TRACK_NAME, name);
	}
	proto_end(packet, descriptor);
	send_packet(state);
}

static size_t start_event(struct buffer *packet, struct track track, uint64_t time, unsigned type)
{
	proto_number(packet, PACKET_TIMESTAMP, time);

	size_t event = proto_begin(packet, PACKET_EVENT);

	proto_number(packet, TRACK_EVENT_TYPE, type);
	proto_number(packet, TRACK_EVENT_TRACK, track.tid);
	return event;
}

static void add_details(struct buffer *packet, const struct details *details)
{
	for (size_t i = 0; details && i < details->count; i++) {
		const struct detail *detail = &details->items[i];
		size_t annotation = proto_begin(packet, TRACK_EVENT_ANNOTATION);

		proto_text(packet, ANNOTATION_NAME, detail->key);
		if (detail->is_text)
			proto_text(packet, ANNOTATION_TEXT, detail_text(details, detail));
		else
			proto_number(packet, ANNOTATION_NUMBER, detail->value);
		proto_end(packet, annotation);
	}
}

/* An interned name's id must not be 0. */
static uint64_t intern_name(struct perfetto *perfetto, uint32_t function)
{
	struct buffer *packet = &perfetto->packet;
	uint64_t id = (uint64_t)function + 1;

	proto_number(packet, PACKET_FLAGS, STATE_NEEDED);
	if (likely(perfetto->is_interned[function]))
		return id;

	size_t interned = proto_begin(packet, PACKET_INTERNED);
	size_t name = proto_begin(packet, INTERNED_EVENT_NAME);

	proto_number(packet, NAME_ID, id);
	proto_text(packet, NAME_TEXT, names_text(perfetto->view->names, function));
	proto_end(packet, name);
	proto_end(packet, interned);
	perfetto->is_interned[function] = true;
	return id;
}

static void write_entry(void *state, struct track track, uint64_t time, uint32_t function,
			const struct details *details)
{
	struct buffer *packet = start_packet(state);
	uint64_t name = intern_name(state, function);
	size_t event = start_event(packet, track, time, TYPE_BEGIN);

	proto_number(packet, TRACK_EVENT_NAME_ID, name);
	add_details(packet, details);
	proto_end(packet, event);
	send_packet(state);
}

static void write_end(void *state, struct track track, uint64_t time, uint32_t function UNUSED)
{
	struct buffer *packet = start_packet(state);

	proto_end(packet, start_event(packet, track, time, TYPE_END));
	send_packet(state);
}

static void write_slice(void *state, struct track track, const struct slice *slice)
{
	struct buffer *packet = start_packet(state);
	bool is_mark = slice->start == slice->end;
	size_t event =
		start_event(packet, track, slice->start, is_mark ? TYPE_INSTANT : TYPE_BEGIN);

	proto_text(packet, TRACK_EVENT_CATEGORY, slice->category);
	proto_text(packet, TRACK_EVENT_NAME, slice->name);
	add_details(packet, slice->details);
	if (slice->arrow_from)
		proto_fixed64(packet, TRACK_EVENT_FLOW, slice->arrow_from);
	if (slice->arrow_to)
		proto_fixed64(packet, TRACK_EVENT_ENDED_FLOW, slice->arrow_to);
	proto_end(packet, event);
	send_packet(state);
	if (!is_mark)
		write_end(state, track, slice->end, 0);
}

bool export_perfetto(struct view *view, struct error *error)
{
	static const struct track_format format = { write_process, write_track, write_entry,
						    write_end, write_slice };
	struct perfetto perfetto = { .view = view };

	if (!view_needs_times(view, "--perfetto", error))
		return false;
	perfetto.is_interned =
		xcalloc((size_t)trace_summary(view->trace)->functions + 1, sizeof(bool));
	proto_number(start_packet(&perfetto), PACKET_FLAGS, STATE_CLEARED);
	send_packet(&perfetto);
	tracks_write(view, &format, &perfetto);
	buffer_free(&perfetto.packet);
	free(perfetto.is_interned);
	return true;
}
