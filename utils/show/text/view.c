/* What every view works from: one open trace and the output. */
#include "utils/show/text/view.h"

#include <stdarg.h>
#include <stdio.h>

#include "utils/base/units.h"
#include "utils/program/names/go_spelling.h"

/* Of a line where there is no terminal, and of what stands before a call on it. */
#define USUAL_WIDTH 120
#define USUAL_MARGIN 24
/* However long a name is, or deep a call, its values get this much. */
#define LEAST_FOR_VALUES 48
/* A call that is described stands after more columns than one in replay does. */
#define WIDER_MARGIN 16

void view_note(struct view *view, const char *format, ...)
{
	char *note;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&note, format, arguments) >= 0)
		vector_push(&view->notes, note);
	va_end(arguments);
}

void view_note_and_free(struct view *view, char *sentence)
{
	if (sentence)
		vector_push(&view->notes, sentence);
}

const char *view_mark(struct view *view, bool is_uncertain)
{
	if (is_uncertain && !view->has_marked_times)
		view_note(view,
			  "~ marks an uncertain time: more was taken out of it, as tracer's own "
			  "cost, than is left (see --raw-times)");
	view->has_marked_times |= is_uncertain;
	return is_uncertain ? "~" : "";
}

void view_print_time(struct view *view, uint64_t nanoseconds, bool is_uncertain)
{
	char *gap = output_room(view->out, 2 + MAX_NUMBER_SIZE);

	view->out->next = put_duration(put_text(gap, "  "), nanoseconds, view->out->color);
	if (is_uncertain)
		gap[strspn(gap, " ") - 1] = *view_mark(view, true);
}

struct short_text view_count(const struct view *view, uint64_t count)
{
	struct short_text plain, spelled;
	size_t digits = (size_t)(put_number(plain.text, count) - plain.text);
	char *next = spelled.text;

	for (size_t i = 0; i < digits; i++) {
		if (view->is_for_page && i && (digits - i) % 3 == 0)
			*next++ = ',';
		*next++ = plain.text[i];
	}
	*next = 0;
	return spelled;
}

char *describe_unseen_switches(const struct trace *trace)
{
	const char *switches = trace_fact(trace, SWITCHES_FACT);
	const char *quota = trace_fact(trace, QUOTA_FACT);

	if (!switches || !strcmp(switches, "recorded") || !trace_summary(trace)->has_goroutines)
		return NULL;
	return xasprintf("running time is an upper bound, since context switches were %s%s%s",
			 switches, quota ? "; the CPU quota " : "", quota ? quota : "");
}

char *describe_recording_filter(const struct trace *trace)
{
	const char *filter = trace_fact(trace, "filter");

	return filter ? xasprintf("the trace was filtered when recorded: %s", filter) : NULL;
}

bool view_needs_times(const struct view *view, const char *what, struct error *error)
{
	return !trace_summary(view->trace)->untimed ||
	       fail(error, "%s needs times, but %s has none; record it without --clock none", what,
		    view->directory);
}

static void prepare(struct view *view)
{
	if (likely(view->is_prepared))
		return;

	const struct trace_summary *summary = trace_summary(view->trace);
	const char *offset = trace_fact(view->trace, CLOCK_OFFSET_FACT);

	view->is_prepared = true;
	view->shortens_paths =
		summary->has_goroutines &&
		(view->is_for_page || (trace_fact(view->trace, VALUES_FACT) && !view->no_args));
	if (summary->untimed || !offset || !parse_count(offset, &view->clock_offset))
		view->clock_offset = 0;
	for (uint32_t id = 1; view->shortens_paths && id <= summary->functions; id++)
		short_paths_add(&view->paths, trace_function(view->trace, id)->name);
}

static bool shortens_path_of(struct view *view, const char *name)
{
	prepare(view);
	return view->shortens_paths && !view->full && !view->is_for_programs && strchr(name, '/');
}

const char *view_inlined_name(struct view *view, const char *name)
{
	if (!shortens_path_of(view, name))
		return name;
	view->named = 0;
	view->name_text.size = 0;
	short_paths_spell(&view->paths, name, &view->name_text);
	return buffer_text(&view->name_text);
}

const char *view_call_name(struct view *view, uint32_t function)
{
	const char *name = names_text(view->names, function);

	if (!shortens_path_of(view, name))
		return name;
	if (view->named != function || !view->name_text.size) {
		view_inlined_name(view, name);
		view->named = function;
	}
	return buffer_text(&view->name_text);
}

static void shorten(void *context, const char *name, struct buffer *text)
{
	struct view *view = context;
	char *without_shapes = strstr(name, GO_SHAPE) ? go_short_name(name, true) : NULL;

	name = without_shapes ? without_shapes : name;
	if (view->shortens_paths && strchr(name, '/'))
		short_paths_spell(&view->paths, name, text);
	else
		buffer_add_text(text, name);
	free(without_shapes);
}

