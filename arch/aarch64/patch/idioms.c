/* What the code around an instruction tells of it: entries, constants, veneers and targets. */
#include "patch/frames.h"

/* Of the instructions between the load of a register and its use. */
#define LONGEST_SEARCH 128

/* Hardened code has dsb and isb, or sb, after each jump, to stop speculation past it. */
static size_t barrier_length(const struct instruction *first, const struct instruction *end)
{
	const uint32_t dsb = 0xd5033f9f, isb = 0xd5033fdf, sb = 0xd50330ff;

	if (word_in(first->bytes) == dsb && first + 1 < end && word_in(first[1].bytes) == isb)
		return 2;
	return word_in(first->bytes) == sb;
}

/* One that a branch leads to is the program's own. */
static void mark_barriers(struct body *body)
{
	for (struct instruction *next = body->code.items + 1, *end = next + body->code.count - 1;
	     next < end; next++) {
		if (falls_through(next - 1) || is_jumped_to(next))
			continue;
		for (size_t i = barrier_length(next, end); i--;)
			next[i].shape.operation = OP_STOP;
	}
}

void correct_marks(struct body *body)
{
	mark_barriers(body);
	body->has_labels = has_labels_for_goto(body);
}

enum patch_verdict find_entry(struct body *body)
{
	body->entry = 0;
	if (body->is_gc)
		find_gc_entry(body);
	while (body->entry + 1 < body->code.count &&
	       is_landing_pad(word_in(body->code.items[body->entry].bytes)))
		body->entry++;
	return !body->is_gc && moves_callers_stack(body) ? PATCH_OWN_CONVENTION : PATCH_OK;
}

static uint32_t code_word_at(const struct binary *binary, uint64_t address)
{
	return word_of(binary_code(binary, address, INSTRUCTION_SIZE), address);
}

static bool jumps_to(const struct binary *binary, uint64_t source, uint64_t target)
{
	uint32_t word = code_word_at(binary, source);

	return shape_of(word).operation == OP_JUMP && relative_target(word, source) == target;
}

/* Linkers work around two errata of the Cortex-A53 in this way. */
static bool leads_to_detour(struct binary *binary, uint64_t source, uint64_t veneer)
{
	return jumps_to(binary, veneer + INSTRUCTION_SIZE, source + INSTRUCTION_SIZE) &&
	       jumps_to(binary, source, veneer) &&
	       shape_of(code_word_at(binary, veneer)).operation == OP_PLAIN &&
	       !binary_function_at(binary, veneer);
}

/* Where it could make an adr of the adrp at a page's end instead, ld still leaves the veneer. */
static bool ends_unused_detour(struct binary *binary, uint64_t source, uint64_t target)
{
	const uint64_t page = ALIGN_DOWN(target, 0x1000), longest = 3 * INSTRUCTION_SIZE;

	return target - page <= longest && !binary_function_at(binary, source) &&
	       (is_adr(code_word_at(binary, page - INSTRUCTION_SIZE)) ||
		is_adr(code_word_at(binary, page - 2 * INSTRUCTION_SIZE))) &&
	       code_word_at(binary, source - INSTRUCTION_SIZE) ==
		       code_word_at(binary, target - INSTRUCTION_SIZE);
}

bool is_linkers_detour(struct binary *binary, uint64_t source, uint64_t target)
{
	return leads_to_detour(binary, source, target) ||
	       leads_to_detour(binary, target - INSTRUCTION_SIZE, source - INSTRUCTION_SIZE) ||
	       ends_unused_detour(binary, source, target);
}

/* Each counts as the instruction that it stands for, but stays where it is. */
static void mark_detours(struct body *body)
{
	vector_for_each(jump, &body->code) {
		uint64_t target = jump->shape.operation == OP_JUMP ? instruction_target(jump) : 0;

		if (target && !body_covers(body, target) &&
		    leads_to_detour(body->binary, jump->address, target))
			jump->shape = (struct shape){ INSTRUCTION_SIZE, OP_FIXED, 0,
						      registers_written(
							      code_word_at(body->binary, target)) };
	}
}

/* A pool of literals follows its loads, so no word of it is ever taken for one. */
void mark_data(struct body *body)
{
	mark_detours(body);
	vector_for_each(load, &body->code) {
		if ((load->shape.flags & (PC_RELATIVE | ONLY_ADDRESS)) != PC_RELATIVE)
			continue;

		uint32_t word = word_in(load->bytes), size = word >> 30;
		/* One word, two, or four; but into a general register the third size extends one.
		 */
		uint64_t words = size < 2 || field(word, 26, 1) ? 1U << size : 1;

		for (uint64_t i = 0; i < words; i++) {
			uint32_t data = body_index_at(body, instruction_target(load) +
								    i * INSTRUCTION_SIZE);

			if (data != NONE)
				body->code.items[data].shape =
					(struct shape){ INSTRUCTION_SIZE, OP_STOP, 0, 0 };
		}
	}
}

