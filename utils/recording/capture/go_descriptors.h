/* Turns Go's run-time type descriptors into the types of captured values. */
#pragma once

#include "utils/recording/capture/plan.h"
#include "utils/trace/values/type.h"

struct binary_address {
	struct binary *binary;
	uint64_t address;
};

/* The type of an interface's second word when it holds this type; NULL if that is no type. */
const struct value_type *go_descriptor_holder(struct value_modules modules,
					      struct binary_address descriptor,
					      struct type_pool *pool);
