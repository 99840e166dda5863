/*
 * Compiles a flat capture program. Its payload is what the agent's capture_run() would write, and a
 * pointer to memory that is not known to be there is left to that, as is an interface that is not
 * nil.
 */
#include "patch/routine.h"
#include "utils/protocol/records.h"
#include "utils/recording/abi/abi.h"

#define WORD ((int32_t)sizeof(uint64_t))
#define PAYLOAD WORD /* from the start of a RECORD_VALUES */
#define CACHE_LINE ((int32_t)(RECORDS_PER_CACHE_LINE * sizeof(struct record)))
#define PREFETCH_DISTANCE ((int32_t)(PREFETCHED_RECORDS * sizeof(struct record)))

#define HEAP_CHUNK_BITS __builtin_ctzll(HEAP_CHUNK_SIZE)

/* The routine cannot see the stack pointer as a capture does, nor in gc its own registers. */
bool routine_keeps_register(uint32_t offset, enum runtime runtime)
{
	int number = register_general_number(offset);

	if (register_is_vector(offset))
		return offset % WORD == 0;
	return number >= 0 && number != REGISTER_RSP &&
	       (runtime != RUNTIME_GC || number < GC_SITE || number > GC_G);
}

static struct operand in_payload(const struct routine *routine, uint32_t at)
{
	return in_memory(routine->record, PAYLOAD + (int64_t)at);
}

static void put_copy(struct routine *routine, struct operand from, uint32_t at)
{
	put(routine->code, DO_LOAD, REGISTER_RAX, from);
	put(routine->code, DO_STORE, REGISTER_RAX, in_payload(routine, at));
}

static void put_register(struct routine *routine, const struct capture_step *step)
{
	unsigned word = step->offset / WORD;
	unsigned half = word - offsetof(struct registers, vector) / WORD;

	if (register_is_vector(step->offset))
		put(routine->code, half % 2 ? DO_STORE_VECTOR_HIGH : DO_STORE_VECTOR_LOW, half / 2,
		    in_payload(routine, step->at));
	else if (word == REGISTER_RAX || word == REGISTER_RDX)
		put_copy(routine, spilled(routine, word == REGISTER_RAX ? SPILL_RAX : SPILL_RDX),
			 step->at);
	else if (word == routine->thread || word == routine->record)
		put_copy(routine,
			 spilled(routine, word == routine->thread ? SPILL_THREAD : SPILL_RECORD),
			 step->at);
	else
		put(routine->code, DO_STORE, word, in_payload(routine, step->at));
}

/* Returns the first step that follows a pointer, or the end. */
static const struct capture_step *put_fixed_part(struct routine *routine)
{
	const struct capture_step *step = routine->probe.values->steps;

	for (;; step++) {
		if (step->code == CAPTURE_REGISTER)
			put_register(routine, step);
		else if (step->code == CAPTURE_CONSTANT)
			put_on(routine->code, DO_SET32, in_payload(routine, step->at),
			       step->offset);
		else if (step->code != CAPTURE_STACK)
			return step;
		for (uint32_t done = 0; step->code == CAPTURE_STACK && done < step->size;
		     done += WORD)
			put_copy(routine,
				 in_memory(REGISTER_RSP,
					   routine->call + (int64_t)step->offset + done),
				 step->at + done);
	}
}

/* For rdx bytes at `source`, and the rest of their last word. Overwrites `record`.
 * Returns the offset of a jump that gives up. */
static uint32_t put_check_of_memory(struct routine *routine)
{
	struct buffer *code = routine->code;
	const struct operand rax = in_register(REGISTER_RAX);
	enum general_register source = routine->source, table = routine->record;
	struct label is_there = { 0 };

	put(code, DO_LOAD, REGISTER_RAX, in_register(source));
	put_on(code, DO_SHIFT_RIGHT, rax, HEAP_CHUNK_BITS);
	put_with_both(code, DO_MULTIPLY32, table, rax, sizeof(uint32_t));
	put_on(code, DO_AND_NUMBER32, in_register(table),
	       (HEAP_CHUNK_SLOTS - 1) * sizeof(uint32_t));
	put(code, DO_ADD, table, ADDRESS_OF(heap_chunks));
	put(code, DO_LOAD32, table, in_memory(table, 0));
	/* The first byte's slot must name the last byte's chunk. */
	put(code, DO_ADDRESS, REGISTER_RAX, at_sum(source, REGISTER_RDX, WORD - 1));
	put_on(code, DO_SHIFT_RIGHT, rax, HEAP_CHUNK_BITS);
	put_on(code, DO_ADD_NUMBER, rax, 1);
	put(code, DO_COMPARE, REGISTER_RAX, in_register(table));
	put_jump_ahead(code, IF_EQUAL, &is_there);
	put(code, DO_LOAD, table, ADDRESS_OF(static_data));

	size_t next_range = code->size;
	struct operand size = in_memory(table, offsetof(struct known_range, size));

	put(code, DO_LOAD, REGISTER_RAX, in_register(source));
	put(code, DO_SUBTRACT, REGISTER_RAX, in_memory(table, offsetof(struct known_range, start)));
	put(code, DO_COMPARE, REGISTER_RAX, size);

	size_t is_outside = put_skip(code, IF_NOT_BELOW);

	put(code, DO_ADDRESS, REGISTER_RAX, at_sum(REGISTER_RAX, REGISTER_RDX, WORD - 1));
	put(code, DO_COMPARE, REGISTER_RAX, size);
	put_jump_ahead(code, IF_BELOW, &is_there);
	end_skip(code, is_outside);
	put_on(code, DO_ADD_NUMBER, in_register(table), sizeof(struct known_range));
	put(code, DO_COMPARE, table, ADDRESS_OF(static_data_end));
	put_jump(code, IF_BELOW, next_range);

	uint32_t gives_up = (uint32_t)code->size;

	put_jump_ahead(code, JUMP_ALWAYS, &routine->gives_up);
	put_label(code, is_there);
	return gives_up;
}

