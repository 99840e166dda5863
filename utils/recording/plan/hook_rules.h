/* Which functions of libc, libgcc, the loader and Go's runtime get hooks. */
#pragma once

#include "utils/program/hook_rule.h"
#include "utils/recording/plan/planner.h"

/* The first for NULL, and NULL after the last: those of C, and then those of Go. */
const struct hook_rule *next_hook_rule(const struct hook_rule *rule);

/* The IN_* conditions that the file meets. */
uint32_t roles_in_process(const struct plan_file *file, enum runtime runtime);

/* The first of the symbols that exists. */
bool find_function(const struct plan_file *file, const char *const *symbols, size_t count,
		   struct code_function *function);

/* Those of -pg's start-up and clean-up, which are made to return at once. */
#define PROFILER_FUNCTIONS 2
size_t find_profiler_functions(const struct plan_file *file,
			       struct code_function found[PROFILER_FUNCTIONS]);

/* The functions that a gc program's own system calls pass through. */
struct go_system_calls {
	struct code_function functions[5];
	size_t count;
	enum hook hook;
	bool are_all_known;
};

struct go_system_calls find_go_system_calls(const struct plan_file *file);
