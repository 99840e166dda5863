/*
 * Reads a function's signature from DWARF. Places follow from the signature and the convention;
 * DWARF's own locations are used only where the compiler changed the one or told it in part.
 */
#include "utils/values/dwarf_function.h"

#include <xxhash.h>

#include "utils/binary/go_values.h"
#include "utils/values/die.h"
#include "utils/values/dwarf_place.h"

#define MAX_PARAMETERS 256
#define MAX_SCOPES 32

struct reader {
	struct dwarf_types *types;
	const struct code_function *function;
	enum convention convention;
	Dwarf_Die concrete, declared; /* the same, unless it was inlined or cloned too */
	struct prototype *prototype;
	VECTOR(struct place) stated; /* where DWARF puts each argument */
};

static bool find_dialect(Dwarf_Die *function, struct binary *binary, enum dialect *dialect)
{
	Dwarf_Die unit;
	bool is_gc = binary_info(binary)->toolchain == TOOLCHAIN_GC;

	if (dwarf_srclang(dwarf_diecu(function, &unit, NULL, NULL)) == DW_LANG_Go) {
		*dialect = is_gc ? DIALECT_GC : DIALECT_GCCGO;
		return true;
	}
	*dialect = DIALECT_C;
	return !is_gc &&
	       (die_is_produced_by(function, "GNU C") || die_is_produced_by(function, "clang"));
}

static bool die_is_c(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static bool is_parameter(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_formal_parameter;
}

/* The compilers make up names such as ~r0, $p1, p.0 and UNNAMED. */
static const char *source_name(const char *name)
{
	return name[strcspn(name, "~$.#")] || strcmp(name, "UNNAMED") == 0 || strcmp(name, "_") == 0
		       ? ""
		       : name;
}

static struct slot slot_of(struct reader *reader, Dwarf_Die *die)
{
	return (struct slot){ .name = source_name(die_name(die)),
			      .type = dwarf_type_of(reader->types, die) };
}

static struct place stated_place(struct reader *reader, Dwarf_Die *parameter,
				 const struct slot *slot)
{
	return dwarf_place_at_entry(&reader->concrete, parameter, reader->function->address,
				    reader->convention, slot->type->size);
}

/* ---- gc ---- */

static bool holds_entry(Dwarf_Die *parent, const Dwarf_Die *entry)
{
	die_for_each_child(child, parent)
		if (child.addr == entry->addr)
			return true;
	return false;
}

/* A function that defers lists some results twice. */
static bool is_repeated(text_list *names, const char *name)
{
	vector_for_each(earlier, names)
		if (strcmp(*earlier, name) == 0 && strcmp(name, "_") != 0)
			return true;
	vector_push(names, name);
	return false;
}

/* The parameters of an inlined closure may be listed among the function's own. */
static bool is_foreign(struct reader *reader, Dwarf_Die *parameter)
{
	Dwarf_Die origin;

	return die_reference(parameter, DW_AT_abstract_origin, &origin) &&
	       !holds_entry(&reader->declared, &origin);
}

static void read_gc_parameters(struct reader *reader)
{
	struct prototype *prototype = reader->prototype;
	text_list names = { 0 };

	die_for_each_child(child, &reader->concrete) {
		if (!is_parameter(&child) || names.count == MAX_PARAMETERS ||
		    is_foreign(reader, &child) || is_repeated(&names, die_name(&child)))
			continue;

		struct slot slot = slot_of(reader, &child);

		if (die_flag(&child, DW_AT_variable_parameter)) {
			vector_push(&prototype->results, slot);
		} else if (!die_is_named(&child, ".dict")) {
			vector_push(&prototype->arguments, slot);
			vector_push(&reader->stated, stated_place(reader, &child, &slot));
		}
	}
	vector_free(&names);
}

/* Where generic code takes its dictionary, or -1. A closure has it in its context. */
static int dictionary_position(const char *name, size_t arguments)
{
	const char *end = strrchr(name, ']');

	if (!strstr(name, "[go.shape.") || !end)
		return -1;

	const char *method = end + strspn(end, "]).");
	bool is_closure = strpbrk(method, ".-") ||
			  (strncmp(method, "func", 4) == 0 && method[4] >= '0' && method[4] <= '9');
	/* The compilers that number their shapes put it before the receiver. */
	bool comes_first = !*method || (end[-2] == '_' && end[-1] >= '0' && end[-1] <= '9');

	return is_closure ? -1 : !comes_first && arguments;
}

/* Whether the compiler rewrote a loop over a function, for which it makes up variables. */
static bool ranges_over_function(Dwarf_Die *scope, unsigned depth)
{
	static const char *const made_up[] = { "#yield", "#next", "#state" };

	die_for_each_child(child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_lexical_block && depth && ranges_over_function(&child, depth - 1))
			return true;
		for (size_t i = 0; tag == DW_TAG_variable && i < COUNT_OF(made_up); i++)
			if (strstr(die_name(&child), made_up[i]))
				return true;
	}
	return false;
}

