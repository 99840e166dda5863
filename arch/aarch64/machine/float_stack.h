/* There is no stack of floats here: a long double comes in a vector register. */
#pragma once

#include <stdint.h>

/* No capture program has the step that calls this. */
static inline void copy_float_stack(const uint8_t *to, uint32_t offset, uint32_t size)
{
	(void)to, (void)offset, (void)size;
}
