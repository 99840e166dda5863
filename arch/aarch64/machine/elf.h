/* What reading a binary must know of the machine. */
#pragma once

#include <elf.h>
#include <string.h>

#include "machine/memory.h"
#include "utils/program/code_shapes.h"

#define MACHINE_NAME "aarch64"
#define MACHINE_ELF_NUMBER EM_AARCH64

#define USUAL_FIXED_BASE 0x400000

#define INSTRUCTION_UNIT 4

#define RELOCATION_RELATIVE R_AARCH64_RELATIVE
#define RELOCATION_RESOLVED R_AARCH64_IRELATIVE
#define RELOCATION_ABSOLUTE R_AARCH64_ABS64
#define RELOCATION_COPY R_AARCH64_COPY
#define RELOCATION_GOT_SLOT R_AARCH64_GLOB_DAT
#define RELOCATION_PLT_SLOT R_AARCH64_JUMP_SLOT

/* On entry to a function the canonical frame address is the stack pointer itself. */
#define ENTRY_CFA_REGISTER 31
#define ENTRY_CFA_OFFSET 0

/* LLVM before 15 leaves epilogues out: see patch/frames.c. */
#define UNWIND_DATA_SHOWS_EPILOGUES 0

/* What starts at the very end of a function is the next function, since few need padding. */
#define PARTS_MAY_FOLLOW_AT_ONCE 0

/* Of one instruction that the linker has moved out of a function, to avoid an erratum. */
static inline bool names_veneer(const char *symbol)
{
	return !strncmp(symbol, "e843419@", 8) || !strncmp(symbol, "__erratum_835769_", 17) ||
	       !strncmp(symbol, "__CortexA53843419_", 18);
}
