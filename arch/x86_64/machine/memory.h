/* Pages and stacks. */
#pragma once

#include <stdint.h>

/* Protection never changes within this many aligned bytes. */
#define SMALLEST_PAGE 4096
#define LARGEST_PAGE 4096

#define HUGE_PAGE (2U << 20)

/* A call is told from the others on its stack by an address: here, that of its return address. */
#define CALL_ADDRESS_ZERO_BITS 3

/* Of a gc function that now uses `size` bytes of stack: where its return address is. */
static inline uint64_t gc_return_slot(uint64_t stack, uint64_t size)
{
	return stack + size;
}

/* What a call itself puts on the stack. */
#define PUSHED_BY_CALL 8

/* What gc's signal handler adds to that when it makes a goroutine seem to have called. */
#define PUSHED_BY_INTERRUPTION 0

/* Whether gc's register for g holds it in assembly too, and is where a signal's handler looks. */
#define GC_ALWAYS_KEEPS_G 0
