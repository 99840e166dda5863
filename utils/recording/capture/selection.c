/* Picks from a function's prototype the values that specs ask for, and follows their fields. */
#include "utils/recording/capture/selection.h"

#include "utils/recording/capture/dwarf_function.h"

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

static const struct slot *find_slot(const struct selector *selector, struct side_spec *wanted)
{
	const struct prototype *prototype = selector->prototype;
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

const char *select_value(const struct selector *selector, struct side_spec *wanted,
			 struct slot *slot)
{
	const struct value_spec *spec = wanted->spec;
	struct type_pool *pool = selector->types->pool;
	struct walk walk = { selector, &spec->format, 0 };
	struct part part = { 0 };

	if (spec->place.is_known) {
		const struct value_type *type = spec->format.type;

		*slot = (struct slot){ spec->path,
				       type ? type : default_type(spec, selector->is_go, pool),
				       spec->place };
		place_narrow(&slot->place, 0, slot->type->size);
		place_distrust(&slot->place);
		*slot = slot_made_direct(*slot, pool);
		return NULL;
	}

	const struct slot *found = find_slot(selector, wanted);

	if (!found)
		return selector->has_dwarf || spec->target != SPEC_NAMED
			       ? "the function has no such value"
			       : "names need DWARF; build with -g, or ask for arg1/FORMAT";
	*slot = slot_made_direct(*found, pool);
	if (*spec->fields || !*slot->name)
		slot->name = spec->path;
	if (slot->type == spec->format.type || !slot->place.is_known)
		return NULL;

	const char *problem = walk_fields(&walk, slot->type, spec->fields, &part);

	if (!problem) {
		slot->type = part.type;
		place_narrow(&slot->place, part.offset, part.type->size);
	}
	return problem;
}
