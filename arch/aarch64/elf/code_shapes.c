/* Recognises the few instruction sequences that linkers and Go's toolchain always emit alike. */
#include "machine/elf.h"
#include "machine/instructions.h"
#include "utils/base/compiler.h"

static size_t length_of(struct machine_code code)
{
	return code.size / INSTRUCTION_SIZE;
}

static uint32_t word_at_index(struct machine_code code, size_t index)
{
	return word_of(code, code.address + index * INSTRUCTION_SIZE);
}

static uint64_t target_at_index(struct machine_code code, size_t index)
{
	return relative_target(word_at_index(code, index), code.address + index * INSTRUCTION_SIZE);
}

static void skip(struct machine_code *code, int64_t bytes)
{
	*code = (struct machine_code){ code->bytes + bytes, code->size - (size_t)bytes,
				       code->address + (uint64_t)bytes };
}

/* As many as a Go slice has. */
#define MOST_WORDS 3

struct named_words {
	uint64_t addresses[MOST_WORDS];
	size_t count;
};

static void add_words(struct named_words *words, struct access access, uint64_t base)
{
	for (uint64_t i = 0; i < access.count && words->count < MOST_WORDS; i++)
		words->addresses[words->count++] = base + (uint64_t)access.offset + i * access.size;
}

/* What the adrp at the start of `code` leads to in this way. One address may serve several words.
 */
static struct named_words follow_page(struct machine_code code, enum data_access wanted)
{
	const size_t reach = 8;
	unsigned holder = first_register(word_at_index(code, 0));
	uint32_t next = word_at_index(code, 1);
	bool is_completed = adds_number(next) && second_register(next) == holder;
	uint64_t address = target_at_index(code, 0) + (is_completed ? field(next, 10, 12) : 0);
	struct named_words words = { .count = 0 };

	if (wanted == ACCESS_ADDRESS)
		return (struct named_words){ { address }, is_completed };
	if (is_completed)
		holder = first_register(next);
	for (size_t i = 1 + is_completed; i < reach; i++) {
		uint32_t word = word_at_index(code, i);
		struct access access = access_of(word);

		if (access.base == holder && access.size == sizeof(uint64_t) && !access.is_vector &&
		    access.is_load == (wanted == ACCESS_LOAD))
			add_words(&words, access, address);
		if (registers_written(word) >> holder & 1 || is_long_branch(word) ||
		    is_register_branch(word))
			break;
	}
	return words;
}

uint64_t plt_stub_slot(struct machine_code code)
{
	if (is_landing_pad(word_at_index(code, 0)))
		skip(&code, INSTRUCTION_SIZE);
	code.size = MIN(code.size, 3 * INSTRUCTION_SIZE);
	return is_adrp(word_at_index(code, 0)) ? follow_page(code, ACCESS_LOAD).addresses[0] : 0;
}

/* `code` stands a byte into the adrp for each of its words that has been given. */
uint64_t next_data_reference(struct machine_code *code, enum data_access access)
{
	size_t given = code->address % INSTRUCTION_SIZE;

	if (!code->size)
		return 0;
	for (skip(code, -(int64_t)given); length_of(*code);
	     skip(code, INSTRUCTION_SIZE), given = 0) {
		if (!is_adrp(word_at_index(*code, 0)))
			continue;

		struct named_words words = follow_page(*code, access);

		if (given < words.count) {
			skip(code, (int64_t)given + 1);
			return words.addresses[given];
		}
	}
	return 0;
}

size_t undescribed_entry_size(struct machine_code code)
{
	size_t first = is_landing_pad(word_at_index(code, 0)), end = first;

	while (word_at_index(code, end) == CODE_NOP)
		end++;
	return end > first ? end * INSTRUCTION_SIZE : 0;
}

uint64_t call_target(struct machine_code code)
{
	return word_at_index(code, 0) >> 26 == CODE_CALL >> 26 ? target_at_index(code, 0) : 0;
}

uint64_t next_transfer_target(struct machine_code *code)
{
	for (size_t i = 0; i < length_of(*code); i++) {
		if (!is_long_branch(word_at_index(*code, i)))
			continue;

		uint64_t target = target_at_index(*code, i);

		skip(code, (int64_t)(i + 1) * INSTRUCTION_SIZE);
		return target ? target : UINT64_MAX;
	}
	return 0;
}

