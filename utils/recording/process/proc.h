/* What /proc says of a process. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "utils/base/buffer.h"
#include "utils/base/vector.h"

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

/* True if it has one filter, and that is tracer's own or it is in another PID namespace. */
bool has_container_filter_only(pid_t tid);

/* The id by which the thread knows itself, in whichever PID namespace it is. */
uint32_t innermost_id(pid_t tid);
bool is_in_inner_pid_namespace(pid_t tid);
