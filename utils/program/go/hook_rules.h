/* The functions of Go's runtime at which the agent looks. */
#pragma once

#include "utils/program/hook_rule.h"

extern const struct hook_rule go_hook_rules[];

/* A gc program's own system calls pass through one of the first, or up to Go 1.18 the second. */
extern const char *const go_system_calls[3], *const older_go_system_calls[5];

/* Later versions have these too, but not in assembly. */
#define OLDER_SYSTEM_CALL_PREFIX "syscall."
