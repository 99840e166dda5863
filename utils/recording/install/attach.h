/* Patches a process that is already running, and takes the patches out again. */
#pragma once

#include "utils/recording/install/census.h"

struct attachment {
	struct tracee tracee;
	uint64_t pause;	      /* the longest that the process stood still in the last step */
	struct census census; /* of the moment at which the patches were written */
	bool has_census;
};

/* Finds the process and its program, and refuses what cannot be traced. Changes nothing. */
bool attach_check(struct attachment *attachment, pid_t pid, struct planner *planner,
		  struct error *error);

/* Cleans up after an earlier tracer first. On failure the process is left as it was. */
bool attach(struct attachment *attachment, struct installer *installer, struct error *error);

/* Restores the code and unmaps the agent, by what the process holds. No agent is no error. */
bool detach(struct attachment *attachment, const struct agent_file *file, struct error *error);
