/* gccgo's runtime and types, found through the symbols of their descriptors. */
#include <ctype.h>

#include "utils/program/go/types.h"

#define TYPE_UNCOMMON 48 /* where a descriptor points to its name and methods */
#define UNCOMMON_METHODS 16
#define PACKAGE_PATH 8 /* in that record and in a method's, after the name */
#define METHOD_SIZE 40
#define MOST_METHODS 65535

const struct go_type_format gccgo_format = {
	.header_size = 64,
	.parts = 64,
	.field_size = 40,
	.field_type = 16,
	.field_offset = 32,
	.name = go_string_at,
};

static struct go_text text_named_at(struct binary *binary, uint64_t pointer)
{
	return go_string_at(binary, pointer_at(binary, pointer));
}

/* An embedded type may bring along a private method of the same name from another package. */
static bool is_own_method(struct binary *binary, uint64_t uncommon, uint64_t record,
			  const char *name)
{
	if (!go_text_is(text_named_at(binary, record), name, strlen(name)))
		return false;
	if (isupper((uint8_t)name[0]))
		return true;

	struct go_text package = text_named_at(binary, record + PACKAGE_PATH);

	return !package.bytes || go_text_is(text_named_at(binary, uncommon + PACKAGE_PATH),
					    package.bytes, package.length);
}

bool gccgo_type_lacks_method(struct binary *binary, uint64_t type, const char *method)
{
	uint64_t uncommon = pointer_at(binary, type + TYPE_UNCOMMON);
	uint64_t slice = uncommon + UNCOMMON_METHODS;
	uint64_t count = cursor_number_at(binary_cursor(binary, slice), 8, 8);

	if (!uncommon || count > MOST_METHODS)
		return false;

	uint64_t methods = count ? pointer_at(binary, slice) : 0;

	for (uint64_t i = 0; i < count; i++)
		if (is_own_method(binary, uncommon, methods + i * METHOD_SIZE, method))
			return false;
	return true;
}

bool gccgo_runtime_read(struct binary *binary, struct go_runtime *runtime, struct error *error)
{
	struct binary_symbol type, reasons, all, count;

	if (!symbols_find(binary, "runtime.g..d", &type))
		return fail(error,
			    "%s has no symbols for gccgo's runtime; "
			    "do not strip it, or link it with the shared libgo",
			    binary->info.path);
	if (!go_layout_read(binary, &gccgo_format, type.address, &runtime->layout, error))
		return false;
	if (symbols_find(binary, "runtime.waitReasonStrings", &reasons))
		go_wait_reasons_read(binary, reasons.address, reasons.size / 16,
				     &runtime->wait_reasons);
	if (symbols_find(binary, "runtime.allgptr", &all) &&
	    symbols_find(binary, "runtime.allglen", &count)) {
		runtime->all_goroutines = all.address;
		runtime->goroutine_count = count.address;
	}
	return true;
}
