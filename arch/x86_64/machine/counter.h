/* The processor's own clock. */
#pragma once

#include <stdint.h>

/* The kernel picks this clock source only where the counter is steady and the same on all cores. */
#define COUNTER_CLOCK_SOURCE "tsc"
#define GUEST_CLOCK_SOURCE "kvm-clock"

/* The prctl by which a thread has reading the counter fault. */
#define COUNTER_PRCTL PR_SET_TSC
#define COUNTER_PRCTL_FORBIDS PR_TSC_SIGSEGV

/* Ticks in a second, where they may be few enough for two cores to read the same; else 0. */
static inline uint64_t slow_counter_rate(void)
{
	return 0;
}

static inline uint64_t read_counter(void)
{
	return __builtin_ia32_rdtsc();
}

/* Late enough, since handing a goroutine over takes a locked instruction and a missed cache. */
static inline uint64_t read_counter_for_note(void)
{
	return read_counter();
}

/* No earlier than the loads before it, and no later than those after it. */
static inline uint64_t read_counter_in_order(void)
{
	uint32_t low, high;

	__asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}
