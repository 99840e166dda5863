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

/* Skips blanks, and then `token` if it comes next. */
bool skip_token(const char **text, const char *token);
