/* Runs the user's pager. */
#pragma once

#include <sys/types.h>

/* Sets *descriptor to the pager's input. Returns 0, and leaves it, if there is no pager. */
pid_t pager_start(int *descriptor);

/* Closes its input and waits for the user to leave it. */
void pager_finish(pid_t pager, int descriptor);
