/*
 * Writes the page's data. Rows are arrays, whose fields page/common.js names. A text is an index
 * in "texts", and a time counts from the start of the period shown.
 */
#include "utils/show/html/data.h"

#include <inttypes.h>

#include "utils/base/escape.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/text/events.h"
#include "utils/show/text/tasks.h"

#define MAX_TEXT_SIZE 2000
#define NO_LANE (-1)

struct data_writer {
	const struct page_contents *contents;
	const struct page_limits *limits;
	struct view *view;
	struct buffer *json;
	struct text_set texts;
	struct buffer scratch;
	VECTOR(uint32_t) omissions; /* texts */
	uint64_t from, to;
};

static uint32_t text_number(struct data_writer *writer, const char *text)
{
	return text_set_add(&writer->texts, text) - 1;
}

/* Of what was put in the scratch buffer, which is then empty again. */
static uint32_t scratch_number(struct data_writer *writer)
{
	uint32_t number = text_number(writer, buffer_text(&writer->scratch));

	writer->scratch.size = 0;
	return number;
}

static uint32_t name_number(struct data_writer *writer, uint32_t function)
{
	return text_number(writer, names_text(writer->view->names, function));
}

static int64_t relative(const struct data_writer *writer, uint64_t time)
{
	return (int64_t)(time - writer->from);
}

static int64_t lane_of(const struct data_writer *writer, uint32_t task)
{
	uint64_t number = map_get(&writer->contents->lane_numbers, task);

	return number && number <= writer->limits->lanes ? (int64_t)number - 1 : NO_LANE;
}

/* Every item is followed by a comma, and closing a list takes the last one back. */
static void open_list(struct data_writer *writer, const char *key)
{
	if (key)
		buffer_printf(writer->json, "\"%s\":", key);
	buffer_add_byte(writer->json, '[');
}

static void close_list(struct data_writer *writer)
{
	writer->json->size -= writer->json->bytes[writer->json->size - 1] == ',';
	buffer_add_text(writer->json, "],");
}

static void add_number(struct data_writer *writer, int64_t number)
{
	buffer_printf(writer->json, "%" PRId64 ",", number);
}

static void add_row(struct data_writer *writer, const int64_t *numbers, size_t count)
{
	open_list(writer, NULL);
	for (size_t i = 0; i < count; i++)
		add_number(writer, numbers[i]);
	close_list(writer);
}

#define ADD_ROW(writer, ...)                                                                       \
	add_row(writer, (const int64_t[]){ __VA_ARGS__ },                                          \
		sizeof((const int64_t[]){ __VA_ARGS__ }) / sizeof(int64_t))

static void note_omission(struct data_writer *writer, const char *who, uint64_t shown, uint64_t all,
			  const char *what)
{
	if (shown >= all)
		return;
	buffer_printf(&writer->scratch, "%s %" PRIu64 " of %" PRIu64 " %s.", who, shown, all, what);
	vector_push(&writer->omissions, scratch_number(writer));
}

static void write_histogram(struct data_writer *writer, const struct histogram *durations)
{
	unsigned first = durations->count ? histogram_row_of(durations->min) : 0;

	add_number(writer, first);
	open_list(writer, NULL);
	for (unsigned row = first; durations->count && row <= histogram_row_of(durations->max);
	     row++)
		add_number(writer, (int64_t)histogram_row_count(durations, row));
	close_list(writer);
}

static bool has_column(const struct table *table, size_t column)
{
	return table_shows(table, column) && !(table->unknown & FIELD_BIT(column));
}

static void write_functions(struct data_writer *writer)
{
	const struct table *table = &writer->contents->table;
	size_t count = MIN(table->row_count, writer->limits->functions);

	open_list(writer, "columns");
	for (size_t i = 0; i < table->column_count; i++) {
		if (!has_column(table, i))
			continue;
		buffer_printf(&writer->scratch, "%s%s", table->columns[i].heading,
			      table->columns[i].unit == UNIT_BYTES ? ", bytes" : "");
		ADD_ROW(writer, scratch_number(writer), table->columns[i].unit == UNIT_TIME,
			i == table->sort_keys[0]);
	}
	close_list(writer);
	open_list(writer, "functions");
	for (const struct table_row *row = table->rows; row < table->rows + count; row++) {
		open_list(writer, NULL);
		add_number(writer, text_number(writer, row->name));
		if (row->function->line)
			buffer_printf(&writer->scratch, "%s:%" PRIu32,
				      file_base_name(row->function->file), row->function->line);
		add_number(writer, scratch_number(writer));
		open_list(writer, NULL);
		for (size_t i = 0; i < table->column_count; i++)
			if (has_column(table, i))
				add_number(writer, (int64_t)row->values[i]);
		close_list(writer);
		open_list(writer, NULL);
		for (size_t i = 0, shown = 0; i < table->column_count;
		     shown += has_column(table, i++))
			if (has_column(table, i) && (row->uncertain & FIELD_BIT(i)))
				add_number(writer, (int64_t)shown);
		close_list(writer);
		write_histogram(
			writer,
			&profile_find(&writer->contents->profile, row->name)->stats.durations);
		close_list(writer);
	}
	close_list(writer);
	note_omission(writer, "The table has the first", count, table->row_count, "functions");
}

