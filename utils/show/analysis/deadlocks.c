/* Groups the last waits by lock, finds each lock's holder, and follows holders to cycles. */
#include "utils/show/analysis/deadlocks.h"

#include "utils/program/go/runtime_names.h"
#include "utils/show/analysis/visit.h"

/* A lock that was waited for at the end. */
struct wanted_lock {
	struct stuck_lock stuck;
	uint64_t since, end; /* of the longest wait */
	uint64_t last_handover;
	uint32_t last_woken;
};

struct search {
	struct trace *trace;
	const struct task_stats_table *tasks;
	VECTOR(struct wanted_lock) locks;
	struct map numbers; /* by process and address */
};

static uint64_t key_of(struct trace *trace, uint32_t task, const struct wait_info *wait)
{
	if (!wait->object ||
	    !(wait->is_for_mutex || go_wait_is_for_mutex(trace_text(trace, wait->reason))))
		return 0;
	return (uint64_t)trace_task(trace, task)->info.process << 48 ^ wait->object;
}

static void add_waiter(struct search *search, const struct last_wait *last)
{
	uint64_t key = key_of(search->trace, last->task, &last->wait);

	if (!key || trace_task(search->trace, last->task)->info.is_system)
		return;
	if (!search->locks.count || !map_get(&search->numbers, key)) {
		vector_push(&search->locks, (struct wanted_lock){ .since = UINT64_MAX });
		map_put(&search->numbers, key, search->locks.count);
	}

	struct wanted_lock *lock = &search->locks.items[map_get(&search->numbers, key) - 1];

	lock->stuck.waiters++;
	if (last->start > lock->since ||
	    (last->start == lock->since && last->task > lock->stuck.first_waiter))
		return;
	lock->since = last->start;
	lock->end = last->start + last->wait.blocked;
	lock->stuck.first_waiter = last->task;
}

static void start_worker(void *context, void *state)
{
	*(struct search **)state = context;
}

static void note_handover(void *state, uint32_t task, const struct task_event *event)
{
	struct search *search = *(struct search **)state;

	if (event->kind != EVENT_WAIT || event->wait.cause == WAKE_NONE || !event->wait.object)
		return;

	uint64_t number = map_get(&search->numbers, key_of(search->trace, task, &event->wait));
	struct wanted_lock *lock = number ? &search->locks.items[number - 1] : NULL;

	if (lock && wait_woken(event) >= lock->last_handover) {
		lock->last_handover = wait_woken(event);
		lock->last_woken = task;
	}
}

static void ignore_call(void *state UNUSED, const struct call *call UNUSED)
{
}

static void merge_nothing(void *context UNUSED, void *state UNUSED)
{
}

/* As when Go's runtime ends a program, since all its goroutines are asleep. */
static bool all_wait_for_each_other(const struct search *search)
{
	for (uint32_t id = 1; id <= trace_summary(search->trace)->tasks; id++) {
		const struct trace_task *task = trace_task(search->trace, id);

		if (task->info.kind == TASK_GOROUTINE && !task->finished && !task->info.is_system &&
		    !go_wait_is_for_goroutine(
			    trace_text(search->trace, task_last_wait(search->tasks, id)->reason)))
			return false;
	}
	return true;
}

static void name_holder(const struct search *search, struct wanted_lock *lock)
{
	const struct wait_info *wait = task_last_wait(search->tasks, lock->stuck.first_waiter);
	const struct wait_info *woken = task_last_wait(search->tasks, lock->last_woken);

	if (lock->last_handover <= lock->since) {
		lock->stuck.holder = wait->holder;
		lock->stuck.evidence = wait->holder ? HOLDER_DEFERRED_UNLOCK : HOLDER_UNKNOWN;
	} else if (woken->object != wait->object) {
		/* One that waits for it again has lost it to a newcomer. */
		lock->stuck.holder = lock->last_woken;
		lock->stuck.evidence = HOLDER_WOKEN_LAST;
	}
}

static void keep_stuck_ones(struct search *search, struct stuck_locks *stuck)
{
	bool is_at_standstill = all_wait_for_each_other(search);
	struct map numbers = { 0 }; /* by key */

	vector_for_each(lock, &search->locks) {
		uint32_t waiter = lock->stuck.first_waiter;

		if (!is_at_standstill &&
		    lock->end < MAX(lock->since, lock->last_handover) + STUCK_AFTER)
			continue;
		name_holder(search, lock);
		vector_push(&stuck->locks, lock->stuck);
		map_put(&numbers,
			key_of(search->trace, waiter, task_last_wait(search->tasks, waiter)),
			stuck->locks.count);
	}
	vector_for_each(last, &search->tasks->last_waits)
		map_put(&stuck->lock_of_waiter, last->task,
			map_get(&numbers, key_of(search->trace, last->task, &last->wait)));
	map_free(&numbers);
}

/* Each lock leads to one other at most, so each is passed a fixed number of times. */
static void find_cycles(struct stuck_locks *stuck)
{
	struct stuck_lock *locks = stuck->locks.items;
	uint32_t *reached_from = xcalloc(stuck->locks.count + 1, sizeof(*reached_from));

	vector_for_each(lock, &stuck->locks)
		lock->next = (uint32_t)map_get(&stuck->lock_of_waiter, lock->holder);
	for (uint32_t start = 1; start <= stuck->locks.count; start++) {
		uint32_t at = start;

		for (; at && !reached_from[at]; at = locks[at - 1].next)
			reached_from[at] = start;
		for (uint32_t first = at; at && reached_from[at] == start && !locks[at - 1].cycle;
		     at = locks[at - 1].next)
			locks[at - 1].cycle = first;
	}
	free(reached_from);
}

/* A cycle that cannot be traced has a lock whose holder is unknown, and another lock. */
static void mark_suspects(struct stuck_locks *stuck)
{
	size_t count = 0;
	bool lacks_holder = false;

	vector_for_each(lock, &stuck->locks) {
		lock->is_suspect =
			!lock->holder || (lock->next && !stuck->locks.items[lock->next - 1].holder);
		count += lock->is_suspect;
		lacks_holder |= !lock->holder;
	}
	vector_for_each(lock, &stuck->locks)
		lock->is_suspect &= lacks_holder && count > 1;
}

void stuck_locks_find(struct stuck_locks *stuck, struct trace *trace,
		      const struct task_stats_table *tasks)
{
	struct search search = { .trace = trace, .tasks = tasks };

	*stuck = (struct stuck_locks){ 0 };
	vector_for_each(last, &tasks->last_waits)
		add_waiter(&search, last);
	if (!search.locks.count)
		return;
	visit_trace(trace, &(struct visit){ .state_size = sizeof(struct search *),
					    .context = &search,
					    .start = start_worker,
					    .call = ignore_call,
					    .event = note_handover,
					    .merge = merge_nothing,
					    .one_thread = true });
	keep_stuck_ones(&search, stuck);
	find_cycles(stuck);
	mark_suspects(stuck);
	vector_free(&search.locks);
	map_free(&search.numbers);
}

void stuck_locks_free(struct stuck_locks *stuck)
{
	vector_free(&stuck->locks);
	map_free(&stuck->lock_of_waiter);
}

const struct stuck_lock *stuck_lock_of(const struct stuck_locks *stuck, uint32_t task)
{
	uint64_t number = map_get(&stuck->lock_of_waiter, task);

	return number ? &stuck->locks.items[number - 1] : NULL;
}
