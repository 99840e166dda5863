/* What opening a trace needs of the reader. */
#pragma once

#include "utils/trace/read/reader.h"
#include "utils/trace/read/store.h"

/* Takes over the store, which must be from malloc. */
struct trace *trace_from_store(struct store *store, const struct filter *filter,
			       struct error *error);
