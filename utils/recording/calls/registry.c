/* The lives of processes and tasks. Each enters the trace only once it has something to show. */
#include "utils/recording/calls/registry.h"

#include <search.h>

#include "utils/recording/calls/causes.h"
#include "utils/recording/calls/locations.h"
#include "utils/recording/calls/losses.h"

struct process *process_begin(struct task_registry *registry, struct process known)
{
	struct process *process = xmemdup(&known, sizeof(known));

	process->newest_image = process->image;
	if (registry->calls.sites.planner->values)
		process->value_modules = modules_for_values(&process->image->modules);
	map_put_pointer(&registry->processes, process->key, process);
	return process;
}

static void add_process(struct task_registry *registry, struct process *process)
{
	const struct plan_file *program = process->image->modules.items[0].file;

	process->trace_id = trace_add_process(
		registry->calls.sites.writer,
		&(struct process_info){ .pid = process->pid,
					.parent_pid = process->parent_pid,
					.runtime = process->image->scheduler,
					.start = process->start,
					.executable = program->path,
					.build_id = binary_info(program->binary)->build_id });
}

/* What the parent had open, if this is the first task of a forked child. */
static struct fork_note *take_fork_note(struct task_registry *registry, struct process *process)
{
	struct fork_note *note = &registry->forks[process->fork_token % REMEMBERED_FORKS];
	bool is_own = process->fork_token && note->token == process->fork_token;

	process->fork_token = 0;
	if (!is_own)
		return NULL;
	note->token = 0;
	return note;
}

struct task *task_begin(struct task_registry *registry, struct process *process,
			struct task_info info)
{
	struct task *task = xcalloc(1, sizeof(*task));
	struct fork_note *fork = take_fork_note(registry, process);

	if (!process->trace_id)
		add_process(registry, process);
	info.process = process->trace_id;
	if (fork)
		info.parent = fork->parent;
	*task = (struct task){ .writer = trace_begin_task(registry->calls.sites.writer, &info),
			       .process = process,
			       .id = info.goid,
			       .last_time = info.start,
			       .tid = info.tid,
			       .unowned = registry->unowned_so_far,
			       .has_unseen_entries = registry->is_attached,
			       .is_system = info.is_system };
	if (task->id)
		map_put_pointer(&process->tasks, task->id, task);
	if (fork)
		calls_adopt(&registry->calls, task, &fork->frames, ORIGIN_INHERITED);
	return task;
}

struct task *process_goroutine(struct task_registry *registry, struct process *process,
			       uint64_t goid, uint32_t tid, uint64_t time)
{
	struct task *task = map_get_pointer(&process->tasks, goid);

	return task ? task
		    : task_begin(registry, process,
				 (struct task_info){ .kind = TASK_GOROUTINE,
						     .tid = tid,
						     .goid = goid,
						     .start = time });
}

static void end_task(struct task_registry *registry, struct task *task, uint64_t time,
		     bool has_finished)
{
	time = MAX(time, task->last_time);
	if (has_finished) {
		calls_leave_all(&registry->calls, task, time, EXIT_UNWOUND);
	} else {
		name_wait_object(&registry->calls.sites, task);
		task_end_wait(task, time, true);
	}
	task_end(task->writer, time, has_finished);
	vector_for_each(frame, &task->observed)
		buffer_free(&frame->args);
	vector_free(&task->observed);
	vector_free(&task->gauged);
	vector_free(&task->frames);
	vector_free(&task->watches);
	free(task);
}

void task_finish(struct task_registry *registry, struct task *task, uint64_t time)
{
	map_remove(&task->process->tasks, task->id);
	end_task(registry, task, time, true);
}

/* A thread that has left all its calls has nothing more to show, whether or not it lives. */
void thread_end_own_task(struct task_registry *registry, struct thread *thread, uint64_t time,
			 bool is_gone)
{
	struct task *task = thread->own_task;

	if (!task)
		return;
	losses_collect_thread(registry, task, thread->origin.key, time);
	is_gone |= task->is_exiting || !task->frames.count;
	end_task(registry, task, is_gone ? 0 : time, is_gone);
	thread->own_task = NULL;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct task *a = *(const struct task *const *)left;
	const struct task *b = *(const struct task *const *)right;

	return (a->id > b->id) - (a->id < b->id);
}

void process_end(struct task_registry *registry, struct process *process, uint64_t time)
{
	VECTOR(struct task *) tasks = { 0 };

	losses_collect_process(registry, process, time);
	map_for_each(entry, &process->tasks)
		vector_push(&tasks, entry->pointer);
	vector_sort(&tasks, compare_tasks);
	vector_for_each(task, &tasks) {
		if ((*task)->is_between_callbacks)
			end_task(registry, *task, (*task)->wait_start, true);
		else
			end_task(registry, *task, time,
				 !process->image->go && !(*task)->frames.count);
	}
	vector_free(&tasks);
	map_free(&process->tasks);
	map_free(&process->locations);
	map_free(&process->sampled);
	map_free(&process->places);
	map_free(&process->call_outs);
	map_for_each(entry, &process->sockets)
		free(entry->pointer);
	map_free(&process->sockets);
	causes_forget(process);
	free((void *)process->value_modules.items);
	tdestroy(process->contexts, free);
	map_remove(&registry->processes, process->key);
	process->has_ended = true;
}

static uint64_t current_task_id(const struct thread *thread)
{
	return thread->goid ? thread->goid : thread->context;
}

struct task *thread_known_task(const struct thread *thread)
{
	uint64_t id = current_task_id(thread);

	return id ? map_get_pointer(&thread->process->tasks, id) : thread->own_task;
}

struct task *thread_task(struct task_registry *registry, struct thread *thread, uint64_t time)
{
	struct task *task = thread_known_task(thread);

	if (!task) {
		struct task_info info = { .kind = thread->context ? TASK_CONTEXT : TASK_THREAD,
					  .tid = thread->origin.tid,
					  .goid = current_task_id(thread),
					  .start = time };

		if (thread->goid)
			info.kind = TASK_GOROUTINE;
		task = task_begin(registry, thread->process, info);
		thread_runs(thread, task);
		if (!task->id)
			thread->own_task = task;
	}
	if (task->tid != thread->origin.tid) {
		task->tid = thread->origin.tid;
		task_write_event(task->writer, &(struct task_event){ .kind = EVENT_THREAD,
								     .time = time,
								     .tid = task->tid });
	}
	return task;
}
