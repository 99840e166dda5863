/* Adds to a Go function's values those that its signature hides: see OPERAND_MARK. */
#pragma once

#include "utils/program/binary.h"
#include "utils/recording/abi/abi.h"
#include "utils/recording/capture/dwarf_types.h"

/* `values` are all of its arguments and all of its results, with direct places. */
void operands_add(struct dwarf_types *types, struct binary *binary, const char *symbol,
		  enum convention convention, slot_list values[2]);
