/* Stops every thread of a running process, and finds where each will go on. */
#include "utils/recording/process/freeze.h"

#include <errno.h>
#include <unistd.h>

#include "utils/base/clock.h"
#include "utils/base/map.h"
#include "utils/recording/process/proc.h"

/* As much as Go's signal stack holds. */
#define SEARCHED_STACK_WORDS 4096

static bool is_zombie(pid_t tid)
{
	struct buffer status = { 0 };
	bool is_over = !read_proc_file(tid, "status", &status) ||
		       strstr(buffer_text(&status), "\nState:\tZ") ||
		       strstr(buffer_text(&status), "\nState:\tX");

	buffer_free(&status);
	return is_over;
}

static bool is_unconfined(pid_t pid)
{
	id_list threads = { 0 };
	bool has_filter = !list_threads(pid, &threads);

	for (size_t i = 0; !has_filter && i < threads.count; i++)
		has_filter = filter_count_of(threads.items[i]);
	vector_free(&threads);
	return !has_filter;
}

/* Returns how many threads were new, or -1. */
static int seize_new_threads(struct freeze *freeze, const struct tracee *tracee, struct map *seen,
			     struct error *error)
{
	pid_t pid = tracee->target.pid;
	id_list threads = { 0 };
	int count = 0;

	if (!list_threads(pid, &threads)) {
		explain_refused_ptrace(pid, error);
		return -1;
	}
	for (size_t i = 0; count >= 0 && i < threads.count; i++) {
		struct held_thread thread = { .pid = pid,
					      .tid = threads.items[i],
					      .restarts_waits = tracee->thread.restarts_waits,
					      .is_unconfined = freeze->is_unconfined };

		if (map_get(seen, (uint64_t)thread.tid))
			continue;
		map_put(seen, (uint64_t)thread.tid, 1);
		count++;
		if (thread_seize(&thread)) {
			vector_push(&freeze->threads, thread);
		} else if (errno != ESRCH && !is_zombie(thread.tid)) {
			errno = EPERM;
			explain_refused_ptrace(pid, error);
			count = -1;
		}
	}
	vector_free(&threads);
	return count;
}

/* A thread in a signal handler has a second program counter, in the frame on its stack. */
static void find_points(struct freeze *freeze, size_t thread)
{
	struct thread_state state;
	uint64_t words[SEARCHED_STACK_WORDS];

	if (!thread_get_state(&freeze->threads.items[thread], &state))
		return;
	vector_push(&freeze->points,
		    (struct resume_point){ .pc = state_pc(&state),
					   .thread = thread,
					   .sp = state_sp(&state),
					   .link = state_link(&state),
					   .is_in_system_call = state_is_in_system_call(&state) });

	uint64_t stack = ALIGN_DOWN(state_sp(&state), sizeof(words[0]));
	size_t size = tracee_read_some(freeze->tracee, stack, words, sizeof(words));

	for (size_t i = 0; i + SIGNAL_FRAME_WORDS <= size / sizeof(words[0]); i++)
		if (is_signal_frame_pc(&words[i]))
			vector_push(&freeze->points,
				    (struct resume_point){
					    .pc = words[i],
					    .thread = thread,
					    .slot = stack + i * sizeof(words[0]),
					    .sp = i > 1 ? signal_frame_sp(&words[i]) : 0,
					    .link = i > 1 ? signal_frame_link(&words[i]) : 0 });
}

bool freeze_begin(struct freeze *freeze, struct tracee *tracee, struct error *error)
{
	struct map seen = { 0 };
	size_t stopped = 0;
	int new_threads = 0;

	*freeze = (struct freeze){ .tracee = tracee,
				   .is_unconfined = is_unconfined(tracee->target.pid) };
	freeze->start = monotonic_time();
	/* Until no thread is left that could have started another. */
	do {
		new_threads = seize_new_threads(freeze, tracee, &seen, error);
		while (stopped < freeze->threads.count) {
			enum stop_kind stop = thread_wait(&freeze->threads.items[stopped]);

			if (stop == STOP_GONE)
				freeze->threads.items[stopped] =
					freeze->threads.items[--freeze->threads.count];
			else
				stopped++;
			if (stop == STOP_TIMED_OUT || stop == STOP_EXEC) {
				error_set(error,
					  "process %d did not stop, or is starting another "
					  "program; try again",
					  tracee->target.pid);
				new_threads = -1;
			}
		}
	} while (new_threads > 0);
	map_free(&seen);
	if (new_threads < 0) {
		freeze_end(freeze);
		return false;
	}
	for (size_t i = 0; i < freeze->threads.count; i++)
		find_points(freeze, i);
	tracee->is_frozen = true;
	return true;
}

bool freeze_move(struct freeze *freeze, const struct resume_point *point, uint64_t pc)
{
	const struct held_thread *thread = &freeze->threads.items[point->thread];
	struct thread_state state;

	if (point->slot)
		return freeze->tracee->target.write(&freeze->tracee->target, point->slot, &pc,
						    sizeof(pc));
	if (!thread_get_state(thread, &state))
		return false;
	state_set_pc(&state, pc);
	return thread_set_state(thread, &state);
}

uint64_t freeze_end(struct freeze *freeze)
{
	freeze->tracee->is_frozen = false;
	vector_for_each(thread, &freeze->threads)
		thread_release(thread);
	vector_free(&freeze->threads);
	vector_free(&freeze->points);
	return monotonic_time() - freeze->start;
}