/* `taken` is what else stands on the line, besides the call's name. */
static struct value_style style_of(struct view *view, const struct call *call, uint64_t time,
				   size_t taken)
{
	size_t width = view->out->width ? view->out->width : USUAL_WIDTH;

	taken += USUAL_MARGIN + 2 * (size_t)call->depth + strlen("();") +
		 strlen(view_call_name(view, call->function));
	return (struct value_style){
		.width = view->full
				 ? 0
				 : MAX(width, taken + LEAST_FOR_VALUES) - taken - view->more_margin,
		.now = view->clock_offset ? time + view->clock_offset : 0,
		.shorten = shorten,
		.context = view,
	};
}

static const char *values_text(struct view *view, const struct call *call, unsigned flags,
			       size_t taken)
{
	struct bytes payload = flags & FORMAT_RESULTS ? call->results : call->args;
	bool is_styled = view->full || !view->is_for_programs;
	struct value_style style;

	view->value_text.size = 0;
	if (!payload.size || view->no_args)
		return NULL;
	if (is_styled)
		style = style_of(view, call, flags & FORMAT_RESULTS ? call->end : call->start,
				 taken);
	format_values(view->values, call->function, payload,
		      flags | (view->arg_names ? FORMAT_NAMES : 0), is_styled ? &style : NULL,
		      &view->value_text);
	return view->value_text.size ? buffer_text(&view->value_text) : NULL;
}

/* The arguments get what the results leave. */
const char *view_arguments(struct view *view, const struct call *call)
{
	bool shares_line = !view->full && !view->is_for_programs && call->args.size &&
			   view_results(view, call);

	return values_text(view, call, 0, shares_line ? view->value_text.size + strlen(" = ") : 0);
}

const char *view_results(struct view *view, const struct call *call)
{
	return values_text(view, call, FORMAT_RESULTS | FORMAT_GROUPED,
			   call->args.size ? LEAST_FOR_VALUES : 0);
}

const char *view_result_list(struct view *view, const struct call *call)
{
	return values_text(view, call, FORMAT_RESULTS, 0);
}

const char *view_operation(struct view *view, const struct call *call)
{
	const struct signature *signature =
		call->args.size ? value_decoder_signature(view->values, call->function) : NULL;

	if (!signature || !signature->arguments.operands || view->no_args || view->is_for_programs)
		return NULL;

	struct value_style style = style_of(view, call, call->start, 0);

	view->value_text.size = 0;
	return format_channel_operation(view->values, call->function, call->args, &style,
					&view->value_text)
		       ? buffer_text(&view->value_text)
		       : NULL;
}

void view_free_texts(struct view *view)
{
	buffer_free(&view->value_text);
	buffer_free(&view->name_text);
	short_paths_free(&view->paths);
}

uint64_t task_number(const struct trace_task *task)
{
	return task->info.kind == TASK_GOROUTINE ? task->info.goid : task->info.tid;
}

const char *task_kind_word(enum task_kind kind)
{
	if (kind == TASK_THREAD)
		return "thread";
	return kind == TASK_GOROUTINE ? "goroutine" : "context";
}

struct short_text task_label(struct trace *trace, uint32_t task)
{
	const struct trace_task *known = trace_task(trace, task);
	const struct task_info *info = &known->info;
	struct short_text label = { "a task that is not in the trace" };

	if (task && (!known->missing || task_number(known)))
		*put_number(put_text(put_text(label.text, task_kind_word(info->kind)), " "),
			    info->kind == TASK_THREAD ? info->tid : info->goid) = 0;
	return label;
}

const char *file_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *program_name(const struct trace *trace)
{
	return file_base_name(trace_process(trace, 1)->executable);
}

const char *task_program(struct trace *trace, uint32_t task)
{
	return file_base_name(
		trace_process(trace, trace_task(trace, task)->info.process)->executable);
}

void describe_call(struct view *view, const struct call *call, struct buffer *text)
{
	view->more_margin = WIDER_MARGIN;

	const char *values = view_operation(view, call);

	if (values) {
		buffer_add_text(text, values);
	} else {
		values = view_arguments(view, call);
		buffer_add_text(text, view_call_name(view, call->function));
		if (values || !names_has_brackets(view->names, call->function))
			buffer_printf(text, "(%s)", values ? values : "");
	}
	if ((values = view_results(view, call)))
		buffer_printf(text, " = %s", values);
	view->more_margin = 0;
}

const char *const origin_marks[] = {
	[ORIGIN_ENTERED] = NULL,
	[ORIGIN_INHERITED] = "inherited from the parent process",
	[ORIGIN_UNDER_WAY] = "already under way",
};

const char *const exit_marks[] = {
	[EXIT_RETURN] = NULL,
	[EXIT_UNWOUND] = "unwound",
	[EXIT_OPEN] = "open",
	[EXIT_JUMPED] = "left by a jump",
	[EXIT_LOST] = "its end was lost",
};

void describe_call_ends(const struct call *call, struct buffer *text)
{
	const char *origin = origin_marks[call->origin], *exit = exit_marks[call->exit];

	buffer_printf(text, "%s%s%s", origin ? origin : "", origin && exit ? ", " : "",
		      exit ? exit : "");
}
