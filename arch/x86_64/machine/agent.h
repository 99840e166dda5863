/* The machine as the agent sees it, without libc. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#include "machine/registers.h"
#include "utils/protocol/addresses.h"

/* gc's one function for system calls takes them in registers. */
#define GC_SYSTEM_CALL_USES_STACK 0

static inline void prefetch_for_writing(const void *address)
{
	__asm__("prefetchw (%0)" : : "r"(address));
}

static inline void relax_processor(void)
{
	__asm__ volatile("pause" : : : "memory");
}

/* Returns a negative errno on failure. */
static inline long system_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
			       uint64_t e, uint64_t f)
{
	register uint64_t r10 __asm__("r10") = d;
	register uint64_t r8 __asm__("r8") = e;
	register uint64_t r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

static inline uint64_t thread_word(int64_t offset)
{
	uint64_t value;

	__asm__ volatile("mov %%fs:(%1), %0" : "=r"(value) : "r"(offset));
	return value;
}

static inline uint64_t thread_pointer(void)
{
	return thread_word(0);
}

/* After writing what may be code. Here the processor sees to that. */
static inline void publish_code(uint64_t start, uint64_t size)
{
	(void)start, (void)size;
}

/* `place` is what gc_find_g_load() gave. */
static inline uint64_t read_gc_g(int32_t place)
{
	return thread_word(place);
}

static inline uint64_t return_address(const struct registers *registers)
{
	return word_at(registers->general[REGISTER_RSP]);
}

/* Of the gc call that has this frame pointer, on a stack that ends at `high`. */
static inline uint64_t address_of_call_with_frame(uint64_t frame, uint64_t high)
{
	(void)high;
	return frame + sizeof(uint64_t);
}

/* Of the first four integer arguments in C and gccgo, a hexadecimal digit each. */
static inline size_t c_argument_register(size_t index)
{
	return (REGISTER_RDI | REGISTER_RSI << 4 | REGISTER_RDX << 8 | REGISTER_RCX << 12) >>
		       4 * index &
	       15;
}

static inline size_t gc_argument_register(size_t index)
{
	return (REGISTER_RAX | REGISTER_RBX << 4 | REGISTER_RCX << 8 | REGISTER_RDI << 12) >>
		       4 * index &
	       15;
}

/* In glibc. */
#define SWAPCONTEXT_CALLS_SETCONTEXT 0

static inline uint64_t *context_pc(ucontext_t *context)
{
	return (uint64_t *)&context->uc_mcontext.gregs[REG_RIP];
}

static inline uint64_t context_sp(const ucontext_t *context)
{
	return (uint64_t)context->uc_mcontext.gregs[REG_RSP];
}
