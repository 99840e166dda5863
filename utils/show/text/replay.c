/* Prints calls as nested text, in the order they happened. */
#include "utils/show/text/replay.h"

#include <inttypes.h>

#include "utils/base/escape.h"
#include "utils/show/analysis/task_stats.h"
#include "utils/show/text/events.h"
#include "utils/show/text/replay_fields.h"

/* The quick path copies texts in pieces of this fixed size, which is faster than at their own. */
enum {
	PIECE = 32,
	MAX_QUICK_LINE = OUTPUT_MAX_ROOM - MAX_USUAL_MARGIN - 2 * PIECE
};

/* A function's name, ready to print. */
struct label {
	char *text; /* followed by PIECE readable bytes */
	size_t size;
	const char *style; /* from a color trigger, or NULL */
	bool wants_backtrace, has_brackets;
	bool has_inlined_callers, is_inlined; /* the latter names an inlined library function */
};

struct replay {
	struct view *view;
	struct output *out;
	struct replay_options options;
	struct replay_margin margin;
	struct trace_walk *walk;
	struct label *labels;	/* by function */
	bool is_plain;		/* no option adds to a line or changes it */
	uint32_t task;		/* of the last line */
	size_t task_indent;	/* for its column, and its inlined functions */
	inlined_stack *inlined; /* by task */
	const char *prefix;	/* of the next entry, or NULL */
	text_list callers;
	uint32_t *columns; /* by task, from 1, with --column-view */
	uint32_t column_count;
	uint64_t flat_lines;
	bool *was_merged; /* by task: its next step is the exit of a call that is already printed */
	open_call_list remaining;
	struct buffer text;
};

static const char *style_named(const char *color)
{
	static const char *const styles[][2] = {
		{ "red", STYLE_RED },	      { "green", STYLE_GREEN }, { "blue", STYLE_BLUE },
		{ "yellow", STYLE_YELLOW },   { "cyan", STYLE_CYAN },	{ "bold", STYLE_BOLD },
		{ "magenta", STYLE_MAGENTA }, { "gray", STYLE_GRAY },
	};

	for (size_t i = 0; color && i < COUNT_OF(styles); i++)
		if (!strcmp(styles[i][0], color))
			return styles[i][1];
	return NULL;
}

/* Empty if it is no library call, or if the library is not known. */
static const char *library_of(const struct trace *trace, uint32_t id)
{
	const struct function_info *function = trace_function(trace, id);
	struct bytes name = trace_attachment(trace, ATTACHMENT_LIBRARY, id);

	if (name.size && !name.data[name.size - 1])
		return (const char *)name.data;
	return function->flags & FUNCTION_LIBRARY ? function->module : "";
}

static void make_label(struct replay *replay, uint32_t id)
{
	const struct function_info *function = trace_function(replay->view->trace, id);
	struct function_marks marks = filter_marks(replay->view->filter, function);
	const char *library = replay->options.libname ? library_of(replay->view->trace, id) : "";
	struct buffer text = { 0 };
	bool is_inlined = names_is_as_source_calls(replay->view->names, id);

	buffer_add_printable(&text, is_inlined ? names_text(replay->view->names, id)
					       : view_call_name(replay->view, id));
	text.size -= is_inlined ? strlen(INLINED_SUFFIX) : 0;
	if (*library) {
		buffer_add_byte(&text, '@');
		buffer_add_printable(&text, library);
	}
	memset(buffer_room(&text, PIECE), 0, PIECE);
	replay->labels[id] =
		(struct label){ (char *)text.bytes,
				text.size,
				replay->out->color ? style_named(marks.color) : NULL,
				marks.backtrace,
				!is_inlined && names_has_brackets(replay->view->names, id),
				has_inlined_callers(function),
				is_inlined };
}

static inline const struct label *label_of(struct replay *replay, uint32_t function)
{
	if (unlikely(!replay->labels[function].text))
		make_label(replay, function);
	return &replay->labels[function];
}

static void print_label(struct output *out, const struct label *label)
{
	output_bytes(out, label->text, label->size);
}

static void start_line(struct replay *replay, const struct step *step, uint64_t duration)
{
	replay_margin_print(&replay->margin, step, duration);
	output_repeat(replay->out, ' ', replay->task_indent + 2 * (size_t)step->depth);
}

/* ---- Calls ---- */

