/* The machine as the agent sees it, without libc. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#include "machine/registers.h"

/* The one place where an address becomes a pointer. */
static inline void *pointer_to(uint64_t address)
{
	return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t word_at(uint64_t address)
{
	return *(const uint64_t *)pointer_to(address);
}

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

/* `place` is what gc_find_g_load() gave, or in gccgo the offset of a thread-local variable. */
static inline uint64_t read_current_g(int32_t place)
{
	return thread_word(place);
}

static inline uint64_t stack_pointer(const struct registers *registers)
{
	return registers->general[REGISTER_RSP];
}

static inline uint64_t frame_pointer(const struct registers *registers)
{
	return registers->general[REGISTER_RBP];
}

static inline uint64_t return_address(const struct registers *registers)
{
	return word_at(stack_pointer(registers));
}

/* A frame pointer addresses the caller's frame pointer, then the return address. */
static inline uint64_t *return_slot_of_frame(uint64_t frame)
{
	return pointer_to(frame + 8);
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

static inline uint64_t c_argument(const struct registers *registers, size_t index)
{
	return registers->general[c_argument_register(index)];
}

static inline void set_c_result(struct registers *registers, uint64_t result)
{
	registers->general[REGISTER_RAX] = result;
}

/* In gc, results use the registers of arguments. */
static inline uint64_t gc_argument(const struct registers *registers, size_t index)
{
	return registers->general[gc_argument_register(index)];
}

static inline uint64_t stack_argument_address(const struct registers *registers, size_t offset)
{
	return stack_pointer(registers) + 8 + offset;
}

static inline uint64_t *context_pc(ucontext_t *context)
{
	return (uint64_t *)&context->uc_mcontext.gregs[REG_RIP];
}

static inline uint64_t context_sp(const ucontext_t *context)
{
	return (uint64_t)context->uc_mcontext.gregs[REG_RSP];
}

/* Copies, and returns true; a fault within it is to go on at guarded_copy_failed. */
bool guarded_copy(void *to, uint64_t from, size_t size) __attribute__((visibility("hidden")));
extern const uint8_t guarded_copy_failed[] __attribute__((visibility("hidden")));
