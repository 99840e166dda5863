/* Lays out a payload for some values, and writes the capture program that fills it. */
#pragma once

#include "utils/protocol/capture.h"
#include "utils/recording/abi/abi.h"
#include "utils/trace/values/signature.h"

struct program_settings {
	struct capture_limits limits;
	struct go_descriptor_layout descriptors;
	const struct piece
		*kept; /* at an entry: the PIECE_KEPT that the return will need, or NULL */
};

/* The places must be direct. NULL for no slots. Everything is kept in the pool. */
const struct capture_program *program_build(const slot_list *slots,
					    const struct program_settings *settings,
					    struct type_pool *pool,
					    struct parameter_list *parameters);

bool program_stores_addresses(const struct capture_program *program);
