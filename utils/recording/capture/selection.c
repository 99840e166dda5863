/* Picks from a function's prototype the values that specs ask for, and follows their fields. */
#include "utils/recording/capture/selection.h"

#include "utils/recording/capture/dwarf_function.h"
#include "utils/recording/capture/raw_words.h"

static bool asks_for_float(const struct value_spec *spec, bool is_go)
{
	const struct value_type *type = spec->format.type;

	return spec->target == SPEC_FLOAT_ARGUMENT ||
	       (spec->target == SPEC_ARGUMENT && !is_go && type && type->kind == VALUE_FLOAT);
}

/* In C, argN counts what is not a float, as fpargN counts floats. In Go it counts all. */
static struct slot *slot_at_position(const slot_list *slots, const struct value_spec *spec,
				     bool is_go)
{
	bool wants_float = asks_for_float(spec, is_go);
	bool counts_all = !wants_float && (is_go || spec->target == SPEC_RESULT);
	unsigned position = 0;

	vector_for_each(slot, slots)
		if ((counts_all || (slot->type->kind == VALUE_FLOAT) == wants_float) &&
		    ++position == spec->position)
			return slot;
	return NULL;
}

static const struct value_type *default_type(const struct value_spec *spec, bool is_go,
					     struct type_pool *pool)
{
	return type_pool_add(pool, asks_for_float(spec, is_go) ? VALUE_FLOAT : VALUE_NUMBER,
			     VALUE_WORD, NULL);
}

/* The first `known` arguments keep their places, which may have come from DWARF. */
static void place_added(struct prototype *prototype, enum convention convention, size_t known)
{
	struct slot *arguments = prototype->arguments.items;
	struct slot *kept = known ? xmemdup(arguments, known * sizeof(*kept)) : NULL;

	abi_place(convention, prototype);
	vector_for_each(slot, &prototype->arguments)
		place_distrust(&slot->place);
	vector_for_each(slot, &prototype->results)
		place_distrust(&slot->place);
	for (size_t i = 0; i < known; i++)
		arguments[i] = kept[i];
	free(kept);
}

void prototype_extend(struct prototype *prototype, enum convention convention, bool is_go,
		      const side_spec_list *specs, struct type_pool *pool)
{
	size_t known[] = { prototype->arguments.count, prototype->results.count };
	bool is_extended = false;

	/* Floats come last, so that their slots do not shift what argN counts. */
	for (int floats = 0; floats <= 1; floats++) {
		vector_for_each(wanted, specs) {
			const struct value_spec *spec = wanted->spec;
			slot_list *slots =
				wanted->is_result ? &prototype->results : &prototype->arguments;
			struct slot *slot;

			if (spec->target == SPEC_NAMED || spec->place.is_known ||
			    asks_for_float(spec, is_go) != floats)
				continue;
			while (!(slot = slot_at_position(slots, spec, is_go)))
				vector_push(slots, (struct slot){ .name = "",
								  .type = default_type(spec, is_go,
										       pool) });
			if ((size_t)(slot - slots->items) < known[wanted->is_result])
				continue;
			if (spec->format.type && !*spec->fields &&
			    (!floats || spec->format.type->kind == VALUE_FLOAT))
				slot->type = spec->format.type;
			is_extended = true;
		}
	}
	if (is_extended)
		place_added(prototype, convention, known[0]);
}

static const struct value_type *reference_to(struct type_pool *pool, const struct value_type *type,
					     uint64_t offset)
{
	struct value_type *reference = type_pool_add(pool, VALUE_REFERENCE, VALUE_WORD, type);

	reference->extent = offset;
	reference->name = type->name;
	return reference;
}

struct slot slot_made_direct(struct slot slot, struct type_pool *pool)
{
	if (!slot.place.is_known)
		slot.type = &unknown_value_type;
	else if (slot.place.is_indirect)
		slot.type = reference_to(pool, slot.type, slot.place.offset);
	slot.place.is_indirect = false;
	return slot;
}

/* A part of a value: where it starts, and what to read there. */
struct part {
	uint64_t offset;
	const struct value_type *type;
};

