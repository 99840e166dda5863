/* Finds the runs of one Go test in a trace, as go test -count=N makes them. */
#pragma once

#include "utils/trace/read/reader.h"

struct test_runs {
	size_t passed, failed, skipped;
	/* Of the first that passed, and of the first that failed. */
	size_t numbers[2]; /* from 1 */
	bool *members[2];  /* by task, for the caller to free */
};

void test_runs_find(struct test_runs *runs, struct trace *trace, const char *test);
bool trace_has_test(const struct trace *trace, const char *test);
