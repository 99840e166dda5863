/* Finds system calls that code makes by itself, and not through the C library. */
#pragma once

#include "utils/binary/binary.h"

typedef bool function_test(void *context, const struct code_function *function);

/*
 * True if some code names the number, and goes on to a system call instruction of its own or at
 * the start of a function that it calls. Only those in functions that pass `counts` do.
 */
bool makes_bare_system_call(struct binary *binary, uint32_t number, function_test *counts,
			    void *context);
