/*
 * Decides of each indirect jump whether it stays in the function or leaves it, and pins where it
 * may land. A jump that is not shown to do one or the other leaves the function alone.
 */
#include "patch/origins.h"
#include "utils/base/map.h"

static bool is_end_of_part(const struct body *body, uint64_t address)
{
	vector_for_each(part, &body->parts)
		if (address == part->function->address + part->function->size)
			return true;
	return false;
}

static bool read_entry(const struct body *body, struct origin table, uint64_t entry,
		       uint64_t *target)
{
	size_t available = 0;
	const uint8_t *bytes = binary_bytes(body->binary, entry, &available);
	uint64_t sign = table.is_unsigned ? 0 : 1ULL << (8 * table.entry_size - 1);

	if (available < table.entry_size ||
	    (entry != table.table && body->map && bitmap_get(&body->map->named, entry)))
		return false;
	*target = 0;
	memcpy(target, bytes, table.entry_size);
	*target = (*target ^ sign) - sign;
	if (table.entry_size == 8 && !binary_pointer(body->binary, entry, target))
		return false;
	*target += table.constant;
	return true;
}

/* Pins the cases up to the first entry that is none. False if there is no case at all. */
static bool pin_cases(struct body *body, struct origin table)
{
	bool has_case = false;
	uint64_t target = 0;

	for (uint64_t entry = table.table; read_entry(body, table, entry, &target);
	     entry += table.entry_size) {
		uint32_t index = body_index_at(body, target);

		/* A case that cannot happen may lead just past the end. */
		if (index == NONE && !is_end_of_part(body, target))
			break;
		if (index == NONE || !index)
			continue;
		body->code.items[index].marks |= PINNED | REACHED_INDIRECTLY | IS_CASE;
		has_case |= body_covers(body, target);
	}
	return has_case;
}

static uint64_t address_named_by(const struct body *body, const struct instruction *instruction)
{
	if (instruction->shape.flags & PC_RELATIVE)
		return instruction_target(instruction);
	return binary_info(body->binary)->position_independent
		       ? 0
		       : shape_absolute(instruction->shape, instruction->bytes);
}

/* Every address that the function names is tried as a table, with entries of every kind. */
static void pin_differences_from(struct body *body, uint64_t label)
{
	vector_for_each(instruction, &body->code) {
		struct origin table = { .kind = ORIGIN_ENTRY,
					.constant = label,
					.table = address_named_by(body, instruction) };

		if (!table.table || body_covers(body, table.table))
			continue;
		for (table.entry_size = 1; table.entry_size <= 8; table.entry_size *= 2) {
			table.is_unsigned = false;
			pin_cases(body, table);
			table.is_unsigned = true;
			pin_cases(body, table);
		}
	}
}

/* A label plus a difference from a table may be stored, and jumped to as a pointer much later. */
static void pin_label_differences(struct body *body)
{
	struct map tried = { 0 };

	vector_for_each(instruction, &body->code) {
		uint64_t address = address_named_by(body, instruction);
		uint32_t label = body_index_at(body, address);

		if (label == NONE || !(body->code.items[label].marks & IS_LABEL) ||
		    map_get(&tried, address))
			continue;
		map_put(&tried, address, true);
		pin_differences_from(body, address);
	}
	map_free(&tried);
}

/* A pointer can lead into the function only if the address of one of its labels is held. */
static enum jump_course course_of_pointer(struct body *body, uint32_t jump,
					  const struct operands *operands)
{
	const struct instruction *instruction = &body->code.items[jump];
	enum frame_state frame = binary_frame_state(body->binary, instruction->address);

	if (body_describe_transfer(body, jump).import)
		return JUMP_LEAVES;
	if (frame == FRAME_IN_USE && body->has_labels) {
		if (!body->jumps_to_labels)
			pin_label_differences(body);
		body->jumps_to_labels = true;
		return JUMP_STAYS;
	}
	if (operands->is_untracked)
		return JUMP_UNKNOWN;
	if (frame == FRAME_EMPTY)
		return !body->has_labels || follows_epilogue(body, jump) ? JUMP_LEAVES
									 : JUMP_UNKNOWN;
	return !body->has_labels && (instruction->shape.flags & PC_RELATIVE) ? JUMP_LEAVES
									     : JUMP_UNKNOWN;
}

enum jump_course follow_indirect_jump(struct body *body, uint32_t jump, struct thunk thunk)
{
	const struct instruction *instruction = &body->code.items[jump];
	struct operands operands = thunk.kind == THUNK_JUMP
					   ? (struct operands){ .base = thunk.target_register }
					   : operands_read(instruction->shape, instruction->bytes,
							   instruction->address);
	struct origin origin = origin_of_jump(body, jump, &operands);
	bool is_table_of_pointers =
		origin.kind == ORIGIN_ENTRY && origin.entry_size == 8 && !origin.constant;

	if (origin.kind == ORIGIN_ENTRY && pin_cases(body, origin)) {
		body->jumps_to_labels |= is_table_of_pointers;
		return JUMP_STAYS;
	}
	/* The loader may replace the constant. */
	if (origin.kind == ORIGIN_CONSTANT && binary_info(body->binary)->relocates_code)
		origin.kind = ORIGIN_POINTER;
	if (origin.kind == ORIGIN_CONSTANT && !body_covers(body, origin.constant) &&
	    binary_frame_state(body->binary, instruction->address) == FRAME_EMPTY)
		return JUMP_LEAVES;
	if (origin.kind == ORIGIN_POINTER || is_table_of_pointers ||
	    (origin.kind == ORIGIN_CONSTANT && body->has_labels))
		return course_of_pointer(body, jump, &operands);
	return JUMP_UNKNOWN;
}
