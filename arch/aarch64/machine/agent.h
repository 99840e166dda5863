/* The machine as the agent sees it, without libc. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

#include "machine/registers.h"
#include "utils/protocol/addresses.h"

/* gc's one function for system calls is assembly of the older convention. */
#define GC_SYSTEM_CALL_USES_STACK 1

static inline void prefetch_for_writing(const void *address)
{
	__builtin_prefetch(address, 1);
}

/* On most cores `yield` takes no time at all. */
static inline void relax_processor(void)
{
	__asm__ volatile("isb" : : : "memory");
}

/* Returns a negative errno on failure. */
static inline long system_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
			       uint64_t e, uint64_t f)
{
	register uint64_t x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
	register uint64_t x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
	register long x8 __asm__("x8") = number;

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
			 : "memory");
	return (long)x0;
}

static inline uint64_t thread_pointer(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}

static inline uint64_t thread_word(int64_t offset)
{
	return word_at(thread_pointer() + (uint64_t)offset);
}

/*
 * After writing what may be code, which is fetched through a cache of its own. Both steps reach
 * every core, but only this one's pipeline is emptied: the others may run the old code a little
 * longer.
 */
static inline void publish_code(uint64_t start, uint64_t size)
{
	uint64_t caches;

	__asm__("mrs %0, ctr_el0" : "=r"(caches));

	uint64_t data_line = 4U << (caches >> 16 & 15), code_line = 4U << (caches & 15);

	for (uint64_t line = start & -data_line; line < start + size; line += data_line)
		__asm__ volatile("dc cvau, %0" : : "r"(line) : "memory");
	__asm__ volatile("dsb ish" : : : "memory");
	for (uint64_t line = start & -code_line; line < start + size; line += code_line)
		__asm__ volatile("ic ivau, %0" : : "r"(line) : "memory");
	__asm__ volatile("dsb ish; isb" : : : "memory");
}

/* The agent is built to leave this register alone. A probe in C code loads it from `place`. */
static inline uint64_t read_gc_g(int32_t place)
{
	uint64_t g;

	(void)place;
	__asm__("mov %0, x28" : "=r"(g));
	return g;
}

/* Without the signature that it may carry. */
static inline uint64_t return_address(const struct registers *registers)
{
	register uint64_t link __asm__("x30") = registers->general[REGISTER_LINK];

	__asm__("hint 7" : "+r"(link)); /* xpaclri */
	return link;
}

/*
 * Of the gc call that has this frame pointer, on a stack that ends at `high`. A frame pointer lies
 * a word below the stack pointer, so the caller's is that address. A goroutine's first function has
 * no caller, and starts at a fixed depth.
 */
static inline uint64_t address_of_call_with_frame(uint64_t frame, uint64_t high)
{
	const uint64_t first_depth = 48;

	return word_at(frame) ? word_at(frame) : high - first_depth - sizeof(uint64_t);
}

static inline size_t c_argument_register(size_t index)
{
	return index;
}

static inline size_t gc_argument_register(size_t index)
{
	return index;
}

/* In glibc. */
#define SWAPCONTEXT_CALLS_SETCONTEXT 1

static inline uint64_t *context_pc(ucontext_t *context)
{
	return (uint64_t *)&context->uc_mcontext.pc;
}

static inline uint64_t context_sp(const ucontext_t *context)
{
	return context->uc_mcontext.sp;
}
