/* Tells Go's own kinds in DWARF: in gc by attributes, in gccgo by the names of their parts. */
#include "utils/base/text.h"
#include "utils/program/go/runtime_names.h"
#include "utils/recording/capture/die.h"
#include "utils/recording/capture/dwarf_types.h"
#include "utils/trace/values/go_records.h"

#define DW_AT_GO_KIND 0x2900

static bool become(struct value_type *type, enum value_kind kind, unsigned words)
{
	type->kind = kind;
	type->size = words * VALUE_WORD;
	type->align = VALUE_WORD;
	return true;
}

static bool become_slice(struct dwarf_types *types, Dwarf_Die *owner, unsigned attribute,
			 struct reach reach, struct value_type *type)
{
	/* Bytes lead nowhere, so they are shown at any depth, as a string is. */
	Dwarf_Die element;
	bool is_plain = die_reference(owner, attribute, &element) &&
			!dwarf_peel_type(&element, &element) &&
			dwarf_tag(&element) == DW_TAG_base_type;

	type->element = &unknown_value_type;
	if (reach.depth || is_plain) {
		reach.depth -= reach.depth > 0;
		type->element = dwarf_type_at(types, owner, attribute, reach);
	}
	return become(type, VALUE_SLICE, 3);
}

bool gc_type_convert(struct dwarf_types *types, Dwarf_Die *die, struct reach reach,
		     struct value_type *type)
{
	static const char any_pointer[] = "go.shape.*";
	Dwarf_Die layout;

	/* Generic code has one shape for all pointers, whatever they point at. */
	if (starts_with(type->name, any_pointer))
		return become(type, VALUE_ADDRESS, 1);
	switch (die_number(die, DW_AT_GO_KIND, 0)) {
	case GO_KIND_STRING:
		return become(type, VALUE_STRING, 2);
	case GO_KIND_SLICE:
		return become_slice(types, die, DW_AT_GO_ELEMENT, reach, type);
	case GO_KIND_MAP:
		/* Behind a pointer, entries would cost much and seldom be shown. */
		if (reach.depth == CAPTURE_MAX_DEPTH)
			gc_map_add_entries(types, die, type);
		return become(type, VALUE_MAP, 1);
	case GO_KIND_CHANNEL:
		return become(type, VALUE_CHANNEL, 1);
	case GO_KIND_FUNC:
		return become(type, VALUE_CLOSURE, 1);
	case GO_KIND_INTERFACE:
		type->extent = die_reference(die, DW_AT_type, &layout) &&
			       die_is_named(&layout, GO_METHODS_INTERFACE);
		return become(type, VALUE_INTERFACE, 2);
	default:
		return false;
	}
}

static const struct {
	int tag;
	const char *part; /* a struct's first field, or the type that a pointer points at */
	enum value_kind kind;
	uint8_t words, extent;
} gccgo_kinds[] = {
	{ DW_TAG_structure_type, "__data", VALUE_STRING, 2, 0 },
	{ DW_TAG_structure_type, "__values", VALUE_SLICE, 3, 0 },
	{ DW_TAG_structure_type, "__type_descriptor", VALUE_INTERFACE, 2, 0 },
	{ DW_TAG_structure_type, "__methods", VALUE_INTERFACE, 2, 1 },
	{ DW_TAG_pointer_type, GCCGO_MAP, VALUE_MAP, 1, 0 },
	{ DW_TAG_pointer_type, GCCGO_CHANNEL, VALUE_CHANNEL, 1, 0 },
	{ DW_TAG_pointer_type, GCCGO_CLOSURE, VALUE_CLOSURE, 1, 0 },
};

bool gccgo_type_convert(struct dwarf_types *types, Dwarf_Die *die, struct reach reach,
			struct value_type *type)
{
	int tag = dwarf_tag(die);
	Dwarf_Die part, pointer;

