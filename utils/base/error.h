/* A failure as a value: library code describes it, and only a command prints it. */
#pragma once

#include <stdbool.h>

#include "utils/base/compiler.h"

/* One line that names the object, the cause and the way out. */
struct error {
	char message[1024];
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Describes the failure and yields false, for `return fail(error, ...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)
