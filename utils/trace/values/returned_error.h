/* Reads the errors that a Go call returned, so that one can be known again as it is passed up. */
#pragma once

#include "utils/trace/values/path.h"

#define MAX_WRAPPED 40

struct returned_error {
	/* Of the error, and then of those that it wraps. Each stands for a type and an address. */
	uint64_t identities[MAX_WRAPPED];
	size_t count;
	/* Set by the user: gccgo makes a type's table of methods anew, so only the address counts.
	 */
	bool has_many_tables;
	bool is_cancellation;	 /* it is, or wraps, an error of a context that is done */
	bool is_deadline;	 /* that is, of one whose time ran out */
	bool is_cut, wraps_more; /* than was recorded */
	struct buffer
		message; /* for another type than the library's, its fields; the user frees it */
};

/* Whether any of its results, or else its arguments, of type error were recorded. */
bool function_has_errors(struct value_decoder *decoder, uint32_t function, bool in_results);

/* Reads the first that is not nil. */
bool returned_error_read(struct returned_error *error, struct value_decoder *decoder,
			 uint32_t function, bool in_results, struct bytes values);
