/* --keep-pid: tracer's own process becomes the program, and a stranger to it does the recording. */
#pragma once

#include <sys/types.h>

#include "utils/base/error.h"

/* A descriptor that tells when this process has ended, or -1 where its pid cannot be kept. */
int kept_pid_open(struct error *error);

/*
 * Like fork(), but the new process is no child of this one, has a session of its own and may
 * ptrace this one, which is left with every signal blocked.
 */
pid_t fork_stranger(void);

/* Closes the descriptors above standard error that tracer was started with. */
void close_inherited_files(void);

/* Of a process that has ended. False if its parent took it first, and the kernel keeps no copy. */
bool kept_pid_wait_status(int descriptor, pid_t pid, int *wait_status);
