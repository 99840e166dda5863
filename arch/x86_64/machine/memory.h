/* Pages and stacks. */
#pragma once

#include <stdint.h>

/* Protection never changes within this many aligned bytes. */
#define SMALLEST_PAGE 4096

#define HUGE_PAGE (2U << 20)

/* A call is told from the others on its stack by an address: here, that of its return address. */
#define CALL_ADDRESS_ZERO_BITS 3

/* Of the call that leaves the stack pointer at `stack` when it returns. */
static inline uint64_t address_of_call_returning_to(uint64_t stack)
{
	return stack - sizeof(uint64_t);
}

/* Of the call that has this frame pointer. */
static inline uint64_t address_of_call_with_frame(uint64_t frame)
{
	return frame + sizeof(uint64_t);
}

/* Where the stack pointer will be once a function has returned that now uses `size` bytes. */
static inline uint64_t stack_after_return(uint64_t stack, uint64_t size)
{
	return stack + size + sizeof(uint64_t);
}

/* Where the local variables of such a function end, if it is gc's: at its saved frame pointer. */
static inline uint64_t end_of_gc_locals(uint64_t stack, uint64_t size)
{
	return stack + size - sizeof(uint64_t);
}
