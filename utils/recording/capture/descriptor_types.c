/* A declared type reaches as far, and has the same name, with or without DWARF. */
#include "utils/recording/capture/descriptor_types.h"

#include <xxhash.h>

#include "utils/base/text.h"
#include "utils/program/go/named_types.h"
#include "utils/program/go/values.h"
#include "utils/recording/capture/annotator.h"
#include "utils/recording/capture/go_descriptors.h"
#include "utils/trace/values/go_records.h"

#define MAX_FIELDS 1024
#define LARGEST_TYPE (UINT64_C(1) << 40)

struct conversion {
	struct descriptor_types *types;
	struct binary_address at;
	struct go_descriptor_layout layout;
	struct reach reach;
};

void descriptor_types_free(struct descriptor_types *types)
{
	map_free(&types->converted);
	map_free(&types->origins);
	map_free(&types->named);
}

static const struct value_type *part_at(const struct conversion *from, uint64_t pointer,
					struct reach reach)
{
	uint64_t part;

	return binary_pointer(from->at.binary, pointer, &part)
		       ? descriptor_type(from->types, from->at.binary, part, reach)
		       : &unknown_value_type;
}

static const struct value_type *element_of(const struct conversion *from, struct reach reach)
{
	return part_at(from, from->at.address + from->layout.element, reach);
}

static const char *name_of(const struct conversion *from, uint64_t address,
			   void (*add_name)(struct binary *, uint64_t, struct buffer *))
{
	struct buffer name = { 0 };

	add_name(from->at.binary, address, &name);
	return name.bytes ? type_pool_keep(from->types->shared->pool, buffer_text(&name)) : "";
}

/* The pointer is still spelled as an address, but what it points at is recorded. */
static void follow_for_summary(const struct conversion *from, uint64_t at,
			       struct value_member *member)
{
	const struct value_type *pointer = part_at(from, at, (struct reach){ 2, true });
	struct descriptor_types *types = from->types;

	if (member->type->kind != VALUE_ADDRESS || pointer->kind != VALUE_POINTER)
		return;

	struct value_type *address = type_pool_copy(types->shared->pool, pointer, sizeof(*pointer));

	address->kind = VALUE_ADDRESS;
	map_put_pointer(&types->origins, (uintptr_t)address,
			map_get_pointer(&types->origins, (uintptr_t)pointer));
	member->type = address;
}

static bool convert_fields(const struct conversion *from, struct value_type *type)
{
	const struct go_descriptor_layout *layout = &from->layout;
	uint64_t count = descriptor_word(from->at, layout->fields + VALUE_WORD);
	struct binary_address field = { from->at.binary, 0 };

	if (count > MAX_FIELDS ||
	    !binary_pointer(field.binary, from->at.address + layout->fields, &field.address))
		return false;

	struct value_member *members =
		type_pool_keep(from->types->shared->pool, xcalloc(count + 1, sizeof(*members)));

	for (size_t i = 0; i < count; i++, field.address += layout->field_size) {
		struct value_member *member = &members[i];

		member->name = name_of(from, field.address, go_add_field_name);
		member->type = part_at(from, field.address + layout->field_type, from->reach);
		member->offset =
			descriptor_word(field, layout->field_offset) >> layout->field_offset_shift;
		if (go_summary_follows(type->name, member->name))
			follow_for_summary(from, field.address + layout->field_type, member);
		if (member->type->kind == VALUE_UNKNOWN || member->offset > type->size ||
		    member->type->size > type->size - member->offset)
			return false;
		type->nesting = MAX(type->nesting, member->type->nesting);
	}
	type->members = members;
	type->member_count = count;
	return true;
}

static bool convert_array(const struct conversion *from, struct value_type *type)
{
	uint64_t size;

	type->extent = descriptor_word(from->at, from->layout.array_length);
	type->element = element_of(from, from->reach);
	return type->element->kind != VALUE_UNKNOWN &&
	       !__builtin_mul_overflow(type->extent, type->element->size, &size) &&
	       size == type->size;
}

/* Numbers lead nowhere, so they are shown at any depth, as a string is. */
static void convert_slice(const struct conversion *from, struct value_type *type)
{
	struct binary_address element = { from->at.binary, 0 };
	struct go_descriptor header = { 0 };
	struct reach reach = from->reach;

	binary_pointer(element.binary, from->at.address + from->layout.element, &element.address);
	descriptor_read(element, 0, &header, sizeof(header));
	type->element = &unknown_value_type;
	if (reach.depth || (header.kind & GO_KIND_MASK) <= GO_KIND_COMPLEX128) {
		reach.depth -= reach.depth > 0;
		type->element = element_of(from, reach);
	}
}

static void convert_pointer(const struct conversion *from, struct value_type *type)
{
	const struct value_type *element =
		from->reach.depth && from->reach.follows_pointers
			? element_of(from, (struct reach){ from->reach.depth - 1, false })
			: &unknown_value_type;

	if (element->kind != VALUE_UNKNOWN) {
		type->kind = VALUE_POINTER;
		type->element = element;
	}
}

