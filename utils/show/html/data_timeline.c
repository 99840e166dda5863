/* Writes the page's lanes, with their calls and waits and the requests between them. */
#include <inttypes.h>

#include "utils/show/analysis/visit.h"
#include "utils/show/html/data_writer.h"
#include "utils/show/text/events.h"
#include "utils/show/text/tasks.h"

/* Of the line that a call's values are shortened to: in a label, and in the details. */
#define LABEL_WIDTH 150
#define DETAILS_WIDTH 2000

typedef VECTOR(uint32_t) task_list;

static void add_lane(struct data_writer *writer, task_list *lanes, uint32_t task)
{
	if (map_get(&writer->lane_numbers, task))
		return;
	vector_push(lanes, task);
	map_put(&writer->lane_numbers, task, lanes->count);
}

/* Whatever is on the page has its lane, and the other tasks fill what room is left. */
static task_list choose_lanes(struct data_writer *writer, size_t calls, size_t waits)
{
	const struct page_contents *contents = writer->contents;
	task_list lanes = { 0 };

	for (size_t i = 0; i < calls; i++)
		add_lane(writer, &lanes, contents->excerpt.calls.items[i].call.task);
	for (size_t i = 0; i < waits; i++)
		add_lane(writer, &lanes, contents->excerpt.waits.items[i].task);
	vector_for_each(task, &contents->lanes)
		if (lanes.count < writer->limits->lanes)
			add_lane(writer, &lanes, *task);
	note_omission(writer, "lanes", lanes.count, contents->lanes.count);
	return lanes;
}

static void write_lanes(struct data_writer *writer, const task_list *lanes)
{
	const struct task_stats_table *table = &writer->contents->tasks;
	struct trace *trace = writer->view->trace;
	struct rows *rows = &writer->rows;

	rows_open_table(rows, "lanes",
			"task label$ name$ program$ origin$ parent askedAt start end isFinished "
			"callCount waitCount running waiting runnable");
	vector_for_each(id, lanes) {
		const struct trace_task *task = trace_task(trace, *id);
		const struct task_stats *stats = &table->tasks[*id];

		describe_start(writer->view, *id, &rows->scratch);

		uint32_t origin = rows_scratch(rows);

		ADD_ROW(rows, *id, rows_text(rows, task_label(trace, *id).text),
			rows_text(rows, task_name(writer->view, *id, stats)),
			rows_text(rows, trace_summary(trace)->processes > 1
						? task_program(trace, *id)
						: ""),
			origin, lane_row(writer, task->info.parent),
			since_start(writer, task_asked_for(&task->info)),
			since_start(writer, task->info.start), since_start(writer, task->end),
			task->finished, stats->calls, writer->contents->excerpt.waits_by_task[*id],
			task_running_time(table, task), stats->idle.waiting, stats->idle.runnable);
	}
	rows_close_table(rows);
}

/* The values at length, for the calls whose labels have them shortened. */
struct details {
	size_t bytes;
	uint64_t shown, all;
};

/* Returns 0 where the label says as much; sets `is_left_out` once the room is used up. */
static uint32_t details_number(struct data_writer *writer, const struct call *call,
			       struct details *details, bool *is_left_out)
{
	struct buffer *text = &writer->rows.scratch;

	if (!call->args.size && !call->results.size)
		return 0;
	writer->view->out->width = LABEL_WIDTH;
	describe_call(writer->view, call, text);

	size_t in_label = text->size;

	text->size = 0;
	writer->view->out->width = DETAILS_WIDTH;
	describe_call(writer->view, call, text);
	if (text->size == in_label) {
		text->size = 0;
		return 0;
	}
	details->all++;
	*is_left_out = details->bytes + text->size > writer->limits->detail_bytes;
	if (*is_left_out) {
		text->size = 0;
		return 0;
	}
	details->shown++;
	details->bytes += text->size;
	return rows_scratch(&writer->rows);
}

static void write_call(struct data_writer *writer, const struct kept_call *kept, int64_t caller,
		       struct details *all_details)
{
	struct view *view = writer->view;
	struct rows *rows = &writer->rows;
	struct call call = kept->call;

	call.depth = 0; /* which takes no room from the values here */

	bool is_shortened = false;
	uint32_t details = details_number(writer, &call, all_details, &is_shortened);

	view->out->width = LABEL_WIDTH;
	describe_call_ends(&call, &rows->scratch);

	uint32_t remark = rows_scratch(rows);
	uint32_t operation = rows_text(rows, view_operation(view, &call));
	uint32_t args = operation ? 0 : rows_text(rows, view_arguments(view, &call));

	ADD_ROW(rows, lane_row(writer, call.task), caller, name_number(writer, call.function),
		since_start(writer, call.start), call.end - call.start, call.total_cost,
		call.total_idle.waiting, call.total_idle.runnable, kept->callees, operation, args,
		rows_text(rows, view_results(view, &call)), details, is_shortened, remark);
	if (has_allocations(view->trace))
		ADD_ROW(rows, call.total_allocated.bytes, call.total_allocated.objects);
}

#define CALL_FIELDS                                                                                \
	"lane caller name$ start clocked cost waiting runnable calleeCount operation$ args$ "      \
	"results$ details$ isShortened remark$"

static void write_calls(struct data_writer *writer, size_t count)
{
	const struct excerpt *excerpt = &writer->contents->excerpt;
	struct map numbers = { 0 }; /* by serial */
	struct details details = { 0 };
	size_t counted = 0;

	rows_open_table(&writer->rows, "calls",
			has_allocations(writer->view->trace) ? CALL_FIELDS " bytes objects"
							     : CALL_FIELDS);
	for (size_t i = 0; i < count; i++) {
		const struct kept_call *kept = &excerpt->calls.items[i];

		write_call(writer, kept, (int64_t)map_get(&numbers, kept->caller) - 1, &details);
		counted += counts_as_call(&kept->call);
		map_put(&numbers, kept->ranking.serial, i + 1);
		map_put(&writer->call_numbers, call_key(&kept->call), i + 1);
	}
	rows_close_table(&writer->rows);
	map_free(&numbers);
	note_omission(writer, "calls", counted, excerpt->call_count);
	note_omission(writer, "details", details.shown, details.all);
}

