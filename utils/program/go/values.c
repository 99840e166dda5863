/* Names and layouts from Go's type descriptors, for the values that interfaces hold. */
#include "utils/program/go/values.h"

#include "utils/program/go/pclntab.h"
#include "utils/program/go/types.h"

#define WORD 8
#define TYPE_NAME 40	 /* gc: an offset; gccgo: a pointer to a string */
#define HAS_EXTRA_STAR 2 /* gc shares one name between T and *T */

bool go_descriptor_layout(struct binary *binary, struct go_descriptor_layout *layout)
{
	bool is_gc = binary->info.runtime == RUNTIME_GC;
	const struct go_type_format *format = is_gc ? &gc_format : &gccgo_format;
	struct error unused;
	const struct go_runtime *runtime = is_gc ? go_runtime_read(binary, &unused) : NULL;

	*layout = (struct go_descriptor_layout){
		.table_type = is_gc ? WORD : 0,
		.element = format->header_size,
		.array_length = format->header_size + 2 * WORD,
		.method_count = format->parts + WORD,
		.fields = format->parts,
		.field_size = format->field_size,
		.field_type = format->field_type,
		.field_offset = format->field_offset,
		.field_offset_shift = runtime ? runtime->layout.field_offset_shift : 1,
	};
	return runtime || binary->info.runtime == RUNTIME_GCCGO;
}

/* gccgo puts a package's whole path, between tabs, before its name. */
static void add_without_paths(struct buffer *name, struct go_text text)
{
	bool in_path = false;

	for (size_t i = 0; text.bytes && i < text.length; i++) {
		if (text.bytes[i] == '\t')
			in_path = !in_path;
		else if (!in_path)
			buffer_add_byte(name, text.bytes[i]);
	}
}

void go_add_type_name(struct binary *binary, uint64_t descriptor, struct buffer *name)
{
	if (!binary->pclntab) {
		add_without_paths(name,
				  go_string_at(binary, pointer_at(binary, descriptor + TYPE_NAME)));
		return;
	}

	struct cursor bytes = binary_cursor(binary, descriptor);
	struct go_text text = gc_format.name(binary, binary->pclntab->types +
							     cursor_number_at(bytes, TYPE_NAME, 4));
	bool has_star =
		cursor_number_at(bytes, offsetof(struct go_descriptor, flags), 1) & HAS_EXTRA_STAR;

	if (text.bytes && text.length)
		buffer_add(name, text.bytes + has_star, text.length - has_star);
}

void go_add_field_name(struct binary *binary, uint64_t field, struct buffer *name)
{
	const struct go_type_format *format = binary->pclntab ? &gc_format : &gccgo_format;

	add_without_paths(name, format->name(binary, pointer_at(binary, field)));
}

enum go_channel_operation go_channel_operation_of(const char *symbol)
{
	if (strcmp(symbol, "runtime.chansend1") == 0)
		return GO_SENDS;
	if (strcmp(symbol, "runtime.chanrecv1") == 0 || strcmp(symbol, "runtime.chanrecv2") == 0)
		return GO_RECEIVES;
	if (strcmp(symbol, "runtime.selectgo") == 0)
		return GO_SELECTS;
	return strcmp(symbol, "runtime.closechan") == 0 ? GO_CLOSES : 0;
}

bool gc_channel_element_type(struct binary *binary, uint64_t *offset)
{
	uint64_t channel = binary->pclntab
				   ? gc_find_struct(binary, gc_code_of(binary, "runtime.makechan"),
						    GO_CHANNEL_ELEMENT_TYPE)
				   : 0;
	struct go_field field;

	if (!channel ||
	    !go_type_find_field(binary, &gc_format, channel, GO_CHANNEL_ELEMENT_TYPE, &field))
		return false;
	*offset = field.offset;
	return true;
}

uint32_t gc_argument_area(struct binary *binary, uint64_t address)
{
	struct gc_function function;

	return pclntab_function_at(binary->pclntab, address, &function) ? function.argument_area
									: 0;
}

/* Only it has both that convention and a table that names code by address. */
bool gc_dwarf_lacks_results(struct binary *binary)
{
	struct error unused;
	const struct go_runtime *runtime =
		binary->pclntab ? go_runtime_read(binary, &unused) : NULL;

	return runtime && runtime->register_abi && !binary->pclntab->text;
}
