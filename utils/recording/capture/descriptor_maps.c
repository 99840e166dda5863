/* Finds where a map keeps its entries, from the descriptors of the runtime's own structs. */
#include "utils/program/go/named_types.h"
#include "utils/recording/capture/descriptor_types.h"

#define GROUP_SLOTS 8
/* Go keeps a larger key or value elsewhere, behind a pointer. */
#define LARGEST_IN_PLACE 128

/* Adds the offset of a struct's field, and gives its type; or NULL. */
static const struct value_type *find(const struct value_type *owner, const char *name,
				     uint16_t *offset)
{
	struct value_member field;

	if (!owner || !value_type_find_field(owner, name, strlen(name), &field) ||
	    field.offset + *offset > UINT16_MAX)
		return NULL;
	*offset += field.offset;
	return field.type;
}

static bool find_groups(const struct value_type *header, const struct value_type *table,
			struct capture_map *layout)
{
	if (find(header, "buckets", &layout->groups))
		return find(header, "B", &layout->size) &&
		       find(header, "flags", &layout->writing) &&
		       find(header, "oldbuckets", &layout->old_groups);

	const struct value_type *groups = find(table, "groups", &layout->table_groups);

	layout->has_tables = true;
	layout->table_mask = layout->table_groups;
	return find(header, "dirPtr", &layout->groups) && find(header, "dirLen", &layout->size) &&
	       find(header, "writing", &layout->writing) &&
	       find(groups, "data", &layout->table_groups) &&
	       find(groups, "lengthMask", &layout->table_mask);
}

/* `field` is NULL where the array holds this part alone. */
static bool find_part(const struct value_type *group, const char *array, const char *field,
		      struct capture_map_part *part)
{
	const struct value_type *slots = find(group, array, &part->first);

	if (!slots || slots->kind != VALUE_ARRAY || slots->extent != GROUP_SLOTS)
		return false;

	const struct value_type *type =
		field ? find(slots->element, field, &part->first) : slots->element;

	part->stride = slots->element->size;
	return type && type->size == part->size;
}

/* A group has an array of pairs, or one of keys and one of values. */
static bool find_slots(const struct value_type *group, struct capture_map *layout)
{
	uint16_t unused = 0;

	if (find(group, "slots", &unused))
		return find_part(group, "slots", "key", &layout->key) &&
		       find_part(group, "slots", "elem", &layout->value);
	return find_part(group, "keys", NULL, &layout->key) &&
	       find_part(group, "elems", NULL, &layout->value);
}

void descriptor_map_add_entries(struct descriptor_types *types, struct binary *binary,
				uint64_t descriptor, struct value_type *type)
{
	const struct reach reach = { CAPTURE_MAX_DEPTH - 1, true }, none = { 0 };
	struct gc_map parts = gc_map_of(binary, descriptor);
	const struct value_type *key = descriptor_type(types, binary, parts.key, reach);
	const struct value_type *value = descriptor_type(types, binary, parts.value, reach);
	const struct value_type *group = descriptor_type(types, binary, parts.group, none);
	struct capture_map layout = { .key.size = key->size,
				      .value.size = value->size,
				      .group_size = group->size };

	if (key->kind != VALUE_UNKNOWN && value->kind != VALUE_UNKNOWN &&
	    MAX(key->size, value->size) <= LARGEST_IN_PLACE && group->size <= UINT16_MAX &&
	    find_groups(descriptor_type(types, binary, parts.header, none),
			descriptor_type(types, binary, parts.table, none), &layout) &&
	    find_slots(group, &layout))
		value_map_set_entries(type, key, value, layout, types->shared->pool);
}