/* A block for rdx bytes at `source`, which leaves `record` as it was at the start. */
static void put_block(struct routine *routine, uint32_t origin)
{
	struct buffer *code = routine->code;
	enum general_register done = routine->record, cursor = routine->cursor;
	const int32_t header = sizeof(struct capture_block);
	uint32_t gives_up = put_check_of_memory(routine);

	put_on(code, DO_PREFETCH_FOR_WRITING, at_sum(cursor, REGISTER_RDX, PREFETCH_DISTANCE), 0);
	put_with_both(code, DO_MULTIPLY32, REGISTER_RAX, in_register(REGISTER_RDX),
		      1 << 8 * offsetof(struct capture_block, size));
	put_on(code, DO_OR_NUMBER32, in_register(REGISTER_RAX), origin);
	put(code, DO_STORE32, REGISTER_RAX, in_memory(cursor, 0));
	put_constant(code, done, 0);

	uint32_t next_word = (uint32_t)code->size;

	vector_push(&routine->all->faults,
		    (struct fixup){ (int32_t)next_word, (int32_t)gives_up, FIXUP_CAPTURE });
	put(code, DO_LOAD, REGISTER_RAX, at_sum(routine->source, done, 0));
	put(code, DO_STORE, REGISTER_RAX, at_sum(cursor, done, header));
	put_on(code, DO_ADD_NUMBER, in_register(done), WORD);
	put(code, DO_COMPARE, done, in_register(REGISTER_RDX));
	put_jump(code, IF_BELOW, next_word);
	put(code, DO_ADDRESS, cursor, at_sum(cursor, REGISTER_RDX, header));
	put(code, DO_LOAD, routine->record, THREAD_FIELD(routine, next));
}

static void put_following(struct routine *routine, const struct capture_step *step)
{
	struct buffer *code = routine->code;
	struct label is_empty = { 0 };

	put(code, DO_LOAD, routine->source, in_payload(routine, step->at));
	put(code, DO_TEST, routine->source, in_register(routine->source));
	if (step->code == CAPTURE_INTERFACE) {
		put_jump_ahead(code, IF_NOT_EQUAL, &routine->gives_up);
		return;
	}
	put_jump_ahead(code, IF_EQUAL, &is_empty);
	if (step->code == CAPTURE_POINTER) {
		put_constant(code, REGISTER_RAX, step->offset);
		put(code, DO_ADD, routine->source, in_register(REGISTER_RAX));
		put_constant(code, REGISTER_RDX, step->size);
	} else {
		put(code, DO_LOAD, REGISTER_RDX, in_payload(routine, step->at + WORD));
		put(code, DO_TEST, REGISTER_RDX, in_register(REGISTER_RDX));
		put_jump_ahead(code, IF_EQUAL, &is_empty);
		put_constant(code, REGISTER_RAX, step->count);
		put(code, DO_COMPARE, REGISTER_RDX, in_register(REGISTER_RAX));
		put(code, DO_LOAD_IF_ABOVE, REGISTER_RDX, in_register(REGISTER_RAX));
		if (step->size > 1)
			put_with_both(code, DO_MULTIPLY32, REGISTER_RDX, in_register(REGISTER_RDX),
				      step->size);
	}
	put_block(routine, step->at);
	put_label(code, is_empty);
}

void put_capture(struct routine *routine)
{
	struct buffer *code = routine->code;
	uint32_t fixed_size = routine->probe.values->fixed_size;
	const struct capture_step *step = put_fixed_part(routine);
	struct operand head = in_memory(routine->record, offsetof(struct record, word));
	struct operand rax = in_register(REGISTER_RAX);
	int32_t length = (int32_t)(values_length(fixed_size) * sizeof(struct record));

	for (int32_t line = CACHE_LINE; line <= length; line += CACHE_LINE)
		put_on(code, DO_PREFETCH_FOR_WRITING,
		       in_memory(routine->record, PREFETCH_DISTANCE + line), 0);
	if (step->code == CAPTURE_END) {
		put_on(code, DO_SET, head, site_word(RECORD_VALUES, fixed_size));
		put_on(code, DO_ADD_NUMBER, in_register(routine->record), length);
		return;
	}
	put(code, DO_ADDRESS, routine->cursor, in_payload(routine, fixed_size));
	for (; step->code != CAPTURE_END; step++)
		put_following(routine, step);
	put(code, DO_ADDRESS, REGISTER_RAX, in_memory(routine->cursor, -PAYLOAD));
	put(code, DO_SUBTRACT, REGISTER_RAX, in_register(routine->record));
	put_on(code, DO_SHIFT_LEFT, rax, RECORD_KIND_BITS);
	put_on(code, DO_ADD_NUMBER, rax, RECORD_VALUES);
	put(code, DO_STORE, REGISTER_RAX, head);
	put(code, DO_ADDRESS, routine->record,
	    in_memory(routine->cursor, sizeof(struct record) - 1));
	put_on(code, DO_AND_NUMBER, in_register(routine->record), -(int64_t)sizeof(struct record));
}
