/* A binary's DWARF, its own or that of its separate debug file. All lives as long as the binary. */
#pragma once

#include <elfutils/libdw.h>

#include "utils/program/binary.h"

/* NULL where there is none. The first call inflates compressed sections, which may take long. */
Dwarf *binary_dwarf(struct binary *binary);

/*
 * The DW_TAG_subprogram whose code holds `address`; only that compile unit is read. It may be the
 * concrete copy of an inlined or cloned function, so read it with dwarf_attr_integrate().
 */
bool binary_function_die(struct binary *binary, uint64_t address, Dwarf_Die *die);

/* The entry of the function that starts at `address`. Returns where DWARF has it start, or 0. */
uint64_t binary_entry_die(struct binary *binary, uint64_t address, Dwarf_Die *die);
