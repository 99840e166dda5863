/*
 * Reads a function's signature from DWARF. Places follow from the signature and the convention;
 * DWARF's own locations are used only where the compiler changed the one or told it in part.
 */
#include "utils/recording/capture/dwarf_function.h"

#include <xxhash.h>

#include "utils/recording/capture/dwarf_reader.h"

static bool find_dialect(Dwarf_Die *function, struct binary *binary, enum dialect *dialect)
{
	Dwarf_Die unit;
	bool is_gc = binary_info(binary)->runtime == RUNTIME_GC;

	if (dwarf_srclang(dwarf_diecu(function, &unit, NULL, NULL)) == DW_LANG_Go) {
		*dialect = is_gc ? DIALECT_GC : DIALECT_GCCGO;
		/* Such a package, as go run makes it, lists its functions without parameters. */
		return !die_is_produced_by(function, "-dwarf=false");
	}
	*dialect = DIALECT_C;
	return !is_gc &&
	       (die_is_produced_by(function, "GNU C") || die_is_produced_by(function, "clang"));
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

	if (function->flags & (CODE_ASSEMBLY | CODE_COLD_PART))
		return false;
	reader.entry = binary_entry_die(binary, function->address, &reader.concrete);
	if (!reader.entry || (dwarf_lowpc(&reader.concrete, &entry) == 0 && entry != reader.entry))
		return false;
	reader.declared = reader.concrete;
	for (int links = 0; links < 4 && dwarf_hasattr(&reader.declared, DW_AT_abstract_origin);
	     links++)
		if (!die_reference(&reader.declared, DW_AT_abstract_origin, &reader.declared))
			return false;
	types->binary = binary;
	if (!find_dialect(&reader.declared, binary, &types->dialect))
		return false;
	if (types->dialect == DIALECT_GC)
		read_gc_signature(&reader);
	else
		is_read = read_system_v_signature(&reader);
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

	if (!binary_entry_die(types->binary, address, &function) ||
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
