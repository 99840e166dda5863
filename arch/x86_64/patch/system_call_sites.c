/*
 * Finds system calls that code makes by itself. Bytes are searched first, since that is fast, and
 * only the rare hit is decoded.
 */
#include "machine/system_call_sites.h"

#include <string.h>

#include "machine/elf.h"
#include "patch/decode.h"

/* How far after its number a call may come, and how far into a wrapper the instruction. */
#define CALL_REACH 160
#define WRAPPER_REACH 160

struct search {
	struct binary *binary;
	struct decoder *decoder;
	function_test *counts;
	void *context;
};

/* Where it cannot be told, the answer is yes. */
static bool is_instruction(struct search *search, const struct code_function *function,
			   uint64_t address)
{
	size_t available = 0;
	const uint8_t *bytes = binary_bytes(search->binary, function->address, &available);
	struct shape shape;
	struct error ignored;
	size_t at = 0;

	if (!search->decoder)
		search->decoder = decoder_get(&ignored);
	for (; at < address - function->address; at += shape.size)
		if (!search->decoder ||
		    !decode_shape(search->decoder, bytes + at, available - at, &shape))
			return true;
	return at == address - function->address;
}

/* Within `reach` bytes from `address`, and in the same function. */
static bool has_system_call(struct search *search, uint64_t address, size_t reach)
{
	size_t size = 0;
	const uint8_t *bytes = binary_bytes(search->binary, address, &size);

	size = MIN(size, reach);
	for (size_t at = 0; bytes && at + 2 <= size; at++) {
		if (bytes[at] != 0x0f || bytes[at + 1] != 0x05)
			continue;

		const struct code_function *function =
			binary_function_at(search->binary, address + at);

		if (function == binary_function_at(search->binary, address) &&
		    (!function || (search->counts(search->context, function) &&
				   is_instruction(search, function, address + at))))
			return true;
	}
	return false;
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

bool makes_bare_system_call(struct binary *binary, uint32_t number, function_test *counts,
			    void *context)
{
	struct search search = { binary, NULL, counts, context };
	struct machine_code code;
	bool is_made = false;

	for (size_t segment = 0; !is_made && binary_code_segment(binary, segment, &code);
	     segment++) {
		const uint8_t *end = code.bytes + code.size;

		/* The first byte is rare in code, and memchr is faster than memmem. */
		for (const uint8_t *at = code.bytes;
		     !is_made && (at = memchr(at, (uint8_t)number, (size_t)(end - at))); at++)
			is_made =
				end - at > 4 && memcmp(at, &number, sizeof(number)) == 0 &&
				is_moved(at, (size_t)(at - code.bytes)) &&
				leads_to_system_call(&search, code, (size_t)(at - code.bytes) + 4);
	}
	return is_made;
}