/* An exit that was not seen gets no line, so its entry says why. */
static const char *entry_mark(const struct step *step)
{
	if (step->call.origin != ORIGIN_ENTERED)
		return origin_marks[step->call.origin];
	return step->is_outside_range ? "entered before the time range" : NULL;
}

static void print_comment(struct output *out, const char *style, const char *text)
{
	if (!text)
		return;
	output_style(out, style);
	output_text(out, " /* ");
	output_printable(out, text);
	output_text(out, " */");
	output_style(out, STYLE_PLAIN);
}

static void print_source_line(struct replay *replay, uint32_t id)
{
	const struct function_info *function = trace_function(replay->view->trace, id);

	if (!function->line)
		return;
	replay->text.size = 0;
	buffer_printf(&replay->text, "%s:%" PRIu32, file_base_name(function->file), function->line);
	print_comment(replay->out, STYLE_GRAY, buffer_text(&replay->text));
}

static void print_backtrace(struct replay *replay, const struct step *step)
{
	function_ids callers = { 0 };

	trace_walk_callers(replay->walk, &callers);
	for (size_t depth = 0; depth < callers.count; depth++) {
		replay_margin_print_word(&replay->margin, step, "backtrace");
		output_printf(replay->out, "/* [%2zu] %s */\n", depth,
			      names_text(replay->view->names, callers.items[depth]));
	}
	vector_free(&callers);
}

/* Returns whether there were any. */
static bool print_results(struct replay *replay, const struct call *call)
{
	const char *results = likely(!call->results.size) ? NULL : view_results(replay->view, call);

	if (!results)
		return false;
	output_text(replay->out, " = ");
	output_text(replay->out, results);
	return true;
}

static void print_name_and_arguments(struct replay *replay, const struct label *label,
				     const struct call *call)
{
	struct output *out = replay->out;
	const char *arguments =
		likely(!call->args.size) ? NULL : view_arguments(replay->view, call);

	if (unlikely(label->style))
		output_text(out, label->style);
	print_label(out, label);
	if (unlikely(label->style))
		output_text(out, STYLE_PLAIN);
	if (!arguments) {
		output_text(out, label->has_brackets ? "" : "()");
		return;
	}
	output_char(out, '(');
	output_text(out, arguments);
	output_char(out, ')');
}

static void print_entry(struct replay *replay, const struct step *step)
{
	const struct call *call = &step->call;
	const struct label *label = label_of(replay, call->function);
	struct output *out = replay->out;
	const char *operation = view_operation(replay->view, call);
	bool is_whole = step->is_leaf && !replay->options.no_merge && call->exit != EXIT_OPEN;

	if (unlikely(label->wants_backtrace))
		print_backtrace(replay, step);
	start_line(replay, step, is_whole ? call->end - call->start : NO_DURATION);
	if (unlikely(replay->prefix))
		output_text(out, replay->prefix);
	if (operation)
		output_text(out, operation);
	else
		print_name_and_arguments(replay, label, call);
	if (is_whole) {
		print_results(replay, call);
		output_char(out, ';');
	} else {
		output_text(out, " {");
	}
	if (unlikely(label->is_inlined))
		print_comment(out, STYLE_GRAY, "inlined");
	else if (unlikely(replay->view->srcline))
		print_source_line(replay, call->function);
	if (unlikely(call->origin != ORIGIN_ENTERED || step->is_outside_range))
		print_comment(out, STYLE_YELLOW, entry_mark(step));
	if (unlikely(call->exit != EXIT_RETURN) && (is_whole || call->exit == EXIT_OPEN))
		print_comment(out, STYLE_YELLOW, exit_marks[call->exit]);
	output_char(out, '\n');
	replay->was_merged[step->task] = is_whole;
}

static void print_exit(struct replay *replay, const struct step *step)
{
	const struct call *call = &step->call;
	struct output *out = replay->out;

	start_line(replay, step, call->end - call->start);
	output_char(out, '}');
	if (print_results(replay, call))
		output_char(out, ';');
	if (likely(!replay->options.no_comment)) {
		output_style(out, STYLE_GRAY);
		output_text(out, " /* ");
		print_label(out, label_of(replay, call->function));
		output_text(out, " */");
		output_style(out, STYLE_PLAIN);
	}
	if (unlikely(step->is_outside_range))
		print_comment(out, STYLE_YELLOW, "ends after the time range");
	if (unlikely(call->exit != EXIT_RETURN))
		print_comment(out, STYLE_YELLOW, exit_marks[call->exit]);
	output_char(out, '\n');
}