static void write_flame(struct data_writer *writer)
{
	const struct page_contents *contents = writer->contents;
	size_t count = MIN(contents->flame.count, writer->limits->flame_nodes + 1);
	uint32_t *rows = xcalloc(contents->flame.count, sizeof(*rows)); /* by node */

	open_list(writer, "flame");
	for (uint32_t i = 0; i < count; i++) {
		const struct flame_node *flame = &contents->flame.items[i];
		const struct tree_node *node = &contents->tree.nodes.items[flame->node];

		rows[flame->node] = i;
		ADD_ROW(writer, rows[node->parent],
			i ? name_number(writer, node->function) : text_number(writer, "all"),
			node->calls, node->total, flame->running, flame->calls);
	}
	close_list(writer);
	free(rows);
	note_omission(writer, "The flame graph has the widest", count - 1,
		      contents->flame.count - 1, "call stacks");
}

static void write_lanes(struct data_writer *writer)
{
	const struct page_contents *contents = writer->contents;
	struct trace *trace = writer->view->trace;
	size_t count = MIN(contents->lanes.count, writer->limits->lanes);

	open_list(writer, "lanes");
	for (size_t i = 0; i < count; i++) {
		uint32_t id = contents->lanes.items[i];
		const struct trace_task *task = trace_task(trace, id);

		ADD_ROW(writer, id, text_number(writer, task_label(trace, id).text),
			text_number(writer, task_name(writer->view, id, NULL)),
			relative(writer, task->info.start), relative(writer, task->end));
	}
	close_list(writer);
	note_omission(writer, "The timeline has", count, contents->task_count,
		      "goroutines or threads: those with the longest calls");
}

static uint32_t remark_number(struct data_writer *writer, const struct call *call)
{
	describe_call_ends(call, &writer->scratch);
	return scratch_number(writer);
}

static void write_calls(struct data_writer *writer)
{
	size_t count = 0;
	uint64_t shortest = 0;

	open_list(writer, "calls");
	vector_for_each(call, &writer->contents->calls) {
		if (count == writer->limits->calls || lane_of(writer, call->task) == NO_LANE)
			continue;
		shortest = call->end - call->start;
		ADD_ROW(writer, lane_of(writer, call->task), call->depth,
			name_number(writer, call->function), relative(writer, call->start),
			shortest, remark_number(writer, call));
		count++;
	}
	close_list(writer);

	char *what = xasprintf("calls, none shorter than %s", brief_time(shortest).text);

	if (!trace_summary(writer->view->trace)->untimed)
		note_omission(writer, "The timeline has the longest", count,
			      writer->contents->call_count, what);
	free(what);
}

static void write_waits(struct data_writer *writer)
{
	size_t count = 0;

	open_list(writer, "waits");
	vector_for_each(kept, &writer->contents->waits) {
		const struct wait_info *wait = &kept->event.wait;

		if (count == writer->limits->waits || lane_of(writer, kept->task) == NO_LANE)
			continue;
		describe_event(writer->view, kept->task, &kept->event, &writer->scratch);

		uint32_t description = scratch_number(writer);

		ADD_ROW(writer, lane_of(writer, kept->task),
			relative(writer, wait_start(&kept->event)), wait->blocked, wait->runnable,
			text_number(writer, trace_text(writer->view->trace, wait->reason)),
			description,
			wait->cause == WAKE_TASK ? lane_of(writer, wait->waker) : NO_LANE);
		count++;
	}
	close_list(writer);
	note_omission(writer, "The timeline has the longest", count, writer->contents->wait_count,
		      "waits of its lanes");
}

