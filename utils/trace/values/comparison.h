/* One comparison of a --where condition: a path, an operator and a literal. */
#pragma once

#include "utils/protocol/comparison.h"
#include "utils/trace/values/path.h"

struct comparison;

/* Moves *text past it. NULL, with *text at the fault and what was expected there. */
struct comparison *comparison_parse(const char **text, const char **expected);
void comparison_free(struct comparison *comparison);
const char *comparison_path(const struct comparison *comparison);

enum truth comparison_test(const struct comparison *comparison, struct value_decoder *decoder,
			   const struct call_values *call);

/* The same as far as a probe can decide it. A literal text is added to `texts`. */
struct probe_test comparison_for_probe(const struct comparison *comparison,
				       const struct path_place *place, struct buffer *texts);

/* Skips blanks, and then `token` if it comes next. */
bool skip_token(const char **text, const char *token);
