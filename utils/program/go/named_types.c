/*
 * Go has listed its types in several ways, but a named type and the pointer to it have always
 * named each other. So the descriptors are searched for such pairs.
 */
#include "utils/program/go/named_types.h"

#include "utils/program/go/pclntab.h"
#include "utils/program/go/types.h"
#include "utils/program/go/values.h"

#define WORD 8
#define POINTER_TO_THIS 44 /* in every descriptor, an offset */
#define LARGEST_MAP_DESCRIPTOR 256
#define VARIADIC 0x8000 /* in a function type's count of results */

/* It follows the part of a descriptor that depends on the kind. */
struct method_table {
	uint32_t package;
	uint16_t count, exported_count;
	uint32_t methods, unused;
};

/* Offsets, of which the linker leaves -1 for what it dropped. */
struct method_record {
	int32_t name, signature;
	int32_t interface_code; /* takes an interface's word, so it may be a wrapper */
	int32_t code;
};

struct indexed_method {
	uint64_t receiver, named; /* the same, or else the first points at the second */
	int32_t name, signature;
	size_t next; /* another with the same code, from 1 */
};

struct named_type_index {
	address_list types;
	VECTOR(struct indexed_method) methods;
	struct map by_code; /* from 1 */
};

static uint64_t number_at(const struct binary *binary, uint64_t address, size_t size)
{
	return cursor_number_at(binary_cursor(binary, address), 0, size);
}

static bool has_flag(const struct binary *binary, uint64_t type, enum gc_type_flag flag)
{
	return number_at(binary, type + offsetof(struct go_descriptor, flags), 1) & flag;
}

static uint64_t pointer_to(const struct binary *binary, uint64_t type)
{
	uint32_t offset = number_at(binary, type + POINTER_TO_THIS, sizeof(offset));

	return offset ? binary->pclntab->types + offset : 0;
}

static struct method_table table_at(const struct binary *binary, uint64_t address)
{
	struct cursor bytes = binary_cursor(binary, address);
	struct method_table table = { 0 };

	if (bytes.left >= sizeof(table))
		memcpy(&table, bytes.next, sizeof(table));
	return table;
}

/* A map's descriptor changes with the runtime. Its table starts as its pointer's does. */
static uint64_t find_table_of_map(const struct binary *binary, uint64_t type)
{
	uint64_t pointer = pointer_to(binary, type);
	struct method_table known =
		table_at(binary, pointer + gc_method_table_place(GO_KIND_POINTER));

	if (!pointer || !has_flag(binary, pointer, GC_HAS_METHOD_TABLE))
		return 0;
	for (uint64_t at = gc_format.header_size + 4 * WORD; at < LARGEST_MAP_DESCRIPTOR;
	     at += WORD) {
		struct method_table table = table_at(binary, type + at);

		if (table.package == known.package && table.methods == sizeof(table) &&
		    table.count <= known.count && !table.unused)
			return type + at;
	}
	return 0;
}

size_t gc_method_table_place(unsigned kind)
{
	static const uint8_t words[GO_KIND_UNSAFE_POINTER + 1] = {
		[GO_KIND_ARRAY] = 3,	 [GO_KIND_CHANNEL] = 2, [GO_KIND_FUNC] = 1,
		[GO_KIND_INTERFACE] = 4, [GO_KIND_POINTER] = 1, [GO_KIND_SLICE] = 1,
		[GO_KIND_STRUCT] = 4,
	};

	if (!kind || kind >= COUNT_OF(words) || kind == GO_KIND_MAP)
		return 0;
	return gc_format.header_size + words[kind] * WORD;
}

/* Its address, or 0. */
static uint64_t find_table(const struct binary *binary, uint64_t type)
{
	unsigned kind = go_type_kind(binary, type);
	size_t place = gc_method_table_place(kind);

	if (!has_flag(binary, type, GC_HAS_METHOD_TABLE))
		return 0;
	if (kind == GO_KIND_MAP)
		return find_table_of_map(binary, type);
	return place ? type + place : 0;
}

