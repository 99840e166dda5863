/* A random recording as a list of actions, and a way to give it to the trace writer. */
#pragma once

#include "tests/unit/check.h"
#include "utils/base/vector.h"
#include "utils/trace/write/call_run.h"

#define SCRIPT_FUNCTIONS 12
#define SCRIPT_START 1000000

enum action_kind {
	DO_BEGIN,
	DO_ENTER,
	DO_EXIT,
	DO_EVENT,
	DO_END,
	DO_FLUSH
};

struct action {
	enum action_kind kind;
	uint32_t task, function, parent;
	uint64_t time;
	uint64_t value; /* its bytes, up to the last that is not zero, are the call's values */
	enum call_exit how;
	struct task_event event;
};

struct script {
	VECTOR(struct action) actions;
	uint32_t tasks;
	uint64_t end;
};

struct script_shape {
	size_t actions;
	uint32_t live_tasks, depth;
	uint32_t switch_odds, flush_odds, rare_odds; /* one in so many actions */
};

static inline struct bytes value_bytes(const uint64_t *value)
{
	return (struct bytes){ (const uint8_t *)value,
			       *value ? 8 - __builtin_clzll(*value) / 8 : 0 };
}

static inline struct script_shape random_shape(size_t actions)
{
	return (struct script_shape){ actions,
				      1 + random_below(8),
				      2 + random_below(14),
				      2 + random_below(40),
				      5 + random_below(60),
				      3 + random_below(20) };
}

struct script_task {
	uint32_t id, depth;
	uint64_t time;
};

static inline struct task_event random_event(const struct script *script,
					     const struct script_task *task)
{
	uint64_t idle = script->end - task->time, blocked = random_below(idle + 1);
	struct task_event event = { .time = script->end };

	if (random_one_in(4)) {
		event.kind = EVENT_THREAD;
		event.tid = 100 + random_below(3);
	} else if (random_one_in(8)) {
		event.kind = EVENT_PAUSE;
		event.pause.duration = blocked;
	} else {
		event.kind = EVENT_WAIT;
		event.wait = (struct wait_info){ blocked,
						 random_below(idle - blocked + 1),
						 random_next(),
						 .reason = 1,
						 .cause = WAKE_TASK,
						 .waker = task->id };
	}
	return event;
}

static inline struct action random_action(const struct script *script,
					  const struct script_shape *shape,
					  struct script_task *task)
{
	struct action action = { .task = task->id, .time = script->end };

	if (random_one_in(shape->rare_odds))
		action.value = random_next() >> random_below(64);
	if (random_one_in(shape->rare_odds)) {
		action.kind = DO_EVENT;
		action.event = random_event(script, task);
	} else if (!task->depth || (task->depth < shape->depth && random_below(100) < 52)) {
		action.kind = DO_ENTER;
		action.function = 1 + random_below(SCRIPT_FUNCTIONS);
		task->depth++;
	} else {
		action.kind = DO_EXIT;
		action.how = random_one_in(shape->rare_odds) ? EXIT_UNWOUND : EXIT_RETURN;
		task->depth--;
	}
	task->time = script->end;
	return action;
}

static inline struct script_task start_task(struct script *script, struct script_task *parent)
{
	struct action begin = { DO_BEGIN, ++script->tasks, .parent = parent->id,
				.time = script->end };

	vector_push(&script->actions, begin);
	if (parent->id)
		vector_push(&script->actions,
			    (struct action){
				    DO_EVENT, parent->id, .time = script->end,
				    .event = { EVENT_CREATE, script->end, .child = begin.task } });
	parent->time = script->end;
	return (struct script_task){ begin.task, 0, script->end };
}

/* No two actions share a time, so there is one right order. */
static inline struct script random_script(struct script_shape shape)
{
	struct script script = { .end = SCRIPT_START };
	VECTOR(struct script_task) live = { 0 };
	size_t current = 0;

	vector_push(&live, start_task(&script, &(struct script_task){ 0 }));
	while (script.actions.count < shape.actions) {
		script.end += 1 + random_below(random_one_in(12) ? 3000 : 140);
		if (random_one_in(shape.switch_odds))
			current = random_below(live.count);

		struct script_task *task = &live.items[current];

		if (live.count < shape.live_tasks && random_one_in(20)) {
			struct script_task child = start_task(&script, task);

			vector_push(&live, child);
		} else if (live.count > 1 && random_one_in(30 * shape.rare_odds)) {
			vector_push(&script.actions,
				    (struct action){ DO_END, task->id, .time = script.end });
			*task = live.items[--live.count];
			current = 0;
		} else {
			vector_push(&script.actions, random_action(&script, &shape, task));
		}
		if (random_one_in(shape.flush_odds))
			vector_push(&script.actions, (struct action){ .kind = DO_FLUSH });
	}
	script.end += 10;
	vector_free(&live);
	return script;
}

