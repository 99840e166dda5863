/* The signature of a function in C, C++ or gccgo, with what their compilers change in it. */
#include "utils/recording/capture/dwarf_reader.h"

static bool die_is_c(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static void read_results(struct reader *reader)
{
	slot_list *results = &reader->prototype->results;
	Dwarf_Die die;

	if (!die_reference(&reader->declared, DW_AT_type, &die) || dwarf_peel_type(&die, &die))
		return;

	const struct value_type *type = dwarf_type_of(reader->types, &reader->declared);

	if (reader->types->dialect != DIALECT_GCCGO || type->kind != VALUE_STRUCT || *type->name ||
	    type->member_count < 2) {
		vector_push(results, (struct slot){ .name = "", .type = type });
		return;
	}
	for (size_t i = 0; i < type->member_count; i++)
		vector_push(results, (struct slot){ .name = source_name(type->members[i].name),
						    .type = type->members[i].type });
}

static bool find_concrete(struct reader *reader, const Dwarf_Die *declared, Dwarf_Die *concrete)
{
	Dwarf_Die origin;

	die_for_each_child(child, &reader->concrete) {
		*concrete = child;
		if (child.addr == declared->addr ||
		    (die_reference(&child, DW_AT_abstract_origin, &origin) &&
		     origin.addr == declared->addr))
			return true;
	}
	return false;
}

/* An optimiser's copy may have lost parameters, or have them in pieces or as constants. */
static struct place place_in_clone(struct reader *reader, const Dwarf_Die *declared,
				   const struct slot *slot)
{
	Dwarf_Die concrete;

	return find_concrete(reader, declared, &concrete) ? stated_place(reader, &concrete, slot)
							  : (struct place){ 0 };
}

/* GCC declares the hidden parameters of all variants of a constructor or destructor at once. */
static bool is_of_another_variant(struct reader *reader, Dwarf_Die *declared)
{
	Dwarf_Die concrete;

	return (die_is_named(declared, "__in_chrg") || die_is_named(declared, "__vtt_parm")) &&
	       !find_concrete(reader, declared, &concrete);
}

/* gccgo names a parameter that escapes "param", and copies it to a variable of its own name. */
static void restore_name(struct reader *reader, Dwarf_Die *parameter, struct slot *slot)
{
	int place[2], other[2];

	if (reader->types->dialect != DIALECT_GCCGO || strcmp(slot->name, "param") != 0 ||
	    dwarf_decl_line(parameter, &place[0]) || dwarf_decl_column(parameter, &place[1]))
		return;
	die_for_each_child(child, &reader->declared)
		if (dwarf_tag(&child) == DW_TAG_variable && !dwarf_decl_line(&child, &other[0]) &&
		    !dwarf_decl_column(&child, &other[1]) && !memcmp(place, other, sizeof(place)))
			slot->name = source_name(die_name(&child));
}

static void read_arguments(struct reader *reader, Dwarf_Die *parent, bool is_clone)
{
	/* Without a prototype, C passes a float as a double. */
	bool promotes = reader->types->dialect == DIALECT_C &&
			!die_flag(&reader->declared, DW_AT_prototyped) && die_is_c(parent);

	die_for_each_child(child, parent) {
		int tag = dwarf_tag(&child);

		reader->prototype->is_variadic |= tag == DW_TAG_unspecified_parameters ||
						  reader->stated.count == MAX_PARAMETERS;
		if (tag == DW_TAG_GNU_formal_parameter_pack && parent == &reader->declared)
			read_arguments(reader, &child, is_clone);
		if (tag != DW_TAG_formal_parameter || reader->stated.count == MAX_PARAMETERS ||
		    is_of_another_variant(reader, &child))
			continue;

		struct slot slot = slot_of(reader, &child);

		restore_name(reader, &child, &slot);
		if (promotes && slot.type->kind == VALUE_FLOAT && slot.type->size == sizeof(float))
			slot.type = type_pool_add(reader->types->pool, VALUE_FLOAT, sizeof(double),
						  NULL);
		vector_push(&reader->prototype->arguments, slot);
		vector_push(&reader->stated,
			    is_clone ? place_in_clone(reader, &child, &slot) : (struct place){ 0 });
	}
}

/* Whether an interface holds the value itself. */
static bool is_one_pointer(const struct value_type *type)
{
	if (type->kind == VALUE_STRUCT && type->member_count == 1)
		return is_one_pointer(type->members[0].type);
	if (type->kind == VALUE_ARRAY && type->extent == 1)
		return is_one_pointer(type->element);
	return value_kind_is_pointer(type->kind);
}

/* gccgo passes a value receiver as an interface holds it, named "pointer", then copies it. */
static void restore_value_receiver(struct reader *reader)
{
	struct slot *receiver = reader->prototype->arguments.items;
	Dwarf_Die first, target;

	if (!receiver || receiver->type->kind != VALUE_POINTER ||
	    dwarf_child(&reader->declared, &first))
		return;
	while (!is_parameter(&first))
		if (dwarf_siblingof(&first, &first))
			return;

	const char *name = die_name(&first), *last = strrchr(name, '.');
	const char *type_name = strrchr(receiver->type->element->name, '.');

	type_name = type_name ? type_name + 1 : receiver->type->element->name;

	const char *method = strstr(die_name(&reader->declared), type_name);

	if (strcmp(last ? last + 1 : name, "pointer") != 0 || !*type_name || !method ||
	    !die_reference(&first, DW_AT_type, &target) || dwarf_peel_type(&target, &target))
		return;
	receiver->name = "";
	receiver->type = dwarf_type_of(reader->types, &target);
	receiver->place.is_indirect = !is_one_pointer(receiver->type);
	die_for_each_child(child, &reader->declared) {
		if (dwarf_tag(&child) == DW_TAG_variable && !*receiver->name && !last &&
		    dwarf_type_of(reader->types, &child) == receiver->type)
			receiver->name = source_name(die_name(&child));
	}
}

/* clang's optimiser changes the signature of a private function under its own name. */
static bool may_be_changed_by_clang(struct reader *reader)
{
	Dwarf_Die *die = &reader->concrete;
	bool is_optimised =
		die_flag(die, DW_AT_call_all_calls) || die_flag(die, DW_AT_GNU_all_call_sites);

	return is_optimised && !die_flag(die, DW_AT_external) && die_is_produced_by(die, "clang");
}

/* GCC's -g1 and clang's -gline-tables-only list a function as if it took and gave nothing. */
static bool is_only_named(struct reader *reader)
{
	Dwarf_Die *die = &reader->declared;

	return !reader->prototype->arguments.count && !reader->prototype->results.count &&
	       (!dwarf_hasattr_integrate(die, DW_AT_decl_line) || die_is_produced_by(die, " -g1"));
}

/* With -pg, clang leaves out a class that is passed by hidden reference and never used. */
static bool lacks_parameters(struct reader *reader)
{
	size_t listed = reader->prototype->is_variadic;

	die_for_each_child(child, &reader->declared)
		listed += is_parameter(&child) && !die_is_named(&child, "this");
	return die_is_produced_by(&reader->declared, "clang") &&
	       cxx_parameter_count(reader->function->symbol) > listed;
}

bool read_system_v_signature(struct reader *reader)
{
	const char *symbol = reader->function->symbol;
	struct prototype *prototype = reader->prototype;
	bool may_drop_results = strstr(symbol, ".isra.") || may_be_changed_by_clang(reader);
	bool is_clone = may_drop_results || strstr(symbol, ".constprop.");

	/* A part split off a function is entered with its variables, not its arguments. */
	if (strstr(symbol, ".part."))
		return false;
	read_results(reader);
	read_arguments(reader, &reader->declared, is_clone);
	if (is_only_named(reader))
		return false;
	prototype->is_gccgo = reader->types->dialect == DIALECT_GCCGO;
	abi_place(CONVENTION_C, prototype);
	for (size_t i = 0; is_clone && i < prototype->arguments.count; i++)
		prototype->arguments.items[i].place = reader->stated.items[i];
	if (!is_clone && lacks_parameters(reader))
		vector_for_each(argument, &prototype->arguments)
			argument->place.is_known = false;
	vector_for_each(result, &prototype->results)
		result->place.is_known &= !may_drop_results;
	if (prototype->is_gccgo)
		restore_value_receiver(reader);
	return true;
}
