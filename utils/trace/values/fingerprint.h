/* Tells whether two calls, of different runs, had the same values. */
#pragma once

#include "utils/trace/values/decoder.h"

struct fingerprint {
	uint64_t hash;
	bool is_telling; /* some value is neither nil nor left out */
};

/*
 * Leaves out what differs between any two runs: addresses, times, connections, the state of locks
 * and channels, and the order of a map. A method's receiver is left out too, since other goroutines
 * change it; what that does shows in the results.
 */
struct fingerprint fingerprint_of(struct value_decoder *decoder, uint32_t function,
				  struct bytes values, bool are_results, bool has_receiver);
