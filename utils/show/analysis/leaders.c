/* For every function at once: its slowest calls, and a few others to hold them against. */
#include "utils/show/analysis/leaders.h"

#include "utils/show/analysis/visit.h"

/* Ties are broken, so that the result does not depend on how the work was shared out. */
static bool outranks(const struct brief_call *a, const struct brief_call *b)
{
	if (a->rank != b->rank)
		return a->rank > b->rank;
	if (a->start != b->start)
		return a->start < b->start;
	return a->task != b->task ? a->task < b->task : a->end > b->end;
}

static void offer(struct brief_call *best, size_t *count, size_t room,
		  const struct brief_call *call)
{
	size_t place = *count;

	while (place && outranks(call, &best[place - 1]))
		place--;
	if (place == room)
		return;
	*count = MIN(*count + 1, room);
	memmove(&best[place + 1], &best[place], (*count - 1 - place) * sizeof(*best));
	best[place] = *call;
}

static struct function_leaders *entry_for(struct leaders *leaders, uint32_t function)
{
	struct function_leaders **entry = &leaders->of[leaders->namesakes[function]];

	if (unlikely(!*entry))
		*entry = xcalloc(1, sizeof(**entry));
	return *entry;
}

static void visit_call(void *state, const struct call *call)
{
	if (!counts_as_call(call))
		return;

	struct function_leaders *entry = entry_for(state, call->function);
	struct brief_call brief = { call_duration(call),     call->start, call->end,
				    call->total_cost,	     call->task,  call->function,
				    has_known_duration(call) };

	if (brief.rank >= entry->slowest[LEADERS_PER_FUNCTION - 1].rank)
		offer(entry->slowest, &entry->slowest_count, LEADERS_PER_FUNCTION, &brief);
	brief.rank = sampling_rank(call);
	if (brief.is_whole && brief.rank >= entry->sampled[SAMPLED_PER_FUNCTION - 1].rank)
		offer(entry->sampled, &entry->sampled_count, SAMPLED_PER_FUNCTION, &brief);
}

static void start_worker(void *context, void *state)
{
	struct leaders *own = state;

	*own = *(const struct leaders *)context;
	own->of = (struct function_leaders **)xcalloc(own->slots, sizeof(*own->of));
}

static void merge_worker(void *context, void *state)
{
	struct leaders *own = state;

	for (uint32_t id = 0; id < own->slots; id++) {
		struct function_leaders *from = own->of[id];

		if (!from)
			continue;

		struct function_leaders *into = entry_for(context, id);

		for (size_t i = 0; i < from->slowest_count; i++)
			offer(into->slowest, &into->slowest_count, LEADERS_PER_FUNCTION,
			      &from->slowest[i]);
		for (size_t i = 0; i < from->sampled_count; i++)
			offer(into->sampled, &into->sampled_count, SAMPLED_PER_FUNCTION,
			      &from->sampled[i]);
		free(from);
	}
	free((void *)own->of);
}

void leaders_find(struct leaders *leaders, struct trace *trace, struct names *names)
{
	leaders->slots = (size_t)trace_summary(trace)->functions + 1;
	leaders->of = (struct function_leaders **)xcalloc(leaders->slots, sizeof(*leaders->of));
	leaders->namesakes = xcalloc(leaders->slots, sizeof(*leaders->namesakes));
	for (uint32_t id = 1; id < leaders->slots; id++)
		leaders->namesakes[id] = names_representative(names, id);
	visit_trace(trace, &(struct visit){ .state_size = sizeof(*leaders),
					    .context = leaders,
					    .start = start_worker,
					    .call = visit_call,
					    .merge = merge_worker });
}

void leaders_free(struct leaders *leaders)
{
	for (size_t id = 0; id < leaders->slots; id++)
		free(leaders->of[id]);
	free((void *)leaders->of);
	free(leaders->namesakes);
}

static int compare_durations(const void *left, const void *right)
{
	return COMPARE(call_duration(right), call_duration(left));
}

void leaders_sample(const struct leaders *leaders, uint32_t function, call_list *sample)
{
	const struct function_leaders *entry = leaders->of[leaders->namesakes[function]];

	sample->count = 0;
	for (size_t i = 0; entry && i < entry->sampled_count; i++)
		vector_push(sample, call_of_brief(&entry->sampled[i]));
	vector_sort(sample, compare_durations);
}
