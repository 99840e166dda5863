/* A process's memory map. */
#pragma once

#include "utils/base/error.h"
#include "utils/recording/process/proc.h"

struct mapping {
	uint64_t start, end, offset, inode;
	bool is_readable, is_writable, is_executable, is_deleted;
	const char *path; /* "" for anonymous memory */
};

struct maps {
	VECTOR(struct mapping) mappings; /* by address */
	struct buffer text;
};

bool maps_read(struct maps *maps, pid_t pid, struct error *error);
void maps_free(struct maps *maps);

/* The first mapping with this path, or NULL. */
const struct mapping *maps_find(const struct maps *maps, const char *path);

/* The start of `size` unused bytes within `reach` of all of [start, end), or 0. */
uint64_t maps_free_place(const struct maps *maps, uint64_t start, uint64_t end, uint64_t size,
			 uint64_t reach);
