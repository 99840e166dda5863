/* The names and numbers of registers. */
#include <string.h>
#include <strings.h>

#include "utils/recording/abi/conventions.h"

#define FIRST_DWARF_VECTOR 17

static const char *const general_names[] = {
	"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
	"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"
};
static const char *const vector_names[] = { "xmm0",  "xmm1",  "xmm2",  "xmm3",	"xmm4",
					    "xmm5",  "xmm6",  "xmm7",  "xmm8",	"xmm9",
					    "xmm10", "xmm11", "xmm12", "xmm13", "xmm14" };

static const uint8_t in_dwarf_order[] = { REGISTER_RAX, REGISTER_RDX, REGISTER_RCX, REGISTER_RBX,
					  REGISTER_RSI, REGISTER_RDI, REGISTER_RBP, REGISTER_RSP,
					  REGISTER_R8,	REGISTER_R9,  REGISTER_R10, REGISTER_R11 };

static const uint8_t go_order[] = { REGISTER_RAX, REGISTER_RBX, REGISTER_RCX,
				    REGISTER_RDI, REGISTER_RSI, REGISTER_R8,
				    REGISTER_R9,  REGISTER_R10, REGISTER_R11 };

const struct register_order go_registers = { go_order, COUNT_OF(go_order), 15 };

static int find_name(const char *const *names, size_t count, const char *name, size_t length)
{
	for (size_t i = 0; i < count; i++)
		if (strlen(names[i]) == length && strncasecmp(names[i], name, length) == 0)
			return (int)i;
	return -1;
}

bool register_by_name(const char *name, size_t length, uint64_t *offset)
{
	int general = find_name(general_names, COUNT_OF(general_names), name, length);
	int vector = find_name(vector_names, COUNT_OF(vector_names), name, length);

	*offset = general >= 0 ? general_offset(general) : vector_offset(MAX(vector, 0));
	return general >= 0 || vector >= 0;
}

bool argument_register_by_dwarf(enum convention convention, uint64_t number, uint64_t *offset)
{
	const struct register_order *order =
		convention == CONVENTION_C ? &c_arguments : &go_registers;

	if (number >= FIRST_DWARF_VECTOR && number - FIRST_DWARF_VECTOR < order->vector_count) {
		*offset = vector_offset(number - FIRST_DWARF_VECTOR);
		return true;
	}
	if (number >= COUNT_OF(in_dwarf_order))
		return false;
	*offset = general_offset(in_dwarf_order[number]);
	return memchr(order->general, in_dwarf_order[number], order->general_count);
}
