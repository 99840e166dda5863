/* Steps through the blocks of an untrusted payload. */
#pragma once

#include <string.h>

#include "utils/protocol/capture.h"
#include "utils/trace/model/model.h"

struct payload_block {
	uint32_t origin;
	uint32_t mark; /* its size, or one of the sizes with a meaning */
	uint32_t at, end;
};

static inline bool block_holds_address(const struct payload_block *block)
{
	return block->mark == CAPTURE_TYPE_ADDRESS || block->mark == CAPTURE_SYMBOL_ADDRESS;
}

/* Moves to the block at block->end. False where there is no whole one. */
static inline bool block_next(struct bytes payload, struct payload_block *block)
{
	struct capture_block header;

	if (payload.size < block->end + sizeof(header) || payload.size > CAPTURE_MAX_PAYLOAD)
		return false;
	memcpy(&header, payload.data + block->end, sizeof(header));
	block->origin = header.origin;
	block->mark = header.size;
	block->at = block->end + sizeof(header);
	block->end = block->at;
	if (header.size != CAPTURE_UNREADABLE)
		block->end += block_holds_address(block) ? sizeof(uint64_t) : header.size;
	return block->end <= payload.size && block->origin < block->at - sizeof(header);
}
