/* Makes verdicts, by walking the trace through the very filter stage that recording uses. */
#pragma once

#include "utils/trace/read/links.h"
#include "utils/trace/read/selection.h"

/*
 * It reads nothing until a verdict is asked for. `everything` has rules that hide only noise, and
 * they must outlive the pass. Any caveat goes to the descriptions.
 */
struct verdicts *filter_pass_begin(struct selection everything, const struct filter *filter,
				   struct descriptions *descriptions, const branch_list *branches);
void filter_pass_free(struct verdicts *verdicts);
