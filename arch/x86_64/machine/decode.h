/* Decodes instructions as far as moving them needs. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "utils/base/error.h"
#include "utils/base/vector.h"
#include "utils/recording/patch/shape.h"

#define MAX_INSTRUCTION_SIZE 15

/* What instructions have in common that differ only in displacements and immediates. */
struct shape {
	uint8_t size, operation, flags;
	uint8_t operand_offset; /* of a branch's distance, or else just past the ModRM byte */
	uint16_t writes;	/* a bit for each general register, by its number in instructions */
};

/* Whether a call in gc still finds its target after a probe, which overwrites r12 to r14. */
static inline bool gc_call_outlasts_probe(struct shape call, const uint8_t *bytes)
{
	uint8_t modrm = bytes[call.size - 1];

	if (call.operation != OP_INDIRECT_CALL)
		return true;
	return call.operand_offset == call.size && modrm >> 6 == 3 &&
	       !(call.size > 2 && (bytes[0] & 1) && (modrm & 4) && (modrm & 7) != 7);
}

#define IS_SHAPE 0x80000000U

/* For each next byte: 0, the index of a node, or IS_SHAPE and the index of a shape. */
struct shape_node {
	uint32_t next[256];
};

struct decoder {
	VECTOR(struct shape_node) nodes;
	VECTOR(struct shape) shapes;
	struct disassembler *disassembler;
};

/* The calling thread's, which keeps what it has learnt from one module to the next. */
struct decoder *decoder_get(struct error *error);

/* The slow path of decode_shape(). */
bool decoder_learn(struct decoder *decoder, const uint8_t *bytes, size_t available,
		   struct shape *shape);

/* False for what is no instruction, or is cut short. */
static inline bool decode_shape(struct decoder *decoder, const uint8_t *bytes, size_t available,
				struct shape *shape)
{
	const struct shape_node *nodes = decoder->nodes.items;
	uint32_t node = 0;

	for (size_t i = 0; i < available; i++) {
		node = nodes[node].next[bytes[i]];
		if ((int32_t)node <= 0)
			break;
	}
	if (!(node & IS_SHAPE))
		return decoder_learn(decoder, bytes, available, shape);
	*shape = decoder->shapes.items[node & ~IS_SHAPE];
	return shape->size <= available;
}

/* Of a memory operand, by the top two bits of its ModRM byte. */
static inline size_t displacement_size(unsigned mode, bool has_base)
{
	if (mode == 1)
		return 1;
	return mode == 2 || !has_base ? 4 : 0;
}

/* In extensions.c: false unless it is of the families that are decoded without capstone. */
bool decode_extension(const uint8_t *bytes, size_t available, struct shape *shape);

/* The address that a HAS_TARGET or PC_RELATIVE instruction names. */
static inline uint64_t shape_target(struct shape shape, const uint8_t *bytes, uint64_t address)
{
	int32_t distance =
		(int8_t)bytes[shape.operand_offset]; // NOLINT(*-signed-char-misuse,cert-str34-c)

	if (shape.size - shape.operand_offset >= 4)
		memcpy(&distance, bytes + shape.operand_offset, sizeof(distance));
	return address + shape.size + (uint64_t)(int64_t)distance;
}

static inline bool shape_sets_frame_pointer(struct shape shape, const uint8_t *bytes)
{
	static const uint8_t code[] = { 0x48, 0x89, 0xe5 };

	return shape.size == sizeof(code) && !memcmp(bytes, code, sizeof(code));
}

/* How far below the stack pointer the instruction reaches into the red zone, or 0. */
unsigned shape_red_zone_depth(struct shape shape, const uint8_t *bytes);

/* The number that ends the instruction, which is an address if code is not relocated; or 0. */
uint64_t shape_absolute(struct shape shape, const uint8_t *bytes);

/* Here no address is put together from several instructions. */
struct address_tracker {
	bool is_relocated;
};

/* An address that the instruction names other than as PC_RELATIVE; or 0. */
static inline struct named_address track_address(struct address_tracker *tracker,
						 struct shape shape, const uint8_t *bytes,
						 uint64_t address)
{
	(void)address;
	return (struct named_address){ tracker->is_relocated ? 0 : shape_absolute(shape, bytes),
				       false };
}
