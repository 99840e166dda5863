/* Recognises the few instruction sequences that linkers and Go's toolchain always emit alike. */
#include <string.h>

#include "machine/elf.h"

#define MATCHES(code, at, text) matches(code, at, text, sizeof(text) - 1)

enum {
	PREFIX_FS = 0x64,
	REX_WIDE = 0x48,
	REX_HIGH_REGISTER = 0x04,
	REX_HIGH_BASE = 0x01,
	OPCODE_STORE = 0x89,
	OPCODE_LOAD = 0x8b,
	OPCODE_LEA = 0x8d,
	OPCODE_SET = 0xc7,
	OPCODE_CALL = 0xe8,
	OPCODE_JUMP = 0xe9,
	OPCODE_SET_ECX = 0xb9,
	OPCODE_SET_EBX = 0xbb,
	MODRM_OPERAND = 0xc7, /* the bits that describe the memory operand */
	MODRM_SIB = 0x04,
	MODRM_RIP = 0x05,
	SIB_ABSOLUTE = 0x25,
	PC_RELATIVE_SIZE = 7,
	TRANSFER_SIZE = 5,
};

static bool matches(struct machine_code code, size_t at, const char *text, size_t size)
{
	return at + size <= code.size && !memcmp(code.bytes + at, text, size);
}

