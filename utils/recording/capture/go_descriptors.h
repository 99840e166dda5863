/* Turns Go's run-time type descriptors into the types of captured values. */
#pragma once

#include "utils/protocol/go_descriptor.h"
#include "utils/recording/capture/plan.h"
#include "utils/trace/values/type.h"

struct binary_address {
	struct binary *binary;
	uint64_t address;
};

/* False, or zero, where the file has no such bytes. */
bool descriptor_read(struct binary_address at, uint64_t offset, void *to, size_t size);
uint64_t descriptor_word(struct binary_address at, uint64_t offset);

/* A pointer is one that is not followed. */
enum value_kind descriptor_value_kind(enum go_kind kind, uint64_t size);

/* The type of an interface's second word when it holds this type; NULL if that is no type. */
const struct value_type *go_descriptor_holder(struct value_modules modules,
					      struct binary_address descriptor,
					      struct type_pool *pool);
