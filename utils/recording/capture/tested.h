/* For `record --where`: the values that the condition names, and its test in the probe. */
#pragma once

#include "utils/recording/capture/program.h"
#include "utils/recording/capture/selection.h"
#include "utils/trace/values/condition.h"

/* What the functions that were planned so far have, as sets of the condition's paths by index. */
struct tested_paths {
	const struct condition *condition;
	uint64_t arguments, results;
	const char *example; /* a function and its arguments, for an error */
};

/* Adds to `chosen` what the condition names and those arguments do not reach. */
void tested_add_arguments(struct tested_paths *tested, const struct selector *selector,
			  const struct program_settings *settings, slot_list *chosen);

/* The program with the test; or as it is, if the function has nothing that is named. */
const struct capture_program *tested_program(struct tested_paths *tested, const char *function,
					     const struct capture_program *program,
					     const struct signature *signature,
					     struct type_pool *pool);

/* Refuses a path that none of those functions has as an argument. */
bool tested_check(const struct tested_paths *tested, struct error *error);