/* Such a loop takes the results that have no name out of DWARF, and nothing tells how many. */
static void doubt_named_results(struct reader *reader)
{
	slot_list *results = &reader->prototype->results;
	struct binary_symbol body;
	bool all_named = results->count;

	vector_for_each(result, results)
		all_named &= *result->name != '\0';
	if (!all_named)
		return;

	char *body_name = xasprintf("%s-range1", reader->function->symbol);

	if (binary_find_symbol(reader->types->binary, body_name, &body) ||
	    ranges_over_function(&reader->concrete, MAX_SCOPES))
		vector_for_each(result, results)
			result->place.is_known = false;
	free(body_name);
}

static void place_gc_parameters(struct reader *reader)
{
	static const struct value_type word = { .kind = VALUE_ADDRESS,
						.size = VALUE_WORD,
						.align = VALUE_WORD };
	slot_list *arguments = &reader->prototype->arguments;
	int dictionary = dictionary_position(die_name(&reader->declared), arguments->count);

	if (dictionary >= 0) {
		vector_insert(arguments, dictionary, (struct slot){ .type = &word });
		vector_insert(&reader->stated, dictionary, (struct place){ 0 });
	}

	uint64_t area = abi_place(reader->convention, reader->prototype);
	uint32_t stated_area = gc_argument_area(reader->types->binary, reader->function->address);

	abi_allow_for_blanks(reader->convention, reader->prototype, reader->stated.items,
			     area == ALIGN_UP((uint64_t)stated_area, VALUE_WORD));
	if (dictionary >= 0)
		vector_remove(arguments, dictionary);
	if (gc_dwarf_lacks_results(reader->types->binary))
		reader->prototype->results.count = 0;
}

/* ---- gccgo, C and C++ ---- */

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

static bool read_system_v(struct reader *reader)
{
	const char *symbol = reader->function->symbol;
	struct prototype *prototype = reader->prototype;
	bool may_drop_results = strstr(symbol, ".isra.") || may_be_changed_by_clang(reader);
	bool is_clone = may_drop_results || strstr(symbol, ".constprop.");

	/* The part that was split off a function is entered with its variables, not its arguments.
	 */
	if (strstr(symbol, ".part."))
		return false;
	read_results(reader);
	read_arguments(reader, &reader->declared, is_clone);
	if (is_only_named(reader))
		return false;
	abi_place(CONVENTION_C, prototype);
	for (size_t i = 0; is_clone && i < prototype->arguments.count; i++)
		prototype->arguments.items[i].place = reader->stated.items[i];
	if (!is_clone && lacks_parameters(reader))
		vector_for_each(argument, &prototype->arguments)
			argument->place.is_known = false;
	vector_for_each(result, &prototype->results)
		result->place.is_known &= !may_drop_results;
	if (reader->types->dialect == DIALECT_GCCGO)
		restore_value_receiver(reader);
	return true;
}

bool dwarf_function_read(struct dwarf_types *types, struct binary *binary,
			 const struct code_function *function, enum convention convention,
			 struct prototype *prototype)
{
	struct reader reader = { .types = types,
				 .function = function,
				 .convention = convention,
				 .prototype = prototype };
	Dwarf_Addr entry;
	bool is_read = true;

	if ((function->flags & (CODE_ASSEMBLY | CODE_COLD_PART)) ||
	    !binary_function_die(binary, function->address, &reader.concrete) ||
	    (dwarf_lowpc(&reader.concrete, &entry) == 0 && entry != function->address))
		return false;
	reader.declared = reader.concrete;
	for (int links = 0; links < 4 && dwarf_hasattr(&reader.declared, DW_AT_abstract_origin);
	     links++)
		if (!die_reference(&reader.declared, DW_AT_abstract_origin, &reader.declared))
			return false;
	types->binary = binary;
	if (!find_dialect(&reader.declared, binary, &types->dialect))
		return false;
	if (types->dialect == DIALECT_GC) {
		read_gc_parameters(&reader);
		place_gc_parameters(&reader);
		doubt_named_results(&reader);
	} else {
		is_read = read_system_v(&reader);
	}
	vector_free(&reader.stated);
	return is_read;
}

static const struct value_type *find_enum(struct dwarf_types *types, Dwarf_Die *unit,
					  const char *name)
{
	die_for_each_child(child, unit) {
		const struct value_type *type =
			die_is_named(&child, name) ? dwarf_type_convert(types, &child, FULL_REACH)
						   : NULL;

		if (type && type->kind == VALUE_ENUM)
			return type;
	}
	return &unknown_value_type;
}

const struct value_type *dwarf_function_enum(struct dwarf_types *types, uint64_t address,
					     const char *name)
{
	Dwarf_Die function, unit;

	if (!binary_function_die(types->binary, address, &function) ||
	    !dwarf_diecu(&function, &unit, NULL, NULL))
		return NULL;

	uint64_t key = XXH3_64bits_withSeed(name, strlen(name), (uintptr_t)unit.addr);
	const struct value_type *type = map_get_pointer(&types->named_enums, key);

	if (!type) {
		type = find_enum(types, &unit, name);
		map_put_pointer(&types->named_enums, key, (void *)type);
	}
	return type->kind == VALUE_ENUM ? type : NULL;
}
