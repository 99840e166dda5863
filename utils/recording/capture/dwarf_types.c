/* Converts the kinds of type that every language's DWARF shares. */
#include "utils/recording/capture/dwarf_types.h"

#include "utils/recording/capture/descriptor_types.h"
#include "utils/recording/capture/die.h"

#define MAX_MEMBERS 1024
#define MAX_DIMENSIONS 16
#define LARGEST_TYPE (UINT64_C(1) << 40)

typedef VECTOR(struct value_member) member_list;

void dwarf_types_free(struct dwarf_types *types)
{
	map_free(&types->converted);
	map_free(&types->entries);
	map_free(&types->named_enums);
}

static void convert_base(Dwarf_Die *die, struct value_type *type)
{
	uint64_t encoding = die_number(die, DW_AT_encoding, 0);
	uint64_t part = encoding == DW_ATE_complex_float ? type->size / 2 : type->size;

	type->align = MAX(MIN(part, 16), 1);
	if (!part || part > 16 || (part & (part - 1)))
		return;
	switch (encoding) {
	case DW_ATE_boolean:
		type->kind = VALUE_BOOL;
		break;
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		type->kind = strcmp(type->name, "char") == 0 ? VALUE_CHARACTER : VALUE_SIGNED;
		break;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		type->kind = strcmp(type->name, "char") == 0 ? VALUE_CHARACTER : VALUE_UNSIGNED;
		break;
	case DW_ATE_float:
	case DW_ATE_complex_float:
		/* Half and quadruple precision stay unknown. */
		if (part == 4 || part == 8 || strstr(type->name, "long double"))
			type->kind = encoding == DW_ATE_float ? VALUE_FLOAT : VALUE_COMPLEX;
		type->extent = part > 8 && LONG_DOUBLE_IS_QUADRUPLE;
		break;
	default:
		break;
	}
}

static void set_members(struct dwarf_types *types, struct value_type *type, member_list *members)
{
	type->members = type_pool_keep(types->pool, members->items);
	type->member_count = members->count;
}

static void convert_enum(struct dwarf_types *types, Dwarf_Die *die, struct value_type *type)
{
	member_list constants = { 0 };

	if (!type->size || type->size > VALUE_WORD)
		return;
	type->kind = VALUE_ENUM;
	type->align = type->size;
	die_for_each_child(child, die)
		if (dwarf_tag(&child) == DW_TAG_enumerator && constants.count < MAX_MEMBERS)
			vector_push(&constants,
				    (struct value_member){
					    .name = die_name(&child),
					    .number = die_number(&child, DW_AT_const_value, 0) });
	/* DWARF 2 does not name the underlying type. */
	vector_for_each(constant, &constants)
		type->extent |= (int64_t)constant->number < 0;
	if (dwarf_hasattr(die, DW_AT_type))
		type->extent = dwarf_type_of(types, die)->kind != VALUE_UNSIGNED;
	set_members(types, type, &constants);
}

static void convert_pointer(struct dwarf_types *types, Dwarf_Die *die, struct reach reach,
			    struct value_type *type)
{
	bool is_reference = dwarf_tag(die) != DW_TAG_pointer_type;
	Dwarf_Die target;

	*type = (struct value_type){
		.kind = VALUE_ADDRESS, .name = "", .size = VALUE_WORD, .align = VALUE_WORD
	};
	if (!die_reference(die, DW_AT_type, &target) || dwarf_peel_type(&target, &target))
		return;
	if (types->dialect == DIALECT_C && dwarf_tag(&target) == DW_TAG_subroutine_type) {
		type->kind = VALUE_SYMBOL;
	} else if (types->dialect == DIALECT_C && !is_reference && die_is_named(&target, "char")) {
		type->kind = VALUE_C_STRING;
	} else if (reach.depth && reach.follows_pointers) {
		const struct value_type *element = dwarf_type_at(
			types, die, DW_AT_type, (struct reach){ reach.depth - 1, false });

		/* In C an array of no items is one whose length only the program knows. */
		bool is_unsized = types->dialect == DIALECT_C && element->kind == VALUE_ARRAY &&
				  !element->size;

		if (element->kind != VALUE_UNKNOWN && !is_unsized) {
			type->kind = is_reference ? VALUE_REFERENCE : VALUE_POINTER;
			type->element = element;
		}
	}
}

static uint64_t dimension_of(Dwarf_Die *range)
{
	return die_number(range, DW_AT_count, die_number(range, DW_AT_upper_bound, UINT64_MAX) + 1);
}

static void convert_array(struct dwarf_types *types, Dwarf_Die *die, struct reach reach,
			  struct value_type *type)
{
	const struct value_type *element = dwarf_type_at(types, die, DW_AT_type, reach);
	uint64_t dimensions[MAX_DIMENSIONS], size;
	size_t count = 0;

