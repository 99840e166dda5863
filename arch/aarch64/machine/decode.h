/* Decodes instructions as far as moving them needs. */
#pragma once

#include "machine/instructions.h"
#include "utils/base/error.h"
#include "utils/base/vector.h"
#include "utils/recording/patch/shape.h"

struct shape {
	uint8_t size, operation, flags;
	uint32_t writes; /* see registers_written() */
};

/* It has nothing to remember. */
struct decoder {
	bool unused;
};

struct decoder *decoder_get(struct error *error);
struct shape shape_of(uint32_t word);

/* Whatever is not known to depend on its place can be moved, so only a part of a word fails. */
static inline bool decode_shape(const struct decoder *decoder, const uint8_t *bytes,
				size_t available, struct shape *shape)
{
	(void)decoder;
	if (available >= INSTRUCTION_SIZE)
		*shape = shape_of(word_in(bytes));
	return available >= INSTRUCTION_SIZE;
}

static inline uint64_t shape_target(struct shape shape, const uint8_t *bytes, uint64_t address)
{
	(void)shape;
	return relative_target(word_in(bytes), address);
}

/* What a probe in gc overwrites: x16, x17, and x19 to x25. */
#define GC_PROBE_REGISTERS 0x03fb0000U

static inline bool gc_call_outlasts_probe(struct shape call, const uint8_t *bytes)
{
	return call.operation != OP_INDIRECT_CALL ||
	       !(GC_PROBE_REGISTERS >> second_register(word_in(bytes)) & 1);
}

/* No access is told apart as USES_FRAME_POINTER, since that register may hold anything. */
static inline bool shape_sets_frame_pointer(struct shape shape, const uint8_t *bytes)
{
	(void)shape, (void)bytes;
	return false;
}

/* A signal may overwrite whatever C keeps below the stack pointer, so it keeps nothing there. */
static inline unsigned shape_red_zone_depth(struct shape shape, const uint8_t *bytes)
{
	(void)shape, (void)bytes;
	return 0;
}

/* The addresses in registers, for code that is read from front to back. All zeros knows none. */
struct address_tracker {
	bool is_relocated;
	uint32_t pages, wholes; /* a bit for each register that holds one */
	uint32_t doubted;	/* pages that may have been replaced, or be another path's */
	uint64_t values[32];
};

/* An address that the instruction completes or reads, other than as PC_RELATIVE; or 0. */
struct named_address track_address(struct address_tracker *tracker, struct shape shape,
				   const uint8_t *bytes, uint64_t address);
