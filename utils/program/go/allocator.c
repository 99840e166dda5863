/* Finds the runtime's allocating functions and its size classes. */
#include "utils/program/go/allocator.h"

#include "machine/memory.h"
#include "utils/base/text.h"

static bool take_table(const uint8_t *table, const uint8_t *end, struct go_size_classes *classes)
{
	size_t next = 0;

	for (uint16_t size = 0; size < GO_LARGEST_SMALL; table += sizeof(size)) {
		if (table + sizeof(size) > end)
			return false;
		memcpy(&size, table, sizeof(size));
		if (size > GO_LARGEST_SMALL || size < next * GO_SMALLEST_CLASS)
			return false;
		while (next * GO_SMALLEST_CLASS <= size)
			classes->sizes[next++] = size;
	}
	return next == COUNT_OF(classes->sizes);
}

/* A stripped binary names no data, but the table is known by how it starts and ends. */
bool go_size_classes_read(struct binary *binary, struct go_size_classes *classes)
{
	static const uint16_t start[] = { 0, 8, 16, 24, 32, 48, 64, 80 };
	const struct binary_info *info = binary_info(binary);

	for (uint64_t address = info->start; address < info->end;) {
		size_t size = 0;
		const uint8_t *next = binary_bytes(binary, address, &size);
		const uint8_t *end = next ? next + size : NULL;

		address = next && size ? address + size
				       : ALIGN_UP(address + 1, (uint64_t)SMALLEST_PAGE);
		for (; next && (next = memmem(next, (size_t)(end - next), start, sizeof(start)));
		     next++)
			if (take_table(next, end, classes))
				return true;
	}
	return false;
}

bool go_allocates_headers(struct binary *binary)
{
	struct binary_symbol unused;

	return binary_find_symbol(binary, "runtime.(*mspan).typePointersOfUnchecked", &unused);
}

void go_list_allocators(struct binary *binary, text_list *symbols)
{
	static const char *const by_size[] = {
		"runtime.mallocgcSmallNoScanSC*",
		"runtime.mallocgcSmallScanNoHeader*",
		"runtime.mallocgcTinySC*",
		"runtime.mallocgcTinySize*",
		"runtime.mallocgcTiny",
		"runtime.mallocgcSmallNoscan",
		"runtime.mallocgcSmallScanHeader",
		"runtime.mallocgcLarge",
	};
	struct binary_symbol unused;
	size_t count = 0;

	/* With a function for each size, compiled code calls those and passes by the general one.
	 */
	if (binary_info(binary)->runtime != RUNTIME_GC ||
	    !binary_find_symbol(binary, "runtime.mallocgcSmallNoScanSC2", &unused)) {
		vector_push(symbols, "runtime.mallocgc");
		return;
	}

	const struct code_function *functions = binary_functions(binary, &count);

	for (size_t i = 0; i < count; i++)
		if (IS_LISTED(functions[i].symbol, by_size) &&
		    !strchr(functions[i].symbol + strlen("runtime."), '.'))
			vector_push(symbols, functions[i].symbol);
}
