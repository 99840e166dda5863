/*
 * What is seen of the probes' cost while a program runs: where the samples fall, and the gaps
 * between a few of the records. All that tracing adds between two records counts as the cost of the
 * first.
 */
#pragma once

#include "utils/recording/calls/sites.h"
#include "utils/recording/calls/task.h"
#include "utils/recording/calls/timeline.h"

enum probe_kind {
	PROBE_PLAIN,
	PROBE_REGISTERS, /* it copies values, and follows no pointer */
	PROBE_CAPTURE,
	PROBE_HOOK,
	PROBE_KINDS,
};

/* Of a function's entries, or of its exits, and of what follows them. */
struct probe_tally {
	uint64_t in_probe, in_program; /* samples */
	uint64_t gap_time, gaps;
	enum probe_kind kind;
};

#define GAP_CLASSES 40

/* Calls whose own gaps were about equally long. */
struct gap_class {
	uint64_t time, gaps;
};

struct function_tally {
	uint64_t calls;
	struct probe_tally entry, exit;
	uint64_t sampled_calls; /* at their own work */
	struct gap_class *gap_classes;
	struct call_cost cost, stated; /* as last worked out, and as the trace has it */
};

struct probe_tallies {
	struct site_table *sites;
	VECTOR(struct function_tally) functions; /* by the trace's id */
	VECTOR(uint32_t) counted_calls;		 /* by site */
	uint64_t hooks, in_hooks, in_other_probes;
	uint64_t records, records_seen;
	ptrdiff_t until_look; /* records */
};

void tallies_free(struct probe_tallies *tallies);

/* `word` is that of the record before the sample. */
void tallies_add_probe_sample(struct probe_tallies *tallies, uint64_t word);

/* `is_first` unless the last sample came after the same record. */
void tallies_add_program_sample(struct probe_tallies *tallies, const struct task *task,
				uint64_t word, bool is_first);

/* Notes the gaps between the next few records, which the task has yet to take. */
void tallies_look(struct probe_tallies *tallies, const struct timeline *timeline,
		  const struct task *task, const struct record *next, const struct record *end);

/* Brings each function's calls up to date. */
void tallies_count_calls(struct probe_tallies *tallies);
