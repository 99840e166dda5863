/* Reads the traced program's memory through a pointer that may be wild. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False, and never a fault that the program sees, if any byte is unreadable. */
bool agent_read(void *to, uint64_t from, size_t size);

/* For what the program is handing to the kernel, which is trusted if it cannot be checked. */
bool read_call_argument(void *to, uint64_t from, size_t size);

/* Go's runtime is about to map this part of its heap. */
void note_heap_growth(uint64_t start, uint64_t size);

/* The program is about to protect this memory from reads. */
void note_unreadable(uint64_t start, uint64_t size);