struct walk {
	const struct selector *selector;
	const struct value_format *format;
	unsigned depth;
};

static bool is_text(const struct value_type *type)
{
	return type->kind == VALUE_STRING || value_type_is_bytes(type) ||
	       (type->kind == VALUE_ARRAY && type->element->kind == VALUE_CHARACTER);
}

static const char *apply_format(const struct walk *walk, const struct value_type *type,
				struct part *part)
{
	const struct selector *selector = walk->selector;
	const struct value_format *format = walk->format;
	const struct value_type *wanted = format->type, *constants = NULL;

	if (format->enum_name && selector->has_dwarf)
		constants =
			dwarf_function_enum(selector->types, selector->address, format->enum_name);
	*part = (struct part){ 0, constants ? constants : wanted };
	if (!wanted || ((wanted->kind == VALUE_C_STRING || wanted->kind == VALUE_REFERENCE) &&
			is_text(type))) {
		part->type = type;
		return NULL;
	}
	if (!format->is_sized && wanted->kind == VALUE_FLOAT && type->kind == VALUE_FLOAT) {
		part->type = type;
	} else if (!format->is_sized && type->size && type->size < 2 * VALUE_WORD &&
		   value_kind_is_integer(wanted->kind)) {
		struct value_type *sized =
			type_pool_copy(selector->types->pool, part->type, sizeof(*sized));

		sized->size = MIN(type->size, VALUE_WORD);
		/* Without DWARF, `type` is itself a guess. */
		if (sized->kind == VALUE_NUMBER)
			sized->extent = type->kind != VALUE_NUMBER;
		part->type = sized;
	}
	return part->type->size > type->size ? "it is smaller than the format" : NULL;
}

static const char *walk_fields(struct walk *walk, const struct value_type *type, const char *fields,
			       struct part *part)
{
	bool has_format = walk->format->type;
	struct value_member member;
	const char *problem;

	if (++walk->depth > VALUE_MAX_NESTING)
		return "the path is too long";
	type = dwarf_type_afresh(walk->selector->types, type);
	if ((type->kind == VALUE_POINTER && *fields) ||
	    (type->kind == VALUE_REFERENCE && (*fields || has_format))) {
		if ((problem = walk_fields(walk, type->element, fields, part)))
			return problem;

		uint64_t offset = part->offset + (type->kind == VALUE_REFERENCE ? type->extent : 0);

		*part = (struct part){ 0, reference_to(walk->selector->types->pool, part->type,
						       offset) };
		return offset > UINT32_MAX ? "the field lies too far into its struct" : NULL;
	}
	if (!*fields)
		return apply_format(walk, type, part);

	size_t length = strcspn(++fields, ".");

	if (!value_type_find_field(type, fields, length, &member))
		return "there is no such field";
	if (member.mask)
		return "it is a bit field; ask for its struct";
	problem = walk_fields(walk, member.type, fields + length, part);
	part->offset += member.offset;
	return problem;
}

static const struct slot *slot_named(const slot_list *slots, const struct value_spec *spec)
{
	size_t length = (size_t)(spec->fields - spec->path);

	vector_for_each(slot, slots)
		if (strncmp(slot->name, spec->path, length) == 0 && !slot->name[length])
			return slot;
	return NULL;
}

static const struct slot *find_slot(const struct selector *selector,
				    const struct prototype *prototype, struct side_spec *wanted)
{
	const slot_list *sides[] = { &prototype->arguments, &prototype->results };
	const struct value_spec *spec = wanted->spec;

	if (spec->target != SPEC_NAMED)
		return slot_at_position(sides[wanted->is_result], spec, selector->is_go);

	const struct slot *slot = slot_named(sides[wanted->is_result], spec);

	if (slot)
		return slot;
	wanted->is_result ^= slot_named(sides[!wanted->is_result], spec) != NULL;
	if (wanted->is_result && strcmp(spec->path, "err") == 0 && prototype->results.count &&
	    strcmp(vector_last(&prototype->results)->type->name, "error") == 0)
		return vector_last(&prototype->results);
	return slot_named(sides[wanted->is_result], spec);
}

