/* Short ways to ask about an entry of DWARF. Each looks through to its abstract origin. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <string.h>

#define die_for_each_child(child, parent)                                                          \
	for (Dwarf_Die child, *more = dwarf_child(parent, &(child)) ? NULL : &(child); more;       \
	     more = dwarf_siblingof(&(child), &(child)) ? NULL : more)

static inline const char *die_name(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	return name ? name : "";
}

static inline bool die_is_named(Dwarf_Die *die, const char *name)
{
	return strcmp(die_name(die), name) == 0;
}

static inline bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

static inline uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? otherwise
										     : number;
}

static inline bool die_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool flag;

	return !dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) && flag;
}

/* Whether the entry's compiler has this in its name. */
static inline bool die_is_produced_by(Dwarf_Die *die, const char *name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;
	const char *producer = dwarf_formstring(
		dwarf_attr(dwarf_diecu(die, &unit, NULL, NULL), DW_AT_producer, &attribute));

	return producer && strstr(producer, name);
}
