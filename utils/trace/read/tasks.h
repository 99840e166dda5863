/* The tasks of a store, read from disk a part at a time, as they are asked for. */
#pragma once

#include "utils/trace/read/descriptions.h"

struct task_entry {
	struct trace_task task;
	uint32_t first_block, last_block; /* all its records lie within these */
	bool ended;
};

struct task_table {
	struct store *store;
	const struct descriptions *descriptions; /* for the pids of processes */
	uint32_t count;
	struct task_page *pages;
	pthread_mutex_t loading;
	bool *chunk_is_loaded;	  /* by index in store.others */
	struct map renumbered;	  /* an excerpt's tasks get ids without holes */
	struct map last_segments; /* see standing.h */
	struct task_entry blank;
};

void tasks_open(struct task_table *table, struct store *store,
		const struct descriptions *descriptions);
void tasks_close(struct task_table *table);

/* Any thread may ask. */
const struct task_entry *tasks_get(struct task_table *table, uint32_t id);

/* Puts in `ids` every task with one of those goids. */
void tasks_find_goids(struct task_table *table, const struct map *goids, struct map *ids);

/* The id that readers see for a stored one, or 0. */
static inline uint32_t tasks_id(const struct task_table *table, uint64_t stored)
{
	if (unlikely(table->store->flags & CHUNK_EXCERPT))
		return map_get(&table->renumbered, stored);
	return stored <= table->count ? stored : 0;
}
