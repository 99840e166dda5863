/* The offsets and sizes of a gc function's arguments, from which its tracebacks are printed. */
#pragma once

#include "utils/program/binary.h"

/* The compiler lists no more words, and a parameter of no size counts as one. */
#define GC_MOST_LISTED 10

struct gc_word {
	uint8_t offset, size; /* in the area that the caller sets aside */
};

struct gc_parameter {
	uint8_t first, count; /* of its words */
	bool is_aggregate;    /* a string, slice, interface, complex number, array or struct */
	bool is_cut;	      /* it has further words, which are not listed */
};

/* The compiler takes the first parameter for a dictionary wherever a name has a bracket. */
enum gc_omission {
	GC_OMITS_NOTHING,
	GC_OMITS_DICTIONARY,
	GC_OMITS_PARAMETER, /* if there is any: of a closure or a wrapper */
	GC_OMITS_RECEIVER,  /* and lists the dictionary, which follows it */
};

struct gc_argument_layout {
	struct gc_word words[GC_MOST_LISTED];
	struct gc_parameter parameters[GC_MOST_LISTED + 1];
	size_t word_count, parameter_count;
	bool is_cut; /* further parameters may follow */
	enum gc_omission omission;
	bool omits_one_word; /* what is omitted is known to be a pointer */
};

/* False if the function has no parameters, or is from Go 1.16, which lists none. */
bool gc_argument_layout_read(struct binary *binary, const struct code_function *function,
			     struct gc_argument_layout *layout);

/* Whether a function calls this address when its stack check fails. */
bool gc_grows_stack(struct binary *binary, uint64_t address);
