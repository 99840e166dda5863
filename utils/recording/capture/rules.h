/* The -A and -R options and the values of -T, parsed: which functions, and which values. */
#pragma once

#include "utils/recording/capture/plan.h"
#include "utils/recording/capture/spec.h"
#include "utils/trace/filter/pattern.h"

struct rule_spec {
	struct value_spec spec;
	bool was_found;
	bool is_also_module; /* the program's name, so a function need have no such value */
	const char *problem; /* the first, with its function */
};

/* One PATTERN[@SPECS]. */
struct value_rule {
	const struct pattern *pattern;
	const char *module; /* the start of its base name, or NULL */
	const char *option; /* -A, -R or -T */
	bool is_result;	    /* names are sought among the results first */
	bool has_matched;
	VECTOR(struct rule_spec) specs; /* none: all that the signature has */
};

/* All zeros is an empty one. */
struct value_rules {
	const char *program;
	pattern_list patterns;
	VECTOR(struct value_rule) rules;
};

bool value_rules_parse(struct value_rules *rules, const struct value_options *options,
		       struct type_pool *pool, struct error *error);
void value_rules_free(struct value_rules *rules);
