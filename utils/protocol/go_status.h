/* The numbers in Go's runtimes that the hooks act on. gc's are verified in each binary. */
#pragma once

#include <stdint.h>

enum goroutine_status {
	STATUS_RUNNABLE = 1,
	STATUS_RUNNING,
	STATUS_SYSCALL,
	STATUS_WAITING,
	STATUS_DEAD = 6,
	/* No hook acts on the rest. */
	STATUS_COPYING_STACK = 8,
	STATUS_PREEMPTED, /* gccgo's means that it is leaving a system call */
	STATUS_LEAKED,	  /* waiting, and the collector has found that it always will */
	STATUS_BEING_SCANNED = 0x1000, /* a flag */
};

/* gc stores this in g.stackguard0, which follows g.stack, from before a fork until after it. */
#define GC_STACK_FORK ((uint64_t)-1234)
