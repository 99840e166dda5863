/* Addresses in the traced process, as the agent uses them. */
#pragma once

#include <stdint.h>

/* The one place where an address becomes a pointer. */
static inline void *pointer_to(uint64_t address)
{
	return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t word_at(uint64_t address)
{
	return *(const uint64_t *)pointer_to(address);
}
