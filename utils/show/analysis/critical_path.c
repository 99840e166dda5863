/* Follows a call's waits to the tasks that ended them, and theirs in turn. */
#include "utils/show/analysis/critical_path.h"

struct search {
	struct critical_path *path;
	struct trace *trace;
	const struct wait_index *index;
	stretch_list parts;
};

static uint32_t add_hop(struct critical_path *path, struct hop hop)
{
	vector_push(&path->hops, hop);
	return (uint32_t)path->hops.count - 1;
}

/* Each hop ends earlier than the one that leads to it, so that the search cannot circle. */
static bool leads_to_waker(const struct search *search, const struct stretch *stretch,
			   const struct hop *hop)
{
	const struct wait *wait = stretch->wait;

	return stretch->state == STATE_BLOCKED && wait->cause == WAKE_TASK && wait->waker &&
	       wait->woken < hop->period.to + (hop->kind == HOP_SELF) &&
	       !trace_task(search->trace, wait->waker)->missing;
}

/* The time from the sending on is the network's. Returns that. */
static struct stretch follow_sender(struct search *search, struct stretch blocked, uint32_t waiter)
{
	const struct wait *wait = blocked.wait;
	const struct hop *before = &search->path->hops.items[waiter];

	if (blocked.state != STATE_BLOCKED || wait->join != JOIN_CERTAIN || !wait->waker ||
	    wait->sent <= blocked.from || wait->sent >= before->period.to ||
	    trace_task(search->trace, wait->waker)->missing)
		return blocked;
	add_hop(search->path, (struct hop){ .kind = HOP_SENDER,
					    .period = { blocked.from, wait->sent, wait->waker },
					    .since = blocked.from,
					    .before = waiter,
					    .own_wait = waiter ? before->own_wait : wait });
	blocked.from = wait->sent;
	return blocked;
}

static void follow_wait(struct search *search, const struct stretch *blocked, uint32_t waiter)
{
	const struct wait *wait = blocked->wait;
	uint32_t process = trace_task(search->trace, wait->task)->info.process;
	size_t count = 0;
	const struct wait *const *earlier =
		wait->object ? wait_index_earlier_handovers(search->index, wait, blocked->from + 1,
							    &count)
			     : NULL;
	struct hop hop = { .kind = HOP_WAKER,
			   .period = { blocked->from, blocked->to, wait->waker },
			   .since = blocked->from,
			   .before = waiter,
			   .own_wait = waiter ? search->path->hops.items[waiter].own_wait : wait };

	while (count--) {
		const struct wait *handover = earlier[count];
		const struct trace_task *giver = trace_task(search->trace, handover->waker);

		if (giver->missing || giver->info.process != process)
			continue;
		hop.period.from = handover->woken;
		hop.before = add_hop(search->path, hop);
		hop.kind = HOP_AHEAD;
		hop.period = (struct period){ blocked->from, handover->woken, handover->waker };
	}
	add_hop(search->path, hop);
}

/* What passed before a task existed is its starter's doing. Returns the rest of the period. */
static struct period follow_starter(struct search *search, uint32_t index)
{
	struct hop hop = search->path->hops.items[index];
	const struct task_info *task = &trace_task(search->trace, hop.period.task)->info;
	struct period rest = hop.period;

	if (hop.kind == HOP_SELF || task->start <= rest.from)
		return rest;
	rest.from = MIN(task->start, rest.to);
	if (task->parent && task->parent < rest.task && !task->is_from_timer) {
		hop.kind = HOP_STARTER;
		hop.period = (struct period){ hop.period.from, rest.from, task->parent };
		hop.before = index;
		add_hop(search->path, hop);
	}
	return rest;
}

static void follow_hop(struct search *search, uint32_t index)
{
	struct critical_path *path = search->path;

	search->parts.count = 0;
	wait_index_split(search->index, follow_starter(search, index), &search->parts);
	vector_for_each(part, &search->parts) {
		if (leads_to_waker(search, part, &path->hops.items[index])) {
			follow_wait(search, part, index);
			continue;
		}
		*part = follow_sender(search, *part, index);
		vector_push(&path->stretches, *part);
		path->hops.items[index].own_time += part->to - part->from;
	}
}

static int compare_stretches(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return a->task != b->task ? COMPARE(a->task, b->task) : COMPARE(a->from, b->from);
}

void critical_path_find(struct critical_path *path, struct trace *trace,
			const struct wait_index *index, const struct call *call)
{
	struct search search = { .path = path, .trace = trace, .index = index };

	*path = (struct critical_path){ 0 };
	add_hop(path,
		(struct hop){ .kind = HOP_SELF, .period = { call->start, call->end, call->task } });
	for (uint32_t hop = 0; hop < path->hops.count; hop++)
		follow_hop(&search, hop);
	vector_sort(&path->stretches, compare_stretches);
	vector_free(&search.parts);
}

uint32_t critical_path_heaviest_hop(const struct critical_path *path, const struct wait *wait)
{
	const struct hop *hops = path->hops.items;
	uint32_t heaviest = 0;

	for (uint32_t i = 1; i < path->hops.count; i++)
		if (hops[i].own_wait == wait &&
		    (!heaviest || hops[i].own_time > hops[heaviest].own_time))
			heaviest = i;
	return heaviest;
}

void critical_path_free(struct critical_path *path)
{
	vector_free(&path->hops);
	vector_free(&path->stretches);
}
