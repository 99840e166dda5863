/* --nest-libcall: whose library calls are shown, besides the program's. */
#pragma once

#include "utils/recording/plan/planner.h"

bool file_nests_library_calls(const struct plan_file *file);

/* For a function of such a file. */
bool function_nests_library_calls(const struct plan_file *file,
				  const struct code_function *function);
