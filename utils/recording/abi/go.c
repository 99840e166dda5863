/* The gc compiler's conventions. The older one is the newer one with no registers. */
#include "utils/recording/abi/conventions.h"
#include "utils/recording/abi/go_entry.h"

static const struct register_order no_registers;

struct assignment {
	struct allocation allocation;
	struct place place;
	unsigned visits;
};

static bool assign(struct assignment *assignment, const struct value_type *type, uint64_t offset)
{
	bool is_float = type->kind == VALUE_FLOAT || type->kind == VALUE_COMPLEX;
	uint64_t unit = type->kind == VALUE_COMPLEX ? type->size / 2 : MIN(type->size, VALUE_WORD);

	if (++assignment->visits > MAX_VISITS)
		return false;
	if (type->kind == VALUE_ARRAY)
		return !type->extent ||
		       (type->extent == 1 && assign(assignment, type->element, offset));
	if (type->kind == VALUE_STRUCT) {
		for (size_t i = 0; i < type->member_count; i++)
			if (!assign(assignment, type->members[i].type,
				    offset + type->members[i].offset))
				return false;
		return true;
	}
	for (uint64_t at = 0; unit && at < type->size; at += unit)
		if (!allocate_register(&assignment->allocation, is_float, offset + at, unit,
				       &assignment->place))
			return false;
	return true;
}

/* All of the value or none of it. */
static bool try_registers(struct allocation *allocation, const struct value_type *type,
			  struct place *place)
{
	struct assignment assignment = { .allocation = *allocation, .place.is_known = true };

	if (!type->size || !assign(&assignment, type, 0))
		return false;
	*allocation = assignment.allocation;
	*place = assignment.place;
	return true;
}

static struct allocation start(enum convention convention, uint64_t stack)
{
	return (struct allocation){
		.order = convention == CONVENTION_GO_REGISTERS ? &go_registers : &no_registers,
		.stack = stack,
	};
}

/* Returns where the list ends on the stack; `spills` grows by what registers hold. */
static uint64_t place_list(struct allocation allocation, slot_list *slots,
			   struct allocation *spills)
{
	bool is_known = true;

	vector_for_each(slot, slots) {
		const struct value_type *type = slot->type;

		if (try_registers(&allocation, type, &slot->place))
			allocate_stack(spills, type->size, type->align);
		else
			slot->place = allocate_stack(&allocation, type->size, type->align);
		is_known &= type->kind != VALUE_UNKNOWN;
		slot->place.is_known = is_known;
	}
	return ALIGN_UP(allocation.stack, VALUE_WORD);
}

uint64_t go_place(enum convention convention, struct prototype *prototype)
{
	struct allocation spills = { 0 }, unused = { 0 };
	uint64_t end =
		place_list(start(convention, GC_ARGUMENT_GAP), &prototype->arguments, &spills);

	end = place_list(start(convention, end), &prototype->results, &unused);
	return end - GC_ARGUMENT_GAP + ALIGN_UP(spills.stack, VALUE_WORD);
}

uint64_t go_argument_register(size_t position)
{
	return general_offset(go_registers.general[position]);
}

#define MOST_SEARCHED 1024 /* bytes */

/* Each instruction is visited on one path only. That may miss a read, but makes none up. */
static uint32_t read_before_written(struct machine_code code, uint64_t at, uint32_t written,
				    bool is_seen[MOST_SEARCHED])
{
	uint32_t read = 0;

	while (at < MOST_SEARCHED && !is_seen[at]) {
		struct entry_step step = go_read_step(code, at);

		is_seen[at] = true;
		read |= step.reads & ~written;
		written |= step.writes;
		if (step.branch)
			read |= read_before_written(code, step.branch, written, is_seen);
		at = step.next;
	}
	return read;
}

size_t go_least_registers(struct machine_code function)
{
	uint32_t read = read_before_written(function, 0, 0, (bool[MOST_SEARCHED]){ false });
	size_t count = go_registers.general_count;

	while (count && !(read >> go_registers.general[count - 1] & 1))
		count--;
	return count;
}

static size_t position_of(uint64_t offset)
{
	size_t position = 0;

	if (register_is_vector(offset))
		return (offset - vector_offset(0)) / (vector_offset(1) - vector_offset(0));
	while (position < go_registers.general_count &&
	       general_offset(go_registers.general[position]) != offset)
		position++;
	return position;
}

/* Moves on to the registers that DWARF states, if they are just those the value would then get. */
static bool skip_to_stated(struct allocation *allocation, const struct value_type *type,
			   const struct place *stated, struct place *place)
{
	struct allocation trial = *allocation;

	for (size_t i = stated->count; i-- > 0;) {
		uint64_t from = stated->pieces[i].from;

		if (stated->pieces[i].source != PIECE_REGISTER)
			return false;
		*(register_is_vector(from) ? &trial.vectors : &trial.generals) = position_of(from);
	}

	struct place found;

	if (!stated->is_known || trial.generals < allocation->generals ||
	    trial.vectors < allocation->vectors || !try_registers(&trial, type, &found) ||
	    found.count != stated->count)
		return false;
	for (size_t i = 0; i < found.count; i++)
		if (found.pieces[i].from != stated->pieces[i].from)
			return false;
	*allocation = trial;
	*place = found;
	return true;
}

static bool starts_on_stack(const struct place *place)
{
	return place->count && place->pieces[0].source == PIECE_STACK && !place->pieces[0].offset;
}

void abi_allow_for_blanks(enum convention convention, struct prototype *prototype,
			  const struct place *stated, bool area_matches)
{
	struct allocation allocation = start(convention, 0);
	bool in_doubt = !area_matches;

	for (struct slot *slot = prototype->arguments.items;
	     slot && slot <= vector_last(&prototype->arguments); slot++, stated++) {
		struct allocation expected = allocation;
		struct place place;
		bool may_be_in_registers = try_registers(&expected, slot->type, &place);

		if (!slot->type->size)
			continue;
		if (skip_to_stated(&allocation, slot->type, stated, &place)) {
			in_doubt |= allocation.generals != expected.generals ||
				    allocation.vectors != expected.vectors;
			slot->place = place;
		} else if (!may_be_in_registers && starts_on_stack(stated) &&
			   (in_doubt || stated->pieces[0].from > slot->place.pieces[0].from)) {
			/* Had it come in registers, DWARF might be naming its spill. */
			in_doubt = true;
			slot->place = (struct place){ .is_known = true };
			place_add(&slot->place, (struct piece){ PIECE_STACK, stated->pieces[0].from,
								0, slot->type->size });
		} else if (in_doubt) {
			slot->place.is_known = false;
		} else {
			allocation = expected;
		}
	}
	vector_for_each(slot, &prototype->results)
		slot->place.is_known &= !in_doubt || !starts_on_stack(&slot->place);
}
