/* The columns to the left of a replay's calls. */
#include "utils/show/text/replay_fields.h"

#include <inttypes.h>

enum {
	FIELD_DURATION,
	FIELD_PID,
	FIELD_TID,
	FIELD_GOID,
	FIELD_THREAD,
	FIELD_ADDRESS,
	FIELD_TIME,
	FIELD_DELTA,
	FIELD_ELAPSED,
	FIELD_TASK,
	FIELD_MODULE,
};

#define USUAL_FIELDS (FIELD_BIT(FIELD_DURATION) | FIELD_BIT(FIELD_TID))
#define TIME_FIELDS                                                                                \
	(FIELD_BIT(FIELD_DURATION) | FIELD_BIT(FIELD_TIME) | FIELD_BIT(FIELD_DELTA) |              \
	 FIELD_BIT(FIELD_ELAPSED))

enum {
	NARROW_ID = 6,
	WIDE_ID = 7,
	NEEDS_WIDE_ID = 900000,
	TIMESTAMP_WIDTH = 18
};

static char *put_id(char *at, uint64_t id, size_t width)
{
	*at++ = '[';
	at = put_right_aligned(at, id, width);
	*at++ = ']';
	return at;
}

/* Among goroutines, a t sets a thread's number apart. */
static void make_task_cell(struct replay_margin *margin, const struct step *step)
{
	struct trace *trace = margin->view->trace;
	const struct task_info *task = &trace_task(trace, step->task)->info;
	char *end;

	if (task->kind == TASK_GOROUTINE) {
		end = put_id(margin->cell, task->goid, margin->id_width);
	} else if (trace_summary(trace)->has_goroutines) {
		char digits[MAX_NUMBER_SIZE];
		size_t count = (size_t)(put_number(digits, step->tid) - digits);

		end = put_text(margin->cell, "[");
		end = put_spaces(end, margin->id_width - MIN(margin->id_width, count + 1));
		end = put_text(mempcpy(put_text(end, "t"), digits, count), "]");
	} else {
		end = put_id(margin->cell, step->tid, margin->id_width);
	}
	margin->cell_size = (size_t)(end - margin->cell);
	margin->cell_task = step->task;
	margin->cell_tid = step->tid;
}

static inline char *put_task(char *at, struct replay_margin *margin, const struct step *step)
{
	if (unlikely(step->task != margin->cell_task || step->tid != margin->cell_tid))
		make_task_cell(margin, step);
	memcpy(at, margin->cell, sizeof(margin->cell));
	return at + margin->cell_size;
}

static inline char *put_optional_duration(char *at, uint64_t duration, bool color)
{
	return duration == NO_DURATION ? put_spaces(at, DURATION_WIDTH)
				       : put_duration(at, duration, color);
}

/* Each of these may use MAX_NUMBER_SIZE bytes at out->next. */

static void print_task(struct replay_margin *margin, const struct step *step, struct output *out)
{
	out->next = put_task(out->next, margin, step);
}

static void print_pid(struct replay_margin *margin, const struct step *step, struct output *out)
{
	out->next = put_id(out->next, trace_task(margin->view->trace, step->task)->pid,
			   margin->id_width);
}

static void print_thread(struct replay_margin *margin, const struct step *step, struct output *out)
{
	out->next = put_id(out->next, step->tid, margin->id_width);
}

static const struct function_info *step_function(const struct replay_margin *margin,
						 const struct step *step)
{
	return trace_function(margin->view->trace,
			      step->kind == STEP_EVENT ? 0 : step->call.function);
}

static void print_address(struct replay_margin *margin, const struct step *step, struct output *out)
{
	output_printf(out, "%12.0" PRIx64, step_function(margin, step)->address);
}

static void print_time(struct replay_margin *margin UNUSED, const struct step *step,
		       struct output *out)
{
	out->next = put_timestamp(out->next, step->time, TIMESTAMP_WIDTH);
}

static void print_delta(struct replay_margin *margin, const struct step *step, struct output *out)
{
	uint64_t *last = &margin->last_times[step->task];

	out->next = put_optional_duration(
		out->next, *last ? step->time - MIN(*last, step->time) : NO_DURATION, out->color);
	*last = step->time;
}

static void print_elapsed(struct replay_margin *margin, const struct step *step, struct output *out)
{
	uint64_t start = trace_summary(margin->view->trace)->start;

	output_duration(out, step->time - MIN(start, step->time));
}

static void print_program(struct replay_margin *margin, const struct step *step, struct output *out)
{
	output_printf(out, "%15.15s", task_program(margin->view->trace, step->task));
}

static void print_module(struct replay_margin *margin, const struct step *step, struct output *out)
{
	output_printf(out, "%16.16s",
		      step->kind == STEP_EVENT ? "[event]" : step_function(margin, step)->module);
}

