/* Stops tracer when its program stops, since the shell sees only tracer. */
#pragma once

#include <sys/types.h>

/* Returns once either of the two has been continued, and then both run. */
void stop_with_program(pid_t program, int stop_signal);
