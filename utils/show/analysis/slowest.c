/* Picks the slowest calls of chosen functions, and some typical ones to hold them against. */
#include "utils/show/analysis/slowest.h"

#include "utils/show/analysis/visit.h"

enum {
	SAMPLE_SIZE = 1024,
	MAX_TYPICAL = 21
};

/* Keeps the calls of highest rank. It trims only when twice too full, so adding stays cheap. */
struct selection {
	call_list calls;
	size_t limit;
	uint64_t floor; /* a lower rank cannot get in */
};

struct worker {
	const bool *wanted;
	struct selection slowest, sample;
	struct histogram durations;
	uint64_t cut_short;
};

/* The rank travels in `place`, which has no other use here. */
static int compare_ranks(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	if (a->place != b->place)
		return COMPARE(b->place, a->place);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->task, b->task);
}

static void trim(struct selection *selection)
{
	vector_sort(&selection->calls, compare_ranks);
	if (selection->calls.count <= selection->limit)
		return;
	selection->floor = selection->calls.items[selection->limit].place;
	selection->calls.count = selection->limit;
}

static inline void offer(struct selection *selection, const struct call *call, uint64_t rank)
{
	if (likely(rank < selection->floor))
		return;
	vector_push(&selection->calls, *call);

	struct call *kept = vector_last(&selection->calls);

	kept->place = rank;
	kept->args = kept->results = (struct bytes){ 0 };
	if (selection->calls.count > 2 * selection->limit + SAMPLE_SIZE)
		trim(selection);
}

static void start_worker(void *context, void *state)
{
	*(struct worker *)state = *(const struct worker *)context;
}

static void visit_call(void *state, const struct call *call)
{
	struct worker *worker = state;

	if (!worker->wanted[call->function] || !counts_as_call(call))
		return;
	offer(&worker->slowest, call, call_duration(call));
	if (!has_known_duration(call)) {
		worker->cut_short++;
		return;
	}
	offer(&worker->sample, call, sampling_rank(call));
	histogram_add(&worker->durations, call_duration(call));
}

static void merge_selection(struct selection *into, struct selection *from)
{
	vector_for_each(call, &from->calls)
		offer(into, call, call->place);
	vector_free(&from->calls);
	trim(into);
}

static void merge_worker(void *context, void *state)
{
	struct worker *all = context, *worker = state;

	merge_selection(&all->slowest, &worker->slowest);
	merge_selection(&all->sample, &worker->sample);
	histogram_merge(&all->durations, &worker->durations);
	histogram_free(&worker->durations);
	all->cut_short += worker->cut_short;
}

void slowest_calls_find(struct slowest_calls *found, struct trace *trace, const bool *wanted,
			size_t count)
{
	struct worker all = { .wanted = wanted,
			      .slowest.limit = count,
			      .sample.limit = SAMPLE_SIZE };

	visit_trace(trace, &(struct visit){ .state_size = sizeof(all),
					    .context = &all,
					    .start = start_worker,
					    .call = visit_call,
					    .merge = merge_worker });
	vector_for_each(call, &all.sample.calls)
		call->place = call_duration(call);
	vector_sort(&all.sample.calls, compare_ranks);
	*found = (struct slowest_calls){ all.slowest.calls, all.sample.calls, all.durations,
					 all.cut_short };
}

void pick_typical_calls(const call_list *sample, const struct call *except, call_list *typical)
{
	call_list peers = { 0 };

	vector_for_each(call, sample)
		if (call->function == except->function && !is_same_call(call, except))
			vector_push(&peers, *call);

	size_t count = MIN((peers.count + 2) / 3, MAX_TYPICAL);
	size_t first = (peers.count - count + 1) / 2;

	for (size_t i = 0; i < count; i++)
		vector_push(typical, peers.items[first + i]);
	vector_free(&peers);
}

void slowest_calls_free(struct slowest_calls *found)
{
	vector_free(&found->slowest);
	vector_free(&found->sample);
	histogram_free(&found->durations);
}
