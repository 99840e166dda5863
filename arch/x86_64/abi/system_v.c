/* The System V convention of C and C++. gccgo follows it, with several results as one struct. */
#include "utils/recording/abi/conventions.h"

#define EIGHTBYTE 8
#define LARGEST_IN_REGISTERS 16

static const uint8_t argument_order[] = { REGISTER_RDI, REGISTER_RSI, REGISTER_RDX,
					  REGISTER_RCX, REGISTER_R8,  REGISTER_R9 };
static const uint8_t result_order[] = { REGISTER_RAX, REGISTER_RDX };

const struct register_order c_arguments = { argument_order, COUNT_OF(argument_order), 8 };
static const struct register_order results = { result_order, COUNT_OF(result_order), 2 };

/* The convention's classes. Where two meet in an eightbyte, the later one wins. */
enum passing {
	CLASS_NONE,
	CLASS_SSE,
	CLASS_INTEGER,
	CLASS_X87, /* in memory as an argument; as a result, in the x87 registers */
	CLASS_MEMORY,
	CLASS_UNKNOWN,
};

struct classes {
	enum passing halves[2];
	bool is_one_vector;
	unsigned visits;
};

static void mark(struct classes *classes, uint64_t offset, uint64_t size, enum passing passing)
{
	for (uint64_t half = offset / EIGHTBYTE; half < 2 && half * EIGHTBYTE < offset + size;
	     half++) {
		enum passing *old = &classes->halves[half];
		bool mixes_x87 = *old && *old != passing && MAX(*old, passing) == CLASS_X87;

		*old = mixes_x87 ? CLASS_UNKNOWN : MAX(*old, passing);
	}
}

static void classify_at(struct classes *classes, const struct value_type *type, uint64_t offset);

static void classify_member(struct classes *classes, const struct value_member *member,
			    uint64_t base)
{
	if (member->mask)
		mark(classes, base + member->offset, (71 - __builtin_clzll(member->mask)) / 8,
		     CLASS_INTEGER);
	else
		classify_at(classes, member->type, base + member->offset);
}

static void classify_array(struct classes *classes, const struct value_type *type, uint64_t offset)
{
	for (uint64_t at = 0; at < type->size && type->element->size; at += type->element->size)
		classify_at(classes, type->element, offset + at);
	/* GCC lets an array of no length count if it starts inside an eightbyte. */
	if (!type->size && offset % EIGHTBYTE) {
		struct classes element = { .visits = classes->visits };

		if (type->element->size + offset % EIGHTBYTE > LARGEST_IN_REGISTERS)
			element.halves[0] = CLASS_MEMORY;
		else
			classify_at(&element, type->element, offset % EIGHTBYTE);
		classes->visits = element.visits;
		mark(classes, offset, 1, element.halves[0]);
	}
}

static void classify_at(struct classes *classes, const struct value_type *type, uint64_t offset)
{
	uint64_t float_size = type->kind == VALUE_COMPLEX ? type->size / 2 : type->size;

	if (type->kind == VALUE_UNKNOWN || ++classes->visits > MAX_VISITS ||
	    type->size > LARGEST_IN_REGISTERS) {
		mark(classes, 0, 1, CLASS_UNKNOWN);
	} else if (value_kind_has_fields(type->kind)) {
		for (size_t i = 0; i < type->member_count; i++)
			classify_member(classes, &type->members[i], offset);
	} else if (type->kind == VALUE_ARRAY && !type->is_vector) {
		classify_array(classes, type, offset);
	} else if (offset % type->align) {
		mark(classes, 0, 1, CLASS_MEMORY);
	} else if (type->is_vector) {
		mark(classes, offset, type->size,
		     type->size < EIGHTBYTE ? CLASS_UNKNOWN : CLASS_SSE);
		classes->is_one_vector |= type->size > EIGHTBYTE;
	} else if (type->kind == VALUE_FLOAT || type->kind == VALUE_COMPLEX) {
		mark(classes, offset, type->size, float_size > EIGHTBYTE ? CLASS_X87 : CLASS_SSE);
	} else {
		mark(classes, offset, type->size, CLASS_INTEGER);
	}
}

static struct classes classify(const struct value_type *type)
{
	struct classes classes = { 0 };

	if (type->size <= LARGEST_IN_REGISTERS || type->kind == VALUE_UNKNOWN)
		classify_at(&classes, type, 0);
	else if (type->align > LARGEST_IN_REGISTERS)
		classes.halves[0] =
			CLASS_UNKNOWN; /* wide vectors go where the compiler's flags say */
	else
		classes.halves[0] = type->kind == VALUE_COMPLEX ? CLASS_X87 : CLASS_MEMORY;
	return classes;
}

static enum passing worst(const struct classes *classes)
{
	return MAX(classes->halves[0], classes->halves[1]);
}

/* All of the value or none of it. */
static bool try_registers(struct allocation *allocation, const struct classes *classes,
			  uint64_t size, struct place *place)
{
	struct allocation trial = *allocation;

	*place = (struct place){ .is_known = true };
	if (worst(classes) > CLASS_INTEGER)
		return false;
	if (classes->is_one_vector && worst(classes) == CLASS_SSE) {
		if (!allocate_register(&trial, true, 0, size, place))
			return false;
	} else {
		for (uint64_t half = 0, at = 0; half < 2 && at < size; half++, at += EIGHTBYTE)
			if (classes->halves[half] &&
			    !allocate_register(&trial, classes->halves[half] == CLASS_SSE, at,
					       MIN(size - at, EIGHTBYTE), place))
				return false;
	}
	*allocation = trial;
	return true;
}

struct place c_place_argument(struct allocation *allocation, const struct value_type *type)
{
	const struct value_type *passed = type->passed_by_reference ? &address_type : type;
	struct classes classes = classify(passed);
	struct place place = { 0 };

	if (worst(&classes) == CLASS_UNKNOWN)
		return place;
	if (!try_registers(allocation, &classes, passed->size, &place))
		place = allocate_stack(allocation, passed->size, MAX(passed->align, EIGHTBYTE));
	place.is_indirect = type->passed_by_reference;
	return place;
}

struct place c_place_result(const struct value_type *type, struct allocation *arguments)
{
	struct allocation allocation = { .order = &results };
	struct classes classes = classify(type->passed_by_reference ? &address_type : type);
	enum passing passing = type->passed_by_reference ? CLASS_MEMORY : worst(&classes);
	struct place place;

	if (passing == CLASS_X87)
		return (struct place){ .is_known = true,
				       .count = 1,
				       .pieces = { { PIECE_FLOAT_STACK, 0, 0, type->size } } };
	if (passing == CLASS_MEMORY)
		classes = classify(&address_type);
	place.is_known = try_registers(&allocation, &classes,
				       passing == CLASS_MEMORY ? VALUE_WORD : type->size, &place);
	place.is_indirect = passing == CLASS_MEMORY;
	/* The caller passes a hidden pointer, which a result of unknown class may need too. */
	arguments->generals = passing == CLASS_MEMORY;
	arguments->is_in_doubt = passing == CLASS_UNKNOWN;
	return place;
}
