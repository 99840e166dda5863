/* Finds where a map keeps its entries, from the structs that gc's linker writes for debuggers. */
#include "utils/recording/capture/die.h"
#include "utils/recording/capture/dwarf_types.h"

#define DW_AT_GO_KEY 0x2901
#define GROUP_SLOTS 8
#define MAX_LINKS 8
/* Go keeps a larger key or value elsewhere, behind a pointer. */
#define LARGEST_IN_PLACE 128

/* Through typedefs, pointers and arrays to a struct. */
static bool to_struct(Dwarf_Die *die)
{
	for (int links = 0; links < MAX_LINKS; links++) {
		if (dwarf_tag(die) == DW_TAG_structure_type)
			return true;
		if (!die_reference(die, DW_AT_type, die))
			break;
	}
	return false;
}

/* Adds the offset of a field of the struct that `owner` leads to. */
static bool find(Dwarf_Die owner, const char *name, Dwarf_Die *field, uint16_t *offset)
{
	if (!to_struct(&owner))
		return false;
	die_for_each_child(child, &owner) {
		if (die_is_named(&child, name)) {
			*offset += die_number(&child, DW_AT_data_member_location, 0);
			*field = child;
			return true;
		}
	}
	return false;
}

static bool find_group(Dwarf_Die map, struct capture_map *layout, Dwarf_Die *group)
{
	Dwarf_Die field, table;

	if (find(map, "buckets", group, &layout->groups))
		return find(map, "B", &field, &layout->size) &&
		       find(map, "flags", &field, &layout->writing) &&
		       find(map, "oldbuckets", &field, &layout->old_groups);
	layout->has_tables = true;
	if (!find(map, "dirPtr", &table, &layout->groups) ||
	    !find(map, "dirLen", &field, &layout->size) ||
	    !find(map, "writing", &field, &layout->writing) ||
	    !find(table, "groups", &table, &layout->table_groups))
		return false;
	layout->table_mask = layout->table_groups;
	return find(table, "data", group, &layout->table_groups) &&
	       find(table, "lengthMask", &field, &layout->table_mask);
}

/* A group has an array of pairs, or one of keys and one of values. */
static bool find_slots(Dwarf_Die group, struct capture_map *layout)
{
	struct capture_map_part *key = &layout->key, *value = &layout->value;
	Dwarf_Die slots, field;

	if (!find(group, "slots", &slots, &key->first)) {
		key->stride = key->size;
		value->stride = value->size;
		return find(group, "keys", &field, &key->first) &&
		       find(group, layout->has_tables ? "elems" : "values", &field, &value->first);
	}
	value->first = key->first;
	if (!to_struct(&slots))
		return false;
	key->stride = value->stride = die_number(&slots, DW_AT_byte_size, 0);
	return find(slots, "key", &field, &key->first) &&
	       find(slots, "elem", &field, &value->first);
}

static bool lies_in_group(const struct capture_map *layout, const struct capture_map_part *part)
{
	return part->first + (GROUP_SLOTS - 1) * part->stride + part->size <= layout->group_size;
}

void gc_map_add_entries(struct dwarf_types *types, Dwarf_Die *die, struct value_type *type)
{
	const struct reach reach = { CAPTURE_MAX_DEPTH - 1, true };
	const struct value_type *key = dwarf_type_at(types, die, DW_AT_GO_KEY, reach);
	const struct value_type *value = dwarf_type_at(types, die, DW_AT_GO_ELEMENT, reach);
	struct capture_map layout = { .key.size = key->size, .value.size = value->size };
	Dwarf_Die group;

	if (key->kind == VALUE_UNKNOWN || value->kind == VALUE_UNKNOWN ||
	    MAX(key->size, value->size) > LARGEST_IN_PLACE || !find_group(*die, &layout, &group) ||
	    !to_struct(&group) || !find_slots(group, &layout))
		return;
	layout.group_size = die_number(&group, DW_AT_byte_size, 0);
	if (lies_in_group(&layout, &layout.key) && lies_in_group(&layout, &layout.value))
		value_map_set_entries(type, key, value, layout, types->pool);
}
