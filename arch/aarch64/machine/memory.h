/* Pages and stacks. */
#pragma once

#include <stdint.h>

/* A kernel has pages of 4, 16 or 64 KiB. */
#define SMALLEST_PAGE 4096
#define LARGEST_PAGE 65536

#define HUGE_PAGE (2U << 20)

/*
 * A call is told from the others on its stack by an address: here, the word below the stack pointer
 * at its entry. That puts it inside its caller's frame and outside its callees'.
 */
#define CALL_ADDRESS_ZERO_BITS 3

/* A gc function without a frame still has its return address in the link register: this gives 0. */
static inline uint64_t gc_return_slot(uint64_t stack, uint64_t size)
{
	return size ? stack : 0;
}

#define PUSHED_BY_CALL 0

/* gc's signal handler saves the link register before it makes a goroutine seem to have called. */
#define PUSHED_BY_INTERRUPTION 16

/* x28 holds g in assembly too. Without cgo there is no other copy for a signal's handler. */
#define GC_ALWAYS_KEEPS_G 1
