/* The types of captured values: questions about them, and the pool that owns them. */
#include "utils/trace/values/type.h"

#include <string.h>

/* Embedded structs may share types, so a search could otherwise take exponential time. */
#define MAX_FIELDS_SEARCHED 4096
#define MAX_STRUCTS_SEARCHED 256

const struct value_type unknown_value_type = { .kind = VALUE_UNKNOWN, .name = "", .align = 1 };

bool value_type_is_bytes(const struct value_type *type)
{
	return type->kind == VALUE_SLICE && type->element->size == 1 &&
	       (strcmp(type->element->name, "uint8") == 0 ||
		strcmp(type->element->name, "byte") == 0);
}

/* Go names an embedded field after its type. */
static bool is_embedded(const struct value_member *member)
{
	const char *dot = strrchr(member->type->name, '.');

	return !*member->name || strcmp(member->name, dot ? dot + 1 : member->type->name) == 0;
}

/* Level by level, since a field hides those of its name that are embedded more deeply. */
bool value_type_find_field(const struct value_type *type, const char *name, size_t length,
			   struct value_member *field)
{
	struct embedded {
		const struct value_type *type;
		uint64_t offset;
	} queue[MAX_STRUCTS_SEARCHED];
	size_t count = value_kind_has_fields(type->kind), searched = 0;

	queue[0] = (struct embedded){ type, 0 };
	for (const struct embedded *next = queue;
	     next < queue + count && searched <= MAX_FIELDS_SEARCHED; next++) {
		searched += next->type->member_count;
		for (size_t i = 0; i < next->type->member_count; i++) {
			*field = next->type->members[i];
			field->offset += next->offset;
			if (strncmp(field->name, name, length) == 0 && !field->name[length])
				return true;
			if (count < COUNT_OF(queue) && value_kind_has_fields(field->type->kind) &&
			    is_embedded(field))
				queue[count++] = (struct embedded){ field->type, field->offset };
		}
	}
	return false;
}

void *type_pool_keep(struct type_pool *pool, void *allocation)
{
	vector_push(&pool->allocations, allocation);
	return allocation;
}

void *type_pool_copy(struct type_pool *pool, const void *bytes, size_t size)
{
	return size ? type_pool_keep(pool, xmemdup(bytes, size)) : NULL;
}

const char *type_pool_text(struct type_pool *pool, const char *text, size_t length)
{
	return length ? type_pool_keep(pool, xstrndup(text, length)) : "";
}

struct value_type *type_pool_add(struct type_pool *pool, enum value_kind kind, uint64_t size,
				 const struct value_type *element)
{
	struct value_type type = {
		.kind = kind,
		.name = "",
		.size = size,
		.element = element,
		.align = MAX(1, MIN(size, VALUE_WORD)),
	};

	return type_pool_copy(pool, &type, sizeof(type));
}

void type_pool_free(struct type_pool *pool)
{
	vector_for_each(allocation, &pool->allocations)
		free(*allocation);
	vector_free(&pool->allocations);
}

void value_map_set_entries(struct value_type *map, const struct value_type *key,
			   const struct value_type *value, struct capture_map layout,
			   struct type_pool *pool)
{
	/* No padding, for the probe would not fill it. */
	struct value_member parts[] = { { .name = "key", .type = key },
					{ .name = "value", .type = value, .offset = key->size } };
	struct value_type *entry = type_pool_add(pool, VALUE_STRUCT, key->size + value->size, NULL);

	if (!entry->size)
		return;
	entry->members = type_pool_copy(pool, parts, sizeof(parts));
	entry->member_count = COUNT_OF(parts);
	entry->nesting = MAX(key->nesting, value->nesting) + 1;
	layout.entry_size = entry->size;
	layout.value.at = key->size;
	map->element = entry;
	map->map = type_pool_copy(pool, &layout, sizeof(layout));
}
