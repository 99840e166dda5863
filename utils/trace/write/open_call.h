/* What the writer keeps of a call until it ends. */
#pragma once

#include <stdint.h>

struct open_call {
	uint64_t start;
	union {
		struct {
			uint32_t function, tid;
		};
		uint64_t function_and_tid; /* for one store */
	};
	union {
		uint32_t block;		 /* that it was entered in; set when that block is stored */
		uint32_t values_address; /* during a burst: the low half, in the draft's extras */
	};
	uint32_t values_size; /* during a burst */
};
