/* The machine's search for system calls that code makes by itself, without the C library. */
#pragma once

#include "machine/elf.h"
#include "utils/program/binary.h"

struct bare_call {
	uint32_t number;
	uint32_t first_arguments[2]; /* one that is plainly made with another does not count */
};

typedef bool function_test(void *context, const struct code_function *function);

/*
 * True if the code names the call's number, and goes on to a system call instruction of its own or
 * at the start of a function that it calls. Of known functions, only those that pass `counts` do.
 */
bool makes_bare_system_call(struct binary *binary, struct machine_code code,
			    const struct bare_call *call, function_test *counts, void *context);
