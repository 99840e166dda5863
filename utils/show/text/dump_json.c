/* JSON Lines: one object for each call and event. doc/commands.md lists their fields. */
#include <inttypes.h>

#include "utils/base/escape.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/text/dump.h"
#include "utils/show/text/gauges.h"

struct json_dump {
	struct view *view;
	struct output *out;
	bool is_timed;
	struct buffer *function_fields; /* by function, made when first needed */
};

/* A key comes with its punctuation, as a literal, so that writing it is one small copy. */
#define KEY(name) ",\"" name "\":"

static inline void print_number(struct output *out, const char *key, uint64_t number)
{
	output_text(out, key);
	output_number(out, number);
}

static void print_text(struct output *out, const char *key, const char *text)
{
	if (!text)
		return;
	output_text(out, key);
	output_json(out, text);
}

static inline void print_time(const struct json_dump *dump, const char *key, uint64_t time)
{
	if (dump->is_timed)
		print_number(dump->out, key, time);
}

static inline void start_object(const struct json_dump *dump, const char *type, uint32_t id,
				uint32_t tid)
{
	const struct trace_task *task = trace_task(dump->view->trace, id);

	output_text(dump->out, "{\"type\":\"");
	output_text(dump->out, type);
	print_number(dump->out, "\"" KEY("pid"), task->pid);
	print_number(dump->out, KEY("tid"), tid);
	if (task->info.kind == TASK_GOROUTINE)
		print_number(dump->out, KEY("goid"), task->info.goid);
	else if (task->info.kind == TASK_CONTEXT)
		print_number(dump->out, KEY("context"), task->info.goid);
}

static void make_function_fields(const struct json_dump *dump, uint32_t id, struct buffer *fields)
{
	const struct function_info *function = trace_function(dump->view->trace, id);

	buffer_add_text(fields, KEY("name"));
	buffer_add_json(fields, names_text(dump->view->names, id));
	if (function->flags & FUNCTION_LIBRARY)
		buffer_add_text(fields, KEY("lib") "true");
	if (has_inlined_callers(function)) {
		text_list callers = { 0 };

		names_of_inlined_callers(dump->view->names, id, &callers);
		vector_for_each(caller, &callers) {
			buffer_add_text(fields,
					caller == callers.items ? KEY("inlined_callers") "[" : ",");
			buffer_add_json(fields, *caller);
		}
		buffer_add_byte(fields, ']');
		vector_free(&callers);
	}
	if (dump->view->srcline && function->line) {
		buffer_add_text(fields, KEY("file"));
		buffer_add_json(fields, function->file);
		buffer_printf(fields, KEY("line") "%" PRIu32, function->line);
	}
}

const char *dump_json_exit_fields(enum call_exit how)
{
	static const char *const exits[] = {
		[EXIT_RETURN] = KEY("exit") "\"return\"",
		[EXIT_UNWOUND] = KEY("exit") "\"unwound\"",
		[EXIT_OPEN] = KEY("exit") "\"open\"",
		[EXIT_JUMPED] = KEY("exit") "\"return\"" KEY("jumped") "true",
		[EXIT_LOST] = KEY("exit") "\"open\"" KEY("lost") "true",
	};

	return exits[how];
}

static void print_call(const struct json_dump *dump, const struct call *call)
{
	struct buffer *fields = &dump->function_fields[call->function];
	struct output *out = dump->out;

	if (unlikely(!fields->bytes))
		make_function_fields(dump, call->function, fields);
	start_object(dump, counts_as_call(call) ? "call" : "frame", call->task, call->tid);
	output_bytes(out, fields->bytes, fields->size);
	print_number(out, KEY("depth"), call->depth);
	print_time(dump, KEY("start"), call->start);
	print_time(dump, KEY("end"), call->end);
	output_text(out, dump_json_exit_fields(call->exit));
	if (unlikely(call->origin == ORIGIN_UNDER_WAY))
		output_text(out, KEY("under_way") "true");
	print_text(out, KEY("args"), view_arguments(dump->view, call));
	print_text(out, KEY("results"), view_result_list(dump->view, call));
}

