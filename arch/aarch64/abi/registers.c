/* The names and numbers of registers. */
#include <ctype.h>
#include <string.h>

#include "utils/recording/abi/conventions.h"

#define FIRST_DWARF_VECTOR 64

static const uint8_t in_order[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

const struct register_order go_registers = { in_order, 16, 16 };
const struct register_order c_arguments = { in_order, 8, 8 };

/* By any of its sizes, or as Go's assembly has it. */
bool register_by_name(const char *name, size_t length, uint64_t *offset)
{
	unsigned number = 0;

	if (length < 2 || length > 3)
		return false;
	for (size_t i = 1; i < length; i++) {
		if (!isdigit((uint8_t)name[i]))
			return false;
		number = number * 10 + (unsigned)(name[i] - '0');
	}
	if (strchr("xwrXWR", name[0])) {
		*offset = general_offset(number);
		return number < REGISTER_STACK;
	}
	*offset = vector_offset(number);
	return strchr("vqdsfVQDSF", name[0]) && number < go_registers.vector_count;
}

bool argument_register_by_dwarf(enum convention convention, uint64_t number, uint64_t *offset)
{
	size_t count = (convention == CONVENTION_C ? c_arguments : go_registers).general_count;

	*offset = number < FIRST_DWARF_VECTOR ? general_offset(number)
					      : vector_offset(number - FIRST_DWARF_VECTOR);
	return number < count || number - FIRST_DWARF_VECTOR < count;
}