	die_for_each_child(child, die) {
		if (count == MAX_DIMENSIONS)
			return;
		if (dwarf_tag(&child) == DW_TAG_subrange_type)
			dimensions[count++] = dimension_of(&child);
	}
	while (count-- > 0 && element->kind != VALUE_UNKNOWN) {
		if (__builtin_mul_overflow(dimensions[count], element->size, &size))
			size = UINT64_MAX;
		*type = (struct value_type){
			.kind = size <= LARGEST_TYPE ? VALUE_ARRAY : VALUE_UNKNOWN,
			.name = "",
			.size = size,
			.extent = dimensions[count],
			.element = element,
			.align = element->align,
			.nesting = element->nesting + 1,
			.passed_by_reference = element->passed_by_reference,
		};
		element = count ? type_pool_copy(types->pool, type, sizeof(*type)) : element;
	}
	type->is_vector = die_flag(die, DW_AT_GNU_vector);
	if (type->is_vector)
		type->align = MAX(MIN(type->size, 64), 1);
}

/* DWARF before version 4, and GCC's version 4, count a bit field from its unit's other end. */
static void locate_bits(Dwarf_Die *die, struct value_member *member)
{
	uint64_t bits = die_number(die, DW_AT_bit_size, 0);
	uint64_t unit = die_number(die, DW_AT_byte_size, member->type->size);
	uint64_t first = die_number(die, DW_AT_data_bit_offset,
				    (member->offset + unit) * 8 -
					    die_number(die, DW_AT_bit_offset, 0) - bits);

	if (!bits)
		return;
	member->offset = first / 8;
	if (bits <= 64 - first % 8)
		member->mask = UINT64_MAX >> (64 - bits) << first % 8;
	else
		member->type = &unknown_value_type;
}

/* DWARF 2 states it as an addition to the struct's address. */
static uint64_t member_offset(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_attr(die, DW_AT_data_member_location, &attribute) &&
	    dwarf_whatform(&attribute) == DW_FORM_block1 &&
	    !dwarf_getlocation(&attribute, &operations, &count) && count == 1 &&
	    operations->atom == DW_OP_plus_uconst)
		return operations->number;
	return die_number(die, DW_AT_data_member_location, 0);
}

static bool is_data_member(Dwarf_Die *die)
{
	return (dwarf_tag(die) == DW_TAG_member || dwarf_tag(die) == DW_TAG_inheritance) &&
	       !die_flag(die, DW_AT_declaration);
}

static void convert_struct(struct dwarf_types *types, Dwarf_Die *die, struct reach reach,
			   struct value_type *type)
{
	member_list members = { 0 };

	type->kind = dwarf_tag(die) == DW_TAG_union_type ? VALUE_UNION : VALUE_STRUCT;
	/* Nothing tells which member of a union is in use. */
	reach = type->kind == VALUE_UNION ? (struct reach){ 0 } : reach;
	die_for_each_child(child, die) {
		if (!is_data_member(&child) || members.count == MAX_MEMBERS)
			continue;

		struct value_member member = {
			.name = die_name(&child),
			.type = dwarf_type_at(types, &child, DW_AT_type, reach),
			.offset = member_offset(&child),
		};
		bool is_virtual = die_number(&child, DW_AT_virtuality, 0) ||
				  strncmp(member.name, "_vptr", 5) == 0;
		bool is_empty_base = !*member.name && member.type->kind == VALUE_STRUCT &&
				     !member.type->member_count;

		locate_bits(&child, &member);
		if (types->dialect == DIALECT_GCCGO && strchr(member.name, '.'))
			member.name = strrchr(member.name, '.') + 1;
		type->passed_by_reference |= is_virtual || member.type->passed_by_reference;
		if (member.mask || member.offset % member.type->align == 0)
			type->align = MAX(type->align, member.type->align);
		if (!is_virtual && !is_empty_base && member.offset <= type->size)
			vector_push(&members, member);
	}
	if (type->size % type->align)
		type->align = 1; /* packed */
	set_members(types, type, &members);
	if (types->dialect == DIALECT_C)
		cxx_class_adjust(die, type);
}

static void convert_aggregate(struct dwarf_types *types, Dwarf_Die *die, struct reach reach,
			      struct value_type *type)
{
	if (dwarf_hasattr(die, DW_AT_signature))
		*type = *dwarf_type_at(types, die, DW_AT_signature, reach);
	else if (dwarf_tag(die) == DW_TAG_enumeration_type)
		convert_enum(types, die, type);
	else if (!die_flag(die, DW_AT_declaration))
		convert_struct(types, die, reach, type);
	else /* GCC leaves out only the classes that have virtual functions. */
		type->passed_by_reference = die_is_produced_by(die, "GNU C++");
}

