/* A system call as both the agent and the recorder describe one. */
#pragma once

#include <linux/audit.h>

/* The number, then the six arguments. */
#define SYSCALL_WORDS 7

/* How a seccomp filter is told the machine. */
#define SECCOMP_MACHINE AUDIT_ARCH_X86_64

/* The flag of a signal's action that names the code to which its handler returns. */
#define ACTION_HAS_RESTORER 0x04000000U