static void index_methods(struct binary *binary, uint64_t receiver, uint64_t named,
			  struct named_type_index *index)
{
	/* Tables do not overlap, so more than would fit among the types is damage. */
	size_t most = (binary->pclntab->types_end - binary->pclntab->types) /
		      sizeof(struct method_record);
	uint64_t address = find_table(binary, receiver);
	struct method_table table =
		address ? table_at(binary, address) : (struct method_table){ 0 };
	struct cursor records = binary_cursor(binary, address + table.methods);
	struct method_record record;

	for (; table.count && records.left >= sizeof(record) && index->methods.count < most;
	     table.count--) {
		memcpy(&record, cursor_take(&records, sizeof(record)), sizeof(record));
		if (record.code <= 0)
			continue;
		vector_push(&index->methods,
			    (struct indexed_method){ receiver, named, record.name, record.signature,
						     map_get(&index->by_code, record.code) });
		map_put(&index->by_code, record.code, index->methods.count);
	}
}

static void index_types(struct binary *binary, struct named_type_index *index)
{
	const struct pclntab *table = binary->pclntab;
	struct cursor rest = binary_cursor(binary, table->types);
	struct go_descriptor header;

	rest.left = MIN(rest.left, table->types_end - table->types);
	for (; rest.next && rest.left >= gc_format.header_size + WORD; cursor_take(&rest, WORD)) {
		memcpy(&header, rest.next, sizeof(header));
		if (header.size != WORD || header.align != WORD ||
		    (header.kind & GO_KIND_MASK) != GO_KIND_POINTER)
			continue;

		uint64_t named = pointer_at(binary, rest.address + gc_format.header_size);

		if (pointer_to(binary, named) != rest.address ||
		    !has_flag(binary, named, GC_IS_NAMED))
			continue;
		vector_push(&index->types, named);
		index_methods(binary, named, named, index);
		index_methods(binary, rest.address, named, index);
	}
}

static const struct named_type_index *index_of(struct binary *binary)
{
	if (binary->pclntab->named_types)
		return binary->pclntab->named_types;

	struct named_type_index *index = binary_own(binary, xcalloc(1, sizeof(*index)));

	index_types(binary, index);
	binary_own(binary, index->types.items);
	binary_own(binary, index->methods.items);
	binary_own(binary, index->by_code.entries);
	return binary->pclntab->named_types = index;
}

static struct go_text text_at(struct binary *binary, uint32_t offset)
{
	return offset ? gc_format.name(binary, binary->pclntab->types + offset)
		      : (struct go_text){ 0 };
}

void gc_add_declared_name(struct binary *binary, uint64_t type, struct buffer *name)
{
	struct buffer reflected = { 0 };

	if (!has_flag(binary, type, GC_IS_NAMED))
		return;
	go_add_type_name(binary, type, &reflected);

	const char *rest = buffer_text(&reflected);
	uint64_t table = find_table(binary, type);
	struct go_text path = text_at(binary, table ? table_at(binary, table).package : 0);
	size_t package_length = strcspn(rest, ".[");

	if (path.bytes && path.length && rest[package_length] == '.') {
		char *package = xstrndup(path.bytes, path.length);

		go_add_package(name, package);
		rest += package_length;
		free(package);
	}
	buffer_add_text(name, rest);
	buffer_free(&reflected);
}

/* Code that a linker shares among types is the method of the one that it is named after. */
static bool is_named_after(struct binary *binary, const char *symbol,
			   const struct indexed_method *method)
{
	struct go_text own = text_at(binary, method->name);
	const char *last = strrchr(symbol, '.');
	const char *star = method->receiver == method->named ? "" : "(*";
	size_t package = go_package_length(symbol) + 1;
	struct buffer declared = { 0 };

	gc_add_declared_name(binary, method->named, &declared);

	const char *type = buffer_text(&declared);
	size_t length = strcspn(type, "[");
	bool is_same =
		last && go_text_is(own, last + 1, strlen(last + 1)) && length > package &&
		!strncmp(symbol, type, package) && starts_with(symbol + package, star) &&
		!strncmp(symbol + package + strlen(star), type + package, length - package) &&
		strspn(symbol + strlen(star) + length, ").[");

	buffer_free(&declared);
	return is_same;
}

