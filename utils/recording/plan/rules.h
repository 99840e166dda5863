/* What a function's name and kind say about tracing it. */
#pragma once

#include "utils/base/text.h"
#include "utils/recording/plan/planner.h"

/* Why the function must be left alone whatever its code is like, or NULL. */
const char *refusal_by_rule(const struct plan_file *file, const struct code_function *function);

/* Says so where a function that was asked for is left alone, and its user could not know. */
void note_refusal_by_rule(struct planner *planner, const struct plan_file *file,
			  const struct code_function *function);

/* Why it must be left alone if it is the C library's function of its name, or NULL. */
const char *refusal_as_libc(const struct plan_file *file, const struct code_function *function);

/* True for a callee that no probe may come near, or that a compiler calls for its own ends. */
bool call_is_ignored(const char *symbol);

/* False if filters, or its being noise, mean that the function would never be shown. */
bool callee_is_wanted(const struct planner *planner, const struct callee *callee);

/* As much of a function as patterns look at. */
struct function_info function_as_named(const struct plan_file *file, const char *symbol);

/* For -P: all of the program, but nothing of libgo or of the C code that gccgo links in. */
bool pattern_means_whole_program(const struct pattern *pattern);

/* False for a -P pattern without a module that is surely about the program alone. */
bool pattern_may_mean_libgo(const struct pattern *pattern);
