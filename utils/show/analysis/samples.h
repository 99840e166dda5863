/* Counts samples by the call that they fell in and the code that was running. */
#pragma once

#include "utils/base/map.h"
#include "utils/base/text_set.h"
#include "utils/show/analysis/names.h"

/* ---- Within one trace, by its ids. Workers of a visit may each keep one. ---- */

struct sample_count {
	uint32_t task;
	uint32_t function; /* of the innermost shown call, or 0 */
	struct sample_info place;
	uint64_t count;
};

/* All zeros is an empty one. */
struct sample_counts {
	VECTOR(struct sample_count) items;
	struct map numbers;
};

void sample_counts_add(struct sample_counts *counts, struct sample_count more);
void sample_counts_free(struct sample_counts *counts);

/* ---- By name, over one trace or several ---- */

/* For the samples outside every shown call, in place of a function's name. */
#define COLLECTOR_ROW "(the collector's workers)"
#define NO_CALL_ROW "(outside these calls)"

enum code_kind {
	CODE_OWN,     /* of the function whose call it was */
	CODE_INLINED, /* into that */
	CODE_UNTRACED,
	CODE_OF_CALLEE, /* a traced function, before its first probe or after its last */
};

/* The names are the profile's own, so equal ones are the same pointer. */
struct sampled_line {
	const char *call;
	const char *function; /* that the line is part of */
	const char *host;     /* that it is compiled into */
	const char *file;
	uint32_t line;
	enum code_kind kind;
	bool in_kernel; /* on the line's behalf */
	uint64_t count;
};

/* All zeros is an empty one. */
struct sample_profile {
	VECTOR(struct sampled_line) lines;
	struct text_set texts;
};

void sample_profile_add(struct sample_profile *profile, const struct sample_counts *counts,
			struct trace *trace, struct names *names);

/* Joins equal lines, and brings those of a call together. */
void sample_profile_finish(struct sample_profile *profile);

void sample_profile_free(struct sample_profile *profile);
