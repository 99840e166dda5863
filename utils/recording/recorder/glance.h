/* Makes a trace of one moment of a running Go process: its goroutines, and nothing else. */
#pragma once

#include <sys/types.h>

#include "utils/base/error.h"

/* The key of the fact that says for how long the process was stopped. */
#define PAUSE_FACT "pause"

/* The process is not changed. */
bool glance_at(pid_t pid, const char *directory, struct error *error);