static const struct replay_field {
	const char *name, *heading; /* the heading is as wide as the column */
	void (*print)(struct replay_margin *margin, const struct step *step, struct output *out);
	bool is_id; /* widened for long ids */
} replay_fields[] = {
	[FIELD_DURATION] = { "duration", " DURATION ", NULL, false },
	[FIELD_PID] = { "pid", "   PID  ", print_pid, true },
	[FIELD_TID] = { "tid", "   TID  ", print_task, true },
	[FIELD_GOID] = { "goid", "  GOID  ", print_task, true },
	[FIELD_THREAD] = { "thread", " THREAD ", print_thread, true },
	[FIELD_ADDRESS] = { "addr", "   ADDRESS  ", print_address, false },
	[FIELD_TIME] = { "time", "     TIMESTAMP    ", print_time, false },
	[FIELD_DELTA] = { "delta", " TIMEDELTA", print_delta, false },
	[FIELD_ELAPSED] = { "elapsed", "  ELAPSED ", print_elapsed, false },
	[FIELD_TASK] = { "task", "      TASK NAME", print_program, false },
	[FIELD_MODULE] = { "module", "     MODULE NAME", print_module, false },
};

#define for_each_field(index, fields)                                                              \
	for (field_set rest = (fields); rest && ((index) = __builtin_ctzll(rest), true);           \
	     rest &= rest - 1)

static size_t field_width(const struct replay_margin *margin, size_t index)
{
	const struct replay_field *field = &replay_fields[index];

	return strlen(field->heading) + (field->is_id ? margin->id_width - NARROW_ID : 0);
}

bool replay_margin_start(struct replay_margin *margin, struct view *view, const char *fields,
			 struct error *error)
{
	const struct trace_summary *summary = trace_summary(view->trace);
	uint32_t highest_id = summary->tasks, first_go_pid = 0;

	*margin = (struct replay_margin){ .view = view, .fields = USUAL_FIELDS };
	for (uint32_t id = 1; id <= summary->processes; id++) {
		const struct process_info *process = trace_process(view->trace, id);

		highest_id = MAX(highest_id, process->pid);
		if (process->runtime == RUNTIME_C)
			continue;
		/* Each process has its own goroutine 1. */
		if (first_go_pid && first_go_pid != process->pid)
			margin->fields |= FIELD_BIT(FIELD_PID);
		first_go_pid = process->pid;
	}
	margin->id_width = highest_id < NEEDS_WIDE_ID ? NARROW_ID : WIDE_ID;
	if (!fields_parse(FIELD_TABLE(replay_fields), fields, &margin->fields, error))
		return false;
	if (margin->fields & FIELD_BIT(FIELD_GOID))
		margin->fields = (margin->fields & ~FIELD_BIT(FIELD_GOID)) | FIELD_BIT(FIELD_TID);
	if (summary->untimed)
		margin->fields &= ~TIME_FIELDS;
	if (margin->fields & FIELD_BIT(FIELD_DELTA))
		margin->last_times = xcalloc((size_t)summary->tasks + 1, sizeof(uint64_t));
	return true;
}

void replay_margin_free(struct replay_margin *margin)
{
	free(margin->last_times);
}

void replay_margin_print_heading(const struct replay_margin *margin)
{
	struct output *out = margin->view->out;
	bool is_go = trace_summary(margin->view->trace)->has_goroutines;
	char lead = '#';
	size_t index;

	if (!margin->fields)
		return;
	for_each_field(index, margin->fields) {
		output_printf(
			out, "%c%*s", lead, (int)field_width(margin, index),
			replay_fields[index == FIELD_TID && is_go ? FIELD_GOID : index].heading);
		lead = ' ';
	}
	output_text(out, margin->view->srcline ? "   FUNCTION [SOURCE]\n" : "   FUNCTION\n");
}

bool replay_margin_is_usual(const struct replay_margin *margin)
{
	return margin->fields == USUAL_FIELDS;
}

char *replay_margin_put_usual(char *at, struct replay_margin *margin, const struct step *step,
			      uint64_t duration)
{
	at = put_optional_duration(put_text(at, " "), duration, false);
	return put_text(put_task(put_text(at, " "), margin, step), " | ");
}

void replay_margin_print(struct replay_margin *margin, const struct step *step, uint64_t duration)
{
	struct output *out = margin->view->out;
	size_t index;

	for_each_field(index, margin->fields) {
		out->next = put_text(output_room(out, 1 + MAX_NUMBER_SIZE), " ");
		if (index == FIELD_DURATION)
			out->next = put_optional_duration(out->next, duration, out->color);
		else
			replay_fields[index].print(margin, step, out);
	}
	if (margin->fields)
		output_text(out, " | ");
}

void replay_margin_print_word(struct replay_margin *margin, const struct step *step,
			      const char *word)
{
	struct output *out = margin->view->out;
	size_t index;

	for_each_field(index, margin->fields) {
		if (index == FIELD_TID)
			out->next = put_task(put_text(output_room(out, 1 + MAX_TASK_CELL), " "),
					     margin, step);
		else
			output_printf(out, " %*s", (int)field_width(margin, index),
				      index == FIELD_DURATION ? word : "");
	}
	if (margin->fields)
		output_text(out, " | ");
}

void replay_margin_print_blank(const struct replay_margin *margin)
{
	size_t index;

	for_each_field(index, margin->fields)
		output_repeat(margin->view->out, ' ', 1 + field_width(margin, index));
	output_text(margin->view->out, margin->fields ? " | \n" : "\n");
}
