/* Reads from gc's code which registers hold its arguments. */
#include "utils/recording/abi/go_entry.h"

#include "machine/decode.h"
#include "utils/recording/abi/conventions.h"

#define LONGEST_STACK_CHECK 6 /* instructions */

/* mov x3, x30, which tells morestack the caller */
#define PASSES_LINK 0xaa1e03e3

static bool add_spills(struct spills *spills, struct access store)
{
	if (!store.count || store.is_load || store.base != REGISTER_STACK ||
	    store.offset < GC_ARGUMENT_GAP || spills->count + store.count > COUNT_OF(spills->items))
		return false;
	for (size_t i = 0; i < store.count; i++) {
		if (store.registers[i] >= go_registers.general_count)
			return false;
		spills->items[spills->count++] = (struct spill){
			(store.is_vector ? vector_offset : general_offset)(store.registers[i]),
			store.offset - GC_ARGUMENT_GAP + i * store.size, store.size
		};
	}
	return true;
}

bool go_read_spills(struct machine_code function, struct spills *spills)
{
	uint64_t at = 0;

	spills->count = 0;
	for (uint64_t i = 0; !at; i++) {
		if (i == LONGEST_STACK_CHECK)
			return false;
		at = go_read_step(function, i * INSTRUCTION_SIZE).branch;
	}
	for (; at < function.size && function.size - at >= INSTRUCTION_SIZE;
	     at += INSTRUCTION_SIZE) {
		uint32_t word = word_in(function.bytes + at);

		if (shape_of(word).operation == OP_CALL) {
			spills->callee = relative_target(word, function.address + at);
			return true;
		}
		if (word != CODE_NOP && word != PASSES_LINK && !add_spills(spills, access_of(word)))
			break;
	}
	return false;
}

struct entry_step go_read_step(struct machine_code function, uint64_t at)
{
	if (at + INSTRUCTION_SIZE > function.size)
		return (struct entry_step){ 0 };

	uint32_t word = word_in(function.bytes + at);
	struct entry_step step = { at + INSTRUCTION_SIZE, 0, registers_read(word),
				   registers_written(word) };
	enum operation operation = shape_of(word).operation;

	if (operation == OP_JUMP)
		step.next = relative_target(word, at);
	else if (operation == OP_BRANCH)
		step.branch = relative_target(word, at);
	else if (operation != OP_PLAIN && operation != OP_NOP)
		step.next = 0;
	return step;
}
