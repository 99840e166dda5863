/* Chooses the slow calls that the page explains, and explains them as `slow` would. */
#pragma once

#include "utils/show/analysis/leaders.h"
#include "utils/show/analysis/profile.h"
#include "utils/show/html/interest.h"
#include "utils/show/html/passage.h"

/* A row of the tree that holds a slow call against typical ones. */
struct compared_part {
	char *text;
	int32_t parent; /* an index, or -1 */
	uint64_t time, typical;
	uint64_t call; /* a key, or 0 */
	bool is_uncertain;
};

struct explanation {
	struct call call; /* as call_of_brief() gives it */
	double surprise;
	bool is_headline, has_sole_cause;
	struct passage cause;
	uint32_t verdict; /* a line of that */
	uint32_t culprit; /* the function that it names, or 0 */
	uint32_t typical_calls;
	VECTOR(struct compared_part) parts;
};

struct explanations {
	VECTOR(struct explanation) items; /* the headlines first */
	/* Work that a task started or asked for in another: by that task, then by time. */
	VECTOR(struct branch) offshoots;
	struct joins joins;
};

struct explanation_sources {
	struct view *view, *whole;
	const struct profile *profile;
	const struct leaders *leaders;
};

/* Adds its lines to `transcript`, and what the page then needs to `interest`. */
void explanations_find(struct explanations *explanations, const struct explanation_sources *sources,
		       struct transcript *transcript, struct interest *interest);
void explanations_free(struct explanations *explanations);