	if (tag == DW_TAG_pointer_type ? !die_reference(die, DW_AT_type, &part)
				       : dwarf_child(die, &part))
		return false;
	for (size_t i = 0; i < COUNT_OF(gccgo_kinds); i++) {
		if (tag != gccgo_kinds[i].tag || !die_is_named(&part, gccgo_kinds[i].part))
			continue;
		if (gccgo_kinds[i].kind == VALUE_SLICE)
			return die_reference(&part, DW_AT_type, &pointer) &&
			       !dwarf_peel_type(&pointer, &pointer) &&
			       become_slice(types, &pointer, DW_AT_type, reach, type);
		type->extent = gccgo_kinds[i].extent;
		return become(type, gccgo_kinds[i].kind, gccgo_kinds[i].words);
	}
	return false;
}

/* A pointer to a Location of which only the cached zone is copied. */
static const struct value_type *cached_zone_of(struct dwarf_types *types,
					       const struct value_type *pointer)
{
	static const char *const wanted[] = { "cacheStart", "cacheEnd", "cacheZone" };
	struct value_member members[COUNT_OF(wanted)];
	const struct value_type *location = dwarf_type_afresh(types, pointer)->element;

	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		if (!location ||
		    !value_type_find_field(location, wanted[i], strlen(wanted[i]), &members[i]))
			return pointer;
		members[i].type = dwarf_type_afresh(types, members[i].type);
	}

	struct value_type *trimmed = type_pool_add(types->pool, VALUE_STRUCT, location->size, NULL);

	trimmed->members = type_pool_copy(types->pool, members, sizeof(members));
	trimmed->member_count = COUNT_OF(members);
	return type_pool_add(types->pool, VALUE_POINTER, VALUE_WORD, trimmed);
}

/* gccgo leaves the package out of an exported type's name. */
static bool is_from_package_time(struct dwarf_types *types, const struct value_type *type,
				 const char *full_name, const char *namesake)
{
	struct binary_symbol found;

	if (types->dialect == DIALECT_GC)
		return strcmp(type->name, full_name) == 0;
	return strcmp(type->name, full_name + strlen("time.")) == 0 &&
	       !binary_find_symbol(types->binary, namesake, &found);
}

void go_time_adjust(struct dwarf_types *types, struct value_type *type)
{
	struct value_member members[3];

	if (type->kind == VALUE_SIGNED && type->size == VALUE_WORD &&
	    is_from_package_time(types, type, "time.Duration", "main.Duration..d"))
		type->name = "time.Duration";
	if (type->kind != VALUE_STRUCT || type->member_count != COUNT_OF(members) ||
	    strcmp(type->members[2].name, "loc") != 0 ||
	    !is_from_package_time(types, type, "time.Time", "main.Time..d"))
		return;
	memcpy(members, type->members, sizeof(members));
	members[2].type = cached_zone_of(types, members[2].type);
	type->members = type_pool_copy(types->pool, members, sizeof(members));
	type->name = "time.Time";
}

/* It is still spelled as an address, but what it points at is recorded. */
static const struct value_type *followed_address(struct dwarf_types *types,
						 const struct value_type *plain)
{
	Dwarf_Die *die = map_get_pointer(&types->entries, (uintptr_t)plain);
	const struct value_type *pointer =
		die ? dwarf_type_convert(types, die, (struct reach){ 2, true }) : plain;

	if (pointer->kind != VALUE_POINTER)
		return plain;

	struct value_type *address = type_pool_copy(types->pool, pointer, sizeof(*pointer));

	address->kind = VALUE_ADDRESS;
	map_put_pointer(&types->entries, (uintptr_t)address, die);
	return address;
}

void go_summary_adjust(struct dwarf_types *types, struct value_type *type)
{
	for (size_t i = 0; type->kind == VALUE_STRUCT && i < type->member_count; i++) {
		const struct value_member *field = &type->members[i];

		if (field->type->kind != VALUE_ADDRESS || field->type->element ||
		    !go_summary_follows(type->name, field->name))
			continue;

		/* A typedef shares its members with the struct that it names. */
		struct value_member *members = type_pool_copy(types->pool, type->members,
							      type->member_count * sizeof(*field));

		members[i].type = followed_address(types, field->type);
		type->members = members;
	}
}
