/* Turns a signature into the bytes that a trace keeps, and back. */
#include "utils/trace/values/signature.h"

#include "utils/base/escape.h"
#include "utils/base/map.h"

#define SIGNATURE_VERSION 1
#define MAX_NAME 1024

enum {
	SIGNATURE_GO = 1 << 0,
	SIGNATURE_VARIADIC = 1 << 1,
};

/* The types follow, each after those it is made of; then the arguments, then the results. */
struct stored_header {
	uint8_t version, flags;
	uint16_t max_items;
	uint32_t types;
	struct stored_list {
		uint32_t count, fixed_size;
	} arguments, results;
};

/* Types count from 1. A name with its terminator follows each of these records. */
struct stored_type {
	uint32_t kind, element;
	uint64_t size, extent, members;
};

struct stored_member {
	uint64_t type, offset, mask;
};

struct stored_parameter {
	uint32_t type, at, size;
};

struct encoder {
	struct buffer *bytes;
	struct map numbers; /* by the type's address */
};

static void put_record(struct buffer *bytes, const void *record, size_t size, const char *name)
{
	buffer_add(bytes, record, size);
	buffer_add(bytes, name, strnlen(name, MAX_NAME));
	buffer_add_byte(bytes, 0);
}

static uint32_t put_type(struct encoder *encoder, const struct value_type *type)
{
	uint32_t number = map_get(&encoder->numbers, (uintptr_t)type);

	if (number || !type)
		return number;

	struct stored_type stored = { type->kind, put_type(encoder, type->element), type->size,
				      type->extent, type->member_count };

	for (size_t i = 0; i < type->member_count; i++)
		put_type(encoder, type->members[i].type);
	put_record(encoder->bytes, &stored, sizeof(stored), type->name);
	for (size_t i = 0; i < type->member_count; i++) {
		const struct value_member *member = &type->members[i];
		struct stored_member part = { put_type(encoder, member->type), member->offset,
					      member->mask };

		put_record(encoder->bytes, &part, sizeof(part), member->name);
	}
	number = encoder->numbers.count + 1;
	map_put(&encoder->numbers, (uintptr_t)type, number);
	return number;
}

static void put_parameters(struct encoder *encoder, const struct parameter_list *list,
			   struct buffer *bytes)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct parameter *parameter = &list->items[i];
		struct stored_parameter stored = { put_type(encoder, parameter->type),
						   parameter->at, parameter->size };

		put_record(bytes, &stored, sizeof(stored), parameter->name);
	}
}

void signature_encode(const struct signature *signature, struct buffer *bytes)
{
	struct buffer types = { 0 }, parameters = { 0 };
	struct encoder encoder = { .bytes = &types };

	put_parameters(&encoder, &signature->arguments, &parameters);
	put_parameters(&encoder, &signature->results, &parameters);

	struct stored_header header = {
		.version = SIGNATURE_VERSION,
		.flags = (signature->is_go ? SIGNATURE_GO : 0) |
			 (signature->is_variadic ? SIGNATURE_VARIADIC : 0),
		.max_items = signature->max_items,
		.types = encoder.numbers.count,
		.arguments = { signature->arguments.count, signature->arguments.fixed_size },
		.results = { signature->results.count, signature->results.fixed_size },
	};

	buffer_add(bytes, &header, sizeof(header));
	buffer_add(bytes, types.bytes, types.size);
	buffer_add(bytes, parameters.bytes, parameters.size);
	buffer_free(&types);
	buffer_free(&parameters);
	map_free(&encoder.numbers);
}

struct signature_reader {
	struct bytes rest;
	struct type_pool *pool;
	struct value_type *types;
	size_t type_count; /* decoded so far */
};

/* Returns the record's name, or NULL if the bytes end first. */
static const char *take_record(struct signature_reader *decoder, void *record, size_t size)
{
	if (decoder->rest.size <= size)
		return NULL;

	const char *name = (const char *)decoder->rest.data + size;
	const char *end = memchr(name, 0, MIN(decoder->rest.size - size, MAX_NAME + 1));
	struct buffer printable = { 0 };

	if (!end)
		return NULL;
	memcpy(record, decoder->rest.data, size);
	size += (size_t)(end - name) + 1;
	decoder->rest = (struct bytes){ decoder->rest.data + size, decoder->rest.size - size };
	if (!*name)
		return "";
	buffer_add_printable(&printable, name);
	return type_pool_keep(decoder->pool, buffer_text(&printable));
}

