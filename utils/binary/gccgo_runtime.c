/* gccgo's runtime and types, found through the symbols of their descriptors. */
#include "utils/binary/go_types.h"

#define TYPE_UNCOMMON 48 /* where a descriptor points to its name and methods */
#define UNCOMMON_METHODS 16
#define METHOD_SIZE 40
#define MOST_METHODS 65535

static const struct go_type_format gccgo_format = {
	.header_size = 64,
	.field_size = 40,
	.field_type = 16,
	.field_offset = 32,
	.name = go_string_at,
};

bool gccgo_type_lacks_method(struct binary *binary, uint64_t type, const char *method)
{
	uint64_t uncommon = pointer_at(binary, type + TYPE_UNCOMMON);
	uint64_t slice = uncommon + UNCOMMON_METHODS;
	uint64_t count = cursor_number_at(binary_cursor(binary, slice), 8, 8);

	if (!uncommon || count > MOST_METHODS)
		return false;

	uint64_t methods = count ? pointer_at(binary, slice) : 0;

	for (uint64_t i = 0; i < count; i++)
		if (go_text_is(go_string_at(binary, pointer_at(binary, methods + i * METHOD_SIZE)),
			       method, strlen(method)))
			return false;
	return true;
}

bool gccgo_runtime_read(struct binary *binary, struct go_runtime *runtime, struct error *error)
{
	struct binary_symbol type, reasons;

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
	return true;
}