static void print_location(const struct json_dump *dump, uint32_t id)
{
	const struct location_info *location = trace_location(dump->view->trace, id);

	if (!id)
		return;
	print_text(dump->out, KEY("function"), location->function);
	print_text(dump->out, KEY("file"), location->file);
	print_number(dump->out, KEY("line"), location->line);
}

static void print_frame(const struct json_dump *dump, uint32_t id)
{
	const struct location_info *location = trace_location(dump->view->trace, id);

	print_text(dump->out, "{\"function\":", location->function);
	print_text(dump->out, KEY("file"), location->file);
	print_number(dump->out, KEY("line"), location->line);
	output_char(dump->out, '}');
}

static void print_creation(const struct json_dump *dump, const struct step *step)
{
	struct trace *trace = dump->view->trace;
	const struct trace_task *parent = trace_task(trace, step->task);
	const struct trace_task *child = trace_task(trace, step->event.child);

	start_object(dump, "create", step->event.child, child->info.tid);
	print_number(dump->out, KEY("parent_goid"),
		     parent->info.kind == TASK_GOROUTINE ? parent->info.goid : 0);
	print_time(dump, KEY("time"), step->time);
	if (child->info.kind != TASK_GOROUTINE) {
		print_number(dump->out, KEY("parent_pid"), parent->pid);
		print_number(dump->out, KEY("parent_tid"), step->tid);
	}
	if (child->info.start_function)
		print_text(dump->out, KEY("runs"),
			   trace_location(trace, child->info.start_function)->function);
	if (child->info.is_system)
		output_text(dump->out, KEY("system") "true");
	if (child->info.parent_call)
		print_text(dump->out, KEY("parent_call"),
			   names_text(dump->view->names, child->info.parent_call));
	print_location(dump, child->info.created_at);
}

/* What was found of a goroutine that was there before tracing. */
static void print_standing_place(const struct json_dump *dump, uint32_t task,
				 const struct wait_info *wait)
{
	struct trace *trace = dump->view->trace;
	const struct task_info *info = &trace_task(trace, task)->info;
	struct output *out = dump->out;

	output_text(out, KEY("under_way") "true" KEY("stack") "[");
	for (uint32_t id = wait->stack; id; id = trace_location(trace, id)->caller) {
		output_text(out, id == wait->stack ? "" : ",");
		print_frame(dump, id);
	}
	output_char(out, ']');
	if (info->created_at) {
		output_text(out, KEY("created_by"));
		print_frame(dump, info->created_at);
	}
	if (info->parent)
		print_number(out, KEY("parent_goid"), trace_task(trace, info->parent)->info.goid);
	if (wait->holder)
		print_number(out, KEY("held_by"), trace_task(trace, wait->holder)->info.goid);
}

static void print_wait(const struct json_dump *dump, const struct step *step)
{
	static const char *const causes[] = {
		[WAKE_NONE] = "null",		[WAKE_TASK] = "",
		[WAKE_NETWORK] = "\"network\"", [WAKE_TIMER] = "\"timer\"",
		[WAKE_RUNTIME] = "\"runtime\"",
	};
	const struct wait_info *wait = &step->event.wait;
	struct output *out = dump->out;

	start_object(dump, "wait", step->task, step->tid);
	print_time(dump, KEY("start"), wait_start(&step->event));
	print_time(dump, KEY("end"), step->event.time);
	print_text(out, KEY("reason"), trace_text(dump->view->trace, wait->reason));
	output_text(out, KEY("woken_by"));
	output_text(out, causes[wait->cause]);
	if (wait->cause == WAKE_TASK)
		output_number(out, task_number(trace_task(dump->view->trace, wait->waker)));
	if (wait->waker_call)
		print_text(out, KEY("woken_in"), names_text(dump->view->names, wait->waker_call));
	print_time(dump, KEY("runnable"), wait->runnable);
	if (wait->object)
		output_printf(out, KEY("object") "\"0x%" PRIx64 "\"", wait->object);
	if (wait->peer)
		print_text(out, KEY("peer"), trace_text(dump->view->trace, wait->peer));
	print_location(dump, wait->location);
	if (wait->hold == HOLD_QUOTA)
		output_text(out, KEY("throttled") "true");
	if (wait->began_earlier)
		print_standing_place(dump, step->task, wait);
	if (wait->unfinished)
		output_text(out, KEY("unfinished") "true");
}

