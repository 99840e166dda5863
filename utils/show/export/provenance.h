/* Where a trace came from, for exports that are put together with those of other machines. */
#pragma once

#include "utils/show/text/view.h"

struct label {
	char *key;
	const char *value;
};

struct provenance {
	const char *host;
	char recording[17]; /* the same for every export of one trace */
	uint64_t clock_offset;
	VECTOR(struct label) labels;
};

/* `labels` are KEY=VALUE, and replace the trace's own of the same key. */
bool provenance_read(struct provenance *provenance, const struct view *view,
		     const text_list *labels, struct error *error);
void provenance_free(struct provenance *provenance);
