/* A system call as both the agent and the recorder describe one. */
#pragma once

#include <linux/audit.h>

/* x8, then x0 to x5. */
#define SYSCALL_WORDS 7

#define SECCOMP_MACHINE AUDIT_ARCH_AARCH64

/* A signal's handler returns to the vDSO, and no action says otherwise. */
#define ACTION_HAS_RESTORER 0U
