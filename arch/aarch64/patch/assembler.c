/* The encodings that take more than one form, and branches. */
#include "patch/assembler.h"

#include "utils/recording/patch/routines.h"

void put_add(struct buffer *code, unsigned to, unsigned from, int32_t number)
{
	uint32_t operation = number < 0 ? 0xd1000000 : 0x91000000, size = (uint32_t)abs(number);

	if (size >> 12) {
		put(code, operation | 1U << 22 | (size >> 12) << 10 | from << 5 | to);
		from = to;
	}
	put(code, operation | (size & 0xfff) << 10 | from << 5 | to);
}

void put_constant(struct buffer *code, unsigned to, uint64_t number)
{
	const uint32_t inverted = 0x92800000, zeroing = 0xd2800000, keeping = 0xf2800000;
	uint32_t operation = zeroing;

	if (~number <= UINT16_MAX) {
		put(code, inverted | (uint32_t)~number << 5 | to);
		return;
	}
	for (unsigned quarter = 0; quarter < 4; quarter++) {
		uint32_t part = (uint16_t)(number >> 16 * quarter);

		if (!part && (number || quarter))
			continue;
		put(code, operation | quarter << 21 | part << 5 | to);
		operation = keeping;
	}
}

void put_access(struct buffer *code, enum transfer_form form, unsigned which, unsigned base,
		int64_t offset)
{
	int64_t size = 1 << (form >> 30);

	if (offset >= 0 && offset % size == 0 && offset / size < 4096) {
		put(code, form | 1U << 24 | (uint32_t)(offset / size) << 10 | base << 5 | which);
	} else if (offset >= -256 && offset < 256) {
		put(code, form | (uint32_t)(offset & 0x1ff) << 12 | base << 5 | which);
	} else {
		bool loads = (form == DO_LOAD || form == DO_LOAD32) && which != base;
		unsigned index = loads ? which : OFFSET_SPARE;

		put_constant(code, index, (uint64_t)offset);
		put_indexed(code, form, which, base, index, false);
	}
}

void put_literal_load(struct buffer *code, unsigned to, size_t literal)
{
	put_branch(code, 0x58000000 | to, literal); /* whose distance is where a branch has it */
}

uint32_t page_at(unsigned to, int64_t distance)
{
	uint32_t pages = (uint32_t)(distance >> 12);

	return 0x90000000 | field(pages, 0, 2) << 29 | field(pages, 2, 19) << 5 | to;
}

void put_alignment(struct buffer *code, size_t unit)
{
	while (code->size % unit)
		buffer_add_byte(code, 0);
}

uint32_t with_distance(uint32_t branch, int64_t distance)
{
	unsigned lowest = is_long_branch(branch) ? 0 : 5;
	unsigned bits = is_long_branch(branch) ? 26 : 19;
	uint32_t mask = ((1U << (is_bit_branch(branch) ? 14 : bits)) - 1) << lowest;

	return (branch & ~mask) | ((uint32_t)(distance / INSTRUCTION_SIZE) << lowest & mask);
}

void put_branch_ahead(struct buffer *code, uint32_t branch, struct label *label)
{
	put_branch(code, branch,
		   label->past_last_use ? label->past_last_use - INSTRUCTION_SIZE : code->size);
	label->past_last_use = (uint32_t)code->size;
}

void put_label(struct buffer *code, struct label label)
{
	if (!label.past_last_use)
		return;
	for (uint64_t use = label.past_last_use - INSTRUCTION_SIZE, done = UINT64_MAX;
	     use != done;) {
		uint32_t branch = word_in(code->bytes + use);
		uint32_t aimed = with_distance(branch, (int64_t)(code->size - use));

		memcpy(code->bytes + use, &aimed, sizeof(aimed));
		done = use;
		use = relative_target(branch, use);
	}
}
