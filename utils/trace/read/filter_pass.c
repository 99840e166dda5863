/*
 * Some rules need to know what comes later or happens in other tasks: -C, --follow and several
 * triggers. For those the trace is copied in memory through the very filter that recording uses.
 */
#include "utils/trace/read/trace.h"
#include "utils/trace/write/copy.h"

#define FIRST_SWEEP 1024

struct copied_task {
	struct task_writer *writer; /* NULL before it begins and after it ends */
	uint32_t tid, depth;
};

struct sifting {
	struct trace *trace;
	struct trace_writer *writer;
	struct copied_task *tasks; /* by id */
	VECTOR(uint32_t) live;
	size_t next_sweep;
};

/* A walk does not say when a task is over, so look now and then. */
static void end_finished_tasks(struct sifting *sifting, uint64_t time)
{
	size_t kept = 0;

	vector_for_each(id, &sifting->live) {
		struct copied_task *task = &sifting->tasks[*id];
		uint64_t end = trace_task(sifting->trace, *id)->end;

		if (task->depth || end >= time) {
			sifting->live.items[kept++] = *id;
		} else {
			task_end(task->writer, end, true);
			task->writer = NULL;
		}
	}
	sifting->live.count = kept;
	sifting->next_sweep = MAX(FIRST_SWEEP, 2 * kept);
}

static struct copied_task *begun(struct sifting *sifting, uint32_t id)
{
	struct copied_task *task = &sifting->tasks[id];

	if (!task->writer) {
		const struct task_info *info = &trace_task(sifting->trace, id)->info;

		task->writer = writer_begin_task(sifting->writer, info, id);
		task->tid = info->tid;
		vector_push(&sifting->live, id);
	}
	return task;
}

static void copy_step(struct sifting *sifting, const struct step *step)
{
	struct copied_task *task = begun(sifting, step->task);
	uint32_t tid = step->kind == STEP_ENTRY ? step->call.tid : step->tid;

	if (tid != task->tid)
		task_write_event(task->writer,
				 &(struct task_event){ EVENT_THREAD, step->time, .tid = tid });
	task->tid = tid;
	if (step->kind == STEP_ENTRY) {
		task_enter(task->writer, step->time, step->call.function, step->call.origin,
			   step->call.args);
		task->depth++;
	} else if (step->kind == STEP_EXIT) {
		task_exit(task->writer, step->time, step->call.exit, step->call.results);
		task->depth--;
	} else {
		if (step->event.kind == EVENT_CREATE && step->event.child)
			begun(sifting, step->event.child);
		writer_add_event(task->writer, &step->event, step->is_hidden);
	}
}

void sift(struct trace *trace, const struct lens *lens, struct memory_trace *copy)
{
	struct trace_writer_options options = { .filter = trace->filter,
						.untimed = trace->summary.untimed };
	struct sifting sifting = {
		.trace = trace,
		.writer = writer_create_in_memory(&options, copy),
		.tasks = xcalloc(trace->summary.tasks + 1, sizeof(*sifting.tasks)),
	};
	struct trace_walk *walk = walk_begin(
		trace, lens, &(struct walk_options){ .unfiltered = true, .hidden_events = true });
	bool *wants_backtrace = xcalloc(trace->summary.functions + 1, sizeof(bool));
	function_ids callers = { 0 };
	struct error error;

	for (uint32_t id = 1; id <= trace->summary.functions; id++) {
		trace_add_function(sifting.writer, trace_function(trace, id));
		wants_backtrace[id] =
			!trace->summary.untimed &&
			filter_marks(trace->filter, trace_function(trace, id)).backtrace;
	}
	for (const struct step *step; (step = trace_walk_next(walk));) {
		if (sifting.live.count >= sifting.next_sweep)
			end_finished_tasks(&sifting, step->time);
		copy_step(&sifting, step);
		if (step->kind == STEP_ENTRY && wants_backtrace[step->call.function]) {
			trace_walk_callers(walk, &callers);
			backtraces_add(&trace->backtraces, &step->call, &callers);
		}
	}
	trace_walk_end(walk);
	trace_writer_finish(sifting.writer, trace->summary.end, &error);
	vector_free(&sifting.live);
	vector_free(&callers);
	free(wants_backtrace);
	free(sifting.tasks);
}
