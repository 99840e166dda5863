/*
 * Reads an instruction in hexadecimal from each line. Prints its size and the distance that it
 * names, first as the patcher sees them and then as the final check does; a size of 0 is a refusal.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "machine/decode.h"
#include "verify/measure.h"

static void print(unsigned size, bool has_distance, uint64_t distance)
{
	if (has_distance)
		printf("%u:%" PRId64 " ", size, (int64_t)distance);
	else
		printf("%u ", size);
}

int main(void)
{
	struct error error;
	struct decoder *decoder = decoder_get(&error);
	char line[128];

	while (decoder && fgets(line, sizeof(line), stdin)) {
		uint8_t bytes[sizeof(line)];
		struct shape shape;
		char *next = line;

		/* What follows an instruction must not matter. */
		memset(bytes, 0x90, sizeof(bytes));
		for (size_t i = 0; *next && *next != '\n' && i < MAX_INSTRUCTION_SIZE; i++)
			bytes[i] = (uint8_t)strtoul(next, &next, 16);
		if (!decode_shape(decoder, bytes, sizeof(bytes), &shape))
			shape = (struct shape){ 0 };

		struct measured measured = measure_instruction(bytes, sizeof(bytes));

		print(shape.size, shape.flags & (HAS_TARGET | PC_RELATIVE),
		      shape_target(shape, bytes, 0) - shape.size);
		print(measured.size, measured.mention && measured.mention != MENTIONS_NUMBER,
		      measured.number);
		putchar('\n');
	}
	return !decoder;
}