static void convert_common(struct dwarf_types *types, Dwarf_Die *die, struct reach reach,
			   struct value_type *type)
{
	const char *name = type->name;
	Dwarf_Die target;

	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		convert_base(die, type);
		break;
	case DW_TAG_typedef:
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		*type = *dwarf_type_at(types, die, DW_AT_type, reach);
		type->name = *name ? name : type->name;
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
	case DW_TAG_unspecified_type: /* nullptr_t */
		convert_pointer(types, die, reach, type);
		break;
	case DW_TAG_ptr_to_member_type:
		type->kind = VALUE_HEX;
		type->size = type->align = VALUE_WORD;
		if (die_reference(die, DW_AT_type, &target) &&
		    dwarf_tag(&target) == DW_TAG_subroutine_type)
			type->size *= 2;
		break;
	case DW_TAG_array_type:
		convert_array(types, die, reach, type);
		break;
	case DW_TAG_enumeration_type:
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		convert_aggregate(types, die, reach, type);
		break;
	default:
		break;
	}
}

static uint32_t nesting_of(const struct value_type *type)
{
	uint32_t deepest = type->element ? type->element->nesting : 0;

	for (size_t i = 0; i < type->member_count && type->members[i].type; i++)
		deepest = MAX(deepest, type->members[i].type->nesting);
	return deepest + 1;
}

static void state_alignment(struct value_type *type, Dwarf_Die *die, uint64_t stated)
{
	const uint64_t largest = 4096;
	uint64_t of_members = type->align;

	die_for_each_child(child, die)
		if (dwarf_tag(&child) == DW_TAG_member)
			of_members = MAX(of_members, die_number(&child, DW_AT_alignment, 0));
	type->members_align = MIN(of_members, largest);
	type->align = MIN(stated, largest);
}

static const struct value_type *convert(struct dwarf_types *types, Dwarf_Die *die,
					struct reach reach)
{
	struct value_type type = { .name = die_name(die),
				   .size = die_number(die, DW_AT_byte_size, 0),
				   .align = 1 };
	uint64_t stated_align = die_number(die, DW_AT_alignment, 0);

	if (!(types->dialect == DIALECT_GC && gc_type_convert(types, die, reach, &type)) &&
	    !(types->dialect == DIALECT_GCCGO && gccgo_type_convert(types, die, reach, &type)))
		convert_common(types, die, reach, &type);
	if (types->dialect != DIALECT_C) {
		go_time_adjust(types, &type);
		go_summary_adjust(types, &type);
	}
	if (stated_align && value_kind_has_fields(type.kind) && dwarf_tag(die) != DW_TAG_typedef)
		state_alignment(&type, die, stated_align);
	type.nesting = nesting_of(&type);
	if (type.nesting > VALUE_MAX_NESTING || type.size > LARGEST_TYPE)
		return &unknown_value_type;

	struct value_type *kept = type_pool_copy(types->pool, &type, sizeof(type));

	map_put_pointer(&types->entries, (uintptr_t)kept,
			type_pool_copy(types->pool, die, sizeof(*die)));
	return kept;
}

const struct value_type *dwarf_type_convert(struct dwarf_types *types, Dwarf_Die *die,
					    struct reach reach)
{
	uint64_t key = (uintptr_t)die->addr << 8 | reach.depth << 1 | reach.follows_pointers;
	const struct value_type *type = map_get_pointer(&types->converted, key);

	/* Typedefs and qualifiers count here, though they add no level to the type. */
	if (type || types->nesting > 4 * VALUE_MAX_NESTING)
		return type ? type : &unknown_value_type;
	/* A malformed type may hold itself. */
	map_put_pointer(&types->converted, key, (void *)&unknown_value_type);
	types->nesting++;
	type = convert(types, die, reach);
	types->nesting--;
	map_put_pointer(&types->converted, key, (void *)type);
	return type;
}

const struct value_type *dwarf_type_at(struct dwarf_types *types, Dwarf_Die *owner,
				       unsigned attribute, struct reach reach)
{
	Dwarf_Die die;

	return die_reference(owner, attribute, &die) ? dwarf_type_convert(types, &die, reach)
						     : &unknown_value_type;
}

const struct value_type *dwarf_type_afresh(struct dwarf_types *types, const struct value_type *type)
{
	Dwarf_Die *die = map_get_pointer(&types->entries, (uintptr_t)type);

	return die ? dwarf_type_convert(types, die, FULL_REACH)
		   : descriptor_type_afresh(types->descriptors, type);
}
