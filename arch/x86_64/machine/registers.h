/* The registers that a probe saves for a hook or a capture. */
#pragma once

#include <stdint.h>

/* In the order of their hardware numbers. */
enum general_register {
	REGISTER_RAX,
	REGISTER_RCX,
	REGISTER_RDX,
	REGISTER_RBX,
	REGISTER_RSP,
	REGISTER_RBP,
	REGISTER_RSI,
	REGISTER_RDI,
	REGISTER_R8,
	REGISTER_R9,
	REGISTER_R10,
	REGISTER_R11,
	REGISTER_R12,
	REGISTER_R13,
	REGISTER_R14,
	REGISTER_R15,
};

#define REGISTER_STACK REGISTER_RSP
#define REGISTER_FRAME REGISTER_RBP
#define REGISTER_C_RESULT REGISTER_RAX

/* From the stack pointer at a function's first instruction. */
#define FIRST_STACK_ARGUMENT 8

/* gc's first one lies so much further. */
#define GC_ARGUMENT_GAP 0

#define GC_ARGUMENT_REGISTERS 24

/* For help and errors. */
#define EXAMPLE_SECOND_ARGUMENT "%rsi"
#define EXAMPLE_REGISTERS "%rdi, %rax+rbx, %xmm0"

/* The saved stack pointer points at the return address of the probed call. */
struct registers {
	uint64_t general[16];
	uint64_t vector[16][2]; /* saved only where asked for */
};