/*
 * Prints what the two above would for a call with nothing to remark, which nearly all are, in half
 * their time. False if the call is not one of those.
 */
HOT bool print_quickly(struct replay *replay, const struct step *step)
{
	const struct call *call = &step->call;
	const struct label *label = label_of(replay, call->function);
	size_t indent = replay->task_indent + 2 * (size_t)step->depth;
	bool is_exit = step->kind == STEP_EXIT;

	if (unlikely(call->origin != ORIGIN_ENTERED || call->exit != EXIT_RETURN ||
		     call->args.size || call->results.size || step->is_outside_range ||
		     replay->prefix || label->wants_backtrace || label->has_brackets ||
		     label->is_inlined || indent + label->size > MAX_QUICK_LINE))
		return false;

	char *at = output_room(replay->out, OUTPUT_MAX_ROOM);

	at = replay_margin_put_usual(at, &replay->margin, step,
				     is_exit || step->is_leaf ? call->end - call->start
							      : NO_DURATION);
	for (size_t done = 0; done < indent; done += PIECE)
		memset(at + done, ' ', PIECE);
	at = is_exit ? put_text(at + indent, "} /* ") : at + indent;
	for (size_t done = 0; done < label->size; done += PIECE)
		memcpy(at + done, label->text + done, PIECE);
	at += label->size;
	if (is_exit)
		at = put_text(at, " */\n");
	else
		at = step->is_leaf ? put_text(at, "();\n") : put_text(at, "() {\n");
	replay->out->next = at;
	replay->was_merged[step->task] = !is_exit && step->is_leaf;
	return true;
}

/* ---- Events and tasks ---- */

static const char *event_text(struct replay *replay, const struct step *step)
{
	replay->text.size = 0;
	describe_event(replay->view, step->task, &step->event, &replay->text);
	return buffer_text(&replay->text);
}

static void print_remark(struct replay *replay, const struct step *step, uint64_t duration,
			 const char *style, const char *text)
{
	start_line(replay, step, duration);
	output_style(replay->out, style);
	output_text(replay->out, "/* ");
	output_printable(replay->out, text);
	output_text(replay->out, " */");
	output_style(replay->out, STYLE_PLAIN);
	output_char(replay->out, '\n');
}

static void print_event(struct replay *replay, const struct step *step)
{
	uint64_t duration = event_duration(&step->event);

	print_remark(replay, step, duration ? duration : NO_DURATION,
		     step->event.kind == EVENT_LOST ? STYLE_RED : STYLE_GREEN,
		     event_text(replay, step));
}

static void switch_task(struct replay *replay, const struct step *step)
{
	struct trace *trace = replay->view->trace;

	if (replay->task && (replay->options.task_newline || replay->options.by_task))
		replay_margin_print_blank(&replay->margin);
	replay->task = step->task;
	replay->task_indent = 2 * replay->inlined[step->task].count;
	if (replay->columns) {
		if (!replay->columns[step->task])
			replay->columns[step->task] = ++replay->column_count;
		replay->task_indent +=
			2 * replay->options.column_offset * (replay->columns[step->task] - 1);
	}
	/* Contexts share their thread's column, so nothing else would tell them apart. */
	if (trace_task(trace, step->task)->info.kind == TASK_CONTEXT)
		print_remark(replay, step, NO_DURATION, STYLE_GRAY,
			     task_label(trace, step->task).text);
}

static void close_inlined(struct replay *replay, const struct step *step, size_t staying)
{
	inlined_stack *open = &replay->inlined[step->task];
	struct step line = *step;

	while (open->count > staying) {
		line.depth = open->items[--open->count].depth;
		replay->task_indent -= 2;
		start_line(replay, &line, NO_DURATION);
		output_char(replay->out, '}');
		if (!replay->options.no_comment)
			print_comment(
				replay->out, STYLE_GRAY,
				view_inlined_name(replay->view, open->items[open->count].name));
		output_char(replay->out, '\n');
	}
}

