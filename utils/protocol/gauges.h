/* The figures of a process that -T FUNC@read=GAUGE takes at a call's entry and exit. */
#pragma once

#include <stdint.h>

enum gauge {
	GAUGE_MEMORY,	   /* in KiB: mapped, resident, and resident but shared */
	GAUGE_PAGE_FAULTS, /* major, minor */
	GAUGE_COUNT,
};

/* A set of gauges is a byte of these bits. */
#define GAUGE_BIT(gauge) (1U << (gauge))
#define ALL_GAUGES (GAUGE_BIT(GAUGE_COUNT) - 1)

#define MAX_GAUGE_VALUES 3

enum gauge_failure {
	GAUGE_WAS_READ,
	GAUGE_FORBIDDEN,  /* by a seccomp filter */
	GAUGE_UNANSWERED, /* by the recorder */
	GAUGE_UNREADABLE, /* the kernel refused */
	GAUGE_NO_ENTRY,	  /* of a difference: there is nothing to subtract */
	GAUGE_NO_EXIT,	  /* likewise: no probe read it where the call ended */
};

struct gauge_reading {
	uint32_t failure; /* enum gauge_failure; with any, the values mean nothing */
	int64_t values[MAX_GAUGE_VALUES];
};

/* As uftrace spells them. */
static inline const char *gauge_name(enum gauge gauge)
{
	return gauge == GAUGE_MEMORY ? "proc/statm" : "page-fault";
}

static inline uint32_t gauge_value_count(enum gauge gauge)
{
	return gauge == GAUGE_MEMORY ? 3 : 2;
}
