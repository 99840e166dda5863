/* A function's arguments and results from its DWARF: their names, types and places. */
#pragma once

#include "utils/recording/abi/abi.h"
#include "utils/recording/capture/dwarf_types.h"

/* False if DWARF does not describe the function, or its language has an unknown convention. */
bool dwarf_function_read(struct dwarf_types *types, struct binary *binary,
			 const struct code_function *function, enum convention convention,
			 struct prototype *prototype);

/* An enum of the function's compile unit, or NULL. */
const struct value_type *dwarf_function_enum(struct dwarf_types *types, uint64_t address,
					     const char *name);
