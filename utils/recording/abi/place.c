/* Hands out registers and stack, whatever the convention. */
#include "utils/recording/abi/conventions.h"

bool allocate_register(struct allocation *allocation, bool is_vector, uint64_t offset,
		       uint64_t size, struct place *place)
{
	const struct register_order *order = allocation->order;

	if (is_vector ? allocation->vectors == order->vector_count
		      : allocation->generals == order->general_count)
		return false;

	uint64_t from = is_vector ? vector_offset(allocation->vectors++)
				  : general_offset(order->general[allocation->generals++]);

	return place_add(place, (struct piece){ PIECE_REGISTER, from, offset, size });
}

struct place allocate_stack(struct allocation *allocation, uint64_t size, uint64_t align)
{
	struct place place = { .is_known = true };

	allocation->stack = ALIGN_UP(allocation->stack, align);
	if (size)
		place_add(&place,
			  (struct piece){ PIECE_STACK, FIRST_STACK_ARGUMENT + allocation->stack, 0,
					  size });
	allocation->stack += size;
	return place;
}

const struct value_type address_type = { .kind = VALUE_ADDRESS,
					 .size = VALUE_WORD,
					 .align = VALUE_WORD };

/* gccgo returns several results as one struct. */
static void place_c_results(slot_list *slots, struct allocation *arguments)
{
	struct value_member *members = xcalloc(slots->count + 1, sizeof(*members));
	struct value_type all = { .kind = VALUE_STRUCT, .members = members, .align = 1 };

	vector_for_each(slot, slots) {
		all.size = ALIGN_UP(all.size, slot->type->align);
		members[all.member_count++] =
			(struct value_member){ .type = slot->type, .offset = all.size };
		all.size += slot->type->size;
	}

	struct place place =
		c_place_result(slots->count == 1 ? slots->items[0].type : &all, arguments);

	for (size_t i = 0; i < slots->count; i++) {
		slots->items[i].place = place;
		if (place.is_indirect)
			slots->items[i].place.offset = members[i].offset;
		else
			place_narrow(&slots->items[i].place, members[i].offset,
				     members[i].type->size);
	}
	free(members);
}

static void c_place(struct prototype *prototype)
{
	struct allocation allocation = { .order = &c_arguments, .is_gccgo = prototype->is_gccgo };

	place_c_results(&prototype->results, &allocation);
	vector_for_each(slot, &prototype->arguments) {
		slot->place = allocation.is_in_doubt ? (struct place){ 0 }
						     : c_place_argument(&allocation, slot->type);
		allocation.is_in_doubt = !slot->place.is_known;
	}
}

uint64_t abi_place(enum convention convention, struct prototype *prototype)
{
	if (convention != CONVENTION_C)
		return go_place(convention, prototype);
	c_place(prototype);
	return 0;
}

void place_distrust(struct place *place)
{
	struct piece *piece = &place->pieces[0];

	if (!place->count || piece->source != PIECE_STACK)
		return;
	place->is_indirect = true;
	place->offset = piece->from;
	*piece = (struct piece){ PIECE_REGISTER, general_offset(REGISTER_STACK), 0, VALUE_WORD };
}

void place_narrow(struct place *place, uint64_t offset, uint64_t size)
{
	size_t kept = 0;

	for (size_t i = 0; i < place->count; i++) {
		struct piece piece = place->pieces[i];
		uint64_t start = MAX(piece.offset, offset);
		uint64_t end = MIN(piece.offset + piece.size, offset + size);

		if (start >= end)
			continue;
		if (piece.source == PIECE_CONSTANT)
			piece.from >>= 8 * (start - piece.offset);
		else
			piece.from += start - piece.offset;
		place->pieces[kept++] =
			(struct piece){ piece.source, piece.from, start - offset, end - start };
	}
	place->count = kept;
}

bool register_is_vector(uint64_t offset)
{
	return offset >= vector_offset(0);
}

int register_general_number(uint64_t offset)
{
	return register_is_vector(offset) || offset % sizeof(uint64_t)
		       ? -1
		       : (int)(offset / sizeof(uint64_t));
}
