/* Gives each task the count of the records that were dropped from it. */
#include "utils/recording/calls/losses.h"

#define SEARCH_INTERVAL (20 * NS_PER_MS)

static struct loss_table table_of(const struct task_registry *registry)
{
	return session_losses(registry->channel->session, registry->channel->chunk_count);
}

static bool has_counts(const struct task_registry *registry)
{
	return registry->channel && !registry->channel->is_damaged &&
	       table_of(registry).totals->used_slots;
}

/* After a gap nothing is known of the task's open calls, or of what it waits for. */
static void write_loss(struct task_registry *registry, struct task *task, struct loss_info lost,
		       uint64_t time)
{
	calls_leave_all(&registry->calls, task, task->last_time, EXIT_LOST);
	task->last_time = MAX(time, task->last_time);
	task_write_event(task->writer,
			 &(struct task_event){ EVENT_LOST, task->last_time, .lost = lost });
	task->has_unseen_entries = true;
	task->has_standing_wait = false;
	task->state = STATE_RUNNING;
	registry->lost.records += lost.records;
	registry->lost.calls += lost.calls;
	registry->lost.events += lost.events;
}

void losses_take_note(struct task_registry *registry, struct task *task,
		      const struct stamped_note *note)
{
	const struct note *told = &note->note;
	uint32_t unowned = (uint32_t)(told->d >> 32);

	if (likely(!note_has_losses(told) && unowned == task->unowned) ||
	    registry->channel->is_damaged)
		return;
	task->unowned = unowned;
	write_loss(registry, task,
		   (struct loss_info){ told->b + told->c, told->b, (uint32_t)told->d }, note->time);
}

/* Returns whether the task's end was among them. */
static bool collect(struct task_registry *registry, struct task *task, struct loser loser,
		    uint64_t time)
{
	uint64_t counts[LOSS_KINDS] = { 0 };

	losses_take(table_of(registry), loser, counts);

	struct loss_info lost = { counts[LOST_ENTRY] + counts[LOST_EXIT], counts[LOST_ENTRY],
				  counts[LOST_EVENT] + counts[LOST_END] };

	if (lost.records || lost.events)
		write_loss(registry, task, lost, time);
	return counts[LOST_END];
}

void losses_collect_thread(struct task_registry *registry, struct task *task, uint32_t key,
			   uint64_t time)
{
	if (has_counts(registry))
		collect(registry, task, (struct loser){ task->process->pid, true, key }, time);
}

static void collect_goroutine(struct task_registry *registry, struct process *process,
			      uint64_t goid, uint64_t time)
{
	struct task *task = process_goroutine(registry, process, goid, process->pid, time);

	if (collect(registry, task, (struct loser){ process->pid, false, goid }, time))
		task_finish(registry, task, time);
}

static bool is_of_process(struct loser loser, const struct process *process)
{
	return process->image->go && !loser.is_thread && loser.id &&
	       loser.pid == (process->pid & LOSS_PID_MASK);
}

#define for_each_loss(table, window, slot)                                                         \
	for (uint32_t window = 0; window < (table).window_count; window++)                         \
		for (uint64_t i_ = 0, slot; i_ < LOSS_WINDOW_SLOTS; i_++)                          \
			if ((slot = (table).windows[window].slots[i_]))

void losses_collect_process(struct task_registry *registry, struct process *process, uint64_t time)
{
	if (!process->image->go || !has_counts(registry))
		return;

	struct loss_table table = table_of(registry);

	for_each_loss(table, window, slot)
	{
		struct loser loser = loss_owner(table, window, slot);

		if (is_of_process(loser, process))
			collect_goroutine(registry, process, loser.id, time);
	}
}

/* Those that one round has found are ended after the next, which has read their last records. */
void losses_collect_ended(struct task_registry *registry, uint64_t now)
{
	struct loss_table table = table_of(registry);

	vector_for_each(loser, &registry->ended_losers)
		map_for_each(entry, &registry->processes)
			if (is_of_process(*loser, entry->pointer))
				collect_goroutine(registry, entry->pointer, loser->id, now);
	registry->ended_losers.count = 0;
	if (!has_counts(registry) || now < registry->next_search_for_losers)
		return;
	registry->next_search_for_losers = now + SEARCH_INTERVAL;
	for_each_loss(table, window, slot)
	{
		if (loss_kind_of(slot) == LOST_END)
			vector_push(&registry->ended_losers, loss_owner(table, window, slot));
	}
}

void losses_collect_rest(struct task_registry *registry)
{
	struct loss_table table = table_of(registry);

	if (!registry->channel->is_damaged)
		registry->unowned_losses = table.totals->unowned;
	if (!has_counts(registry))
		return;
	for_each_loss(table, window, slot)
	{
		registry->unowned_losses += slot & LOSS_COUNT_MASK;
	}
}
