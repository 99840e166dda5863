/* Where DWARF says a parameter is at its function's first instruction. */
#pragma once

#include <elfutils/libdw.h>

#include "utils/recording/abi/abi.h"

/* Unknown unless every piece is a register, a stack argument or a constant. */
struct place dwarf_place_at_entry(Dwarf_Die *function, Dwarf_Die *parameter, uint64_t entry,
				  enum convention convention, uint64_t size);
