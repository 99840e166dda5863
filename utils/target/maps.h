/* A process's memory map, and other facts that /proc has about it. */
#pragma once

#include <sys/types.h>

#include "utils/base/buffer.h"
#include "utils/base/error.h"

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

typedef VECTOR(pid_t) id_list;

/* Not yet for a zombie. `pid` may come from the shared memory. */
bool process_is_gone(uint32_t pid);

bool list_threads(pid_t pid, id_list *threads);

/* Those of the process's first thread, oldest first. */
bool list_children(pid_t pid, id_list *children);

/* Appends /proc/PID/NAME to the buffer. */
bool read_proc_file(pid_t pid, const char *name, struct buffer *contents);

/* A field of /proc/PID/status, such as "PPid". 0 if there is none. */
uint64_t status_number(pid_t pid, const char *field, int base);

/* How many seccomp filters the thread has: 1 where the kernel does not count, or in strict mode. */
uint64_t filter_count_of(pid_t tid);
