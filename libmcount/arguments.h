/* Reads a probed call from the registers that its probe has saved. */
#pragma once

#include "machine/agent.h"

static inline uint64_t stack_pointer(const struct registers *registers)
{
	return registers->general[REGISTER_STACK];
}

static inline uint64_t frame_pointer(const struct registers *registers)
{
	return registers->general[REGISTER_FRAME];
}

/* A frame pointer addresses the caller's frame pointer, then the return address. */
static inline uint64_t *return_slot_of_frame(uint64_t frame)
{
	return pointer_to(frame + 8);
}

static inline uint64_t c_argument(const struct registers *registers, size_t index)
{
	return registers->general[c_argument_register(index)];
}

static inline void set_c_result(struct registers *registers, uint64_t result)
{
	registers->general[REGISTER_C_RESULT] = result;
}

/* In gc, results use the registers of arguments. */
static inline uint64_t gc_argument(const struct registers *registers, size_t index)
{
	return registers->general[gc_argument_register(index)];
}

static inline uint64_t gc_stack_argument(const struct registers *registers, size_t offset)
{
	return stack_pointer(registers) + FIRST_STACK_ARGUMENT + GC_ARGUMENT_GAP + offset;
}

/* Of gc's function for system calls: the number and the arguments, or at its return the results. */
static inline uint64_t gc_call_word(const struct registers *registers, size_t index, bool is_result)
{
	const size_t argument_count = 7;

	if (!GC_SYSTEM_CALL_USES_STACK)
		return gc_argument(registers, index);
	return word_at(gc_stack_argument(registers,
					 (is_result * argument_count + index) * sizeof(uint64_t)));
}
