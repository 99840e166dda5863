/*
 * Compiles a flat capture program into code that writes what the agent's capture_run() would. It
 * gives up at a pointer to memory that is not known to be there, and at an interface that is not
 * nil.
 */
#include "patch/routine.h"
#include "utils/recording/abi/abi.h"

#define PAYLOAD ((int32_t)sizeof(uint64_t)) /* from the start of a RECORD_VALUES */
#define ADDRESS_BITS 52

/* umov of a vector's high half */
#define CODE_TAKE_HIGH_HALF 0x4e183c00

bool routine_keeps_register(uint32_t offset, enum runtime runtime)
{
	(void)runtime;
	return offset % sizeof(uint64_t) == 0 &&
	       (register_is_vector(offset) || register_general_number(offset) < SITE);
}

static void put_register(struct routine *routine, const struct capture_step *step)
{
	unsigned number = step->offset / sizeof(uint64_t);
	enum transfer_form form = DO_STORE;

	if (register_is_vector(step->offset)) {
		unsigned half = number - offsetof(struct registers, vector) / sizeof(uint64_t);

		if (half % 2)
			put(routine->code, CODE_TAKE_HIGH_HALF | half / 2 << 5 | FIRST);
		form = half % 2 ? DO_STORE : DO_STORE_FLOAT;
		number = half % 2 ? FIRST : half / 2;
	}
	put_access(routine->code, form, number, RECORD, PAYLOAD + step->at);
}

/* False for a step that follows a pointer, and for the end. */
static bool put_copy(struct routine *routine, const struct capture_step *step)
{
	struct buffer *code = routine->code;

	switch (step->code) {
	case CAPTURE_REGISTER:
		put_register(routine, step);
		return true;
	case CAPTURE_CONSTANT:
		put_constant(code, FIRST, step->offset);
		put_access(code, DO_STORE32, FIRST, RECORD, PAYLOAD + step->at);
		return true;
	case CAPTURE_STACK:
		for (int64_t done = 0; done < step->size; done += sizeof(uint64_t)) {
			put_access(code, DO_LOAD, FIRST, REGISTER_STACK,
				   call_offset(routine->is_gc) + done + step->offset);
			put_access(code, DO_STORE, FIRST, RECORD, PAYLOAD + step->at + done);
		}
		return true;
	default:
		return false;
	}
}

/* Adds SIZE, and the rest of its last word, to FIRST. */
static void put_last_byte(struct buffer *code, unsigned first_byte)
{
	put_arithmetic(code, DO_ADD, FIRST, first_byte, SIZE, 0);
	put_add(code, FIRST, FIRST, sizeof(uint64_t) - 1);
}

/*
 * For SIZE bytes at SOURCE. Returns the offset of a branch that gives up. The tables are read in no
 * order: a stale entry either sends the probe to the agent, or ends in a fault that is caught.
 */
static uint32_t put_check_of_memory(struct routine *routine)
{
	const unsigned chunk_bits = __builtin_ctzll(HEAP_CHUNK_SIZE);
	struct buffer *code = routine->code;
	struct label is_there = { 0 };

	put_extract(code, FIRST, SOURCE, ADDRESS_BITS, 64 - ADDRESS_BITS);
	put_branch_ahead(code, if_not_zero(FIRST), &routine->gives_up);
	put_extract(code, FIRST, SOURCE, chunk_bits, __builtin_ctz(HEAP_CHUNK_SLOTS));
	LOAD_ADDRESS(routine, SECOND, heap_chunks);
	put_indexed(code, DO_LOAD32, SECOND, SECOND, FIRST, true);
	/* The first byte's slot must name the last byte's chunk, counted from 1. */
	put_last_byte(code, SOURCE);
	put_extract(code, FIRST, FIRST, chunk_bits, 64 - chunk_bits);
	put_add(code, FIRST, FIRST, 1);
	put_arithmetic(code, DO_XOR, FIRST, FIRST, SECOND, 0);
	put_branch_ahead(code, if_zero(FIRST), &is_there);
	for (int32_t i = 0; i < KNOWN_RANGES; i++) {
		struct label is_below = { 0 };

		LOAD_ADDRESS(routine, SECOND, static_data);
		put_pair(code, DO_LOAD_PAIR, FIRST, SECOND, SECOND,
			 i * (int32_t)sizeof(struct known_range));
		put_arithmetic(code, DO_SUBTRACT, FIRST, SOURCE, FIRST, 0);
		put_branch_ahead(code, if_negative(FIRST), &is_below);
		put_last_byte(code, FIRST);
		put_arithmetic(code, DO_SUBTRACT, FIRST, FIRST, SECOND, 0);
		put_branch_ahead(code, if_negative(FIRST), &is_there);
		put_label(code, is_below);
	}

	uint32_t gives_up = (uint32_t)code->size;

	put_branch_ahead(code, CODE_JUMP, &routine->gives_up);
	put_label(code, is_there);
	return gives_up;
}

