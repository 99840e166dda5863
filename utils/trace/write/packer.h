/* Has full blocks compressed by other threads, and gives back all chunks in their order. */
#pragma once

#include "utils/base/workers.h"
#include "utils/trace/write/block.h"

struct packing;

/* All zeros, with workers or none, is an empty one. */
struct packer {
	struct workers *workers;
	struct packing *first, *last, *spare;
	unsigned block_count;
};

static inline bool packer_is_empty(const struct packer *packer)
{
	return !packer->first;
}

/* Exchanges the draft for one that has been used. */
void packer_add_block(struct packer *packer, struct block_draft *draft);
void packer_add_chunk(struct packer *packer, struct bytes chunk);

/*
 * The oldest chunk, until the packer is next used. Empty if there is none, or if it is not ready
 * and there is no need to wait for it.
 */
struct bytes packer_take(struct packer *packer, bool waits);
void packer_free(struct packer *packer);
