/* Prints each cycle of waits, and the waits that may be one. */
#include "utils/show/text/deadlocks.h"

#include <inttypes.h>

#include "utils/show/text/events.h"

#define MOST_SUSPECTS 20

void print_lock_holder(struct view *view, const struct stuck_lock *lock, int indent)
{
	if (!lock || !lock->holder)
		return;
	output_printf(view->out, "%*sheld by %s, which %s%s\n", indent, "",
		      task_label(view->trace, lock->holder).text,
		      lock->evidence == HOLDER_DEFERRED_UNLOCK ? "has deferred the Unlock"
							       : "was the last to get it",
		      trace_task(view->trace, lock->holder)->finished ? ", and has ended" : "");
}

static void print_waiter(struct view *view, const struct task_stats_table *tasks, uint32_t task,
			 const struct stuck_lock *lock)
{
	const struct wait_info *wait = task_last_wait(tasks, task);
	struct buffer text = { 0 };

	buffer_printf(&text, "%s waits for ", task_label(view->trace, task).text);
	if (wait->object_name)
		buffer_printf(&text, "%s (0x%" PRIx64 ")",
			      trace_text(view->trace, wait->object_name), wait->object);
	else
		buffer_printf(&text, "0x%" PRIx64, wait->object);
	describe_location(view->trace, wait->location, &text);
	if (wait->location)
		buffer_printf(&text, " in %s", names_of_location(view->names, wait->location));
	if (lock->waiters > 1)
		buffer_printf(&text, ", as do%s %" PRIu32 " more", lock->waiters == 2 ? "es" : "",
			      lock->waiters - 1);
	output_printf(view->out, "  %s\n", buffer_text(&text));
	print_lock_holder(view, lock, 4);
	buffer_free(&text);
}

static void print_cycle(struct view *view, const struct task_stats_table *tasks,
			const struct stuck_locks *stuck, const struct stuck_lock *first)
{
	const struct stuck_lock *lock = first;

	output_text(view->out, "\n# Deadlock: ");
	do {
		output_printf(view->out, "%s -> ", task_label(view->trace, lock->holder).text);
		lock = stuck_lock_of(stuck, lock->holder);
	} while (lock != first);
	output_printf(view->out, "%s\n", task_label(view->trace, first->holder).text);
	do {
		uint32_t waiter = lock->holder;

		lock = stuck_lock_of(stuck, waiter);
		print_waiter(view, tasks, waiter, lock);
	} while (lock != first);
}

void deadlocks_print(struct view *view, const struct task_stats_table *tasks,
		     const struct stuck_locks *stuck)
{
	size_t suspects = 0, shown = 0;

	for (size_t i = 0; i < stuck->locks.count; i++) {
		if (stuck->locks.items[i].cycle == i + 1)
			print_cycle(view, tasks, stuck, &stuck->locks.items[i]);
		suspects += stuck->locks.items[i].is_suspect;
	}
	if (!suspects)
		return;
	output_char(view->out, '\n');
	output_printf(view->out,
		      "# Possible deadlock: %zu locks are stuck, and not every holder is known\n",
		      suspects);
	vector_for_each(lock, &stuck->locks)
		if (lock->is_suspect && shown++ < MOST_SUSPECTS)
			print_waiter(view, tasks, lock->first_waiter, lock);
	if (suspects > MOST_SUSPECTS)
		output_printf(view->out, "  and %zu more\n", suspects - MOST_SUSPECTS);
}