struct search {
	uint32_t places[LONGEST_SEARCH];
	size_t count;
};

static bool search_add(struct search *search, uint32_t place)
{
	for (size_t i = 0; i < search->count; i++)
		if (search->places[i] == place)
			return true;
	if (search->count == LONGEST_SEARCH)
		return false;
	search->places[search->count++] = place;
	return true;
}

/* False if it is not known from where control comes to the instruction. */
static bool search_add_sources(struct search *search, const struct instruction *code,
			       uint32_t index)
{
	bool is_fallen_into = index && falls_through(&code[index - 1]);

	for (uint32_t i = code[index].first_source; i != NONE; i = code[i].next_source)
		if (!search_add(search, i))
			return false;
	if (is_fallen_into)
		return search_add(search, index - 1);
	return index && (code[index].first_source != NONE || is_padding(code[index].shape));
}

/* The instruction that gives a register the value that it has at `user` on every way, or NONE. */
static uint32_t only_writer(const struct body *body, uint32_t user, unsigned holder)
{
	const struct instruction *code = body->code.items;
	struct search search = { .count = 0 };
	uint32_t writer = NONE;

	if (!search_add_sources(&search, code, user))
		return NONE;
	for (size_t i = 0; i < search.count; i++) {
		uint32_t place = search.places[i];
		uint32_t written =
			code[place].shape.writes | (is_call(&code[place]) ? CALLER_SAVED : 0);

		if (!(written >> holder & 1)) {
			if (!search_add_sources(&search, code, place))
				return NONE;
		} else if (writer == NONE) {
			writer = place;
		} else {
			return NONE;
		}
	}
	return writer;
}

/* Without a PLT, a library's function is loaded from its page, and often once for a whole loop. */
uint64_t slot_of_target(const struct body *body, uint32_t transfer)
{
	const struct instruction *code = body->code.items;
	enum operation operation = code[transfer].shape.operation;
	uint32_t load =
		!body->is_gc && (operation == OP_INDIRECT_CALL || operation == OP_INDIRECT_JUMP)
			? only_writer(body, transfer,
				      second_register(word_in(code[transfer].bytes)))
			: NONE;

	if (load == NONE)
		return 0;

	struct access access = access_of(word_in(code[load].bytes));
	uint32_t page = access.count == 1 && access.size == sizeof(uint64_t)
				? only_writer(body, load, access.base)
				: NONE;

	return page != NONE && is_adrp(word_in(code[page].bytes))
		       ? instruction_target(&code[page]) + (uint64_t)access.offset
		       : 0;
}

/* A call leaves nothing behind on the stack. */
bool reads_return_address(const struct body *body, uint32_t call)
{
	(void)body, (void)call;
	return false;
}

uint32_t return_behind_jump(const struct body *body, uint32_t jump)
{
	if (word_in(body->code.items[jump].bytes) != (CODE_JUMP_TO_REGISTER | REGISTER_LINK << 5))
		return NONE;

	enum jump_frame frame = frame_at_jump(body, jump);

	return frame == JUMP_FRAME_NONE || frame == JUMP_FRAME_GIVEN_UP ? jump : NONE;
}

/* retaa and retab name no register. */
bool is_disguised_jump(const struct body *body, uint32_t index)
{
	return second_register(word_in(body->code.items[index].bytes)) < REGISTER_LINK;
}

/* Hardened code makes its returns and jumps in line. */
struct thunk thunk_at(const struct binary *binary, uint64_t address)
{
	(void)binary, (void)address;
	return (struct thunk){ THUNK_NONE, 0 };
}

/*
 * Probes keep the flags. But a caller that holds its return address in a register has no frame, and
 * its call would seem to replace it.
 */
bool code_has_own_convention(const struct binary *binary, struct decoder *decoder, uint64_t address,
			     uint64_t end)
{
	const uint32_t moves_to_link = 0xaa0003e0 | REGISTER_LINK;

	(void)decoder, (void)end;
	/* gcc's __builtin_return_address() has a frame, and goes on to strip the signature. */
	return (code_word_at(binary, address) & 0xffe0ffff) == moves_to_link &&
	       code_word_at(binary, address + INSTRUCTION_SIZE) != CODE_STRIP_LINK;
}
