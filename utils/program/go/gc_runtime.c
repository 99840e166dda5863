/*
 * gc's runtime. A stripped binary names no data, so each item is found through a function of the
 * runtime that must refer to it, and is then verified by its contents.
 */
#include "utils/program/go/gc_build_info.h"
#include "utils/program/go/types.h"
#include "utils/protocol/go_descriptor.h"

/* A byte of flags, then the length: a varint, or before Go 1.17 two bytes, the high one first. */
static struct go_text name_at(struct binary *binary, uint64_t address)
{
	struct cursor name = cursor_skipped(binary_cursor(binary, address), 1);
	uint64_t length = cursor_varint(&name);

	if (!length)
		length = cursor_number(&name, 1);
	return (struct go_text){ (const char *)cursor_take(&name, length), length };
}

const struct go_type_format gc_format = {
	.header_size = 48,
	.parts = 56, /* after the package's path */
	.field_size = 24,
	.field_type = 8,
	.field_offset = 16,
	.name = name_at,
};

struct machine_code gc_code_of(struct binary *binary, const char *function)
{
	const size_t most_searched = 16384;
	struct binary_symbol found;

	if (!binary_find_symbol(binary, function, &found))
		return (struct machine_code){ 0 };
	return binary_code(binary, found.address, MIN(found.size, most_searched));
}

static uint64_t without_pointer_or_slice(struct binary *binary, uint64_t type)
{
	unsigned kind = go_type_kind(binary, type);

	return kind == GO_KIND_POINTER || kind == GO_KIND_SLICE
		       ? pointer_at(binary, type + gc_format.header_size)
		       : type;
}

uint64_t gc_find_struct(struct binary *binary, struct machine_code code, const char *field)
{
	struct go_field found;

	for (uint64_t type; (type = next_data_reference(&code, ACCESS_ADDRESS));) {
		type = without_pointer_or_slice(binary, without_pointer_or_slice(binary, type));
		if (go_type_find_field(binary, &gc_format, type, field, &found))
			return type;
	}
	return 0;
}

static bool refers_to(struct machine_code code, enum data_access access, uint64_t address)
{
	for (uint64_t found; (found = next_data_reference(&code, access));)
		if (found == address)
			return true;
	return false;
}

/* allgadd appends to one slice: it alone has three words in a row that are read and written. */
static uint64_t find_all_goroutines(struct binary *binary)
{
	const size_t longest_allgadd = 2048;
	const struct machine_code whole = gc_code_of(binary, "runtime.allgadd");
	struct machine_code code = whole;
	uint64_t slice = 0;

	if (whole.size > longest_allgadd)
		return 0;
	for (uint64_t start; (start = next_data_reference(&code, ACCESS_STORE));) {
		bool appended = true;

		for (uint64_t word = start; appended && word - start < 24; word += 8)
			appended = refers_to(whole, ACCESS_LOAD, word) &&
				   refers_to(whole, ACCESS_STORE, word);
		if (appended && slice && slice != start)
			return 0;
		if (appended)
			slice = start;
	}
	return slice;
}

static uint64_t find_wait_reasons(struct binary *binary)
{
	static const char *const users[] = { "runtime.waitReason.String",
					     "runtime.goroutineheader" };
	static const char first[] = "GC assist marking";

	for (size_t i = 0; i < COUNT_OF(users); i++) {
		struct machine_code code = gc_code_of(binary, users[i]);

		for (uint64_t table; (table = next_data_reference(&code, ACCESS_ADDRESS));)
			if (go_text_is(go_string_at(binary, table + 16), first, strlen(first)))
				return table;
	}
	return 0;
}

bool gc_runtime_read(struct binary *binary, struct go_runtime *runtime, struct error *error)
{
	struct gc_build_info build;
	/* malg allocates a g, and names its type to do so. */
	uint64_t g_type =
		gc_find_struct(binary, gc_code_of(binary, "runtime.malg"), "atomicstatus");

	if (!go_layout_read(binary, &gc_format, g_type, &runtime->layout, error))
		return false;
	if (!gc_find_g_load(gc_code_of(binary, "runtime.morestack"), &runtime->g_place) &&
	    !gc_find_g_load(gc_code_of(binary, "runtime.load_g"), &runtime->g_place))
		return fail(error,
			    "%s keeps its current goroutine at a place that only the loader knows; "
			    "build it as a program, with -buildmode=exe or pie",
			    binary->info.path);
	runtime->register_abi = gc_checks_stack_by_register(gc_code_of(binary, "runtime.malg"));
	gc_build_info_read(binary, &build);
	gc_build_info_free(&build);
	runtime->version = build.version;
	/* The search would slow every start, and finds nothing in a known Go's usual builds. */
	if (build.has_compiler_flags || !gc_minor_version(&build) ||
	    gc_minor_version(&build) > NEWEST_GO_MINOR)
		gc_find_inlined_hooks(binary, &runtime->inlined_hooks);

	const char *surprise = gc_find_surprise(binary, runtime, g_type);

	if (surprise)
		return gc_refuse(binary, surprise, error);
	runtime->all_goroutines = find_all_goroutines(binary);
	runtime->goroutine_count = runtime->all_goroutines + sizeof(uint64_t);
	/* Nothing states the array's length. Strings read past its end have no number in use. */
	go_wait_reasons_read(binary, find_wait_reasons(binary), SIZE_MAX, &runtime->wait_reasons);
	return true;
}
