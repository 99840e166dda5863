/* What C++ adds to structs: std::string, and classes that are passed by a hidden reference. */
#include "utils/base/text.h"
#include "utils/recording/capture/die.h"
#include "utils/recording/capture/dwarf_types.h"

/* A constructor whose one parameter is a reference to its own class. */
static bool copies_or_moves(Dwarf_Die *class, Dwarf_Die *method)
{
	const char *name = die_name(class);
	size_t length = strcspn(name, "<"), parameters = 0;
	bool takes_own_class = false;
	Dwarf_Die type;

	if (strncmp(die_name(method), name, length) != 0 || die_name(method)[length])
		return false;
	die_for_each_child(child, method) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    die_flag(&child, DW_AT_artificial) || parameters++)
			continue;
		takes_own_class = die_reference(&child, DW_AT_type, &type) &&
				  !dwarf_peel_type(&type, &type) &&
				  (dwarf_tag(&type) == DW_TAG_reference_type ||
				   dwarf_tag(&type) == DW_TAG_rvalue_reference_type) &&
				  die_reference(&type, DW_AT_type, &type) &&
				  !dwarf_peel_type(&type, &type) && die_is_named(&type, name);
	}
	return takes_own_class && parameters == 1;
}

/* The Itanium ABI's "non-trivial for the purposes of calls", apart from bases and members. */
static bool has_own_copying(Dwarf_Die *class)
{
	bool any_deleted = false, any_usable = false;

	die_for_each_child(method, class) {
		if (dwarf_tag(&method) != DW_TAG_subprogram)
			continue;

		bool is_destructor = *die_name(&method) == '~';

		if (!is_destructor && !copies_or_moves(class, &method))
			continue;
		if (die_flag(&method, DW_AT_deleted))
			any_deleted |= !is_destructor;
		else if (die_flag(&method, DW_AT_artificial) ||
			 die_number(&method, DW_AT_defaulted, DW_DEFAULTED_no) ==
				 DW_DEFAULTED_in_class)
			any_usable |= !is_destructor;
		else
			return true;
	}
	return any_deleted && !any_usable;
}

/* libstdc++'s layout: the pointer, then the length. */
static bool is_string(const struct value_type *type)
{
	static const char name[] = "basic_string<char,", length_name[] = "_M_string_length";
	struct value_member length;

	return starts_with(type->name, name) &&
	       value_type_find_field(type, length_name, strlen(length_name), &length) &&
	       length.offset == VALUE_WORD && type->size >= 2 * VALUE_WORD;
}

void cxx_class_adjust(Dwarf_Die *die, struct value_type *type)
{
	uint64_t stated = die_number(die, DW_AT_calling_convention, 0);

	if (stated)
		type->passed_by_reference = stated == DW_CC_pass_by_reference;
	else
		type->passed_by_reference = type->passed_by_reference || has_own_copying(die);
	if (is_string(type)) {
		type->kind = VALUE_STRING;
		type->member_count = 0;
	}
}
