/* Reads many small pieces of another process's memory in few system calls. */
#include "utils/recording/process/gather.h"

#include <sys/uio.h>

/* Small enough to stay in the cache. */
#define BATCH_SIZE (4 * (size_t)MAX_PIECE_SIZE)

/* To copy this much costs less than to begin another span. */
#define LONGEST_GAP 1024

struct batch {
	struct iovec spans[UIO_MAXIOV];
	size_t span_count, size;
	VECTOR(size_t) offsets; /* of each piece, in `bytes` */
	uint8_t bytes[BATCH_SIZE];
};

static bool add_piece(struct batch *batch, const struct piece *piece)
{
	struct iovec *last = batch->span_count ? &batch->spans[batch->span_count - 1] : NULL;
	uint64_t gap = last ? piece->address - (uintptr_t)last->iov_base - last->iov_len : 0;

	if (batch->span_count == UIO_MAXIOV || batch->size + LONGEST_GAP + piece->size > BATCH_SIZE)
		return false;
	if (last && gap <= LONGEST_GAP) {
		last->iov_len += gap + piece->size;
		batch->size += gap;
	} else {
		batch->spans[batch->span_count++] = remote_span(piece->address, piece->size);
	}
	vector_push(&batch->offsets, batch->size);
	batch->size += piece->size;
	return true;
}

void tracee_gather(const struct tracee *tracee, const piece_list *pieces, piece_taker *take,
		   void *context)
{
	struct batch *batch = xcalloc(1, sizeof(*batch));

	for (size_t first = 0, end = 0; first < pieces->count; first = end) {
		batch->span_count = batch->size = batch->offsets.count = 0;
		while (end < pieces->count && add_piece(batch, &pieces->items[end]))
			end++;

		ssize_t got = process_vm_readv(tracee->target.pid,
					       &(struct iovec){ batch->bytes, batch->size }, 1,
					       batch->spans, batch->span_count, 0);

		/* The kernel gives up at the first byte that is not there. */
		for (size_t i = first; i < end; i++) {
			const struct piece *piece = &pieces->items[i];
			size_t offset = batch->offsets.items[i - first];
			bool is_read =
				(ssize_t)(offset + piece->size) <= got ||
				tracee_read_some(tracee, piece->address, batch->bytes + offset,
						 piece->size) == piece->size;

			take(context, piece->owner,
			     (struct bytes){ batch->bytes + offset, is_read ? piece->size : 0 });
		}
	}
	vector_free(&batch->offsets);
	free(batch);
}