static uint32_t source_number(struct data_writer *writer, uint32_t location)
{
	const struct location_info *where = trace_location(writer->view->trace, location);

	if (where->line)
		buffer_printf(&writer->rows.scratch, "%s:%" PRIu32, where->file, where->line);
	return rows_scratch(&writer->rows);
}

/* The channel, lock or socket. */
static uint32_t object_number(struct data_writer *writer, const struct wait_info *wait)
{
	struct trace *trace = writer->view->trace;

	if (wait->peer || wait->object_name)
		return rows_text(&writer->rows,
				 trace_text(trace, wait->peer ? wait->peer : wait->object_name));
	if (wait->object && waits_on_one_object(trace, wait->reason))
		buffer_printf(&writer->rows.scratch, "0x%" PRIx64, wait->object);
	return rows_scratch(&writer->rows);
}

static const char *wait_remark(const struct wait_info *wait)
{
	static const char *const holds[] = { [HOLD_KERNEL] =
						     "the kernel had switched its thread out",
					     [HOLD_QUOTA] = "its cgroup's CPU quota was used up",
					     [HOLD_TRACER] = "held by tracer" };

	if (wait->began_earlier)
		return wait->unfinished ? "waiting before the recording began, and still at its end"
					: "waiting before the recording began";
	if (wait->unfinished)
		return "still waiting at the end";
	return wait->hold == HOLD_KERNEL && wait->blocked ? "in the kernel" : holds[wait->hold];
}

static void write_waits(struct data_writer *writer, size_t count)
{
	const struct excerpt *excerpt = &writer->contents->excerpt;
	struct trace *trace = writer->view->trace;
	struct rows *rows = &writer->rows;

	rows_open_table(rows, "waits",
			"lane depth start blocked runnable reason$ source$ object$ remark$ waker "
			"wakerLabel$ wakerFunction$");
	for (size_t i = 0; i < count; i++) {
		const struct kept_wait *kept = &excerpt->waits.items[i];
		const struct wait_info *wait = &kept->event.wait;
		bool has_waker = wait->cause == WAKE_TASK;
		uint32_t source = source_number(writer, wait->location);
		uint32_t object = object_number(writer, wait);

		ADD_ROW(rows, lane_row(writer, kept->task), kept->ranking.depth,
			since_start(writer, wait_start(&kept->event)), wait->blocked,
			wait->runnable, rows_text(rows, trace_text(trace, wait->reason)), source,
			object, rows_text(rows, wait_remark(wait)),
			has_waker ? lane_row(writer, wait->waker) : NO_ROW,
			rows_text(rows, has_waker ? task_label(trace, wait->waker).text
						  : wake_cause_words(wait->cause)),
			name_number(writer, has_waker ? wait->waker_call : 0));
	}
	rows_close_table(rows);
	note_omission(writer, "waits", count, excerpt->wait_count);
}

/* What a lane sent over a socket, and the work that another did for it. */
struct request {
	struct branch branch;
	const struct message *message;
};

static int compare_requests(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	if (a->end - a->begin != b->end - b->begin)
		return COMPARE(b->end - b->begin, a->end - a->begin);
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->to, b->to);
}

static void write_requests(struct data_writer *writer)
{
	const struct joins *joins = &writer->contents->explanations.joins;
	struct rows *rows = &writer->rows;
	VECTOR(struct request) requests = { 0 };

	vector_for_each(service, &joins->services)
		if (lane_row(writer, service->branch.from) != NO_ROW &&
		    lane_row(writer, service->branch.to) != NO_ROW)
			vector_push(&requests,
				    (struct request){ service->branch,
						      &joins->messages.items[service->message] });
	vector_for_each(message, &joins->messages)
		if (join_doubt(message->state) && lane_row(writer, message->task) != NO_ROW)
			vector_push(&requests, (struct request){ { message->task, 0, message->time,
								   message->time, message->time,
								   message->time },
								 message });
	vector_sort(&requests, compare_requests);
	rows_open_table(rows, "requests", "lane askedAt server start lastStart end peer$ doubt$");
	for (size_t i = 0; i < MIN(requests.count, writer->limits->requests); i++) {
		const struct branch *branch = &requests.items[i].branch;
		const struct message *message = requests.items[i].message;

		ADD_ROW(rows, lane_row(writer, branch->from), since_start(writer, branch->time),
			lane_row(writer, branch->to), since_start(writer, branch->begin),
			since_start(writer, MIN(branch->last_start, writer->contents->tasks.to)),
			since_start(writer, MIN(branch->end, writer->contents->tasks.to)),
			rows_text(rows, trace_text(writer->view->trace, message->peer)),
			rows_text(rows, join_doubt(message->state)));
	}
	rows_close_table(rows);
	note_omission(writer, "requests", writer->limits->requests, requests.count);
	vector_free(&requests);
}

void write_timeline(struct data_writer *writer)
{
	size_t calls = MIN(writer->contents->excerpt.calls.count, writer->limits->calls);
	size_t waits = MIN(writer->contents->excerpt.waits.count, writer->limits->waits);
	task_list lanes = choose_lanes(writer, calls, waits);

	write_lanes(writer, &lanes);
	write_calls(writer, calls);
	write_waits(writer, waits);
	write_requests(writer);
	vector_free(&lanes);
}
