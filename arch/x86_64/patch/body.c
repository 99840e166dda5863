/* Decodes a function with its parts, and links its branches. */
#include "patch/body.h"

/* Padding is taken only up to this boundary, beyond which a nameless function could start. */
#define FUNCTION_ALIGNMENT 16

void body_free(struct body *body)
{
	decoder_free(body->decoder);
	vector_free(&body->indirect_jumps);
	vector_free(&body->pending);
	vector_free(&body->code);
	vector_free(&body->parts);
	vector_free(&body->transfers);
	vector_free(&body->addresses);
}

static const struct body_part *part_at(const struct body *body, uint64_t address)
{
	vector_for_each(part, &body->parts)
		if (address - part->function->address < part->function->size)
			return part;
	return NULL;
}

bool body_covers(const struct body *body, uint64_t address)
{
	return part_at(body, address);
}

static const struct body_part *padded_part_at(const struct body *body, uint64_t address)
{
	vector_for_each(part, &body->parts)
		if (address >= part->function->address &&
		    address <= body->code.items[part->end - 1].address)
			return part;
	return NULL;
}

uint32_t body_index_at(const struct body *body, uint64_t address)
{
	const struct body_part *part = padded_part_at(body, address);

	if (!part)
		return NONE;
	for (uint32_t low = part->first, high = part->end; low < high;) {
		uint32_t middle = low + (high - low) / 2;

		if (body->code.items[middle].address == address)
			return middle;
		if (body->code.items[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return NONE;
}

static bool add_part(struct body *body, const struct code_function *function)
{
	size_t available = 0;
	const uint8_t *bytes = binary_bytes(body->binary, function->address, &available);
	size_t padded = ALIGN_UP(function->address + function->size, FUNCTION_ALIGNMENT) -
			function->address;
	uint32_t first = (uint32_t)body->code.count;

	if (!bytes || !function->size || available < function->size)
		return false;
	available = MIN(available, padded);
	for (size_t offset = 0; offset < available;) {
		struct instruction instruction = { .address = function->address + offset,
						   .bytes = bytes + offset,
						   .marks = offset ? 0 : PINNED,
						   .target = NONE,
						   .first_source = NONE };
		bool is_decoded = decode_shape(body->decoder, instruction.bytes, available - offset,
					       &instruction.shape);

		if (offset >= function->size &&
		    (!is_decoded || !is_padding(instruction.shape) ||
		     binary_function_at(body->binary, instruction.address)))
			break;
		if (!is_decoded)
			return false;
		vector_push(&body->code, instruction);
		offset += instruction.shape.size;
	}
	vector_push(&body->parts,
		    (struct body_part){ function, first, (uint32_t)body->code.count });
	return true;
}

/* Without a map, a name or a jump out of a frame that is in use gives a cold part away. */
static const struct code_function *cold_part_of(const struct body *body,
						const struct instruction *jump)
{
	uint64_t target = instruction_target(jump);
	const struct code_function *function =
		body_covers(body, target) ? NULL : binary_function_at(body->binary, target);

	if (!function || (function->flags & CODE_COLD_PART))
		return function;
	return (function->flags & CODE_UNNAMED) &&
			       binary_frame_state(body->binary, jump->address) == FRAME_IN_USE
		       ? function
		       : NULL;
}

static bool add_parts(struct body *body, const struct code_function *function, uint32_t region)
{
	if (!add_part(body, function))
		return false;
	while (region != NONE && (region = body->map->regions[region].next_part) != NONE)
		if (!add_part(body, &body->map->functions[region]))
			return false;
	for (size_t i = 0; !body->map && !body->is_gc && i < body->code.count; i++) {
		const struct code_function *part =
			is_jump(&body->code.items[i]) ? cold_part_of(body, &body->code.items[i])
						      : NULL;

		if (part && !add_part(body, part))
			return false;
	}
	return true;
}

struct transfer body_describe_transfer(const struct body *body, uint32_t index)
{
	const struct instruction *instruction = &body->code.items[index];
	struct transfer transfer = { .instruction = index, .address = instruction->address };

	if (!(instruction->shape.flags & (HAS_TARGET | RIP_RELATIVE)))
		return transfer;

	uint64_t target = instruction_target(instruction);

	if (!body->is_gc)
		transfer.import = binary_import_at(body->binary, target);
	if (!transfer.import && (instruction->shape.flags & HAS_TARGET))
		transfer.callee = binary_function_at(body->binary, target);
	if (transfer.callee && transfer.callee->address != target)
		transfer.callee = NULL;
	return transfer;
}

static bool link_branches(struct body *body)
{
	static const uint8_t sets_frame_pointer[] = { 0x48, 0x89, 0xe5 };

	for (uint32_t i = 0; i < body->code.count; i++) {
		struct instruction *branch = &body->code.items[i];

		if (branch->shape.operation == OP_INDIRECT_JUMP)
			vector_push(&body->indirect_jumps, i);
		if ((branch->shape.flags & ON_STACK) && !body->is_gc)
			body->uses_red_zone |= shape_red_zone_depth(branch->shape, branch->bytes);
		if (branch->shape.size == sizeof(sets_frame_pointer) &&
		    memcmp(branch->bytes, sets_frame_pointer, sizeof(sets_frame_pointer)) == 0)
			body->has_frame_pointer = true;
		if (!is_jump(branch) || !body_covers(body, instruction_target(branch)))
			continue;
		branch->target = body_index_at(body, instruction_target(branch));
		if (branch->target == NONE)
			return false;
		branch->next_source = body->code.items[branch->target].first_source;
		body->code.items[branch->target].first_source = i;
	}
	return true;
}

static bool has_exit(const struct body *body)
{
	vector_for_each(transfer, &body->transfers)
		if (transfer->kind != TRANSFER_CALL)
			return true;
	return false;
}

/* What the rest of the module says against the function. */
static enum patch_verdict verdict_of_map(const struct body *body, uint32_t region)
{
	uint32_t flags = body->map->regions[region].flags;
	bool takes_flags =
		code_needs_flags(body->binary, body->decoder, body->code.items[0].address, 0);

	if (flags & REGION_IS_READ)
		return PATCH_READ_AS_DATA;
	if (flags & REGION_IS_TANGLED)
		return PATCH_SHARES_CODE;
	return takes_flags || ((flags & REGION_IS_FRAGILE) && has_exit(body)) ? PATCH_OWN_CONVENTION
									      : PATCH_OK;
}

enum patch_verdict body_load(struct body *body, const struct code_function *function)
{
	uint32_t region = body->map ? code_map_region_at(body->map, function->address) : NONE;

	body->code.count = body->parts.count = body->transfers.count = 0;
	body->indirect_jumps.count = 0;
	body->is_instrumented = body->has_frame_pointer = false;
	body->has_labels = body->jumps_to_labels = body->uses_red_zone = false;
	body->knows_exits = true;
	if (!add_parts(body, function, region) || !link_branches(body)) {
		find_calls(body);
		return PATCH_UNDECODABLE;
	}

	enum patch_verdict verdict = follow_flow(body);

	return verdict == PATCH_OK && region != NONE ? verdict_of_map(body, region) : verdict;
}
