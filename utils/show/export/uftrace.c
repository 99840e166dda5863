/* A uftrace.data directory of version 4, in which each task is a thread. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>

#include "utils/base/text_set.h"
#include "utils/base/units.h"
#include "utils/show/export/details.h"
#include "utils/show/export/export.h"
#include "utils/show/export/thread_ids.h"
#include "utils/show/export/uftrace_folder.h"
#include "utils/show/text/events.h"
#include "utils/trace/uftrace/layout.h"

enum {
	MAX_VALUE_TEXT = 98,
	MAX_EVENT_NAME = 200,
	FIRST_USER_EVENT = 1000000,
	PENDING_LIMIT = 64 << 10,
};

enum info_section {
	INFO_PROGRAM = 1 << 0,
	INFO_COMMAND_LINE = 1 << 3,
	INFO_TASKS = 1 << 7,
	INFO_VALUE_SPECS = 1 << 10,
	INFO_PATTERN_TYPE = 1 << 12,
	INFO_VERSION = 1 << 13,
};

struct exported_thread {
	uint32_t task, tid;
	uint64_t start;
};

struct uftrace {
	struct view *view;
	struct uftrace_folder folder;
	uint64_t *addresses; /* by function */
	struct thread_ids ids;
	VECTOR(struct exported_thread) threads;
	struct text_set events;
	FILE *records; /* of the last thread */
	struct buffer pending;
	uint64_t too_deep;
	bool has_values;
};

/* ---- Records ---- */

static void write_pending(struct uftrace *uftrace)
{
	size_t size = uftrace->pending.size;

	if (uftrace->records && size && !fwrite(uftrace->pending.bytes, size, 1, uftrace->records))
		uftrace->folder.failure = errno;
	uftrace->pending.size = 0;
}

static void end_thread(struct uftrace *uftrace)
{
	write_pending(uftrace);
	uftrace_file_close(&uftrace->folder, uftrace->records);
}

static void start_thread(struct uftrace *uftrace, uint32_t task, uint64_t time)
{
	uint32_t tid = thread_id_take(&uftrace->ids, uftrace->view->trace, task);

	end_thread(uftrace);
	vector_push(&uftrace->threads, (struct exported_thread){ task, tid, time });
	uftrace->records = uftrace_file_open(&uftrace->folder, "%" PRIu32 ".dat", tid);
}

static void add_payload(struct uftrace *uftrace, const void *bytes, uint16_t length)
{
	size_t size = sizeof(length) + length;

	buffer_add(&uftrace->pending, &length, sizeof(length));
	buffer_add(&uftrace->pending, bytes, length);
	buffer_add(&uftrace->pending, &(uint64_t){ 0 }, ALIGN_UP(size, sizeof(uint64_t)) - size);
}

/* All of a call's arguments, or results, are one string to uftrace. */
static void add_values(struct uftrace *uftrace, const char *values)
{
	char *text = uftrace_word(values, "", MAX_VALUE_TEXT);

	add_payload(uftrace, text, (uint16_t)strlen(text));
	uftrace->has_values = true;
	free(text);
}

static void add_head(struct uftrace *uftrace, const struct step *step, enum record_type type,
		     uint64_t time, uint64_t address, bool has_payload)
{
	const struct stored_record record = { time,	    type,	 has_payload,
					      RECORD_MAGIC, step->depth, address };

	if (!uftrace->threads.count || vector_last(&uftrace->threads)->task != step->task)
		start_thread(uftrace, step->task, time);
	if (uftrace->pending.size >= PENDING_LIMIT)
		write_pending(uftrace);
	buffer_add(&uftrace->pending, &record, sizeof(record));
}

static void add_record(struct uftrace *uftrace, const struct step *step, enum record_type type,
		       uint64_t time, uint64_t address, const char *values)
{
	add_head(uftrace, step, type, time, address, values);
	if (values)
		add_values(uftrace, values);
}

