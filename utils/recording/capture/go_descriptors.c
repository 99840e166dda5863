/* Reads type descriptors from the files on disk: the process may be gone by now. */
#include "utils/recording/capture/go_descriptors.h"

#include "utils/program/go/values.h"
#include "utils/recording/capture/annotator.h"
#include "utils/trace/values/go_records.h"

#define MAX_TYPES 512
#define MAX_FIELDS 256

struct reader {
	struct value_modules modules;
	struct type_pool *pool;
	struct go_descriptor_layout layout;
	struct map converted;
	unsigned nesting;
};

/* As the probe goes: see follow_described(). */
struct extent {
	uint8_t depth;
	bool follows_pointers;
	bool may_be_wrapper; /* see go_descriptor_is_wrapper() */
};

static const struct value_type *convert(struct reader *reader, struct binary_address at,
					struct extent extent);

bool descriptor_read(struct binary_address at, uint64_t offset, void *to, size_t size)
{
	size_t available = 0;
	const uint8_t *bytes =
		at.binary ? binary_bytes(at.binary, at.address + offset, &available) : NULL;

	if (bytes && available >= size)
		memcpy(to, bytes, size);
	return bytes && available >= size;
}

uint64_t descriptor_word(struct binary_address at, uint64_t offset)
{
	uint64_t word = 0;

	descriptor_read(at, offset, &word, sizeof(word));
	return word;
}

/* gccgo's programs refer to libgo's descriptors by name. */
static struct binary_address find_elsewhere(const struct reader *reader, struct binary *user,
					    const char *symbol)
{
	struct binary_symbol found;

	for (size_t i = 0; symbol && i < reader->modules.count; i++) {
		struct binary *binary = reader->modules.items[i].binary;

		if (binary != user && binary_info(binary)->runtime == RUNTIME_GCCGO &&
		    binary_find_symbol(binary, symbol, &found) &&
		    !binary_foreign_data_at(binary, found.address, true))
			return (struct binary_address){ binary, found.address };
	}
	return (struct binary_address){ 0 };
}

static struct binary_address original_of(const struct reader *reader, struct binary_address at)
{
	const char *symbol = at.binary && binary_info(at.binary)->runtime == RUNTIME_GCCGO
				     ? binary_foreign_data_at(at.binary, at.address, true)
				     : NULL;

	return symbol ? find_elsewhere(reader, at.binary, symbol) : at;
}

static struct binary_address read_pointer(const struct reader *reader, struct binary_address at,
					  uint64_t offset)
{
	struct binary_address target = { at.binary, 0 };

	if (!at.binary)
		return at;
	if (binary_pointer(at.binary, at.address + offset, &target.address))
		return target;
	return find_elsewhere(reader, at.binary,
			      binary_foreign_data_at(at.binary, at.address + offset, false));
}

static const char *read_name(struct reader *reader, struct binary_address at,
			     void (*add_name)(struct binary *, uint64_t, struct buffer *))
{
	struct buffer name = { 0 };

	add_name(at.binary, at.address, &name);
	return type_pool_keep(reader->pool, buffer_text(&name));
}

static void convert_fields(struct reader *reader, struct binary_address at, struct extent extent,
			   struct value_type *type)
{
	const struct go_descriptor_layout *layout = &reader->layout;
	struct binary_address field = read_pointer(reader, at, layout->fields);
	uint64_t count = field.binary
				 ? MIN(descriptor_word(at, layout->fields + VALUE_WORD), MAX_FIELDS)
				 : 0;
	struct value_member *members =
		type_pool_keep(reader->pool, xcalloc(count + 1, sizeof(*members)));

	for (size_t i = 0; i < count; i++, field.address += layout->field_size)
		members[i] = (struct value_member){
			.name = read_name(reader, field, go_add_field_name),
			.type = convert(reader, read_pointer(reader, field, layout->field_type),
					extent),
			.offset = descriptor_word(field, layout->field_offset) >>
				  layout->field_offset_shift,
		};
	type->members = members;
	type->member_count = count;
}

