/* Decodes a function with its parts, and links its branches. */
#include "utils/recording/patch/body.h"

#include "machine/elf.h"
#include "machine/registers.h"

/* Padding is taken only up to this boundary, beyond which a nameless function could start. */
#define FUNCTION_ALIGNMENT 16

void body_free(struct body *body)
{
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

/* Decodes what starts before `end`. Returns where it stopped, which is earlier if it failed. */
static uint64_t add_instructions(struct body *body, struct machine_code code, uint64_t end)
{
	struct decoder *decoder = body->decoder;

	vector_reserve(&body->code, body->code.count + (end - code.address));

	struct instruction *next = body->code.items + body->code.count;

	for (; code.address < end && decode_shape(decoder, code.bytes, code.size, &next->shape);
	     next++) {
		next->address = code.address;
		next->bytes = code.bytes;
		next->marks = 0;
		next->target = next->first_source = NONE;
		code.address += next->shape.size;
		code.bytes += next->shape.size;
		code.size -= next->shape.size;
	}
	body->code.count = (size_t)(next - body->code.items);
	return code.address;
}

static void add_padding(struct body *body, uint64_t address, uint64_t end)
{
	struct shape shape;

	while (address < end) {
		struct machine_code code = binary_code(body->binary, address, end - address);

		if (!code.size || !decode_shape(body->decoder, code.bytes, code.size, &shape) ||
		    !is_padding(shape) || binary_function_at(body->binary, address))
			break;
		address = add_instructions(body, code, address + 1);
	}
}

static bool add_part(struct body *body, const struct code_function *function)
{
	uint64_t end = function->address + function->size;
	uint64_t padded = ALIGN_UP(end, FUNCTION_ALIGNMENT);
	struct machine_code code =
		binary_code(body->binary, function->address, padded - function->address);
	uint32_t first = (uint32_t)body->code.count;

	if (!function->size || code.size < function->size)
		return false;

	uint64_t reached = add_instructions(body, code, end);

	if (reached < end)
		return false;
	add_padding(body, reached, padded);
	body->code.items[first].marks = PINNED;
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
			       binary_jump_takes_frame(body->binary, jump->address, target)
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

	transfer.is_indirect = !(instruction->shape.flags & HAS_TARGET);

	bool names_target = instruction->shape.flags & (HAS_TARGET | PC_RELATIVE);
	uint64_t target =
		names_target ? instruction_target(instruction) : slot_of_target(body, index);

	if (target && !body->is_gc)
		transfer.import = binary_import_at(body->binary, target);
	if (!transfer.import && (instruction->shape.flags & HAS_TARGET))
		transfer.callee = binary_function_at(body->binary, target);
	if (transfer.callee && transfer.callee->address != target)
		transfer.callee = NULL;
	return transfer;
}

static void note_frame(struct body *body, const struct instruction *instruction)
{
	if (!body->is_gc && shape_red_zone_depth(instruction->shape, instruction->bytes))
		body->uses_red_zone = true;
	if (shape_sets_frame_pointer(instruction->shape, instruction->bytes))
		body->has_frame_pointer = true;
}

static void mark_tight_loop(struct instruction *code, uint32_t first, uint32_t last)
{
	const uint32_t longest = 32;

	if (last - first > longest)
		return;
	for (uint32_t i = first; i < last; i++)
		if (is_call(&code[i]) || code[i].shape.operation == OP_RETURN)
			return;
	for (uint32_t i = first; i <= last; i++)
		code[i].marks |= IN_TIGHT_LOOP;
}

static bool link_branches(struct body *body)
{
	struct instruction *code = body->code.items;
	const uint8_t of_interest = body->is_gc ? 0 : ON_STACK;

	for (uint32_t i = 0, count = (uint32_t)body->code.count; i < count; i++) {
		struct instruction *branch = &code[i];

		if ((branch->shape.flags & of_interest) ||
		    (branch->shape.writes & 1 << REGISTER_FRAME))
			note_frame(body, branch);
		if (branch->shape.operation == OP_PLAIN)
			continue;
		if (branch->shape.operation == OP_INDIRECT_JUMP)
			vector_push(&body->indirect_jumps, i);
		if (!is_jump(branch) || !body_covers(body, instruction_target(branch)))
			continue;
		branch->target = body_index_at(body, instruction_target(branch));
		if (branch->target == NONE)
			return false;
		branch->next_source = body->code.items[branch->target].first_source;
		body->code.items[branch->target].first_source = i;
		if (branch->target <= i)
			mark_tight_loop(code, branch->target, i);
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
	bool is_unusual = code_has_own_convention(body->binary, body->decoder,
						  body->code.items[0].address, 0);

	if (flags & REGION_IS_READ)
		return PATCH_READ_AS_DATA;
	if (flags & REGION_IS_TANGLED)
		return PATCH_SHARES_CODE;
	return is_unusual || ((flags & REGION_IS_FRAGILE) && has_exit(body)) ? PATCH_OWN_CONVENTION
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

	bool is_decoded = add_parts(body, function, region);

	if (is_decoded)
		mark_data(body);
	if (!is_decoded || !link_branches(body)) {
		find_calls(body);
		return function->size ? PATCH_UNDECODABLE : PATCH_NO_SIZE;
	}

	enum patch_verdict verdict = follow_flow(body);

	if (thunk_at(body->binary, function->address).kind)
		return PATCH_THUNK;
	return verdict == PATCH_OK && region != NONE ? verdict_of_map(body, region) : verdict;
}
