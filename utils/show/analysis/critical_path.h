/*
 * Follows a call's waits to the tasks that ended them, and theirs in turn, until every moment of
 * the call belongs to a task that was running, or waiting for something that is no task.
 *
 * The task that ends a wait in a queue may only have passed the lock on. So a wait on an object is
 * cut at each earlier handover of that object, and each part goes to the task that ended the part.
 */
#pragma once

#include "utils/show/analysis/waits.h"

enum hop_kind {
	HOP_SELF,    /* the call's own task */
	HOP_WAKER,   /* it ended a wait of the hop before */
	HOP_AHEAD,   /* it handed the same object over before the hop before did */
	HOP_SENDER,  /* it sent over a socket what the hop before waited for */
	HOP_STARTER, /* it started the task of the hop before */
};

/* A task that the call was waiting for, directly or not, during a period. */
struct hop {
	enum hop_kind kind;
	struct period period;
	uint64_t since;		     /* when the wait that it helped to end began */
	uint64_t own_time;	     /* the part of the period that no further hop explains */
	uint32_t before;	     /* an index of hops */
	const struct wait *own_wait; /* the call's wait that this is part of */
};

struct critical_path {
	VECTOR(struct hop) hops; /* the first is HOP_SELF */
	stretch_list stretches;	 /* they cover the call once; by task, then by time */
};

void critical_path_find(struct critical_path *path, struct trace *trace,
			const struct wait_index *index, const struct call *call);

/* The hop with the most time of its own in one of the call's waits; 0 if there is none. */
uint32_t critical_path_heaviest_hop(const struct critical_path *path, const struct wait *wait);

void critical_path_free(struct critical_path *path);
