/* Finds what the addresses in payloads stand for: Go's dynamic types, and functions. */
#pragma once

#include "utils/base/map.h"
#include "utils/recording/capture/plan.h"

/* All zeros is an empty one. */
struct annotator {
	struct map keys; /* by the binary and the address in it */
	uint64_t last_key;
};

void annotator_run(struct annotator *annotator, uint32_t fixed_size,
		   const struct value_annotation *annotation);
void annotator_free(struct annotator *annotator);

/* Stands for an address of a binary as the key of a map. */
static inline uint64_t binary_address_key(const struct binary *binary, uint64_t address)
{
	return (uintptr_t)binary * UINT64_C(0x9e3779b97f4a7c15) + address;
}
