/* Gathers what the page shows. Each list has its most telling items first, so it can be cut. */
#pragma once

#include "utils/show/analysis/call_tree.h"
#include "utils/show/analysis/slowest.h"
#include "utils/show/text/report.h"

struct page_limits {
	size_t functions, flame_nodes, lanes, calls, waits, slow_calls, sentences;
};

/* A node of the call tree, with the figures of its whole subtree. */
struct flame_node {
	uint32_t node;
	uint64_t running, calls;
	double share; /* the largest that it has of the time, the running time or the calls */
};

struct task_wait {
	uint32_t task;
	struct task_event event;
};

typedef VECTOR(struct task_wait) task_wait_list;

struct page_contents {
	struct view *view;
	struct profile profile;
	struct table table;
	struct call_tree tree;
	VECTOR(struct flame_node) flame; /* a parent comes before its children */
	call_list calls;		 /* the longest */
	VECTOR(uint32_t) lanes;		 /* tasks */
	struct map lane_numbers;	 /* by task: 1 + an index in `lanes` */
	task_wait_list waits;		 /* the longest of those tasks' */
	call_list slow_calls;		 /* a few of each function; they own their values */
	uint64_t call_count, task_count, wait_count; /* with those that were not kept */
};

bool page_contents_gather(struct page_contents *contents, struct view *view,
			  const struct page_limits *limits, struct error *error);
void page_contents_free(struct page_contents *contents);