/* False if the descriptor contradicts itself. */
static bool convert_parts(const struct conversion *from, enum go_kind kind, struct value_type *type)
{
	switch (type->kind) {
	case VALUE_STRUCT:
		return convert_fields(from, type);
	case VALUE_ARRAY:
		return convert_array(from, type);
	case VALUE_SLICE:
		convert_slice(from, type);
		return type->size == 3 * VALUE_WORD;
	case VALUE_INTERFACE:
		type->extent = descriptor_word(from->at, from->layout.method_count) != 0;
		return type->size == 2 * VALUE_WORD;
	case VALUE_STRING:
		return type->size == 2 * VALUE_WORD;
	case VALUE_FLOAT:
		return type->size == sizeof(float) || type->size == sizeof(double);
	case VALUE_COMPLEX:
		return type->size == 2 * sizeof(float) || type->size == 2 * sizeof(double);
	default:
		if (kind == GO_KIND_POINTER)
			convert_pointer(from, type);
		if (kind == GO_KIND_MAP && from->reach.depth == CAPTURE_MAX_DEPTH)
			descriptor_map_add_entries(from->types, from->at.binary, from->at.address,
						   type);
		return value_kind_is_integer(type->kind) ||
		       (value_kind_is_pointer(type->kind) && type->size == VALUE_WORD);
	}
}

static const struct value_type *convert(struct conversion *from)
{
	struct dwarf_types *shared = from->types->shared;
	struct go_descriptor header;

	if (!go_descriptor_layout(from->at.binary, &from->layout) ||
	    !descriptor_read(from->at, 0, &header, sizeof(header)) || header.size > LARGEST_TYPE ||
	    !header.align || (header.align & (header.align - 1)))
		return &unknown_value_type;

	enum go_kind kind = header.kind & GO_KIND_MASK;
	struct value_type type = { .kind = descriptor_value_kind(kind, header.size),
				   .name = name_of(from, from->at.address, gc_add_declared_name),
				   .size = header.size,
				   .align = header.align };

	if (!convert_parts(from, kind, &type))
		return &unknown_value_type;
	type.nesting = 1 + (type.element ? type.element->nesting : type.nesting);
	if (type.nesting > VALUE_MAX_NESTING)
		return &unknown_value_type;
	go_time_adjust(shared, &type);

	struct value_type *kept = type_pool_copy(shared->pool, &type, sizeof(type));

	map_put_pointer(&from->types->origins, (uintptr_t)kept,
			type_pool_copy(shared->pool, &from->at, sizeof(from->at)));
	return kept;
}

const struct value_type *descriptor_type(struct descriptor_types *types, struct binary *binary,
					 uint64_t descriptor, struct reach reach)
{
	uint64_t key = binary_address_key(binary, descriptor << 8 | reach.depth << 1 |
							  reach.follows_pointers);
	const struct value_type *type = map_get_pointer(&types->converted, key);

	if (type || types->nesting > 2 * VALUE_MAX_NESTING)
		return type ? type : &unknown_value_type;
	types->shared->binary = binary;
	types->shared->dialect = DIALECT_GC;
	/* A malformed type may hold itself. */
	map_put_pointer(&types->converted, key, (void *)&unknown_value_type);
	types->nesting++;
	type = convert(&(struct conversion){
		.types = types, .at = { binary, descriptor }, .reach = reach });
	types->nesting--;
	map_put_pointer(&types->converted, key, (void *)type);
	return type;
}

const struct value_type *descriptor_type_afresh(struct descriptor_types *types,
						const struct value_type *type)
{
	struct binary_address *at =
		types ? map_get_pointer(&types->origins, (uintptr_t)type) : NULL;

	return at ? descriptor_type(types, at->binary, at->address, FULL_REACH) : type;
}

static struct named_type find_named(struct descriptor_types *types, struct binary *binary,
				    const char *text)
{
	if (binary_info(binary)->runtime != RUNTIME_GC)
		return (struct named_type){ .problem = "types can be named only in a program that "
						       "Go's own compiler built; give a format" };

	bool is_slice = starts_with(text, "[]");
	const char *name = text + (is_slice ? strlen("[]") : 0);
	bool is_pointer = *name == '*';
	struct gc_named_type found = gc_find_named_type(binary, name += is_pointer);

	if (!found.matches)
		return (struct named_type){ .problem = "the program describes no such type; write "
						       "its import path, as in *net/http.Request" };
	if (found.matches > 1)
		return (struct named_type){ .problem = "several types have that name; write its "
						       "import path, or give a format" };

	const struct value_type *type =
		descriptor_type(types, binary, is_pointer ? found.pointer : found.type,
				(struct reach){ CAPTURE_MAX_DEPTH - is_slice, true });

	if (type->kind == VALUE_UNKNOWN)
		return (struct named_type){ .problem = "the type's description cannot be read" };
	if (is_slice)
		type = type_pool_add(types->shared->pool, VALUE_SLICE, 3 * VALUE_WORD, type);
	return (struct named_type){ type, NULL, (size_t)(name - text) + found.length };
}

struct named_type descriptor_type_named(struct descriptor_types *types, struct binary *binary,
					const char *text)
{
	uint64_t key = XXH3_64bits_withSeed(text, strlen(text), (uintptr_t)binary);
	const struct named_type *known = map_get_pointer(&types->named, key);
	struct named_type named = known ? *known : find_named(types, binary, text);

	if (!known)
		map_put_pointer(&types->named, key,
				type_pool_copy(types->shared->pool, &named, sizeof(named)));
	return named;
}
