/*
 * Finds system calls that code makes by itself. Bytes are searched first, since that is fast, and
 * only the rare hit is decoded.
 */
#include "utils/recording/patch/system_call_sites.h"

#include <string.h>

#include "machine/decode.h"

/* How far after its number a call may come, and how far into a wrapper the instruction. */
#define CALL_REACH 160
#define WRAPPER_REACH 160
#define ARGUMENT_REACH 32

static const uint8_t system_call[] = { 0x0f, 0x05 };

struct search {
	struct binary *binary;
	function_test *counts;
	void *context;
};

/* Within `reach` bytes of the instruction at `address`, and in the same function. */
static bool has_system_call(struct search *search, uint64_t address, size_t reach)
{
	size_t size = 0;
	const uint8_t *bytes = binary_bytes(search->binary, address, &size);
	struct shape shape = { 0 };
	struct error ignored;

	if (!bytes || !memmem(bytes, MIN(size, reach), system_call, sizeof(system_call)))
		return false;

	const struct code_function *function = binary_function_at(search->binary, address);

	if (function && !search->counts(search->context, function))
		return false;
	if (function)
		size = MIN(size, function->address + function->size - address);

	struct decoder *decoder = decoder_get(&ignored);

	for (size_t at = 0; at < MIN(size, reach); at += shape.size) {
		if (!decoder || !decode_shape(decoder, bytes + at, size - at, &shape))
			return !decoder;
		if (shape.size == sizeof(system_call) &&
		    !memcmp(bytes + at, system_call, shape.size))
			return true;
	}
	return false;
}

/* True if the code around `at` loads the first argument with constants, and with none of these. */
static bool has_other_argument(struct machine_code code, size_t at, const struct bare_call *call)
{
	const uint8_t moves_to_eax = 0xb8, moves_to_edi = 0xbf;
	bool has_other = false;

	for (size_t i = at - MIN(at, CALL_REACH); i < at + CALL_REACH && i + 5 <= code.size; i++) {
		uint32_t argument = 0;

		memcpy(&argument, code.bytes + i + 1, sizeof(argument));
		if (code.bytes[i] != moves_to_edi)
			continue;
		if (argument == call->first_arguments[0] || argument == call->first_arguments[1])
			return false;
		has_other |=
			i + ARGUMENT_REACH > at && i < at + ARGUMENT_REACH && argument < UINT8_MAX;
	}
	return has_other && code.bytes[at - 1] == moves_to_eax;
}

/* As a newer glibc does: mov $PR_SET_VMA, %edi; mov $SYS_prctl, %eax; syscall. */
static bool only_names_a_mapping(struct machine_code code, size_t at)
{
	static const char sequence[] = "\xbf\x41\x4d\x56\x53\xb8\x9d\0\0\0\x0f\x05";
	const size_t size = sizeof(sequence) - 1, before = 6;

	return at >= before && at - before + size <= code.size &&
	       memcmp(code.bytes + at - before, sequence, size) == 0;
}

static bool leads_to_system_call(struct search *search, struct machine_code code, size_t from)
{
	if (has_system_call(search, code.address + from, CALL_REACH))
		return true;
	for (size_t at = from; at < from + CALL_REACH && at + 5 <= code.size; at++) {
		int32_t distance = 0;

		memcpy(&distance, code.bytes + at + 1, sizeof(distance));

		uint64_t target = code.address + at + 5 + (uint64_t)(int64_t)distance;

		/* A call or a jump. Only the first one can be the one that the number is for. */
		if ((code.bytes[at] & 0xfe) == 0xe8 && target - code.address < code.size)
			return has_system_call(search, target, WRAPPER_REACH);
	}
	return false;
}

/* mov $number to a register, to a 64-bit register, or to a place in the frame. */
static bool is_moved(const uint8_t *number, size_t bytes_before)
{
	return bytes_before >= 4 && ((number[-1] & 0xf8) == 0xb8 || number[-2] == 0xc7 ||
				     number[-3] == 0xc7 || number[-4] == 0xc7);
}

static bool is_made_in(struct search *search, struct machine_code code,
		       const struct bare_call *call)
{
	const uint8_t *end = code.bytes + code.size;

	/* The first byte is rare in code, and memchr is faster than memmem. */
	for (const uint8_t *at = code.bytes;
	     (at = memchr(at, (uint8_t)call->number, (size_t)(end - at))); at++) {
		size_t offset = (size_t)(at - code.bytes);

		if (end - at > 4 && memcmp(at, &call->number, sizeof(call->number)) == 0 &&
		    is_moved(at, offset) && !has_other_argument(code, offset, call) &&
		    !only_names_a_mapping(code, offset) &&
		    leads_to_system_call(search, code, offset + 4))
			return true;
	}
	return false;
}

bool makes_bare_system_call(struct binary *binary, struct machine_code code,
			    const struct bare_call *call, function_test *counts, void *context)
{
	struct search search = { binary, counts, context };

	return is_made_in(&search, code, call);
}