static void read_signature(struct binary *binary, uint64_t type, struct gc_method *method)
{
	uint64_t counts = type + gc_format.header_size;

	if (go_type_kind(binary, type) != GO_KIND_FUNC ||
	    has_flag(binary, type, GC_HAS_METHOD_TABLE))
		return;
	method->has_signature = true;
	method->argument_count = number_at(binary, counts, 2);
	method->result_count = number_at(binary, counts + 2, 2) & ~VARIADIC;
	method->parameters = counts + WORD;
}

bool gc_method_of(struct binary *binary, const struct code_function *function,
		  struct gc_method *method)
{
	const struct named_type_index *index = index_of(binary);
	const struct indexed_method *found = NULL;

	for (size_t next = map_get(&index->by_code, function->address - binary->pclntab->code);
	     next; next = index->methods.items[next - 1].next) {
		if (!is_named_after(binary, function->symbol, &index->methods.items[next - 1]))
			continue;
		if (found)
			return false;
		found = &index->methods.items[next - 1];
	}
	if (!found)
		return false;
	*method = (struct gc_method){ .receiver = found->receiver };
	if (found->signature > 0)
		read_signature(binary, binary->pclntab->types + found->signature, method);
	return true;
}

static uint64_t struct_made_by(struct binary *binary, const char *maker, const char *field)
{
	return gc_find_struct(binary, gc_code_of(binary, maker), field);
}

struct gc_map gc_map_of(struct binary *binary, uint64_t type)
{
	static const struct {
		const char *maker, *field;
	} headers[] = {
		{ "internal/runtime/maps.NewMap", "dirPtr" },
		{ "internal/runtime/maps.NewEmptyMap", "dirPtr" },
		{ "runtime.makemap_small", "dirPtr" },
		{ "runtime.makemap", "buckets" },
		{ "runtime.makemap_small", "buckets" },
	};
	uint64_t parts = type + gc_format.header_size;
	struct gc_map map = {
		.key = pointer_at(binary, parts),
		.value = pointer_at(binary, parts + WORD),
		.group = pointer_at(binary, parts + 2 * WORD),
		.table = struct_made_by(binary, "internal/runtime/maps.newTable", "groups"),
	};

	for (size_t i = 0; i < COUNT_OF(headers) && !map.header; i++)
		map.header = struct_made_by(binary, headers[i].maker, headers[i].field);
	return map;
}

/* Users write a path's last dots as they are, and gc escapes them. Returns 0 if it differs. */
static size_t matched_length(const char *text, const char *name)
{
	size_t length = 0;

	for (; *name; length++) {
		bool is_escape = starts_with(name, "%2e");

		if (text[length] != (is_escape ? '.' : *name))
			return 0;
		name += is_escape ? strlen("%2e") : 1;
	}
	return !text[length] || text[length] == '.' ? length : 0;
}

static struct gc_named_type find_by(struct binary *binary, const char *text,
				    void (*add_name)(struct binary *, uint64_t, struct buffer *))
{
	struct gc_named_type found = { 0 };
	struct buffer name = { 0 };

	vector_for_each(type, &index_of(binary)->types) {
		name.size = 0;
		add_name(binary, *type, &name);

		size_t length = matched_length(text, buffer_text(&name));

		if (length > found.length)
			found = (struct gc_named_type){ *type, pointer_to(binary, *type), length,
							0 };
		found.matches += length && length == found.length;
	}
	buffer_free(&name);
	return found;
}

struct gc_named_type gc_find_named_type(struct binary *binary, const char *text)
{
	struct gc_named_type found = find_by(binary, text, gc_add_declared_name);

	return found.matches ? found : find_by(binary, text, go_add_type_name);
}