static void print_gauge(const struct json_dump *dump, const struct step *step)
{
	const struct gauge_info *info = &step->event.gauge;

	start_object(dump, info->is_difference ? "diff" : "read", step->task, step->tid);
	print_text(dump->out, KEY("name"), names_text(dump->view->names, step->call.function));
	print_number(dump->out, KEY("depth"), step->depth - 1);
	print_time(dump, KEY("time"), step->event.time);
	print_text(dump->out, KEY("source"), gauge_name(info->gauge));
	print_text(dump->out, KEY("error"), gauge_failure_words(info));
	for (size_t i = 0; !info->reading.failure && gauge_value_name(info->gauge, i); i++)
		output_printf(dump->out, KEY("%s") "%" PRId64, gauge_value_name(info->gauge, i),
			      info->reading.values[i]);
}

static void print_event(const struct json_dump *dump, const struct step *step)
{
	const struct task_event *event = &step->event;

	if (event->kind == EVENT_CREATE) {
		print_creation(dump, step);
	} else if (event->kind == EVENT_WAIT) {
		print_wait(dump, step);
	} else if (event->kind == EVENT_GAUGE) {
		print_gauge(dump, step);
	} else if (event->kind == EVENT_NOTICE) {
		start_object(dump, "notice", step->task, step->tid);
		print_time(dump, KEY("time"), event->time);
		print_text(dump->out, KEY("text"), trace_text(dump->view->trace, event->notice));
	} else if (event->kind == EVENT_PAUSE) {
		start_object(dump, "pause", step->task, step->tid);
		print_time(dump, KEY("start"), pause_start(event));
		print_time(dump, KEY("end"), event->time);
		print_text(dump->out, KEY("reason"),
			   trace_text(dump->view->trace, event->pause.reason));
	} else {
		start_object(dump, "lost", step->task, step->tid);
		print_time(dump, KEY("time"), event->time);
		print_number(dump->out, KEY("records"), event->lost.records);
		if (event->lost.calls)
			print_number(dump->out, KEY("calls"), event->lost.calls);
		if (event->lost.events)
			print_number(dump->out, KEY("events"), event->lost.events);
	}
}

static void print_sentences(struct output *out, const char *type, const text_list *sentences)
{
	vector_for_each(sentence, sentences) {
		output_printf(out, "{\"type\":\"%s\"", type);
		print_text(out, KEY("text"), *sentence);
		output_text(out, "}\n");
	}
}

bool dump_json(struct view *view, struct error *error UNUSED)
{
	const struct trace_summary *summary = trace_summary(view->trace);
	struct json_dump dump = { view, view->out, !summary->untimed,
				  xcalloc((size_t)summary->functions + 1, sizeof(struct buffer)) };
	struct trace_walk *walk = trace_walk_begin(view->trace, &(struct walk_options){ 0 });
	const struct step *step;

	while (!dump.out->is_closed && (step = trace_walk_next(walk))) {
		if (step->kind == STEP_EXIT)
			continue;
		if (step->kind == STEP_ENTRY)
			print_call(&dump, &step->call);
		else
			print_event(&dump, step);
		output_text(dump.out, "}\n");
	}
	trace_walk_end(walk);
	print_sentences(dump.out, "caveat", trace_caveats(view->trace));
	print_sentences(dump.out, "damage", trace_damage(view->trace));
	for (size_t id = 0; id <= summary->functions; id++)
		buffer_free(&dump.function_fields[id]);
	free(dump.function_fields);
	return true;
}