static void write_slow_calls(struct data_writer *writer)
{
	const call_list *calls = &writer->contents->slow_calls;
	size_t count = MIN(calls->count, writer->limits->slow_calls);

	open_list(writer, "slowCalls");
	for (const struct call *call = calls->items; count && call < calls->items + count; call++) {
		describe_call(writer->view, call, &writer->scratch);

		uint32_t text = scratch_number(writer);

		ADD_ROW(writer, name_number(writer, call->function), text,
			text_number(writer, task_label(writer->view->trace, call->task).text),
			lane_of(writer, call->task), call->depth, relative(writer, call->start),
			call->end - call->start, remark_number(writer, call), call_duration(call),
			is_mostly_correction(call_duration(call), call->total_cost));
	}
	close_list(writer);
	note_omission(writer, "The slowest calls are the longest", count, calls->count,
		      "that lead their functions");
}

static void write_sentences(struct data_writer *writer, const char *key, const text_list *sentences)
{
	size_t count = MIN(sentences->count, writer->limits->sentences);

	open_list(writer, key);
	for (size_t i = 0; i < count; i++)
		add_number(writer, text_number(writer, sentences->items[i]));
	close_list(writer);
	note_omission(writer, "The page has the first", count, sentences->count, "warnings");
}

static void write_heading(struct data_writer *writer)
{
	struct trace *trace = writer->view->trace;
	const char *recorded_on = trace_fact(trace, "recorded on");
	char *filter = describe_recording_filter(trace);
	char *switches = describe_unseen_switches(trace);

	buffer_printf(writer->json,
		      "\"program\":%" PRIu32 ",\"recordedOn\":%" PRIu32 ",\"duration\":%" PRIu64
		      ",\"callCount\":%" PRIu64 ",\"isTimed\":%d,\"hasWaits\":%d,",
		      text_number(writer, program_name(trace)),
		      text_number(writer, recorded_on ? recorded_on : ""),
		      writer->to - writer->from, writer->contents->call_count,
		      !trace_summary(trace)->untimed, writer->contents->profile.has_waits);
	buffer_printf(writer->json, "\"filter\":%" PRIu32 ",",
		      text_number(writer, filter ? filter : ""));
	free(filter);
	buffer_printf(writer->json, "\"isCorrected\":%d,\"switches\":%" PRIu32 ",",
		      trace_corrects_times(trace), text_number(writer, switches ? switches : ""));
	free(switches);
	write_sentences(writer, "caveats", trace_caveats(trace));
	write_sentences(writer, "damage", trace_damage(trace));
}

/* Spelled as a terminal would show it, and without a "<" that could end the <script>. */
static void write_text(struct data_writer *writer, const char *text)
{
	struct buffer *printable = &writer->scratch;
	struct buffer quoted = { 0 };

	buffer_add_printable(printable, text);
	if (printable->size > MAX_TEXT_SIZE) {
		printable->size = MAX_TEXT_SIZE;
		while ((printable->bytes[printable->size] & 0xc0) == 0x80)
			printable->size--;
		buffer_add_text(printable, "...");
	}
	buffer_add_json(&quoted, buffer_text(printable));
	for (size_t i = 0; i < quoted.size; i++)
		if (quoted.bytes[i] == '<')
			buffer_add_text(writer->json, "\\u003c");
		else
			buffer_add_byte(writer->json, quoted.bytes[i]);
	buffer_add_byte(writer->json, ',');
	printable->size = 0;
	buffer_free(&quoted);
}

bool page_data_write(const struct page_contents *contents, const struct page_limits *limits,
		     struct buffer *json)
{
	struct data_writer writer = {
		.contents = contents, .limits = limits, .view = contents->view, .json = json
	};

	trace_selected_period(writer.view->trace, &writer.from, &writer.to);
	text_number(&writer, "");
	buffer_add_byte(json, '{');
	write_heading(&writer);
	write_lanes(&writer);
	write_calls(&writer);
	write_waits(&writer);
	write_flame(&writer);
	write_functions(&writer);
	write_slow_calls(&writer);
	open_list(&writer, "omissions");
	vector_for_each(omission, &writer.omissions)
		add_number(&writer, *omission);
	close_list(&writer);
	open_list(&writer, "texts");
	vector_for_each(text, &writer.texts.texts)
		write_text(&writer, *text);
	close_list(&writer);
	json->bytes[json->size - 1] = '}';

	bool is_summary = writer.omissions.count;

	vector_free(&writer.omissions);
	buffer_free(&writer.scratch);
	text_set_free(&writer.texts);
	return is_summary;
}
