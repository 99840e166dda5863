/*
 * Tells a thread's task what became of its time: when the kernel switched the thread out, where it
 * was sampled, and when it waited for tracer.
 */
#pragma once

#include "utils/recording/calls/registry.h"

/* Writes all that is due before a record of this time. */
void thread_time_write(struct task_registry *registry, struct thread *thread, uint64_t time);

/* The same for a thread that has no further records so far, or will have none. */
void thread_time_catch_up(struct task_registry *registry, struct thread *thread, uint64_t now);
void thread_time_finish(struct task_registry *registry, struct thread *thread, uint64_t time);

/* Tells of a wait in the kernel that began before `since`, and is not over. */
void thread_time_write_standing(struct task_registry *registry, struct thread *thread,
				uint64_t since, uint64_t now);

void thread_take_stall_note(struct task_registry *registry, struct thread *thread,
			    const struct stamped_note *note);

/* Ends the wait of a task that the thread now runs, though it may have stalled on its way there. */
void thread_resume_task(struct task_registry *registry, struct thread *thread, struct task *task,
			uint64_t time);

/* After each note of a hook. */
void thread_charge_hook(struct task_registry *registry, struct thread *thread, uint64_t time);
