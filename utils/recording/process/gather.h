/* Reads many small pieces of another process's memory in few system calls. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/base/vector.h"
#include "utils/recording/process/tracee.h"

#define MAX_PIECE_SIZE 65536

struct piece {
	uint64_t address;
	uint32_t size;
	uint32_t owner; /* for the caller */
};

typedef VECTOR(struct piece) piece_list;

/* `bytes` is empty if the piece could not be read. */
typedef void piece_taker(void *context, uint32_t owner, struct bytes bytes);

/* Delivers them in order. It is quickest where neighbours in the list are so in memory. */
void tracee_gather(const struct tracee *tracee, const piece_list *pieces, piece_taker *take,
		   void *context);
