/* The lives of processes and tasks. Each enters the trace only once it has something to show. */
#include <search.h>

#include "utils/recording/recorder/recorder.h"

struct process *process_of_stream(struct recorder *recorder, const struct stream *stream)
{
	const struct stream_origin *header = &stream->header;
	const struct image *image = installer_image(&recorder->installer, header->image);
	bool is_foreign = header->pid_namespace ? header->pid_namespace != recorder->pid_namespace
						: recorder->installer.is_attached;
	uint64_t key = (is_foreign ? (uint64_t)header->pid_namespace << 32 : 0) | header->pid;
	uint64_t start = timeline_time(&recorder->timeline, header->start);
	struct process *process = map_get_pointer(&recorder->processes, key);

	if (process && process->image->lineage == image->lineage)
		return process;
	if (process)
		process_end(recorder, process, start);
	process = xcalloc(1, sizeof(*process));
	*process = (struct process){ .key = key,
				     .pid = header->pid,
				     .parent_pid = header->parent_pid,
				     .is_foreign = is_foreign,
				     .image = image,
				     .start = start,
				     .fork_token = header->fork_token };
	map_put_pointer(&recorder->processes, key, process);
	return process;
}

static void add_process(struct recorder *recorder, struct process *process)
{
	const struct plan_file *program = process->image->modules.items[0].file;

	process->trace_id = trace_add_process(
		recorder->writer,
		&(struct process_info){ .pid = process->pid,
					.parent_pid = process->parent_pid,
					.runtime = process->image->scheduler,
					.start = process->start,
					.executable = program->path,
					.build_id = binary_info(program->binary)->build_id });
}

/* What the parent had open, if this is the first task of a forked child. */
static struct fork_note *take_fork_note(struct recorder *recorder, struct process *process)
{
	struct fork_note *note = &recorder->forks[process->fork_token % REMEMBERED_FORKS];
	bool is_own = process->fork_token && note->token == process->fork_token;

	process->fork_token = 0;
	if (!is_own)
		return NULL;
	note->token = 0;
	return note;
}

struct task *task_begin(struct recorder *recorder, struct process *process, struct task_info info)
{
	struct task *task = xcalloc(1, sizeof(*task));
	struct fork_note *fork = take_fork_note(recorder, process);

	if (!process->trace_id)
		add_process(recorder, process);
	info.process = process->trace_id;
	if (fork)
		info.parent = fork->parent;
	*task = (struct task){ .writer = trace_begin_task(recorder->writer, &info),
			       .process = process,
			       .id = info.goid,
			       .last_time = info.start,
			       .tid = info.tid,
			       .is_system = info.is_system };
	if (task->id)
		map_put_pointer(&process->tasks, task->id, task);
	if (fork)
		calls_adopt(recorder, task, &fork->frames, ORIGIN_INHERITED);
	return task;
}

static void end_task(struct recorder *recorder, struct task *task, uint64_t time, bool has_finished)
{
	time = MAX(time, task->last_time);
	if (has_finished)
		calls_leave_all(recorder, task, time, EXIT_UNWOUND);
	else
		task_end_wait(task, time, true);
	task_end(task->writer, time, has_finished);
	vector_for_each(frame, &task->observed)
		buffer_free(&frame->args);
	vector_free(&task->observed);
	vector_free(&task->gauged);
	vector_free(&task->frames);
	vector_free(&task->watches);
	free(task);
}

void task_finish(struct recorder *recorder, struct task *task, uint64_t time)
{
	map_remove(&task->process->tasks, task->id);
	end_task(recorder, task, time, true);
}

/* A thread that has left all its calls has nothing more to show, whether or not it lives. */
void stream_finish_thread(struct recorder *recorder, struct stream *stream, uint64_t time,
			  bool is_gone)
{
	struct task *task = stream->thread;

	if (!task)
		return;
	task_check_drops(recorder, task,
			 *drop_counter(recorder->channel.session, 0, stream->header.key),
			 MAX(time, task->last_time));
	is_gone |= task->is_exiting || !task->frames.count;
	end_task(recorder, task, is_gone ? 0 : time, is_gone);
	stream->thread = NULL;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct task *a = *(const struct task *const *)left;
	const struct task *b = *(const struct task *const *)right;

	return (a->id > b->id) - (a->id < b->id);
}

void process_end(struct recorder *recorder, struct process *process, uint64_t time)
{
	VECTOR(struct task *) tasks = { 0 };

	vector_for_each(stream, &recorder->streams)
		if ((*stream)->process == process) {
			thread_waits_finish(recorder, *stream, time);
			stream_finish_thread(recorder, *stream, time, false);
		}
	map_for_each(entry, &process->tasks)
		vector_push(&tasks, entry->pointer);
	vector_sort(&tasks, compare_tasks);
	vector_for_each(task, &tasks) {
		if (process->image->go)
			task_check_drops(recorder, *task,
					 *drop_counter(recorder->channel.session, (*task)->id, 0),
					 time);
		end_task(recorder, *task, time, !process->image->go && !(*task)->frames.count);
	}
	vector_free(&tasks);
	map_free(&process->tasks);
	map_free(&process->locations);
	free((void *)process->value_modules.items);
	tdestroy(process->contexts, free);
	map_remove(&recorder->processes, process->key);
	process->has_ended = true;
	vector_push(&recorder->ended, process);
}

/* After a gap nothing is known of the task's open calls, or of what it waits for. */
void task_check_drops(struct recorder *recorder, struct task *task, uint32_t drops, uint64_t time)
{
	int32_t lost = (int32_t)(drops - task->drops);

	if (likely(lost == 0) || recorder->is_damaged)
		return;
	calls_leave_all(recorder, task, task->last_time, EXIT_LOST);
	task_write_event(task->writer, &(struct task_event){ .kind = EVENT_LOST,
							     .time = time,
							     .lost = (uint64_t)MAX(lost, 1) });
	task->drops = drops;
	task->had_gap = true;
	task->state = STATE_RUNNING;
	task->last_time = time;
}

struct task *stream_known_task(const struct stream *stream)
{
	uint64_t id = stream->goid ? stream->goid : stream->context;

	return id ? map_get_pointer(&stream->process->tasks, id) : stream->thread;
}

struct task *stream_task(struct recorder *recorder, struct stream *stream, uint64_t time)
{
	struct task *task = stream_known_task(stream);

	if (!task) {
		struct task_info info = { .kind = stream->goid	    ? TASK_GOROUTINE
						  : stream->context ? TASK_CONTEXT
								    : TASK_THREAD,
					  .tid = stream->header.tid,
					  .goid = stream->goid ? stream->goid : stream->context,
					  .start = time };

		task = task_begin(recorder, stream->process, info);
		task->drops = stream->drops;
		task->had_gap = stream->drops;
		if (!task->id)
			stream->thread = task;
	}
	if (task->tid != stream->header.tid) {
		task->tid = stream->header.tid;
		task_write_event(task->writer, &(struct task_event){ .kind = EVENT_THREAD,
								     .time = time,
								     .tid = task->tid });
	}
	return task;
}
