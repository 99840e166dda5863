/* Builds a filter from the values of options. */
#include <ctype.h>
#include <string.h>

#include "utils/base/units.h"
#include "utils/trace/filter/kernel_events.h"
#include "utils/trace/filter/rules.h"

/* Where the value of an option or action goes, and how to speak of it. */
struct setting {
	struct filter *filter;
	struct trigger *trigger;
	const char *name;
	struct error *error;
};

static bool add_limit(struct setting to, uint64_t limit, uint8_t *index)
{
	struct filter *filter = to.filter;
	size_t place = 0;

	while (place < filter->limit_count && filter->limits[place] != limit)
		place++;
	if (place == MAX_LIMITS)
		return fail(to.error, "-T sets more than %d different times and sizes; use fewer",
			    MAX_LIMITS - 1);
	filter->limits[place] = limit;
	filter->limit_count = MAX(filter->limit_count, place + 1);
	*index = place;
	return true;
}

static bool set_depth(struct setting to, const char *text)
{
	uint64_t depth;

	if (!parse_count(text, &depth) || !depth)
		return fail(to.error, "%s takes a depth of 1 or more, not '%s'", to.name, text);
	to.trigger->rule.depth = MIN(depth, UINT32_MAX);
	return true;
}

static bool set_time(struct setting to, const char *text)
{
	uint64_t time;

	if (!parse_time(text, &time))
		return fail(to.error, "%s takes a time such as 500us or 1.5ms, not '%s'", to.name,
			    text);
	return add_limit(to, time, &to.trigger->rule.time_limit);
}

static bool set_size(struct setting to, const char *text)
{
	uint64_t size;

	if (!parse_size(text, &size))
		return fail(to.error, "%s takes a size in bytes, not '%s'", to.name, text);
	return add_limit(to, MIN(size, UINT32_MAX), &to.trigger->rule.size_limit);
}

static bool set_color(struct setting to, const char *text)
{
	static const char *const colors[] = { "red",	 "green", "blue", "yellow",
					      "magenta", "cyan",  "bold", "gray" };

	for (size_t i = 0; i < COUNT_OF(colors); i++)
		if (!strcmp(text, colors[i])) {
			to.trigger->marks.color = colors[i];
			return true;
		}
	return fail(to.error,
		    "color= takes red, green, blue, yellow, magenta, cyan, bold or gray, not '%s'",
		    text);
}

static bool set_backtrace(struct setting to, const char *text)
{
	(void)text;
	to.trigger->marks.backtrace = true;
	return true;
}

static bool set_read(struct setting to, const char *text)
{
	for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++)
		if (!strcmp(text, gauge_name(gauge))) {
			to.trigger->marks.gauges |= GAUGE_BIT(gauge);
			to.filter->gauges |= GAUGE_BIT(gauge);
			return true;
		}
	if (!strncmp(text, "pmu-", 4))
		return fail(to.error,
			    "the action 'read=%s' is not supported, since tracer does not read the "
			    "processor's counters; use perf stat, or read=proc/statm or "
			    "read=page-fault",
			    text);
	return fail(to.error, "read= takes proc/statm or page-fault, not '%s'", text);
}

static const struct action {
	const char *name; /* ends in = if it takes a value */
	uint16_t flag;
	bool (*set)(struct setting to, const char *text);
} actions[] = {
	{ "filter", RULE_ONLY, NULL },
	{ "notrace", RULE_NOTRACE, NULL },
	{ "hide", RULE_HIDE, NULL },
	{ "caller", RULE_CALLER, NULL },
	{ "depth=", RULE_DEPTH, set_depth },
	{ "time=", RULE_TIME, set_time },
	{ "size=", RULE_SIZE, set_size },
	{ "trace", RULE_ALWAYS, NULL },
	{ "trace_on", RULE_TRACE_ON, NULL },
	{ "trace-on", RULE_TRACE_ON, NULL },
	{ "traceon", RULE_TRACE_ON, NULL },
	{ "trace_off", RULE_TRACE_OFF, NULL },
	{ "trace-off", RULE_TRACE_OFF, NULL },
	{ "traceoff", RULE_TRACE_OFF, NULL },
	{ "finish", RULE_FINISH, NULL },
	{ "color=", 0, set_color },
	{ "backtrace", 0, set_backtrace },
	{ "read=", 0, set_read },
	{ "recover", 0, NULL }, /* return addresses are always the real ones */
};

