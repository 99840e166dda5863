/* Where goroutines start, wait and are sampled, as ids of locations in the trace; 0 if unknown. */
#pragma once

#include "utils/recording/calls/sites.h"
#include "utils/recording/calls/task.h"
#include "utils/recording/install/goroutine_stacks.h"

/* Tells the task's wait its line, and whether it is for a mutex. */
void locate_park(struct site_table *sites, struct task *task, const struct park_place *place);
uint32_t location_of_go_statement(struct site_table *sites, struct process *process,
				  uint64_t address);
uint32_t location_of_start(struct site_table *sites, struct process *process, uint64_t address,
			   bool *is_system);
struct sample_info location_of_sample(struct site_table *sites, struct process *process,
				      const struct image *image, uint64_t pc);

struct stack_locations {
	uint32_t innermost; /* it leads to the others */
	uint32_t waiting;   /* the line that a wait there is blamed on */
	bool waits_in_own_code, is_for_mutex;
};

/* By the id of each stack's innermost node. The caller frees them. */
struct stack_locations *locations_of_stacks(struct site_table *sites,
					    const struct stack_table *stacks);

/* For a wait that may be the task's last: names the variable that holds its lock, if one does. */
void name_wait_object(struct site_table *sites, struct task *task);

/* A hash. */
uint64_t park_place_key(const struct park_place *place);
