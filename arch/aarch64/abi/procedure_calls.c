/* The procedure call standard, AAPCS64, which C, C++ and gccgo follow. */
#include "utils/recording/abi/conventions.h"

#define LARGEST_IN_GENERALS 16
#define MOST_FLOATS 4
#define NOT_UNIFORM UINT64_MAX

/* A value made of up to four floats, or short vectors, of one size gets a register for each. */
struct uniformity {
	uint64_t size; /* of those met so far, or 0 */
	bool is_vector, is_unknown;
	bool is_gccgo, is_disputed;
	unsigned visits;
};

static uint64_t count_leaves(struct uniformity *found, uint64_t size, bool is_vector,
			     uint64_t count)
{
	if (found->size && (found->size != size || found->is_vector != is_vector))
		return NOT_UNIFORM;
	found->size = size;
	found->is_vector = is_vector;
	return count;
}

static uint64_t count_floats(struct uniformity *found, const struct value_type *type);

static uint64_t count_in_members(struct uniformity *found, const struct value_type *type)
{
	uint64_t count = 0;

	for (size_t i = 0; i < type->member_count; i++) {
		const struct value_type *member = type->members[i].type;
		/* An empty base class takes no room. */
		bool is_empty = member->kind == VALUE_STRUCT && !member->member_count;
		uint64_t more = is_empty ? 0 : count_floats(found, member);

		if (more == NOT_UNIFORM)
			return NOT_UNIFORM;
		count = type->kind == VALUE_UNION ? MAX(count, more) : count + more;
	}
	return count;
}

/* gcc, g++ and clang each have their own rule for an array of no elements among floats. */
static uint64_t count_in_elements(struct uniformity *found, const struct value_type *type)
{
	if (!type->extent && !found->is_gccgo) {
		found->is_disputed = true;
		return 0;
	}

	uint64_t count = count_floats(found, type->element);

	return count == NOT_UNIFORM ? NOT_UNIFORM : count * type->extent;
}

static uint64_t count_floats(struct uniformity *found, const struct value_type *type)
{
	uint64_t count = NOT_UNIFORM;

	if (type->kind == VALUE_UNKNOWN || ++found->visits > MAX_VISITS ||
	    (type->is_vector && type->size < VALUE_WORD)) {
		found->is_unknown = true;
	} else if (type->kind == VALUE_FLOAT || type->kind == VALUE_COMPLEX) {
		count = type->kind == VALUE_COMPLEX ? 2 : 1;
		count = count_leaves(found, type->size / count, false, count);
	} else if (type->is_vector && type->size <= LARGEST_IN_GENERALS) {
		count = count_leaves(found, type->size, true, 1);
	} else if (type->kind == VALUE_ARRAY && !type->is_vector) {
		count = count_in_elements(found, type);
	} else if (value_kind_has_fields(type->kind)) {
		count = count_in_members(found, type);
	}
	/* Padding spoils it. */
	return count != NOT_UNIFORM && count * found->size == type->size ? count : NOT_UNIFORM;
}

/* gccgo passes a value as the complex number that fills it, whatever else of no size it holds. */
static const struct value_type *filling_complex(const struct value_type *type)
{
	if (type->kind == VALUE_ARRAY && type->extent == 1)
		return filling_complex(type->element);
	for (size_t i = 0; type->kind == VALUE_STRUCT && i < type->member_count; i++)
		if (type->members[i].type->size == type->size)
			return filling_complex(type->members[i].type);
	return type->kind == VALUE_COMPLEX ? type : NULL;
}

/* All of the value or none of it. After one that does not fit, none of its kind gets a register. */
static struct place place_in_units(struct allocation *allocation, const struct value_type *type,
				   bool is_vector, uint64_t unit)
{
	struct place place = { .is_known = true };
	uint64_t natural = type->members_align ? type->members_align : type->align;
	uint64_t align = natural > VALUE_WORD ? 2 * VALUE_WORD : VALUE_WORD;

	if (!is_vector)
		allocation->generals = ALIGN_UP(allocation->generals, align / VALUE_WORD);
	for (uint64_t at = 0; at < type->size; at += unit)
		if (!allocate_register(allocation, is_vector, at, MIN(unit, type->size - at),
				       &place))
			return allocate_stack(allocation, type->size, align);
	return place;
}

struct place c_place_argument(struct allocation *allocation, const struct value_type *type)
{
	const struct value_type *number = allocation->is_gccgo ? filling_complex(type) : NULL;
	struct uniformity found = { .is_gccgo = allocation->is_gccgo };
	bool may_be_uniform = !type->passed_by_reference &&
			      (type->size <= (uint64_t)MOST_FLOATS * LARGEST_IN_GENERALS ||
			       type->kind == VALUE_UNKNOWN);
	uint64_t floats =
		may_be_uniform ? count_floats(&found, number ? number : type) : NOT_UNIFORM;

	if (found.is_unknown)
		return (struct place){ 0 };
	if (!type->size && !type->passed_by_reference)
		return (struct place){ .is_known = true };
	if (floats <= MOST_FLOATS)
		return found.is_disputed ? (struct place){ 0 }
					 : place_in_units(allocation, type, true, found.size);
	if (type->size <= LARGEST_IN_GENERALS && !type->passed_by_reference)
		return place_in_units(allocation, type, false, VALUE_WORD);

	struct place place = place_in_units(allocation, &address_type, false, VALUE_WORD);

	place.is_indirect = true;
	return place;
}

/* As a first argument. A large one's address has its own register, which the callee may lose. */
struct place c_place_result(const struct value_type *type, struct allocation *arguments)
{
	struct allocation first = *arguments;
	struct place place = c_place_argument(&first, type);

	if (place.is_indirect)
		place.pieces[0] =
			(struct piece){ PIECE_KEPT, general_offset(REGISTER_RESULT_ADDRESS), 0,
					VALUE_WORD };
	return place;
}
