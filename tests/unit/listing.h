/* What a trace shows, as lines that can be compared: read from the trace, or worked out. */
#pragma once

#include "tests/unit/script.h"
#include "utils/trace/open.h"

struct line {
	uint64_t task, order;
	uint64_t kind, time, depth, function, parent, tid, origin, exit, start, end, args, results;
	uint64_t total, self, waiting, runnable, self_waiting, self_runnable;
	uint64_t path, is_outermost; /* from the callers */
	uint64_t event, is_hidden;
};

typedef VECTOR(struct line) listing;

static inline uint64_t extend_path(void *state, uint64_t path, uint32_t function)
{
	(void)state;
	return path * 1000003 + function;
}

static inline uint64_t value_of(struct bytes bytes)
{
	uint64_t value = 0;

	CHECK(bytes.size <= sizeof(value));
	if (bytes.size)
		memcpy(&value, bytes.data, bytes.size);
	return value;
}

static inline uint64_t event_digest(const struct task_event *event)
{
	if (event->kind == EVENT_WAIT)
		return event->wait.object + 3 * event->wait.blocked + 7 * event->wait.runnable;
	return event->kind == EVENT_PAUSE ? event->pause.duration : event->child;
}

static inline struct line line_of_call(enum step_kind kind, const struct call *call)
{
	return (struct line){ call->task,
			      0,
			      kind,
			      kind == STEP_ENTRY ? call->start : call->end,
			      call->depth,
			      call->function,
			      call->parent,
			      call->tid,
			      call->origin,
			      call->exit,
			      call->start,
			      call->end,
			      value_of(call->args),
			      value_of(call->results),
			      call->total,
			      call->self,
			      call->total_idle.waiting,
			      call->total_idle.runnable,
			      call->self_idle.waiting,
			      call->self_idle.runnable,
			      .path = call->place };
}

