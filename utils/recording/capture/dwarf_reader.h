/* What the readers of each convention's signatures share. */
#pragma once

#include "utils/recording/capture/die.h"
#include "utils/recording/capture/dwarf_place.h"
#include "utils/recording/capture/dwarf_types.h"

#define MAX_PARAMETERS 256

struct reader {
	struct dwarf_types *types;
	const struct code_function *function;
	uint64_t entry; /* as DWARF has it */
	enum convention convention;
	Dwarf_Die concrete, declared; /* the same, unless it was inlined or cloned too */
	struct prototype *prototype;
	VECTOR(struct place) stated; /* where DWARF puts each argument */
};

void read_gc_signature(struct reader *reader);

/* False if DWARF does not tell it. */
bool read_system_v_signature(struct reader *reader);

static inline bool is_parameter(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_formal_parameter;
}

/* The compilers make up names such as ~r0, $p1, p.0 and UNNAMED. */
static inline const char *source_name(const char *name)
{
	return name[strcspn(name, "~$.#")] || strcmp(name, "UNNAMED") == 0 || strcmp(name, "_") == 0
		       ? ""
		       : name;
}

static inline struct slot slot_of(struct reader *reader, Dwarf_Die *die)
{
	return (struct slot){ .name = source_name(die_name(die)),
			      .type = dwarf_type_of(reader->types, die) };
}

static inline struct place stated_place(struct reader *reader, Dwarf_Die *parameter,
					const struct slot *slot)
{
	return dwarf_place_at_entry(&reader->concrete, parameter, reader->entry, reader->convention,
				    slot->type->size);
}
