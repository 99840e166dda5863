/* The ways other than a go statement that --follow goes: timers, and requests over sockets. */
#pragma once

#include "utils/trace/read/tasks.h"

typedef VECTOR(struct branch) branch_list;

struct link {
	struct branch branch;
	bool is_timer; /* then it is about all of the task */
	/* Whether the task that it comes from was selected at that time: by -F, and by --where. */
	bool is_judged, is_inside, matches;
};

/* Each list ends in a link of no task. */
struct links {
	VECTOR(struct link) by_source;	 /* and then by time */
	VECTOR(struct link *) by_target; /* and then by beginning */
	struct map first_from, first_to; /* places in those, by task */
};

void links_gather(struct links *links, struct task_table *tasks, const branch_list *branches);
void links_free(struct links *links);

struct link *links_first_from(const struct links *links, uint32_t task);
struct link **links_first_to(const struct links *links, uint32_t task);
