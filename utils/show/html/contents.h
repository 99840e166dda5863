/* Gathers what the page shows. Each list has its most telling items first, so it can be cut. */
#pragma once

#include "utils/show/html/excerpt.h"
#include "utils/show/html/explanations.h"
#include "utils/show/html/findings.h"
#include "utils/show/html/html.h"
#include "utils/show/html/stacks.h"
#include "utils/show/text/report.h"

struct page_limits {
	size_t functions, edges, flame_nodes, lanes, calls, detail_bytes, waits, requests,
		explanations, findings, sentences;
};

struct page_contents {
	const struct page_source *source;
	struct profile profile;
	struct table table;
	struct stacks stacks;
	struct task_stats_table tasks;
	struct transcript transcript;
	struct findings findings;
	/* An untimed trace has none of the rest. */
	struct leaders leaders;
	struct explanations explanations;
	struct excerpt excerpt;
	VECTOR(uint32_t) lanes; /* the tasks that deserve one */
};

bool page_contents_gather(struct page_contents *contents, const struct page_source *source,
			  const struct page_limits *limits, struct error *error);
void page_contents_free(struct page_contents *contents);
