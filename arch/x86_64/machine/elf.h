/* What reading a binary must know of the machine. */
#pragma once

#include <elf.h>

#include "machine/memory.h"
#include "utils/program/code_shapes.h"

#define MACHINE_NAME "x86-64"
#define MACHINE_ELF_NUMBER EM_X86_64

/* Where GNU's linkers put a program that is not position-independent. */
#define USUAL_FIXED_BASE 0x400000

/* Every instruction's size is a multiple of this. */
#define INSTRUCTION_UNIT 1

#define RELOCATION_RELATIVE R_X86_64_RELATIVE
#define RELOCATION_RESOLVED R_X86_64_IRELATIVE
#define RELOCATION_ABSOLUTE R_X86_64_64
#define RELOCATION_COPY R_X86_64_COPY
#define RELOCATION_GOT_SLOT R_X86_64_GLOB_DAT
#define RELOCATION_PLT_SLOT R_X86_64_JUMP_SLOT

/* On entry to a function the canonical frame address is this register plus this offset. */
#define ENTRY_CFA_REGISTER 7
#define ENTRY_CFA_OFFSET 8

#define UNWIND_DATA_SHOWS_EPILOGUES 1

/* clang's -fbasic-block-sections starts a part at the very end of the one before. */
#define PARTS_MAY_FOLLOW_AT_ONCE 1

static inline bool names_veneer(const char *symbol)
{
	(void)symbol;
	return false;
}