/* f1 to f12, of 10 to 120 bytes; f11 is a library call and f12 is noise. */
static inline void describe_program(struct trace_writer *writer)
{
	trace_add_process(writer,
			  &(struct process_info){ 77, 1, RUNTIME_GC, SCRIPT_START, "/bin/p", "" });
	trace_add_text(writer, "chan receive");
	for (uint32_t id = 1; id <= SCRIPT_FUNCTIONS; id++) {
		uint32_t flags = id == 11 ? FUNCTION_LIBRARY : id == 12 ? FUNCTION_NOISE : 0;
		char name[16];

		snprintf(name, sizeof(name), "f%u", id);
		trace_add_function(writer,
				   &(struct function_info){ name, name, "p",
							    id % 3 ? "src/a.go" : "lib/b.go", id,
							    10 * id, flags, .address = id });
	}
}

static inline bool is_call_action(const struct action *action)
{
	return action->kind == DO_ENTER || action->kind == DO_EXIT;
}

/* Returns how many actions it took. */
static inline size_t write_run(const struct trace_writer *writer, struct task_writer *task,
			       const struct action *actions, size_t limit, bool untimed)
{
	enum {
		MOST = 256
	};
	uint8_t marks[MOST], extras[MOST * (RUN_RECORD_BYTES + sizeof(actions->value))];
	uint16_t codes[MOST];
	struct loose_end returns[MOST], entries[MOST];
	struct call_run run = { .start = { marks, extras, codes, untimed ? 0 : actions->time },
				.returns = returns,
				.entries = entries };
	size_t count = 0, most_returns = 0;

	if (!task_takes_runs(task, &most_returns) || run.start.time < task_writer_time(task))
		return 0;
	for (run.end = run.start; count < MIN(limit, MOST); count++) {
		const struct action *action = &actions[count];
		struct loose_end end = { untimed ? 0 : action->time, value_bytes(&action->value),
					 action->function };

		if (action->task != actions->task || end.time < run.end.time)
			break;
		if (action->kind == DO_ENTER && runs_take_function(writer, action->function)) {
			run_enter(&run.end, end.time, action->function, end.values);
			entries[run.entry_count++] = end;
		} else if (action->kind == DO_EXIT && action->how == EXIT_RETURN &&
			   (run.entry_count || run.return_count < most_returns)) {
			run_return(&run.end, end.time, end.values);
			if (run.entry_count)
				run.entry_count--;
			else
				returns[run.return_count++] = end;
		} else {
			break;
		}
	}
	if (count)
		task_add_run(task, &run);
	return count;
}

/* Returns how many actions it took. */
static inline size_t write_steps(struct task_writer *task, const struct action *actions,
				 size_t limit)
{
	struct call_step steps[256];
	size_t count = 0;

	for (const struct action *action = actions;
	     count < MIN(limit, COUNT_OF(steps)) && is_call_action(action) &&
	     action->task == actions->task && !action->value && action->how == EXIT_RETURN;
	     action++)
		steps[count++] = (struct call_step){ action->time, action->function, 0 };
	task_filter_steps(task, steps, count);
	return count;
}

static inline void write_action(struct trace_writer *writer, struct task_writer **task,
				const struct action *action)
{
	if (action->kind == DO_BEGIN)
		*task = trace_begin_task(
			writer, &(struct task_info){ TASK_GOROUTINE, 1, 100, 1000 + action->task,
						     action->time, .parent = action->parent });
	else if (action->kind == DO_ENTER)
		task_enter(*task, action->time, action->function, ORIGIN_ENTERED,
			   value_bytes(&action->value));
	else if (action->kind == DO_EXIT)
		task_exit(*task, action->time, action->how, value_bytes(&action->value));
	else if (action->kind == DO_EVENT)
		task_write_event(*task, &action->event);
	else if (action->kind == DO_END)
		task_end(*task, action->time, true);
	else
		trace_writer_flush(writer);
}

/* Leaves the writer to be finished. */
static inline struct trace_writer *write_script(const struct script *script,
						struct trace_writer_options options)
{
	struct task_writer **tasks = xcalloc(script->tasks + 1, sizeof(*tasks));
	struct error error;
	struct trace_writer *writer = trace_writer_create(&options, &error);

	CHECK_THAT(writer, "%s", error.message);
	describe_program(writer);
	for (size_t next = 0; next < script->actions.count;) {
		const struct action *action = &script->actions.items[next];
		struct task_writer *task = tasks[action->task];
		size_t left = script->actions.count - next, taken = 0;

		if (is_call_action(action))
			taken = write_run(writer, task, action, left, options.untimed);
		if (is_call_action(action) && !taken && task_has_filter(task))
			taken = write_steps(task, action, left);
		if (!taken)
			write_action(writer, &tasks[action->task], action);
		next += MAX(taken, 1);
	}
	free(tasks);
	return writer;
}

static inline void record_script(const struct script *script, struct trace_writer_options options)
{
	struct error error;

	CHECK_THAT(trace_writer_finish(write_script(script, options), script->end, &error), "%s",
		   error.message);
}
