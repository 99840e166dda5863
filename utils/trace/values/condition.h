/* A --where condition: comparisons joined by &&, || and !. Any thread may test one. */
#pragma once

#include "utils/trace/values/comparison.h"

struct condition;

/* All of the texts must hold. */
struct condition *condition_parse(const text_list *texts, struct error *error);
void condition_free(struct condition *condition);

/* The paths that it mentions, by index from 0; NULL past the last. */
const char *condition_path(const struct condition *condition, size_t index);

enum truth condition_test(const struct condition *condition, struct value_decoder *decoder,
			  const struct call_values *call);

/* Adds a struct probe_condition for the arguments of this signature. See value_path_place(). */
void condition_for_probe(const struct condition *condition, const struct signature *signature,
			 size_t most_bytes, struct buffer *bytes);
