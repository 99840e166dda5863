/* Has full blocks compressed by other threads, and gives back all chunks in their order. */
#include "utils/trace/write/packer.h"

#define BLOCKS_FOR_A_WORKER 2

struct packing {
	struct work work; /* first, for the method's sake */
	struct packing *next;
	struct block_draft draft;
	struct chunk_builder chunk;
	bool is_block;
};

static void pack(struct work *work, unsigned worker UNUSED)
{
	struct packing *packing = (struct packing *)work;

	draft_pack(&packing->draft, &packing->chunk);
}

static void append(struct packer *packer, struct packing *packing)
{
	packing->next = NULL;
	*(packer->first ? &packer->last->next : &packer->first) = packing;
	packer->last = packing;
}

void packer_add_block(struct packer *packer, struct block_draft *draft)
{
	struct packing *packing = packer->spare;

	if (packing && packing->is_block) {
		packer->spare = packing->next;
	} else {
		packing = xcalloc(1, sizeof(*packing));
		packing->work.run = pack;
		packing->is_block = true;
		draft_init(&packing->draft);
	}

	struct block_draft used = packing->draft;

	packing->draft = *draft;
	*draft = used;
	append(packer, packing);
	packer->block_count++;
	workers_add(packer->workers, &packing->work, true);
	workers_wake(packer->workers);
}

void packer_add_chunk(struct packer *packer, struct bytes chunk)
{
	struct packing *packing = xcalloc(1, sizeof(*packing));

	buffer_add(&packing->chunk.bytes, chunk.data, chunk.size);
	append(packer, packing);
}

static void free_first_spare(struct packer *packer)
{
	struct packing *packing = packer->spare;

	packer->spare = packing->next;
	draft_free(&packing->draft);
	chunk_builder_free(&packing->chunk);
	free(packing);
}

struct bytes packer_take(struct packer *packer, bool waits)
{
	struct packing *packing = packer->first;

	if (packer->spare && !packer->spare->is_block)
		free_first_spare(packer);
	waits |=
		packer->block_count > BLOCKS_FOR_A_WORKER * (workers_employed(packer->workers) - 1);
	if (!packing || (packing->is_block && !waits && !work_is_done(&packing->work)))
		return (struct bytes){ 0 };
	if (packing->is_block) {
		workers_finish(packer->workers, &packing->work);
		draft_clear(&packing->draft);
	}
	packer->block_count -= packing->is_block;
	packer->first = packing->next;
	packing->next = packer->spare;
	packer->spare = packing;
	return buffer_bytes(&packing->chunk.bytes);
}

void packer_free(struct packer *packer)
{
	while (packer_take(packer, true).size)
		;
	while (packer->spare)
		free_first_spare(packer);
}