/* Closes the inlined functions that the step is not in, and opens those that it is in. */
static void print_inlined_callers(struct replay *replay, const struct step *step)
{
	inlined_stack *open = &replay->inlined[step->task];
	size_t first_new;

	find_inlined_callers(replay->view, step, &replay->callers);

	/* An exit stays in what its entry opened. */
	size_t staying = count_inlined_staying(open, step->depth + (step->kind == STEP_EXIT),
					       &replay->callers, &first_new);

	close_inlined(replay, step, staying);
	for (size_t i = first_new; i < replay->callers.count; i++) {
		start_line(replay, step, NO_DURATION);
		output_printable(replay->out,
				 view_inlined_name(replay->view, replay->callers.items[i]));
		output_text(replay->out, "() {");
		print_comment(replay->out, STYLE_GRAY, "inlined");
		output_char(replay->out, '\n');
		vector_push(open, (struct shown_inlined){ replay->callers.items[i], step->depth });
		replay->task_indent += 2;
	}
}

static void print_flat(struct replay *replay, const struct step *step)
{
	const struct trace_task *task = trace_task(replay->view->trace, step->task);
	uint64_t number = task->info.kind == TASK_GOROUTINE ? task->info.goid : step->tid;
	const struct call *call = &step->call;
	struct output *out = replay->out;

	output_printf(out, "[%" PRIu64 "] ", replay->flat_lines++);
	if (step->kind == STEP_EVENT) {
		output_printf(out, "!!! %" PRIu64 ": %s time (%" PRIu64 ")\n", number,
			      event_text(replay, step), step->time);
		return;
	}
	output_printf(out, "%s %" PRIu64 "/%" PRIu32 ": ip (%s), time (%" PRIu64,
		      step->kind == STEP_ENTRY ? "==>" : "<==", number, step->depth,
		      label_of(replay, call->function)->text, step->time);
	if (step->kind == STEP_EXIT)
		output_printf(out, ":%" PRIu64, call->end - call->start);
	output_char(out, ')');
	print_comment(out, STYLE_YELLOW,
		      step->kind == STEP_ENTRY ? entry_mark(step) : exit_marks[call->exit]);
	output_char(out, '\n');
}

HOT void print_step(struct replay *replay, const struct step *step)
{
	if (step->kind == STEP_EXIT) {
		if (replay->was_merged[step->task]) {
			replay->was_merged[step->task] = false;
			return;
		}
		if (unlikely(step->call.exit == EXIT_OPEN && !step->is_outside_range)) {
			if (!replay->options.as_tree)
				vector_push(&replay->remaining,
					    (struct unfinished_call){ step->task, step->depth,
								      step->call.function });
			return;
		}
	}
	if (unlikely(step->task != replay->task))
		switch_task(replay, step);
	if (unlikely(replay->inlined[step->task].count || step->kind == STEP_EVENT ||
		     label_of(replay, step->call.function)->has_inlined_callers))
		print_inlined_callers(replay, step);
	if (likely(replay->is_plain && step->kind != STEP_EVENT && print_quickly(replay, step)))
		return;
	if (step->kind == STEP_ENTRY)
		print_entry(replay, step);
	else if (step->kind == STEP_EXIT)
		print_exit(replay, step);
	else if (!replay->options.as_tree || step->event.kind != EVENT_CREATE)
		print_event(replay, step);
}

static void print_remaining(struct replay *replay)
{
	static const char title[] = "tracer stopped tracing with remaining functions";
	const struct unfinished_call *calls = replay->remaining.items;
	struct output *out = replay->out;

	if (!replay->remaining.count)
		return;
	open_calls_sort(&replay->remaining);
	output_char(out, '\n');
	output_printf(out, "%s\n", title);
	output_repeat(out, '=', strlen(title));
	for (size_t first = 0, end = 0; first < replay->remaining.count; first = end) {
		const struct trace_task *task = trace_task(replay->view->trace, calls[first].task);

		while (end < replay->remaining.count && calls[end].task == calls[first].task)
			end++;
		output_text(out, task->info.kind == TASK_GOROUTINE ? "\ngoroutine: " : "\ntask: ");
		output_number(out, task_number(task));
		if (task->info.kind == TASK_GOROUTINE &&
		    task->pid != trace_process(replay->view->trace, 1)->pid)
			output_printf(out, " of process %" PRIu32, task->pid);
		output_char(out, '\n');
		for (size_t i = end; i-- > first;) {
			output_char(out, '[');
			output_number(out, calls[i].depth);
			output_text(out, "] ");
			print_label(out, label_of(replay, calls[i].function));
			output_char(out, '\n');
		}
	}
}

