/* Picks from a function's prototype the values that specs ask for. */
#pragma once

#include "utils/recording/capture/dwarf_types.h"
#include "utils/recording/capture/spec.h"

struct selector {
	struct dwarf_types *types;
	const struct prototype *prototype;
	bool is_go;
	bool has_dwarf; /* the prototype was read from the function at `address` */
	uint64_t address;
	/* What a binary tells without DWARF, while `prototype` follows from the specs; or NULL. */
	const struct prototype *recovered;
	bool has_formats[2]; /* of arguments, of results: they then stand for the signature */
};

/* A spec, with the side that it was given for. */
struct side_spec {
	const struct value_spec *spec;
	bool is_result;
};

typedef VECTOR(struct side_spec) side_spec_list;

/*
 * Adds the parameters that the specs count but the prototype lacks, as their formats say, or else
 * as one word each; and places them.
 */
void prototype_extend(struct prototype *prototype, enum convention convention, bool is_go,
		      const side_spec_list *specs, struct type_pool *pool);

/* An indirect place becomes a reference, so that the place holds the value that is copied. */
struct slot slot_made_direct(struct slot slot, struct type_pool *pool);

/* Sets the side where the value was found. NULL, or else why there is no such value. */
const char *select_value(const struct selector *selector, struct side_spec *wanted,
			 struct slot *slot);
