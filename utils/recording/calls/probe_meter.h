/* Works out what probes cost in this recording. doc/architecture.md gives the method. */
#pragma once

#include "utils/recording/calls/probe_tally.h"

/* The times that threads waited for the recorder. */
struct stall_totals {
	uint64_t count, time, longest;
};

struct probe_meter {
	struct probe_tallies tallies;
	double clock_cost; /* nanoseconds */
	bool is_timed, is_sampled, samples_kernel;
	uint64_t samples, probe_samples, task_samples;
	/* As last worked out. */
	double kind_costs[PROBE_KINDS];
	uint64_t kind_counts[PROBE_KINDS];
	struct usual_costs usual, stated;
};

void meter_start(struct probe_meter *meter, struct site_table *sites,
		 const struct timeline *timeline, bool is_timed);

/* Works the costs out afresh. */
void meter_update(struct probe_meter *meter);

/* Also stores in the trace those that have changed by more than one part in `tolerance`. */
void meter_state_costs(struct probe_meter *meter, uint32_t tolerance);

/* Nanoseconds that a call at this site costs the program. */
double meter_cost_of_site(const struct probe_meter *meter, uint32_t site);
