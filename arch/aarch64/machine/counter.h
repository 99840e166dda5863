/* The generic timer's virtual count. */
#pragma once

#include <stdint.h>

/* The architecture makes it steady, and the same on all cores. */
#define COUNTER_CLOCK_SOURCE "arch_sys_counter"
#define GUEST_CLOCK_SOURCE COUNTER_CLOCK_SOURCE

/* Linux 6.12 gave this machine the prctl by which a thread has reading the counter fault. */
#define COUNTER_PRCTL PR_SET_TSC
#define COUNTER_PRCTL_FORBIDS PR_TSC_SIGSEGV

/* Ticks in a second, where they may be few enough for two cores to read the same; else 0. */
static inline uint64_t slow_counter_rate(void)
{
	uint64_t rate;

	__asm__("mrs %0, cntfrq_el0" : "=r"(rate));
	return rate;
}

/* The processor may do this well before or after its turn. */
static inline uint64_t read_counter(void)
{
	uint64_t count;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
	return count;
}

/* No earlier than the loads that earlier branches depend on, such as that of a lock. */
static inline uint64_t read_counter_for_note(void)
{
	__asm__ volatile("isb" : : : "memory");
	return read_counter();
}

/* No earlier than any load before it, and no later than those after it. */
static inline uint64_t read_counter_in_order(void)
{
	__asm__ volatile("dsb ishld" : : : "memory");

	uint64_t count = read_counter_for_note();

	__asm__ volatile("isb" : : : "memory");
	return count;
}