static inline int compare_by_task(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	if (a->task != b->task)
		return a->task < b->task ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

static inline void sort_by_task(listing *lines)
{
	vector_for_each(line, lines)
		line->order = line - lines->items;
	vector_sort(lines, compare_by_task);
	vector_for_each(line, lines)
		line->order = 0;
}

static inline struct line line_of_step(struct trace_walk *walk, const struct step *step,
				       function_ids *open)
{
	struct line line = line_of_call(step->kind, &step->call);

	if (step->kind == STEP_EVENT)
		return (struct line){ step->task,
				      .kind = STEP_EVENT,
				      .time = step->event.time,
				      .depth = step->depth,
				      .function = step->call.function,
				      .tid = step->tid,
				      .path = step->call.place,
				      .event = event_digest(&step->event),
				      .is_hidden = step->is_hidden };
	CHECK_EQUAL(step->depth, step->call.depth);
	CHECK(step->call.self <= step->call.total && step->call.start <= step->call.end);
	if (step->kind == STEP_ENTRY) {
		line.path = extend_path(NULL, line.path, step->call.function);
		trace_walk_set_place(walk, line.path);
		vector_push(open, step->call.function);
		return line;
	}
	line.is_outermost = true;
	CHECK_EQUAL(open->items[--open->count], step->call.function);
	vector_for_each(caller, open)
		line.is_outermost &= *caller != step->call.function;
	return line;
}

/* In the order of the walk. It checks that calls nest, and that a leaf's exit comes next. */
static inline listing list_walk(struct trace *trace, struct walk_options options)
{
	struct {
		uint32_t depth;
		bool in_leaf;
		enum call_exit leaf_exit;
		function_ids open;
	} *tasks = xcalloc(trace_summary(trace)->tasks + 1, sizeof(*tasks));
	struct trace_walk *walk = trace_walk_begin(trace, &options);
	listing lines = { 0 };

	for (const struct step *step; (step = trace_walk_next(walk));) {
		CHECK(step->task && step->task <= trace_summary(trace)->tasks);
		CHECK(!tasks[step->task].in_leaf || step->kind == STEP_EXIT);
		CHECK(!tasks[step->task].in_leaf || step->call.exit == tasks[step->task].leaf_exit);
		tasks[step->task].in_leaf = step->is_leaf;
		tasks[step->task].leaf_exit = step->call.exit;
		tasks[step->task].depth -= step->kind == STEP_EXIT;
		CHECK_EQUAL(step->depth, tasks[step->task].depth);
		tasks[step->task].depth += step->kind == STEP_ENTRY;
		vector_push(&lines, line_of_step(walk, step, &tasks[step->task].open));
	}
	for (uint32_t task = 1; task <= trace_summary(trace)->tasks; task++) {
		CHECK_EQUAL(tasks[task].depth, 0);
		vector_free(&tasks[task].open);
	}
	trace_walk_end(walk);
	free(tasks);
	return lines;
}

static inline listing list_by_task(struct trace *trace, struct walk_options options)
{
	listing lines = list_walk(trace, options);

	sort_by_task(&lines);
	return lines;
}

/* Frees `got`. */
static inline void check_listing(const char *what, listing got, const listing *wanted)
{
	for (size_t i = 0; i < MIN(got.count, wanted->count); i++) {
		const uint64_t *a = (const uint64_t *)&got.items[i],
			       *b = (const uint64_t *)&wanted->items[i];

		for (size_t field = 0; field < sizeof(struct line) / sizeof(*a); field++)
			CHECK_THAT(a[field] == b[field],
				   "%s: line %zu (kind %" PRIu64 "), field %zu is %" PRIu64
				   ", not %" PRIu64,
				   what, i, got.items[i].kind, field, a[field], b[field]);
	}
	CHECK_THAT(got.count == wanted->count, "%s: %zu lines, not %zu", what, got.count,
		   wanted->count);
	vector_free(&got);
}

static inline uint64_t line_digest(const struct line *line)
{
	uint64_t digest = 0;

	for (const uint64_t *field = &line->task; field < (const uint64_t *)(line + 1); field++)
		digest = (digest ^ digest >> 29 ^ *field) * 0x9e3779b97f4a7c15;
	return digest;
}

static inline void digest_call(void *state, const struct call *call)
{
	struct line line = line_of_call(STEP_EXIT, call);

	line.is_outermost = call->is_outermost;
	*(uint64_t *)state += line_digest(&line);
}

/* Visitors must get exactly the exits of `lines`, however many workers share them. */
static inline void check_visits(struct trace *trace, const listing *lines)
{
	uint64_t wanted = 0;

	vector_for_each(line, lines)
		wanted += line->kind == STEP_EXIT ? line_digest(line) : 0;
	for (size_t workers = 1; workers <= 3; workers += 2) {
		uint64_t sums[3] = { 0 };
		void *states[] = { &sums[0], &sums[1], &sums[2] };

		trace_visit_calls(trace, &(struct call_visitor){ .states = states,
								 .workers = workers,
								 .call = digest_call,
								 .place = extend_path });
		CHECK_THAT(sums[0] + sums[1] + sums[2] == wanted, "%zu workers visit other calls",
			   workers);
	}
}

static inline struct trace *open_trace(const char *directory, const struct filter *filter)
{
	struct error error;
	struct trace *trace = trace_open(directory, filter, &error);

	CHECK_THAT(trace, "%s", error.message);
	return trace;
}

/* ---- The listing of a script, worked out without the writer or the reader ---- */

struct model_call {
	size_t entry;	  /* its line */
	struct line sums; /* `total` adds up the callees */
};

struct model_task {
	VECTOR(struct model_call) calls;
	uint32_t tid;
};

static inline void model_exit(listing *lines, struct model_task *task, const struct action *action)
{
	const struct model_call *call = &task->calls.items[--task->calls.count];
	struct line *entry = &lines->items[call->entry];

	entry->end = action->time;
	entry->exit = action->how;
	entry->results = action->value;

	struct line line = *entry;

	line.kind = STEP_EXIT;
	line.time = line.end;
	line.total = line.end - line.start;
	line.self = line.total - call->sums.total;
	line.self_waiting = call->sums.self_waiting;
	line.self_runnable = call->sums.self_runnable;
	line.waiting = call->sums.waiting;
	line.runnable = call->sums.runnable;
	line.is_outermost = true;
	vector_for_each(caller, &task->calls)
		line.is_outermost &= lines->items[caller->entry].function != line.function;
	if (task->calls.count)
		vector_last(&task->calls)->sums.total += line.total;
	vector_push(lines, line);
}

static inline void model_wait(struct model_task *task, const struct wait_info *wait)
{
	vector_for_each(call, &task->calls) {
		call->sums.waiting += wait->blocked;
		call->sums.runnable += wait->runnable;
	}
	if (task->calls.count) {
		vector_last(&task->calls)->sums.self_waiting += wait->blocked;
		vector_last(&task->calls)->sums.self_runnable += wait->runnable;
	}
}

static inline void model_action(listing *lines, struct model_task *task,
				const struct action *action)
{
	struct line top = task->calls.count ? lines->items[vector_last(&task->calls)->entry]
					    : (struct line){ 0 };
	struct line line = { action->task, .time = action->time, .depth = task->calls.count,
			     .tid = task->tid };

	if (action->kind == DO_BEGIN) {
		task->tid = 100;
	} else if (action->kind == DO_ENTER) {
		line.kind = STEP_ENTRY;
		line.function = action->function;
		line.parent = top.function;
		line.start = action->time;
		line.args = action->value;
		line.path = extend_path(NULL, top.path, action->function);
		vector_push(&task->calls, (struct model_call){ .entry = lines->count });
		vector_push(lines, line);
	} else if (action->kind == DO_EXIT) {
		model_exit(lines, task, action);
	} else if (action->kind == DO_END) {
		while (task->calls.count)
			model_exit(lines, task,
				   &(struct action){ .time = action->time, .how = EXIT_UNWOUND });
	} else if (action->kind == DO_EVENT && action->event.kind == EVENT_THREAD) {
		task->tid = action->event.tid;
	} else if (action->kind == DO_EVENT) {
		line.kind = STEP_EVENT;
		line.function = top.function;
		line.path = top.path;
		line.event = event_digest(&action->event);
		vector_push(lines, line);
		if (action->event.kind == EVENT_WAIT)
			model_wait(task, &action->event.wait);
	}
}

/* Sorted by task. */
static inline listing list_script(const struct script *script)
{
	struct model_task *tasks = xcalloc(script->tasks + 1, sizeof(*tasks));
	listing lines = { 0 };

	vector_reserve(&lines, script->actions.count);
	vector_for_each(action, &script->actions)
		model_action(&lines, &tasks[action->task], action);
	for (struct model_task *task = tasks; task <= tasks + script->tasks; task++) {
		while (task->calls.count)
			model_exit(&lines, task,
				   &(struct action){ .time = script->end, .how = EXIT_OPEN });
		vector_free(&task->calls);
	}
	free(tasks);
	sort_by_task(&lines);
	return lines;
}
