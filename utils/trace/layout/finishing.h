/*
 * Under --keep-pid the command is over when the program is, a moment before its trace is whole.
 * The recorder marks such a trace with the program's id, and whoever comes next waits for it.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The mark lasts until the descriptor is closed. -1 on a file system without locks. */
int trace_mark_ending_with(const char *directory, pid_t program);

/* Returns at once unless the trace is marked and its program has ended. */
void trace_wait_until_finished(const char *directory);

/* `descriptor` is a pidfd. */
bool process_has_ended(int descriptor);