/* Room for records that the remaining bytes can really hold, or NULL. */
static void *allocate(struct signature_reader *decoder, uint64_t count, size_t stored_size,
		      size_t size)
{
	if (count > decoder->rest.size / stored_size)
		return NULL;
	return type_pool_keep(decoder->pool, xcalloc(count + 1, size));
}

static const struct value_type *earlier_type(const struct signature_reader *decoder,
					     uint64_t number)
{
	return number && number <= decoder->type_count ? &decoder->types[number - 1] : NULL;
}

static bool is_well_formed(const struct value_type *type)
{
	if (value_kind_is_integer(type->kind))
		return type->size && type->size <= 2 * VALUE_WORD;
	switch (type->kind) {
	case VALUE_POINTER:
	case VALUE_REFERENCE:
	case VALUE_SLICE:
	case VALUE_ARRAY:
		return type->element;
	default:
		return true;
	}
}

static bool take_type(struct signature_reader *decoder, struct value_type *type)
{
	struct stored_type stored;
	const char *name = take_record(decoder, &stored, sizeof(stored));

	if (!name || stored.kind >= VALUE_KINDS)
		return false;

	struct value_member *members =
		allocate(decoder, stored.members, sizeof(struct stored_member), sizeof(*members));

	*type = (struct value_type){
		.kind = stored.kind,
		.name = name,
		.size = stored.size,
		.extent = stored.extent,
		.element = earlier_type(decoder, stored.element),
		.members = members,
		.member_count = stored.members,
	};
	for (size_t i = 0; members && i < stored.members; i++) {
		struct stored_member part;

		if (!(members[i].name = take_record(decoder, &part, sizeof(part))))
			return false;
		members[i].type = earlier_type(decoder, part.type);
		members[i].offset = part.offset;
		members[i].mask = part.mask;
		if (!members[i].type && value_kind_has_fields(type->kind))
			return false;
	}
	return members && is_well_formed(type);
}

static bool take_parameters(struct signature_reader *decoder, struct stored_list stored,
			    struct parameter_list *list)
{
	struct parameter *items =
		allocate(decoder, stored.count, sizeof(struct stored_parameter), sizeof(*items));

	*list = (struct parameter_list){ items, stored.count, stored.fixed_size, 0 };
	for (size_t i = 0; items && i < stored.count; i++) {
		struct stored_parameter part;
		const char *name = take_record(decoder, &part, sizeof(part));

		if (!name || !earlier_type(decoder, part.type) ||
		    (uint64_t)part.at + part.size > stored.fixed_size)
			return false;
		items[i] = (struct parameter){ name, earlier_type(decoder, part.type), part.at,
					       part.size };
	}
	for (; items && list->count && *items[list->count - 1].name == OPERAND_MARK; list->count--)
		list->operands++;
	return items;
}

const struct signature *signature_decode(struct bytes bytes, struct type_pool *pool)
{
	struct stored_header header;

	if (bytes.size < sizeof(header))
		return NULL;
	memcpy(&header, bytes.data, sizeof(header));

	struct signature_reader decoder = {
		.rest = { bytes.data + sizeof(header), bytes.size - sizeof(header) },
		.pool = pool,
	};
	struct signature signature = {
		.is_go = header.flags & SIGNATURE_GO,
		.is_variadic = header.flags & SIGNATURE_VARIADIC,
		.max_items = header.max_items,
	};

	decoder.types = allocate(&decoder, header.types, sizeof(struct stored_type),
				 sizeof(*decoder.types));
	if (header.version != SIGNATURE_VERSION || !decoder.types)
		return NULL;
	for (; decoder.type_count < header.types; decoder.type_count++)
		if (!take_type(&decoder, &decoder.types[decoder.type_count]))
			return NULL;
	if (!take_parameters(&decoder, header.arguments, &signature.arguments) ||
	    !take_parameters(&decoder, header.results, &signature.results))
		return NULL;
	return type_pool_copy(pool, &signature, sizeof(signature));
}