/* uftrace knows an event as provider:name, without spaces. */
static uint64_t event_id(struct uftrace *uftrace, const struct task_event *event)
{
	const char *name = event_name(uftrace->view, event);
	const char *provider = event->kind == EVENT_WAIT ? "wait:" : "event:";
	char *full = xasprintf("%s%s%s", *name != ':' && strchr(name, ':') ? "" : provider, name,
			       event->kind == EVENT_GAUGE ? "-failed" : "");
	uint32_t number = text_set_add(&uftrace->events, full);

	free(full);
	return FIRST_USER_EVENT + number - 1;
}

/* uftrace knows these by number, and shows their values. */
static void add_gauge(struct uftrace *uftrace, const struct step *step)
{
	const struct gauge_info *info = &step->event.gauge;
	uint16_t length = (uint16_t)(gauge_value_count(info->gauge) * sizeof(int64_t));
	uint64_t id =
		(info->is_difference ? EVENT_ID_OF_DIFFERENCE : EVENT_ID_OF_READ) + info->gauge;

	add_head(uftrace, step, RECORD_EVENT, step->event.time, id, true);
	add_payload(uftrace, info->reading.values, length);
}

static void add_step(struct uftrace *uftrace, const struct step *step)
{
	const struct call *call = &step->call;
	uint64_t address = uftrace->addresses[call->function];

	if (step->kind == STEP_EVENT && event_is_clutter(uftrace->view, step, false))
		return;
	if (step->depth >= DEPTHS)
		uftrace->too_deep += step->kind == STEP_ENTRY;
	else if (step->kind == STEP_EVENT && step->event.kind == EVENT_GAUGE &&
		 !step->event.gauge.reading.failure)
		add_gauge(uftrace, step);
	else if (step->kind == STEP_EVENT)
		add_record(uftrace, step, RECORD_EVENT, step->event.time,
			   event_id(uftrace, &step->event), NULL);
	else if (step->kind == STEP_ENTRY)
		add_record(uftrace, step, RECORD_ENTRY, call->start, address,
			   view_arguments(uftrace->view, call));
	else if (call->exit != EXIT_OPEN)
		add_record(uftrace, step, RECORD_EXIT, call->end, address,
			   view_result_list(uftrace->view, call));
}

static void write_records(struct uftrace *uftrace)
{
	struct trace_walk *walk = trace_walk_begin(uftrace->view->trace,
						   &(struct walk_options){ .order = WALK_BY_TASK });

	for (const struct step *step; !uftrace->folder.failure && (step = trace_walk_next(walk));)
		add_step(uftrace, step);
	trace_walk_end(walk);
	end_thread(uftrace);
}

/* ---- What describes them ---- */

static void print_word(FILE *file, const char *before, const char *text, const char *banned,
		       size_t limit)
{
	char *word = uftrace_word(text ? text : "", banned, limit);

	fprintf(file, "%s%s", before, word);
	free(word);
}

static void print_stamp(FILE *file, const char *kind, uint64_t time)
{
	fprintf(file, "%s timestamp=%" PRIu64 ".%09" PRIu64, kind, time / NS_PER_SECOND,
		time % NS_PER_SECOND);
}

/* Each program image is a session, and all have the same map. */
static void write_session(struct uftrace *uftrace, FILE *tasks, uint32_t id,
			  const struct buffer *map)
{
	const struct process_info *process = trace_process(uftrace->view->trace, id);
	FILE *file = uftrace_file_open(&uftrace->folder, "sid-%016" PRIx32 ".map", id);

	if (file)
		fwrite(map->bytes, map->size, 1, file);
	uftrace_file_close(&uftrace->folder, file);
	/* A call that was under way may be older than its process's record. */
	print_stamp(tasks, "SESS", id - 1);
	fprintf(tasks, " pid=%" PRIu32 " sid=%016" PRIx32, process->pid, id);
	print_word(tasks, " exename=\"", process->executable, "\"", PATH_MAX / 2);
	fputs("\"\n", tasks);
}