static bool sets_before(struct machine_code code, size_t end, unsigned number, uint64_t wanted)
{
	const size_t lead_in = 8;
	uint64_t constant = 0;

	for (size_t i = end - MIN(end, lead_in); i < end; i++)
		if (sets_constant(word_at_index(code, i), &constant) && constant == wanted &&
		    first_register(word_at_index(code, i)) == number)
			return true;
	return false;
}

bool gc_passes_constants(struct machine_code code, uint64_t callee, uint8_t second, uint8_t third)
{
	for (size_t i = 0; i < length_of(code); i++)
		if (is_long_branch(word_at_index(code, i)) && target_at_index(code, i) == callee &&
		    sets_before(code, i, 1, second) && sets_before(code, i, 2, third))
			return true;
	return false;
}

bool code_holds_constant(struct machine_code code, int16_t number)
{
	uint64_t constant = 0;

	for (size_t i = 0; i < length_of(code); i++)
		if (sets_constant(word_at_index(code, i), &constant) &&
		    constant == (uint64_t)number)
			return true;
	return false;
}

/* mrs; the offset by movz, and perhaps movk; ldr x28, [x0, x27]. A library loads the offset. */
bool gc_find_g_load(struct machine_code code, int32_t *offset)
{
	const uint32_t load_of_g = 0xf87b681c, sets_low_half = 0xf2800000 | REGISTER_GC_TEMPORARY;
	uint64_t constant = 0;
	size_t i = 0;

	while (i < length_of(code) && word_at_index(code, i) != CODE_READ_THREAD_POINTER)
		i++;
	while (word_at_index(code, ++i) != load_of_g) {
		uint32_t word = word_at_index(code, i);

		if ((word & 0xffe0001f) == sets_low_half)
			constant |= field(word, 5, 16);
		else if (word != CODE_NOP && !sets_constant(word, &constant))
			return false;
	}
	*offset = (int32_t)constant;
	return constant;
}

/* See GC_ALWAYS_KEEPS_G. */
bool gc_sets_g_register(struct machine_code code)
{
	(void)code;
	return false;
}

/* While arguments came on the stack, the limit was loaded into x1. */
bool gc_checks_stack_by_register(struct machine_code code)
{
	struct access limit = access_of(word_at_index(code, 0));

	return limit.count && limit.base == REGISTER_G && limit.registers[0] == REGISTER_VENEER;
}

/* What setjmp has in a register. */
struct known_value {
	enum {
		VALUE_OTHER,
		VALUE_STATIC, /* an address, or what `loads` steps lead to from it */
		VALUE_STACK,  /* the stack pointer, mixed with such a value if that has loads */
	} kind;
	unsigned loads;
	uint64_t address;
};

static struct known_value result_of(const struct known_value values[32], uint32_t word,
				    uint64_t address)
{
	struct known_value source = values[second_register(word)],
			   other = values[field(word, 16, 5)];
	struct access access = access_of(word);

	if (is_adrp(word))
		return (struct known_value){ VALUE_STATIC, 0, relative_target(word, address) };
	if (adds_number(word) && !source.loads) {
		source.address += field(word, 10, 12);
		return source;
	}
	if (access.count == 1 && source.kind == VALUE_STATIC)
		return (struct known_value){ VALUE_STATIC, source.loads + 1,
					     source.address + (uint64_t)access.offset };
	if ((word & 0xffe0fc00) == 0xca000000 /* eor */ && source.kind == VALUE_STACK &&
	    other.kind == VALUE_STATIC)
		return (struct known_value){ VALUE_STACK, other.loads, other.address };
	return (struct known_value){ VALUE_OTHER, 0, 0 };
}

bool find_jump_buffer_layout(struct machine_code code, struct jump_buffer_layout *layout)
{
	static const uint8_t places[] = { GUARD_NONE, GUARD_IN_VARIABLE, GUARD_BEHIND_POINTER };
	struct known_value values[32] = { [REGISTER_STACK].kind = VALUE_STACK };

	for (size_t i = 0; i < length_of(code); i++) {
		uint32_t word = word_at_index(code, i);
		struct access store = access_of(word);
		struct known_value stored = values[store.registers[0]];

		if (store.count == 1 && !store.is_load && !store.is_vector && !store.base &&
		    store.registers[0] != REGISTER_ZERO && stored.kind == VALUE_STACK &&
		    stored.loads < COUNT_OF(places)) {
			*layout = (struct jump_buffer_layout){ stored.address, places[stored.loads],
							       0, store.offset };
			return true;
		}
		if (registers_written(word) >> first_register(word) & 1)
			values[first_register(word)] =
				result_of(values, word, code.address + i * INSTRUCTION_SIZE);
	}
	return false;
}