static int32_t signed_word(const uint8_t *bytes)
{
	int32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

static bool is_wide(uint8_t rex)
{
	return (rex & ~(REX_HIGH_REGISTER | REX_HIGH_BASE)) == REX_WIDE;
}

size_t undescribed_entry_size(struct machine_code code)
{
	(void)code;
	return 0;
}

uint64_t plt_stub_slot(struct machine_code code)
{
	size_t at = 0;

	if (MATCHES(code, at, "\xf3\x0f\x1e\xfa")) /* endbr64 */
		at += 4;
	if (MATCHES(code, at, "\x41\xbb")) /* mov $index, %r11d, which mold puts first */
		at += 6;
	if (MATCHES(code, at, "\xf2")) /* bnd */
		at += 1;
	if (!MATCHES(code, at, "\xff\x25") || at + 6 > code.size) /* jmp *slot(%rip) */
		return 0;
	return code.address + at + 6 + signed_word(code.bytes + at + 2);
}

uint64_t next_data_reference(struct machine_code *code, enum data_access access)
{
	static const uint8_t opcodes[] = {
		[ACCESS_ADDRESS] = OPCODE_LEA,
		[ACCESS_LOAD] = OPCODE_LOAD,
		[ACCESS_STORE] = OPCODE_STORE,
	};

	while (code->size >= PC_RELATIVE_SIZE) {
		const uint8_t *bytes = code->bytes;
		uint64_t end = code->address + PC_RELATIVE_SIZE;

		code->bytes++;
		code->address++;
		code->size--;
		if (is_wide(bytes[0]) && bytes[1] == opcodes[access] &&
		    (bytes[2] & MODRM_OPERAND) == MODRM_RIP)
			return end + signed_word(bytes + 3);
	}
	return 0;
}

uint64_t call_target(struct machine_code code)
{
	if (code.size < TRANSFER_SIZE || code.bytes[0] != OPCODE_CALL)
		return 0;
	return code.address + TRANSFER_SIZE + signed_word(code.bytes + 1);
}

uint64_t next_transfer_target(struct machine_code *code)
{
	for (size_t at = 0; at + TRANSFER_SIZE <= code->size; at++) {
		if (code->bytes[at] != OPCODE_CALL && code->bytes[at] != OPCODE_JUMP)
			continue;
		*code = (struct machine_code){ code->bytes + at + 1, code->size - at - 1,
					       code->address + at + 1 };

		uint64_t target = code->address + TRANSFER_SIZE - 1 + signed_word(code->bytes);

		return target ? target : UINT64_MAX;
	}
	return 0;
}

bool gc_passes_constants(struct machine_code code, uint64_t callee, uint8_t second, uint8_t third)
{
	const size_t lead_in = 32;
	const uint8_t *start = code.bytes;
	const uint8_t sets_second[] = { OPCODE_SET_EBX, second, 0, 0, 0 };
	const uint8_t sets_third[] = { OPCODE_SET_ECX, third, 0, 0, 0 };

	for (uint64_t target; (target = next_transfer_target(&code));) {
		const uint8_t *from =
			(size_t)(code.bytes - start) > lead_in ? code.bytes - lead_in : start;
		size_t size = code.bytes - from;

		if (target == callee && memmem(from, size, sets_second, sizeof(sets_second)) &&
		    memmem(from, size, sets_third, sizeof(sets_third)))
			return true;
	}
	return false;
}

bool code_holds_constant(struct machine_code code, int16_t number)
{
	return memmem(code.bytes, code.size, &(int32_t){ number }, sizeof(int32_t));
}

static bool is_thread_local_load(const uint8_t *bytes)
{
	return bytes[0] == PREFIX_FS && is_wide(bytes[1]) && bytes[2] == OPCODE_LOAD;
}

bool gc_find_g_load(struct machine_code code, int32_t *offset)
{
	for (size_t at = 0; at + 11 <= code.size; at++) {
		const uint8_t *bytes = code.bytes + at;

		/* mov %fs:offset, %reg */
		if (is_thread_local_load(bytes) && (bytes[3] & MODRM_OPERAND) == MODRM_SIB &&
		    bytes[4] == SIB_ABSOLUTE) {
			*offset = signed_word(bytes + 5);
			return true;
		}
		/* Position-independent: mov $offset, %base; mov %fs:(%base), %reg */
		if (is_wide(bytes[0]) && bytes[1] == OPCODE_SET && (bytes[2] & 0xf8) == 0xc0 &&
		    is_thread_local_load(bytes + 7) &&
		    (bytes[10] & MODRM_OPERAND) == (bytes[2] & 7)) {
			*offset = signed_word(bytes + 3);
			return true;
		}
	}
	return false;
}

bool gc_sets_g_register(struct machine_code code)
{
	for (size_t at = 0; at < code.size; at++) {
		const uint8_t *prefix = memchr(code.bytes + at, PREFIX_FS, code.size - at);

		if (!prefix)
			break;
		at = prefix - code.bytes;
		if (MATCHES(code, at, "\x64\x4c\x8b\x34\x25") || /* mov %fs:offset, %r14 */
		    MATCHES(code, at, "\x64\x4d\x8b\x36"))	 /* mov %fs:(%r14), %r14 */
			return true;
	}
	return false;
}

bool gc_checks_stack_by_register(struct machine_code code)
{
	const size_t longest_lead_in = 8; /* a lea for a large frame */

	/* cmp 16(%r14), %rsp or %r12 */
	for (size_t at = 0; at <= longest_lead_in; at++)
		if (MATCHES(code, at, "\x49\x3b\x66\x10") || MATCHES(code, at, "\x4d\x3b\x66\x10"))
			return true;
	return false;
}

/* The xor with the guard, as glibc has had it. Returns its size, or 0. */
static size_t read_guard(struct machine_code code, size_t at, struct jump_buffer_layout *layout)
{
	size_t size = 0;

	if (at + 10 > code.size)
		return 0;
	if (MATCHES(code, at, "\x64\x48\x33\x14\x25")) { /* xor %fs:offset, %rdx */
		layout->guard_place = GUARD_IN_THREAD;
		layout->guard = (uint64_t)(int64_t)signed_word(code.bytes + at + 5);
		return 9;
	}
	if (MATCHES(code, at, "\x48\x33\x15")) { /* xor guard(%rip), %rdx */
		layout->guard_place = GUARD_IN_VARIABLE;
		size = PC_RELATIVE_SIZE;
	} else if (MATCHES(code, at + PC_RELATIVE_SIZE, "\x49\x33\x13") && /* xor (%r11), %rdx */
		   (MATCHES(code, at, "\x4c\x8b\x1d") || MATCHES(code, at, "\x4c\x8d\x1d"))) {
		layout->guard_place = code.bytes[at + 1] == OPCODE_LOAD ? GUARD_BEHIND_POINTER
									: GUARD_IN_VARIABLE;
		size = PC_RELATIVE_SIZE + 3;
	}
	if (size)
		layout->guard =
			code.address + at + PC_RELATIVE_SIZE + signed_word(code.bytes + at + 3);
	return size;
}

bool find_jump_buffer_layout(struct machine_code code, struct jump_buffer_layout *layout)
{
	static const char takes_sp[] = "\x48\x8d\x54\x24\x08"; /* lea 8(%rsp), %rdx */
	const uint8_t *start = memmem(code.bytes, code.size, takes_sp, sizeof(takes_sp) - 1);

	if (!start)
		return false;

	size_t at = (size_t)(start - code.bytes) + sizeof(takes_sp) - 1;

	*layout = (struct jump_buffer_layout){ .guard_place = GUARD_NONE };
	at += read_guard(code, at, layout);
	if (MATCHES(code, at, "\x48\xc1\xc2") && at + 4 <= code.size) { /* rol $bits, %rdx */
		layout->rotation = code.bytes[at + 3];
		at += 4;
	}
	if (!MATCHES(code, at, "\x48\x89\x57") || at + 4 > code.size) /* mov %rdx, offset(%rdi) */
		return false;
	layout->offset = code.bytes[at + 3];
	return true;
}
