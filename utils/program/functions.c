/* Questions about functions, passed to the reader of the binary's toolchain. */
#include "utils/program/internal.h"

const struct code_function *binary_functions(struct binary *binary, size_t *count)
{
	if (!binary->functions_listed)
		binary->reader->list_functions(binary, &binary->functions);
	binary->functions_listed = true;
	*count = binary->functions.count;
	return binary->functions.items;
}

static const struct code_function *function_below(struct binary *binary, uint64_t address)
{
	size_t count;

	/* Hooking a few of libgo's functions must not cost the listing of 21,000. */
	if (!binary->functions_listed && binary->is_library && !binary->pclntab)
		return binary_is_code(binary, address) ? native_function_below(binary, address)
						       : NULL;

	const struct code_function *functions = binary_functions(binary, &count);
	size_t index = last_at_or_below(functions, count, sizeof(*functions), address);

	return index < count ? &functions[index] : NULL;
}

const struct code_function *binary_function_at(struct binary *binary, uint64_t address)
{
	const struct code_function *function = function_below(binary, address);

	return function && address - function->address < function->size ? function : NULL;
}

const struct code_function *binary_c_function_at(struct binary *binary, uint64_t address)
{
	const struct code_function *function = binary->pclntab && binary_is_code(binary, address)
						       ? native_function_below(binary, address)
						       : NULL;

	return function && address - function->address < function->size ? function : NULL;
}

struct code_function binary_sizeless_function_at(struct binary *binary, uint64_t address)
{
	size_t count = 0;
	const struct code_function *functions = binary_functions(binary, &count);
	size_t index = last_at_or_below(functions, count, sizeof(*functions), address);
	struct code_function function = { 0 };

	if (index < count && index + 1 < count && !functions[index].size) {
		function = functions[index];
		function.size = (uint32_t)(functions[index + 1].address - function.address);
	}
	return function;
}

bool binary_find_symbol(struct binary *binary, const char *symbol, struct binary_symbol *found)
{
	return binary->reader->find_symbol(binary, symbol, found);
}

struct source_line binary_function_source(struct binary *binary,
					  const struct code_function *function)
{
	return binary->reader->function_source(binary, function->address);
}

size_t binary_frames_at(struct binary *binary, uint64_t address, struct source_frame *frames,
			size_t capacity)
{
	return capacity ? binary->reader->frames_at(binary, address, frames, capacity) : 0;
}

void binary_visit_inlined(struct binary *binary, inlined_visitor *visit, void *context)
{
	binary->reader->visit_inlined(binary, visit, context);
}

void binary_landing_sites(struct binary *binary, const struct code_function *function,
			  address_list *sites)
{
	binary->reader->landing_sites(binary, function, sites);
}

enum frame_state binary_frame_state(struct binary *binary, uint64_t address)
{
	return binary->reader->frame_state(binary, address);
}