enum value_kind descriptor_value_kind(enum go_kind kind, uint64_t size)
{
	static const enum value_kind others[GO_KIND_MASK + 1] = {
		[GO_KIND_FLOAT32] = VALUE_FLOAT,     [GO_KIND_FLOAT64] = VALUE_FLOAT,
		[GO_KIND_COMPLEX64] = VALUE_COMPLEX, [GO_KIND_COMPLEX128] = VALUE_COMPLEX,
		[GO_KIND_ARRAY] = VALUE_ARRAY,	     [GO_KIND_CHANNEL] = VALUE_CHANNEL,
		[GO_KIND_FUNC] = VALUE_CLOSURE,	     [GO_KIND_INTERFACE] = VALUE_INTERFACE,
		[GO_KIND_MAP] = VALUE_MAP,	     [GO_KIND_POINTER] = VALUE_ADDRESS,
		[GO_KIND_SLICE] = VALUE_SLICE,	     [GO_KIND_STRING] = VALUE_STRING,
		[GO_KIND_STRUCT] = VALUE_STRUCT,     [GO_KIND_UNSAFE_POINTER] = VALUE_ADDRESS,
	};

	if (kind < GO_KIND_BOOL || kind > GO_KIND_UINTPTR || !size || size > VALUE_WORD)
		return others[kind];
	if (kind == GO_KIND_BOOL)
		return VALUE_BOOL;
	return kind <= GO_KIND_INT64 ? VALUE_SIGNED : VALUE_UNSIGNED;
}

static void convert_parts(struct reader *reader, struct binary_address at, enum go_kind kind,
			  struct extent extent, struct value_type *type)
{
	if (kind == GO_KIND_STRUCT)
		convert_fields(reader, at, extent, type);
	if (kind == GO_KIND_ARRAY)
		type->extent = descriptor_word(at, reader->layout.array_length);
	if (kind == GO_KIND_POINTER && extent.follows_pointers)
		type->kind = VALUE_POINTER;
	extent.depth += type->kind == VALUE_SLICE;
	extent.follows_pointers &= type->kind != VALUE_POINTER;

	bool is_wrapped = kind == GO_KIND_POINTER && extent.may_be_wrapper;

	extent.may_be_wrapper = type->kind == VALUE_POINTER;
	if (type->kind == VALUE_ARRAY || type->kind == VALUE_SLICE || type->kind == VALUE_POINTER ||
	    is_wrapped)
		type->element =
			convert(reader, read_pointer(reader, at, reader->layout.element), extent);
}

static const struct value_type *convert(struct reader *reader, struct binary_address at,
					struct extent extent)
{
	struct go_descriptor descriptor;

	at = original_of(reader, at);

	uint64_t key = binary_address_key(at.binary, at.address << 8 | extent.depth << 2 |
							     extent.may_be_wrapper << 1 |
							     extent.follows_pointers);
	struct value_type *type = map_get_pointer(&reader->converted, key);

	if (type)
		return type;
	if (extent.depth > CAPTURE_MAX_DEPTH || reader->nesting >= VALUE_MAX_NESTING ||
	    reader->converted.count >= MAX_TYPES ||
	    !descriptor_read(at, 0, &descriptor, sizeof(descriptor)))
		return &unknown_value_type;

	enum go_kind kind = descriptor.kind & GO_KIND_MASK;

	/* A malformed type may hold itself. */
	map_put_pointer(&reader->converted, key, (void *)&unknown_value_type);
	type = type_pool_add(reader->pool, descriptor_value_kind(kind, descriptor.size),
			     descriptor.size, NULL);
	type->name = read_name(reader, at, go_add_type_name);
	extent.may_be_wrapper &=
		descriptor.size == VALUE_WORD || go_summary_follows(type->name, "cancelCtx");
	reader->nesting++;
	convert_parts(reader, at, kind, extent, type);
	reader->nesting--;
	map_put_pointer(&reader->converted, key, type);
	return type;
}

const struct value_type *go_descriptor_holder(struct value_modules modules,
					      struct binary_address descriptor,
					      struct type_pool *pool)
{
	struct reader reader = { .modules = modules, .pool = pool };
	struct go_descriptor header;

	if (!go_descriptor_layout(descriptor.binary, &reader.layout) ||
	    !descriptor_read(original_of(&reader, descriptor), 0, &header, sizeof(header)))
		return NULL;

	const struct value_type *type =
		convert(&reader, descriptor, (struct extent){ .follows_pointers = true });

	map_free(&reader.converted);
	if (type->kind == VALUE_UNKNOWN || !*type->name)
		return NULL;
	return go_descriptor_is_direct(&header)
		       ? type
		       : type_pool_add(pool, VALUE_REFERENCE, VALUE_WORD, type);
}
