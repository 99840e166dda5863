/* Reads a uftrace.data directory by copying it, in memory, to a trace of our own. */
#pragma once

#include "utils/base/error.h"

struct memory_trace;

bool uftrace_is_present(const char *directory);
bool uftrace_import(const char *directory, struct memory_trace *copy, struct error *error);
