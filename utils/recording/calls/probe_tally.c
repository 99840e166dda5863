/* Counts the samples and the gaps between records, by the function that they belong to. */
#include "utils/recording/calls/probe_tally.h"

#include "utils/recording/calls/run_encoder.h"

/* So many records are looked at in so many; the latter beats with no chunk. */
#define RECORDS_LOOKED_AT 64
#define RECORDS_BETWEEN_LOOKS 12007

/* A longer gap has an interrupt in it, or much work. */
#define LONGEST_GAP (4 * NS_PER_US)

void tallies_free(struct probe_tallies *tallies)
{
	vector_for_each(function, &tallies->functions)
		free(function->gap_classes);
	vector_free(&tallies->functions);
	vector_free(&tallies->counted_calls);
}

/* 0 for a site that has no function in the trace, or is none. */
static uint32_t function_at(struct probe_tallies *tallies, uint64_t word)
{
	const struct site_table *sites = tallies->sites;

	if (record_id(word) >= sites->states.count)
		return 0;

	const struct callee *callee = site_of_word(sites, word)->callee;
	uint32_t id = callee ? callee->trace_id : 0;

	while (tallies->functions.count <= id)
		vector_push(&tallies->functions, (struct function_tally){ 0 });
	return id;
}

static struct probe_tally *side_of(struct probe_tallies *tallies, uint32_t function, uint64_t word)
{
	struct function_tally *tally = &tallies->functions.items[function];

	return record_kind(word) == RECORD_EXIT ? &tally->exit : &tally->entry;
}

void tallies_add_probe_sample(struct probe_tallies *tallies, uint64_t word)
{
	uint32_t function = record_kind(word) == RECORD_NOTE ? 0 : function_at(tallies, word);

	if (function)
		side_of(tallies, function, word)->in_probe++;
	else if (record_kind(word) == RECORD_NOTE)
		tallies->in_hooks++;
	else
		tallies->in_other_probes++;
}

void tallies_add_program_sample(struct probe_tallies *tallies, const struct task *task,
				uint64_t word, bool is_first)
{
	uint32_t earlier = record_kind(word) == RECORD_NOTE ? 0 : function_at(tallies, word);
	uint32_t running =
		task && task->frames.count ? function_at(tallies, *vector_last(&task->frames)) : 0;

	if (earlier && is_first)
		side_of(tallies, earlier, word)->in_program++;
	if (running && is_first)
		tallies->functions.items[running].sampled_calls++;
}

/* The gaps that a call has had to itself, among the records that are looked at. */
struct seen_call {
	uint32_t function, gaps;
	uint64_t time;
};

/* Four classes to each doubling. */
static size_t class_of_gap(uint64_t gap)
{
	unsigned power = 63 - (unsigned)__builtin_clzll(gap | 4);

	return MIN(4 * (power - 2) + (gap >> (power - 2)) % 4, GAP_CLASSES - 1);
}

static void add_seen_call(struct probe_tallies *tallies, struct seen_call call)
{
	if (!call.function || !call.gaps)
		return;

	struct function_tally *function = &tallies->functions.items[call.function];

	if (!function->gap_classes)
		function->gap_classes = xcalloc(GAP_CLASSES, sizeof(*function->gap_classes));

	struct gap_class *class = &function->gap_classes[class_of_gap(call.time / call.gaps)];

	class->time += call.time;
	class->gaps += call.gaps;
}

/* `depth` counts the task's frames that are still open. */
static struct seen_call open_call(struct probe_tallies *tallies, const struct task *task,
				  size_t depth)
{
	return (struct seen_call){
		.function = depth ? function_at(tallies, task->frames.items[depth - 1]) : 0
	};
}

void tallies_look(struct probe_tallies *tallies, const struct timeline *timeline,
		  const struct task *task, const struct record *next, const struct record *end)
{
	struct seen_call calls[RECORDS_LOOKED_AT + 1], *top = calls;
	size_t depth = task->frames.count;
	struct record earlier = { 0 };
	uint32_t earlier_function = 0;

	tallies->until_look = RECORDS_BETWEEN_LOOKS;
	*top = open_call(tallies, task, depth);
	for (int seen = 0; seen < RECORDS_LOOKED_AT && next < end; next++, seen++) {
		if ((next = past_values(next, end)) == end)
			break;
		/* Its cost lies in the gap around it. */
		if (record_kind(next->word) == RECORD_ALLOCATION)
			continue;

		struct record record = *next;
		enum record_kind kind = record_kind(record.word);
		uint32_t function = kind > RECORD_EXIT ? 0 : function_at(tallies, record.word);
		uint64_t gap = timeline_time(timeline, record.stamp) -
			       timeline_time(timeline, earlier.stamp);

		if (!function)
			break;
		if (earlier_function && gap < LONGEST_GAP) {
			struct probe_tally *side = side_of(tallies, earlier_function, earlier.word);

			side->gap_time += gap;
			side->gaps++;
			top->time += gap;
			top->gaps++;
			tallies->records_seen++;
		}
		earlier = record;
		earlier_function = function;
		if (kind == RECORD_ENTER) {
			*++top = (struct seen_call){ .function = function };
		} else if (function == top->function) {
			add_seen_call(tallies, *top);
			if (top > calls)
				top--;
			else
				*top = open_call(tallies, task, --depth);
		}
	}
	for (const struct seen_call *call = calls; call <= top; call++)
		add_seen_call(tallies, *call);
}

static enum probe_kind kind_of(const struct callee *callee, const struct capture_program *values)
{
	if (callee->gauges || (values && (!values->is_flat || values->follows)))
		return PROBE_CAPTURE;
	return values ? PROBE_REGISTERS : PROBE_PLAIN;
}

void tallies_count_calls(struct probe_tallies *tallies)
{
	const struct site_table *sites = tallies->sites;

	while (tallies->counted_calls.count < sites->states.count)
		vector_push(&tallies->counted_calls, 0);
	for (uint32_t site = 1; site < sites->states.count; site++) {
		uint32_t calls = site_calls(sites, site) - tallies->counted_calls.items[site];
		uint32_t id = calls ? function_at(tallies, site_word(RECORD_ENTER, site)) : 0;

		tallies->counted_calls.items[site] += calls;
		if (!id)
			continue;

		const struct callee *callee = sites->planner->sites.items[site].callee;
		struct function_tally *function = &tallies->functions.items[id];

		function->calls += calls;
		function->entry.kind =
			kind_of(callee, callee->values ? callee->values->entry : NULL);
		function->exit.kind = kind_of(callee, callee->values ? callee->values->exit : NULL);
		tallies->records += 2 * (uint64_t)calls;
	}
}
