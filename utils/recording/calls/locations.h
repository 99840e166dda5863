/* The lines of source at which goroutines start, wait and are sampled, as ids in the trace; 0 if
 * unknown. */
#pragma once

#include "utils/recording/calls/sites.h"
#include "utils/recording/calls/task.h"

uint32_t location_of_park(struct site_table *sites, const struct task *task,
			  const struct park_place *place);
uint32_t location_of_go_statement(struct site_table *sites, struct process *process,
				  uint64_t address);
uint32_t location_of_start(struct site_table *sites, struct process *process, uint64_t address,
			   bool *is_system);
struct sample_info location_of_sample(struct site_table *sites, struct process *process,
				      const struct image *image, uint64_t pc);