static void print_steps(struct replay *replay)
{
	struct walk_options walk = { .order = replay->options.by_task ? WALK_BY_TASK
								      : WALK_BY_TIME };
	const struct step *step;

	replay->walk = trace_walk_begin(replay->view->trace, &walk);
	while (!replay->out->is_closed && (step = trace_walk_next(replay->walk))) {
		if (unlikely(step->kind == STEP_EVENT) &&
		    event_is_clutter(replay->view, step, replay->options.event_full))
			continue;
		if (unlikely(replay->options.flat))
			print_flat(replay, step);
		else
			print_step(replay, step);
	}
	trace_walk_end(replay->walk);
	replay->view->came_out_empty =
		!replay->task && !replay->flat_lines && !replay->out->is_closed;
	print_remaining(replay);
}

struct replay *replay_begin(struct view *view, const struct replay_options *options,
			    struct error *error)
{
	size_t functions = (size_t)trace_summary(view->trace)->functions + 1;
	size_t tasks = (size_t)trace_summary(view->trace)->tasks + 1;
	struct replay replay = { .view = view, .out = view->out, .options = *options };

	if (options->column_offset > MAX_COLUMN_OFFSET) {
		error_set(error, "--column-offset is at most %d", MAX_COLUMN_OFFSET);
		return NULL;
	}
	if (!replay_margin_start(&replay.margin, view, options->fields, error))
		return NULL;
	replay.is_plain = replay_margin_is_usual(&replay.margin) && !view->out->color &&
			  !view->srcline && !options->no_merge && !options->no_comment;
	replay.labels = xcalloc(functions, sizeof(*replay.labels));
	replay.was_merged = xcalloc(tasks, sizeof(*replay.was_merged));
	replay.inlined = xcalloc(tasks, sizeof(*replay.inlined));
	if (options->column_view)
		replay.columns = xcalloc(tasks, sizeof(*replay.columns));
	if (!options->flat)
		replay_margin_print_heading(&replay.margin);
	return xmemdup(&replay, sizeof(replay));
}

void replay_end(struct replay *replay)
{
	const struct trace_summary *summary = trace_summary(replay->view->trace);

	for (size_t id = 0; id <= summary->functions; id++)
		free(replay->labels[id].text);
	for (size_t id = 0; id <= summary->tasks; id++)
		vector_free(&replay->inlined[id]);
	free(replay->inlined);
	vector_free(&replay->callers);
	free(replay->labels);
	free(replay->was_merged);
	free(replay->columns);
	vector_free(&replay->remaining);
	buffer_free(&replay->text);
	replay_margin_free(&replay->margin);
	free(replay);
}

bool replay_print(struct view *view, const struct replay_options *options, struct error *error)
{
	struct replay *replay = replay_begin(view, options, error);

	if (!replay)
		return false;
	print_steps(replay);
	replay_end(replay);
	return true;
}

/* Twice: to lend the task the place's inlined functions, and to give them back. */
static void swap_in(struct replay *replay, struct replay_place place, uint32_t task)
{
	inlined_stack own = replay->inlined[task];

	replay->inlined[task] = *place.inlined;
	*place.inlined = own;
	replay->walk = place.walk;
	replay->prefix = place.prefix;
	replay->task = task;
	replay->task_indent = 2 * replay->inlined[task].count;
}

void replay_print_step(struct replay *replay, struct replay_place place, const struct step *step)
{
	swap_in(replay, place, step->task);
	print_step(replay, step);
	swap_in(replay, place, step->task);
}

void replay_print_line(struct replay *replay, struct replay_place place, const struct step *step,
		       const char *text)
{
	replay->task_indent = 2 * place.inlined->count;
	start_line(replay, step, NO_DURATION);
	output_style(replay->out, STYLE_CYAN);
	output_printable(replay->out, text);
	output_style(replay->out, STYLE_PLAIN);
	output_char(replay->out, '\n');
}

void replay_close_inlined(struct replay *replay, struct replay_place place, uint32_t task)
{
	swap_in(replay, place, task);
	close_inlined(replay,
		      &(struct step){ .task = task,
				      .tid = trace_task(replay->view->trace, task)->info.tid },
		      0);
	swap_in(replay, place, task);
}
