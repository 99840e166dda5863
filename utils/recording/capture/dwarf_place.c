/* Reads a parameter's location, for functions whose signature does not tell where it is. */
#include "utils/recording/capture/dwarf_place.h"

#include "utils/recording/capture/die.h"

struct expression {
	const Dwarf_Op *operations;
	size_t count;
	Dwarf_Attribute attribute;
	bool starts_later; /* than the address that was asked for */
};

/*
 * The list's first entry for the address, since a later one may describe the value after a change.
 * Failing that, the first of all.
 */
static struct expression expression_at(Dwarf_Die *die, unsigned name, uint64_t address)
{
	struct expression first = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Addr base, start, end;
	Dwarf_Op *operations;
	size_t count;

	if (!dwarf_attr(die, name, &attribute))
		return first;
	for (ptrdiff_t next = 0; (next = dwarf_getlocations(&attribute, next, &base, &start, &end,
							    &operations, &count)) > 0;) {
		if (start == address || (start < address && address < end))
			return (struct expression){ operations, count, attribute, false };
		if (!first.starts_later)
			first = (struct expression){ operations, count, attribute, true };
	}
	return first;
}

static bool read_constant(const Dwarf_Op *operation, uint64_t *number)
{
	bool is_literal = operation->atom >= DW_OP_lit0 && operation->atom <= DW_OP_lit31;

	*number = is_literal ? (uint64_t)(operation->atom - DW_OP_lit0) : operation->number;
	return is_literal || (operation->atom >= DW_OP_const1u && operation->atom <= DW_OP_consts);
}

static bool read_block(Dwarf_Block block, uint64_t size, uint64_t *number)
{
	if (block.length != size || size > sizeof(*number))
		return false;
	memcpy(number, block.data, size);
	return true;
}

static bool read_piece(struct expression part, enum convention convention,
		       bool frame_is_caller_stack, struct piece *piece)
{
	const Dwarf_Op *first = part.operations;
	Dwarf_Block block;

	if (part.count == 2 && first[1].atom == DW_OP_stack_value) {
		piece->source = PIECE_CONSTANT;
		return piece->size <= VALUE_WORD && read_constant(first, &piece->from);
	}
	if (part.count == 1 && first->atom == DW_OP_implicit_value) {
		piece->source = PIECE_CONSTANT;
		return !dwarf_getlocation_implicit_value(&part.attribute, first, &block) &&
		       read_block(block, piece->size, &piece->from);
	}
	/* A constant that replaced a parameter is told from the end of the prologue on. */
	if (part.count != 1 || part.starts_later)
		return false;
	if (first->atom == DW_OP_call_frame_cfa ||
	    (first->atom == DW_OP_fbreg && frame_is_caller_stack)) {
		int64_t offset = first->atom == DW_OP_fbreg ? (int64_t)first->number : 0;

		piece->source = PIECE_STACK;
		piece->from = FIRST_STACK_ARGUMENT + (uint64_t)offset;
		return offset >= 0;
	}
	piece->source = PIECE_REGISTER;
	if (first->atom != DW_OP_regx && (first->atom < DW_OP_reg0 || first->atom > DW_OP_reg31))
		return false;
	return piece->size <= VALUE_WORD &&
	       argument_register_by_dwarf(convention,
					  first->atom == DW_OP_regx
						  ? first->number
						  : (uint64_t)(first->atom - DW_OP_reg0),
					  &piece->from);
}

static struct place constant_place(Dwarf_Attribute *attribute, uint64_t size)
{
	struct place place = { 0 };
	Dwarf_Block block;
	Dwarf_Word number = 0;

	if (size > VALUE_WORD ||
	    (dwarf_formblock(attribute, &block) ? dwarf_formudata(attribute, &number)
						: !read_block(block, size, &number)))
		return place;
	place.is_known = place_add(&place, (struct piece){ PIECE_CONSTANT, number, 0, size });
	return place;
}

static struct place place_as_told(Dwarf_Die *function, Dwarf_Die *parameter, uint64_t entry,
				  enum convention convention, uint64_t size)
{
	struct expression frame = expression_at(function, DW_AT_frame_base, entry);
	struct expression rest = expression_at(parameter, DW_AT_location, entry);
	bool frame_is_caller_stack =
		frame.count == 1 && frame.operations->atom == DW_OP_call_frame_cfa;
	struct place place = { 0 };
	Dwarf_Attribute constant;
	uint64_t offset = 0;

	if (dwarf_attr(parameter, DW_AT_const_value, &constant))
		return constant_place(&constant, size);
	while (rest.count) {
		struct expression part = rest;

		part.count = 0;
		while (part.count < rest.count && part.operations[part.count].atom != DW_OP_piece)
			part.count++;

		bool is_piece = part.count < rest.count;
		struct piece piece = { .offset = offset,
				       .size = is_piece ? part.operations[part.count].number
							: size };

		/* gc writes padding as a piece with no location; in GCC that piece is gone. */
		if ((part.count || convention == CONVENTION_C) &&
		    (!read_piece(part, convention, frame_is_caller_stack, &piece) ||
		     !place_add(&place, piece)))
			return (struct place){ 0 };
		offset += piece.size;
		rest.operations += part.count + is_piece;
		rest.count -= part.count + is_piece;
	}
	place.is_known = !size || (place.count && (offset == size || convention != CONVENTION_C));
	return place;
}

struct place dwarf_place_at_entry(Dwarf_Die *function, Dwarf_Die *parameter, uint64_t entry,
				  enum convention convention, uint64_t size)
{
	struct place place = place_as_told(function, parameter, entry, convention, size);

	/*
	 * clang marks so a function that lost parameters. The constant that it gives for one may be
	 * what the body assigns to it, even at the entry.
	 */
	if (die_number(function, DW_AT_calling_convention, 0) == DW_CC_nocall)
		for (size_t i = 0; i < place.count; i++)
			if (place.pieces[i].source == PIECE_CONSTANT)
				return (struct place){ 0 };
	return place;
}