static const struct slot *find_recovered(const struct selector *selector, struct side_spec *wanted)
{
	const struct slot *slot =
		selector->recovered ? find_slot(selector, selector->recovered, wanted) : NULL;

	if (!slot || !slot->place.is_known || slot->type->kind == VALUE_UNKNOWN)
		return NULL;
	return wanted->spec->type_name || (!selector->has_formats[wanted->is_result] &&
					   !is_raw_type(slot->type))
		       ? slot
		       : NULL;
}

/* Whether the specs give the arguments up to `last` as many words as the binary does. */
static bool agrees_with_recovered(const struct selector *selector, const struct slot *last)
{
	const struct slot *given = selector->prototype->arguments.items;
	const slot_list *known = &selector->recovered->arguments;

	for (size_t i = 0; i < known->count && given + i <= last; i++)
		if (known->items[i].type->kind != VALUE_UNKNOWN &&
		    ALIGN_UP(known->items[i].type->size, VALUE_WORD) !=
			    ALIGN_UP(given[i].type->size, VALUE_WORD))
			return false;
	return !known->count || selector->recovered->is_variadic || last < given + known->count;
}

static const char *find_value(const struct selector *selector, struct side_spec *wanted,
			      struct slot *slot)
{
	const struct value_spec *spec = wanted->spec;
	const struct slot *found = find_recovered(selector, wanted);

	if (!found) {
		found = find_slot(selector, selector->prototype, wanted);
		if (found && spec->type_name && selector->recovered && !wanted->is_result &&
		    !agrees_with_recovered(selector, found))
			return "the function's parameters have other sizes; give a format for each "
			       "one before it";
	}
	if (!found)
		return selector->has_dwarf || spec->target != SPEC_NAMED
			       ? "the function has no such value"
			       : "names need DWARF; build with -g, or ask for arg1/FORMAT";
	*slot = *found;
	if (!spec->type_name || !slot->place.is_known)
		return NULL;
	slot->type = spec->format.type;
	/* Raw words do not tell of the padding at a struct's end. */
	return ALIGN_UP(found->type->size, is_raw_type(found->type) ? slot->type->align : 1) ==
			       slot->type->size
		       ? NULL
		       : "its size is not that of the type";
}

static const char *locate_value(const struct selector *selector, const struct value_spec *spec,
				struct slot *slot)
{
	const struct value_type *type = spec->format.type;
	const struct piece *last = &spec->place.pieces[spec->place.count - 1];

	if (type && type->size > last->offset + last->size)
		return "the type needs more registers; join them with +";
	*slot = (struct slot){ spec->path,
			       type ? type
				    : default_type(spec, selector->is_go, selector->types->pool),
			       spec->place };
	place_narrow(&slot->place, 0, slot->type->size);
	place_distrust(&slot->place);
	return NULL;
}

const char *select_value(const struct selector *selector, struct side_spec *wanted,
			 struct slot *slot)
{
	static const struct value_format as_declared;
	const struct value_spec *spec = wanted->spec;
	struct type_pool *pool = selector->types->pool;
	struct walk walk = { selector, spec->type_name ? &as_declared : &spec->format, 0 };
	const char *fields = spec->type_name ? spec->type_fields : spec->fields;
	struct part part = { 0 };
	const char *problem = spec->place.is_known ? locate_value(selector, spec, slot)
						   : find_value(selector, wanted, slot);

	if (problem)
		return problem;
	*slot = slot_made_direct(*slot, pool);
	if (*fields || !*slot->name)
		slot->name = spec->type_name
				     ? type_pool_keep(pool, xasprintf("%s%s", spec->path, fields))
				     : spec->path;
	if (!slot->place.is_known ||
	    (!*fields && (spec->place.is_known || slot->type == spec->format.type)))
		return NULL;
	if (!(problem = walk_fields(&walk, slot->type, fields, &part))) {
		slot->type = part.type;
		place_narrow(&slot->place, part.offset, part.type->size);
	}
	return problem;
}
