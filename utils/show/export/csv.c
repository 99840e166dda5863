/* A row for each call, written when it ends, for SQL engines. */
#include "utils/base/escape.h"
#include "utils/show/export/details.h"
#include "utils/show/export/export.h"

/* In the order of print_row(). */
#define HEADING                                                                                    \
	"id,parent_id,task,pid,tid,goid,depth,"                                                    \
	"start_ns,end_ns,total_ns,self_ns,waiting_ns,runnable_ns,"                                 \
	"self_waiting_ns,self_runnable_ns,"                                                        \
	"outermost,origin,exit,name,module,library,file,line,arguments,results"
#define PROVENANCE_HEADING                                                                         \
	",host,recording,labels,start_unix_ns,end_unix_ns,overhead_ns,self_overhead_ns"

enum {
	NUMBER_COLUMNS = 15,
	TIME_COLUMNS = 8,
	WORDS_SIZE = 64,
};

struct function_state {
	struct buffer columns; /* from `name` to `line`; made when first needed */
	uint64_t open_calls;   /* of all that this one stands for */
};

/* Tasks come one after another, so one stack serves them all. */
struct csv {
	struct view *view;
	struct function_state *functions;
	VECTOR(uint64_t) open_ids;
	uint64_t last_id;
	bool is_timed;
	const struct provenance *provenance; /* or NULL */
	struct buffer provenance_columns;
};

static void make_function_columns(const struct view *view, uint32_t id, struct buffer *columns)
{
	const struct function_info *function = trace_function(view->trace, id);

	buffer_add_csv(columns, names_text(view->names, id));
	buffer_add_byte(columns, ',');
	buffer_add_csv(columns, function->module);
	buffer_add_text(columns, function->flags & FUNCTION_LIBRARY ? ",true," : ",false,");
	if (function->line) {
		buffer_add_csv(columns, function->file);
		buffer_printf(columns, ",%u", function->line);
	} else {
		buffer_add_byte(columns, ',');
	}
}

static inline char *put_column(char *at, uint64_t number, bool is_known)
{
	if (is_known)
		at = put_number(at, number);
	*at = ',';
	return at + 1;
}

static void print_values(struct output *out, const char *text)
{
	output_char(out, ',');
	if (text)
		output_csv(out, text);
}

/* As in a report, an overload that calls another is recursion. */
static uint64_t *open_calls_of(const struct csv *csv, uint32_t function)
{
	return &csv->functions[names_representative(csv->view->names, function)].open_calls;
}

static void print_row(struct csv *csv, const struct call *call)
{
	const struct trace_task *task = trace_task(csv->view->trace, call->task);
	struct function_state *function = &csv->functions[call->function];
	struct output *out = csv->view->out;
	uint64_t id = csv->open_ids.items[--csv->open_ids.count];
	uint64_t parent = csv->open_ids.count ? *vector_last(&csv->open_ids) : 0;
	const uint64_t times[TIME_COLUMNS] = {
		call->start,
		call->end,
		call->total,
		call->self,
		call->total_idle.waiting,
		call->total_idle.runnable,
		call->self_idle.waiting,
		call->self_idle.runnable,
	};
	char *at = output_room(out, NUMBER_COLUMNS * MAX_NUMBER_SIZE + WORDS_SIZE);

	at = put_column(at, id, true);
	at = put_column(at, parent, parent);
	at = put_column(at, call->task, true);
	at = put_column(at, task->pid, true);
	at = put_column(at, call->tid, true);
	at = put_column(at, task->info.goid, task->info.kind == TASK_GOROUTINE);
	at = put_column(at, call->depth, true);
	for (size_t i = 0; i < TIME_COLUMNS; i++)
		at = put_column(at, times[i], csv->is_timed);
	at = --*open_calls_of(csv, call->function) ? put_text(at, "false,") : put_text(at, "true,");
	at = put_text(put_text(at, origin_word(call->origin)), ",");
	out->next = put_text(put_text(at, exit_word(call->exit)), ",");
	if (unlikely(!function->columns.bytes))
		make_function_columns(csv->view, call->function, &function->columns);
	output_bytes(out, function->columns.bytes, function->columns.size);
	print_values(out, view_arguments(csv->view, call));
	print_values(out, view_result_list(csv->view, call));
}

static void make_provenance_columns(const struct provenance *provenance, struct buffer *columns)
{
	struct buffer labels = { 0 };

	buffer_add_byte(&labels, '{');
	vector_for_each(label, &provenance->labels) {
		buffer_add_text(&labels, label == provenance->labels.items ? "" : ",");
		buffer_add_json(&labels, label->key);
		buffer_add_byte(&labels, ':');
		buffer_add_json(&labels, label->value);
	}
	buffer_add_byte(&labels, '}');
	buffer_add_byte(columns, ',');
	buffer_add_csv(columns, provenance->host);
	buffer_printf(columns, ",\"%s\",", provenance->recording);
	buffer_add_csv(columns, buffer_text(&labels));
	buffer_add_byte(columns, ',');
	buffer_free(&labels);
}

/* `corrected` is the same call as a report has it. */
static void print_provenance(struct csv *csv, const struct call *corrected)
{
	struct output *out = csv->view->out;

	output_bytes(out, csv->provenance_columns.bytes, csv->provenance_columns.size);

	char *at = output_room(out, 4 * (size_t)MAX_NUMBER_SIZE);

	at = put_column(at, corrected->start + csv->provenance->clock_offset, csv->is_timed);
	at = put_column(at, corrected->end + csv->provenance->clock_offset, csv->is_timed);
	at = put_column(at, corrected->total_cost, csv->is_timed);
	out->next = put_column(at, corrected->self_cost, csv->is_timed) - 1;
}

bool export_csv(struct view *view, const struct provenance *provenance, struct error *error UNUSED)
{
	const struct trace_summary *summary = trace_summary(view->trace);
	struct csv csv = {
		.view = view,
		.functions = xcalloc((size_t)summary->functions + 1, sizeof(*csv.functions)),
		.is_timed = !summary->untimed,
		.provenance = provenance,
	};
	struct trace_walk *walk = trace_walk_begin(
		view->trace, &(struct walk_options){ .order = WALK_BY_TASK, .as_clocked = true });
	/* It takes the same steps, but also counts a stall as tracer's own time and no wait. */
	struct trace_walk *correcting =
		provenance ? trace_walk_begin(view->trace,
					      &(struct walk_options){ .order = WALK_BY_TASK })
			   : NULL;

	if (provenance)
		make_provenance_columns(provenance, &csv.provenance_columns);
	output_text(view->out, provenance ? HEADING PROVENANCE_HEADING "\n" : HEADING "\n");
	for (const struct step *step; !view->out->is_closed && (step = trace_walk_next(walk));) {
		const struct step *corrected = correcting ? trace_walk_next(correcting) : NULL;

		if (step->kind == STEP_ENTRY) {
			vector_push(&csv.open_ids, ++csv.last_id);
			++*open_calls_of(&csv, step->call.function);
		} else if (step->kind == STEP_EXIT && csv.open_ids.count) {
			print_row(&csv, &step->call);
			if (corrected)
				print_provenance(&csv, &corrected->call);
			output_char(view->out, '\n');
		}
	}
	trace_walk_end(walk);
	trace_walk_end(correcting);
	buffer_free(&csv.provenance_columns);
	for (size_t id = 0; id <= summary->functions; id++)
		buffer_free(&csv.functions[id].columns);
	free(csv.functions);
	vector_free(&csv.open_ids);
	return true;
}