static void put_block(struct routine *routine, uint32_t origin)
{
	struct buffer *code = routine->code;
	uint32_t gives_up = put_check_of_memory(routine);

	put_constant(code, FIRST, origin);
	put_arithmetic(code, DO_OR, FIRST, FIRST, SIZE, 8 * offsetof(struct capture_block, size));
	put_access(code, DO_STORE32, FIRST, CURSOR, 0);
	put_add(code, CURSOR, CURSOR, sizeof(struct capture_block));
	put_constant(code, SECOND, 0);

	uint32_t loop = (uint32_t)code->size;

	vector_push(&routine->all->faults,
		    (struct fixup){ (int32_t)loop, (int32_t)gives_up, FIXUP_CAPTURE });
	put_indexed(code, DO_LOAD, FIRST, SOURCE, SECOND, false);
	put_indexed(code, DO_STORE, FIRST, CURSOR, SECOND, false);
	put_add(code, SECOND, SECOND, sizeof(uint64_t));
	put_arithmetic(code, DO_SUBTRACT, FIRST, SECOND, SIZE, 0);
	put_branch(code, if_negative(FIRST), loop);
	put_arithmetic(code, DO_ADD, CURSOR, CURSOR, SIZE, 0);
}

static void put_size_of_slice(struct routine *routine, const struct capture_step *step,
			      struct label *is_empty)
{
	struct buffer *code = routine->code;
	struct label is_cut = { 0 }, has_count = { 0 };

	put_access(code, DO_LOAD, SIZE, RECORD, PAYLOAD + step->at + (int64_t)sizeof(uint64_t));
	put_branch_ahead(code, if_zero(SIZE), is_empty);
	put_branch_ahead(code, if_negative(SIZE), &is_cut);
	put_add(code, FIRST, SIZE, -step->count);
	put_branch_ahead(code, if_negative(FIRST), &has_count);
	put_label(code, is_cut);
	put_constant(code, SIZE, step->count);
	put_label(code, has_count);
	if (step->size > 1) {
		put_constant(code, FIRST, step->size);
		put_arithmetic(code, DO_MULTIPLY32, SIZE, SIZE, FIRST, 0);
	}
}

static void put_following(struct routine *routine, const struct capture_step *step)
{
	struct buffer *code = routine->code;
	struct label is_empty = { 0 };

	put_access(code, DO_LOAD, SOURCE, RECORD, PAYLOAD + step->at);
	if (step->code == CAPTURE_INTERFACE) {
		put_branch_ahead(code, if_not_zero(SOURCE), &routine->gives_up);
		return;
	}
	put_branch_ahead(code, if_zero(SOURCE), &is_empty);
	if (step->code == CAPTURE_SLICE) {
		put_size_of_slice(routine, step, &is_empty);
	} else {
		put_constant(code, FIRST, step->offset);
		put_arithmetic(code, DO_ADD, SOURCE, SOURCE, FIRST, 0);
		put_constant(code, SIZE, step->size);
	}
	put_block(routine, step->at);
	put_label(code, is_empty);
}

void put_capture(struct routine *routine)
{
	struct buffer *code = routine->code;
	const struct capture_program *program = routine->probe.values;
	const struct capture_step *step = program->steps;

	while (put_copy(routine, step))
		step++;
	if (!program->follows) {
		put_constant(code, FIRST, site_word(RECORD_VALUES, program->fixed_size));
		put_access(code, DO_STORE, FIRST, RECORD, offsetof(struct record, word));
		put_add(code, RECORD, RECORD,
			(int32_t)(values_length(program->fixed_size) * sizeof(struct record)));
		return;
	}
	put_add(code, CURSOR, RECORD, PAYLOAD + program->fixed_size);
	while (step->code != CAPTURE_END)
		put_following(routine, step++);
	put_arithmetic(code, DO_SUBTRACT, SIZE, CURSOR, RECORD, 0);
	put_constant(code, FIRST, (uint64_t)(RECORD_VALUES - (PAYLOAD << RECORD_KIND_BITS)));
	put_arithmetic(code, DO_ADD, FIRST, FIRST, SIZE, RECORD_KIND_BITS);
	put_access(code, DO_STORE, FIRST, RECORD, offsetof(struct record, word));
	put_add(code, RECORD, CURSOR, sizeof(struct record) - 1);
	put_align_to_16(code, RECORD, RECORD);
}
