/* Parses the -A and -R options, and the values of -T, into rules. */
#include "utils/recording/capture/rules.h"

#include "utils/trace/filter/filter.h"

#define MAX_SPECS 64

static bool is_library_name(const char *word)
{
	const char *suffix = strstr(word, ".so");

	return suffix && (!suffix[3] || suffix[3] == '.') && strncmp(word, "lib", 3) == 0;
}

static bool add_word(const struct value_rules *rules, struct value_rule *rule, const char *word,
		     struct type_pool *pool, struct error *error)
{
	struct rule_spec added = { .is_also_module = *word && !strcmp(word, rules->program) };

	if (is_library_name(word) || module_is_plt(word) || *word == '@') {
		rule->module = word;
		return true;
	}
	if (rule->specs.count == MAX_SPECS)
		return fail(error, "more than %d values of one function; name fewer", MAX_SPECS);

	bool is_spec = value_spec_parse(word, pool, &added.spec, error);

	added.is_also_module &= !is_spec || added.spec.target == SPEC_NAMED;
	if (added.is_also_module)
		rule->module = word;
	if (!is_spec)
		return added.is_also_module;
	vector_push(&rule->specs, added);
	return true;
}

static bool add_rules(struct value_rules *rules, const char *text, bool is_result, bool glob,
		      struct type_pool *pool, struct error *error)
{
	size_t first = rules->patterns.count;

	if (!pattern_list_add(&rules->patterns, text, glob ? PATTERN_GLOB : PATTERN_REGEX, error))
		return false;
	for (size_t i = first; i < rules->patterns.count; i++) {
		const struct pattern_item *item = &rules->patterns.items[i];

		vector_push(&rules->rules, (struct value_rule){ .pattern = item->pattern,
								.option = is_result ? "-R" : "-A",
								.is_result = is_result });
		for (const char *rest = item->suffix; rest;) {
			size_t length = strcspn(rest, ",");

			if (!add_word(rules, vector_last(&rules->rules),
				      type_pool_text(pool, rest, length), pool, error))
				return false;
			rest = rest[length] ? rest + length + 1 + strspn(rest + length + 1, " ")
					    : NULL;
		}
	}
	return true;
}

static bool add_trigger(struct value_rules *rules, const struct filter_pattern *trigger,
			struct type_pool *pool, struct error *error)
{
	struct value_rule rule = { .pattern = trigger->pattern,
				   .module = trigger->module,
				   .option = trigger->option };
	struct value_rule named = rule;
	bool wants_all = false, good = true;

	vector_for_each(word, &trigger->values) {
		if (strcmp(*word, "auto-args") == 0)
			wants_all = true;
		else
			good = good && add_word(rules, &named, *word, pool, error);
	}
	if (named.specs.count)
		vector_push(&rules->rules, named);
	for (int is_result = 0; wants_all && is_result <= 1; is_result++) {
		rule.is_result = is_result;
		/* One of the two is enough to say that the pattern matched nothing. */
		rule.has_matched = is_result || named.specs.count;
		vector_push(&rules->rules, rule);
	}
	return good;
}

bool value_rules_parse(struct value_rules *rules, const struct value_options *options,
		       struct type_pool *pool, struct error *error)
{
	struct error cause;

	rules->program = options->program;
	for (int is_result = 0; is_result <= 1; is_result++)
		vector_for_each(text, is_result ? &options->results : &options->arguments)
			if (!add_rules(rules, *text, is_result, options->glob, pool, &cause))
				return fail(error, "%s: %s", is_result ? "-R" : "-A",
					    cause.message);
	for (size_t i = 0; options->triggers && i < filter_pattern_count(options->triggers); i++)
		if (!add_trigger(rules, filter_pattern_at(options->triggers, i), pool, &cause))
			return fail(error, "-T: %s", cause.message);
	return true;
}

void value_rules_free(struct value_rules *rules)
{
	vector_for_each(rule, &rules->rules)
		vector_free(&rule->specs);
	vector_free(&rules->rules);
	pattern_list_free(&rules->patterns);
}