const char *filter_action_name(enum rule_flag flag)
{
	for (size_t i = 0; i < COUNT_OF(actions); i++)
		if (actions[i].flag == flag)
			return actions[i].name;
	return "";
}

static bool is_value_spec(const char *word)
{
	const char *number = word + (strncmp(word, "fp", 2) ? 0 : 2);

	return (!strncmp(number, "arg", 3) && isdigit((unsigned char)number[3])) ||
	       !strncmp(word, "retval", 6) || !strcmp(word, "auto-args");
}

/* A word that is no action names a module. */
static bool set_module(struct setting to, const char *word)
{
	if (!strncmp(word, "if:", 3))
		return fail(to.error, "the action '%s' is not supported; use --where", word);
	if (strchr(word, '=') || !strcmp(word, "clear") || !strcmp(word, "callsite") ||
	    !strcmp(word, "kernel"))
		return fail(to.error,
			    "the action '%s' is not supported; use filter, notrace, hide, caller, "
			    "depth=, time=, size=, trace, trace_on, trace_off, finish, read=, "
			    "color= or "
			    "backtrace",
			    word);
	free(to.trigger->item.suffix);
	to.trigger->source.module = to.trigger->item.suffix = xstrdup(word);
	return true;
}

static bool add_value(struct setting to, const char *word)
{
	if (strcmp(to.name, "-T") != 0)
		return fail(to.error, "%s does not record values ('%s'); use -A, -R or -T", to.name,
			    word);
	vector_push(&to.trigger->source.values, xstrdup(word));
	return true;
}

static bool add_action(struct setting to, const char *word, bool *has_action)
{
	size_t length = strcspn(word, "=");

	length += word[length] == '=';
	for (const struct action *action = actions; action < actions + COUNT_OF(actions); action++)
		if (strlen(action->name) == length && !strncasecmp(word, action->name, length)) {
			*has_action = true;
			to.name = action->name;
			to.trigger->rule.flags |= action->flag;
			return !action->set || action->set(to, word + length);
		}
	*has_action |= is_value_spec(word);
	return is_value_spec(word) ? add_value(to, word) : set_module(to, word);
}

static const struct pattern_option {
	const char *name;
	size_t offset;
	uint16_t flag;
	bool is_location;
} pattern_options[] = {
	{ "-F", offsetof(struct filter_options, only), RULE_ONLY, false },
	{ "-N", offsetof(struct filter_options, notrace), RULE_NOTRACE, false },
	{ "-C", offsetof(struct filter_options, callers), RULE_CALLER, false },
	{ "-H", offsetof(struct filter_options, hide), RULE_HIDE, false },
	{ "-L", offsetof(struct filter_options, locations), 0, true },
	{ "-T", offsetof(struct filter_options, triggers), 0, false },
};

/* Takes over the item's pattern. */
static bool add_trigger(struct filter *filter, const struct pattern_option *option,
			struct pattern_item *item, struct error *error)
{
	struct trigger trigger = {
		.source = { .option = option->name,
			    .pattern = item->pattern,
			    .is_location = option->is_location },
		.item.pattern = item->pattern,
		.rule.flags = option->flag,
		.implied_flag = option->flag,
	};
	struct setting to = { filter, &trigger, option->name, error };
	bool good = true, has_action = option->flag || option->is_location;

	for (char *rest = item->suffix; good && rest;)
		good = add_action(to, strsep(&rest, ","), &has_action);
	item->pattern = NULL;
	vector_push(&filter->triggers, trigger);
	filter->used |= trigger.rule.flags;
	filter->only_locations |= option->is_location && !trigger.rule.flags;
	if (good && !has_action)
		return fail(error,
			    "-T '%s' has no action; write PATTERN@ACTION, such as main@depth=2",
			    pattern_text(trigger.item.pattern));
	return good;
}

static bool add_triggers(struct filter *filter, const struct filter_options *options,
			 struct error *error)
{
	enum pattern_syntax syntax;
	bool good = pattern_syntax_parse(options->match, &syntax, error) &&
		    kernel_events_parse(&options->events, syntax, &filter->kernel_events, error);

