/* The x87 registers, in which C returns a long double. Neither probes nor the agent change them. */
#pragma once

#include <stdint.h>

/*
 * The registers lie 16 bytes apart, the top of their stack first. Unlike a load, fxsave raises no
 * exception and leaves the status word alone. Only the few who call this pay for its room.
 */
static __attribute__((noinline)) void copy_float_stack(uint8_t *to, uint32_t offset, uint32_t size)
{
	const uint32_t first_register = 32;
	_Alignas(16) volatile uint8_t state[512];

	__asm__ volatile("fxsave %0" : "=m"(state));
	for (uint32_t done = 0; done < size; done++)
		to[done] = state[first_register + offset + done];
}
