/* Finds where the flags are live although the calling convention, and so a probe, takes them for
 * dead. */
#include "utils/recording/patch/code_map.h"

#define MAX_STEPS 48

bool code_has_own_convention(const struct binary *binary, struct decoder *decoder, uint64_t address,
			     uint64_t end)
{
	size_t available = 0;
	const uint8_t *bytes = binary_bytes(binary, address, &available);
	uint64_t return_address = 0;
	struct shape shape;

	for (int steps = 0; steps < MAX_STEPS && address != end && available &&
			    decode_shape(decoder, bytes, available, &shape);
	     steps++) {
		if (shape.flags & (READS_FLAGS | SETS_FLAGS))
			return shape.flags & READS_FLAGS;
		if (shape.operation == OP_PLAIN || shape.operation == OP_NOP ||
		    shape.operation == OP_FIXED) {
			address += shape.size;
			bytes += shape.size;
			available -= shape.size;
			continue;
		}
		if (shape.operation == OP_RETURN && return_address) {
			address = return_address;
			return_address = 0;
		} else if (shape.operation == OP_JUMP ||
			   (shape.operation == OP_CALL && !return_address)) {
			return_address =
				shape.operation == OP_CALL ? address + shape.size : return_address;
			address = shape_target(shape, bytes, address);
		} else {
			break;
		}
		bytes = binary_bytes(binary, address, &available);
	}
	return false;
}
