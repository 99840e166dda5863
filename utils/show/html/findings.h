/* What other commands would print of the trace: errors, leaks, deadlocks and samples. */
#pragma once

#include "utils/show/analysis/profile.h"
#include "utils/show/analysis/task_stats.h"
#include "utils/show/html/interest.h"
#include "utils/show/html/passage.h"

struct finding {
	const char *kind; /* an origin's, "leak" or "deadlock" */
	struct passage passage;
	uint64_t count;
	/* Where one of them can be seen, as far as that is known. */
	uint32_t task, function;
	uint64_t time;
};

struct sampled_function {
	const char *name; /* the profile's */
	struct passage passage;
};

/* All zeros is an empty one. */
struct findings {
	VECTOR(struct finding) errors, leaks;
	VECTOR(struct sampled_function) samples;
	struct passage unseen_time;
	bool knows_errors, hides_errors;
};

/* Adds its lines to `transcript`, and what the page then needs to `interest`. */
void findings_gather(struct findings *findings, struct view *view, const struct profile *profile,
		     const struct task_stats_table *tasks, struct transcript *transcript,
		     struct interest *interest);
void findings_free(struct findings *findings);