static void write_tasks(struct uftrace *uftrace, const struct buffer *map)
{
	struct trace *trace = uftrace->view->trace;
	FILE *file = uftrace_file_open(&uftrace->folder, "task.txt");

	if (!file)
		return;
	for (size_t id = 1; id <= trace_summary(trace)->processes; id++)
		write_session(uftrace, file, id, map);
	vector_for_each(thread, &uftrace->threads) {
		print_stamp(file, "TASK", thread->start);
		fprintf(file, " tid=%" PRIu32 " pid=%" PRIu32 "\n", thread->tid,
			trace_task(trace, thread->task)->pid);
	}
	uftrace_file_close(&uftrace->folder, file);
}

static void write_events(struct uftrace *uftrace)
{
	FILE *file = uftrace_file_open(&uftrace->folder, "events.txt");

	for (uint32_t i = 0; file && i < uftrace->events.texts.count; i++) {
		fprintf(file, "EVENT: %" PRIu32, FIRST_USER_EVENT + i);
		print_word(file, " ", uftrace->events.texts.items[i], " ", MAX_EVENT_NAME);
		fputc('\n', file);
	}
	uftrace_file_close(&uftrace->folder, file);
}

static void write_info(struct uftrace *uftrace)
{
	const struct trace *trace = uftrace->view->trace;
	struct info_header header = {
		.magic = UFTRACE_MAGIC,
		.version = UFTRACE_VERSION,
		.size = sizeof(header),
		.endian = LITTLE_ENDIAN_DATA,
		.class = CLASS_64_BIT,
		.features = FEATURE_SESSIONS | FEATURE_RELATIVE_SYMBOLS | FEATURE_MAX_STACK |
			    FEATURE_EVENTS | (uftrace->has_values ? FEATURE_VALUES : 0),
		.sections = INFO_PROGRAM | INFO_COMMAND_LINE | INFO_TASKS | INFO_PATTERN_TYPE |
			    INFO_VERSION | (uftrace->has_values ? INFO_VALUE_SPECS : 0),
		.max_stack = DEPTHS,
	};
	FILE *file = uftrace_file_open(&uftrace->folder, "info");

	if (!file)
		return;
	fwrite(&header, sizeof(header), 1, file);
	print_word(file, "exename:", trace_process(trace, 1)->executable, "\"", PATH_MAX / 2);
	print_word(file, "\ncmdline:", trace_fact(trace, "cmdline"), "", PATH_MAX / 2);
	fprintf(file,
		"\ntaskinfo:lines=2\ntaskinfo:nr_tid=%zu\ntaskinfo:tids=", uftrace->threads.count);
	vector_for_each(thread, &uftrace->threads)
		fprintf(file, "%s%" PRIu32, thread == uftrace->threads.items ? "" : ",",
			thread->tid);
	if (uftrace->has_values)
		fputs("\nargspec:lines=2\nargspec:.@arg1/s\nretspec:.@retval/s", file);
	fputs("\npattern_type:regex\nuftrace_version:tracer " TRACER_VERSION "\n", file);
	uftrace_file_close(&uftrace->folder, file);
}

bool export_uftrace(struct view *view, const char *directory, struct error *error)
{
	struct uftrace uftrace = { .view = view };
	struct buffer map = { 0 };

	if (!view_needs_times(view, "--uftrace", error) ||
	    !uftrace_folder_create(&uftrace.folder, directory, error))
		return false;
	uftrace.addresses = uftrace_write_symbols(&uftrace.folder, view, &map);
	write_records(&uftrace);
	write_tasks(&uftrace, &map);
	write_events(&uftrace);
	write_info(&uftrace);
	if (uftrace.too_deep)
		view_note(view,
			  "uftrace holds %d levels, so %" PRIu64 " deeper call%s went unwritten",
			  DEPTHS, uftrace.too_deep, plural(uftrace.too_deep));
	free(uftrace.addresses);
	thread_ids_free(&uftrace.ids);
	vector_free(&uftrace.threads);
	text_set_free(&uftrace.events);
	buffer_free(&uftrace.pending);
	buffer_free(&map);
	return uftrace_folder_finish(&uftrace.folder, error);
}
