/* The signature of a gc function that has no DWARF, as far as the rest of the binary tells it. */
#pragma once

#include "utils/recording/abi/abi.h"
#include "utils/recording/capture/descriptor_types.h"

/* Its slots are typed or raw. Where any is raw, the results are not known. */
void stripped_function_read(struct descriptor_types *types, struct binary *binary,
			    const struct code_function *function, enum convention convention,
			    struct prototype *prototype);