	for (size_t i = 0; good && i < COUNT_OF(pattern_options); i++) {
		const struct pattern_option *option = &pattern_options[i];
		const text_list *texts = (const void *)((const char *)options + option->offset);
		pattern_maker *make =
			option->is_location ? pattern_create_for_paths : pattern_create;
		pattern_list items = { 0 };

		vector_for_each(text, texts)
			good = good && pattern_list_add_with(&items, *text, make, syntax, error);
		vector_for_each(item, &items)
			good = good && add_trigger(filter, option, item, error);
		pattern_list_free(&items);
	}
	return good;
}

static bool set_root(struct filter *filter, const struct filter_options *options,
		     struct error *error)
{
	struct trigger all = { .rule.depth = UINT32_MAX };

	if (options->depth &&
	    !set_depth((struct setting){ filter, &all, "-D", error }, options->depth))
		return false;
	if (options->time &&
	    !set_time((struct setting){ filter, &all, "-t", error }, options->time))
		return false;
	if (options->size &&
	    !set_size((struct setting){ filter, &all, "-Z", error }, options->size))
		return false;
	filter->root = (struct scope){
		.levels = all.rule.depth,
		.time_limit = all.rule.time_limit,
		.size_limit = all.rule.size_limit,
		.outside = filter->used & RULE_ONLY,
	};
	filter->starts_off = options->trace && !strcmp(options->trace, "off");
	if (options->trace && !filter->starts_off && strcmp(options->trace, "on") != 0)
		return fail(error, "--trace takes on or off, not '%s'", options->trace);
	return true;
}

static bool add_ids(struct map *ids, const text_list *texts, const char *option,
		    struct error *error)
{
	vector_for_each(text, texts) {
		char *copy = xstrdup(*text);
		bool good = true;

		for (char *rest = copy; good && rest;) {
			uint64_t id;

			good = parse_count(strsep(&rest, ",;"), &id);
			if (good)
				map_put(ids, id, true);
		}
		free(copy);
		if (!good)
			return fail(error, "%s takes numbers with commas between, not '%s'", option,
				    *text);
	}
	return true;
}

static bool parse_edge(const char *text, struct range_edge *edge)
{
	edge->is_set = *text;
	edge->is_elapsed = text[strspn(text, "0123456789.")];
	return !edge->is_set || parse_time_in(text, NS_PER_SECOND, &edge->time);
}

static bool set_range(struct filter *filter, const char *text, struct error *error)
{
	char *from = xstrdup(text), *to = from;

	strsep(&to, "~");

	bool good = to && parse_edge(from, &filter->from) && parse_edge(to, &filter->to);

	free(from);
	if (!good)
		return fail(error, "-r takes START~STOP, such as 1ms~2.5ms or 300ms~, not '%s'",
			    text);
	if (filter->to.is_set && filter->from.is_elapsed == filter->to.is_elapsed &&
	    filter->from.time > filter->to.time)
		return fail(error, "-r '%s' stops before it starts; swap the two times", text);
	return true;
}

struct filter *filter_create(const struct filter_options *options, struct error *error)
{
	struct filter *filter = xmemdup(&default_filter, sizeof(*filter));

	filter->no_libcall = options->no_libcall;
	filter->no_event = options->no_event;
	filter->no_sched = options->no_sched;
	filter->no_sched_preempt = options->no_sched_preempt;
	filter->follow = options->follow;
	filter->show_noise = options->show_noise;
	if (add_triggers(filter, options, error) && set_root(filter, options, error) &&
	    add_ids(&filter->tids, &options->tids, "--tid", error) &&
	    add_ids(&filter->goids, &options->goids, "--goid", error) &&
	    (!options->range || set_range(filter, options->range, error)))
		return filter;
	filter_free(filter);
	return NULL;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	vector_for_each(trigger, &filter->triggers) {
		pattern_free(trigger->item.pattern);
		free(trigger->item.suffix);
		vector_for_each(value, &trigger->source.values)
			free(*value);
		vector_free(&trigger->source.values);
	}
	vector_free(&filter->triggers);
	map_free(&filter->tids);
	map_free(&filter->goids);
	free(filter);
}

void filter_set_value_test(struct filter *filter, value_test *test, void *context)
{
	filter->test = test;
	filter->test_context = context;
}
