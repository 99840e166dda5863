/* The text files of a uftrace.data directory, line by line. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "utils/trace/model/model.h"

/* The whole file with a zero byte after it, for the caller to free; empty if it is unreadable. */
struct bytes text_load(const char *directory, const char *name);

/* Cuts the next line off *rest. NULL at the end. */
char *text_next_line(char **rest);

/* What follows `start` if the line begins with it, or NULL. */
const char *text_after(const char *line, const char *start);

/* SECONDS.NANOSECONDS as nanoseconds. */
uint64_t text_time(const char *text);
