/* What a filter says about a function or an event. */
#include "utils/trace/filter/rules.h"

#include <string.h>

#include "utils/trace/filter/kernel_events.h"

const struct filter default_filter = { .root.levels = UINT32_MAX, .limit_count = 1 };

static bool selects_inlined_caller(const struct pattern_item *item,
				   const struct function_info *function, bool only_last)
{
	char *names = xstrdup(function->inlined_callers);
	struct function_info caller = *function;
	bool is_selected = false;

	caller.flags = 0;
	for (char *rest = names; !is_selected && rest && *rest;) {
		caller.name = caller.symbol = strsep(&rest, "\n");
		is_selected = !(only_last && rest && *rest) && pattern_item_selects(item, &caller);
	}
	free(names);
	return is_selected;
}

static bool trigger_matches(const struct trigger *trigger, const struct function_info *function)
{
	const struct pattern_item *item = &trigger->item;

	if (trigger->source.is_location)
		return *function->file && module_holds(item->suffix, function) &&
		       pattern_matches(item->pattern, function->file);

	/* These reach a function's callees, and so those of an inlined one. */
	bool reaches_callees =
		trigger->rule.flags == RULE_ONLY || trigger->rule.flags == RULE_NOTRACE;

	return pattern_item_selects(item, function) ||
	       (has_inlined_callers(function) &&
		(reaches_callees || (function->flags & FUNCTION_BEHIND_INLINED)) &&
		selects_inlined_caller(item, function, !reaches_callees));
}

static void add_rule(struct function_rule *rule, const struct function_rule *added)
{
	rule->flags |= added->flags;
	if (added->flags & RULE_DEPTH)
		rule->depth = added->depth;
	if (added->flags & RULE_TIME)
		rule->time_limit = added->time_limit;
	if (added->flags & RULE_SIZE)
		rule->size_limit = added->size_limit;
}

/* As in uftrace, a call into another module has the size of its PLT entry. */
static uint32_t filtered_size(const struct function_info *function)
{
	const uint32_t plt_entry = 16;

	if (function->size)
		return function->size;
	return function->flags & FUNCTION_LIBRARY ? plt_entry : UINT32_MAX;
}

struct function_rule filter_rule(const struct filter *filter, const struct function_info *function)
{
	struct function_rule rule = { .size = filtered_size(function) };
	bool is_noise = function->flags & FUNCTION_NOISE && !filter->show_noise;
	bool is_located = !filter->only_locations;

	vector_for_each(trigger, &filter->triggers) {
		if (!trigger_matches(trigger, function))
			continue;
		add_rule(&rule, &trigger->rule);
		is_located |= trigger->source.is_location;
		/* To name noise exactly is to ask for it. */
		if (is_noise && trigger->rule.flags & (RULE_ONLY | RULE_CALLER) &&
		    pattern_names(trigger->item.pattern, function))
			is_noise = false;
	}
	if (is_noise)
		rule.flags = (rule.flags & ~(RULE_ONLY | RULE_CALLER | RULE_ALWAYS)) | RULE_NOISE;
	if (!is_located || (filter->no_libcall && function->flags & FUNCTION_LIBRARY))
		rule.flags |= RULE_HIDE;
	return rule;
}

static bool hides_some_functions(const struct filter *filter)
{
	return filter->used & (RULE_HIDE | RULE_SIZE) || filter->only_locations ||
	       filter->no_libcall || filter->root.size_limit;
}

bool filter_needs_function(const struct filter *filter, const struct function_info *function)
{
	struct function_rule rule = filter_rule(filter, function);

	if (rule.flags & ~(RULE_HIDE | RULE_NOISE))
		return true;
	if (rule.flags & RULE_HIDE)
		return false;
	if (!(filter->used & RULE_SIZE) && rule.size < filter->limits[filter->root.size_limit])
		return false;
	/* Under -F with -D 1, each -F function takes the one level itself. */
	return !filter->root.outside || filter->root.levels > 1 || filter->follow ||
	       filter->used & RULE_DEPTH || hides_some_functions(filter);
}

bool filter_asks_for_values(const struct filter *filter)
{
	vector_for_each(trigger, &filter->triggers)
		if (trigger->source.values.count)
			return true;
	return false;
}

bool filter_reads_locations(const struct filter *filter)
{
	vector_for_each(trigger, &filter->triggers)
		if (trigger->source.is_location)
			return true;
	return false;
}

bool filter_changes_recording(const struct filter *filter)
{
	return filter->used || hides_some_functions(filter) || filter->starts_off ||
	       filter->no_event || filter->no_sched || filter->no_sched_preempt ||
	       filter->root.time_limit || filter->root.levels != UINT32_MAX;
}

bool filter_only_selects(const struct filter *filter)
{
	return !(filter->used & ~RULE_ONLY) && !hides_some_functions(filter) &&
	       !filter->starts_off && !filter->root.time_limit && filter->root.levels == UINT32_MAX;
}

bool filter_has_only(const struct filter *filter)
{
	return filter->root.outside;
}

bool filter_follows(const struct filter *filter)
{
	return filter->follow;
}

enum gate_role filter_gate_role(const struct filter *filter, const struct function_info *function)
{
	unsigned flags = filter_rule(filter, function).flags;

	if (flags & RULE_ONLY)
		return GATE_OPENER;
	return flags & (RULE_NOTRACE | RULE_TRACE_ON | RULE_TRACE_OFF | RULE_FINISH) ? GATE_ALWAYS
										     : GATE_INSIDE;
}

bool filter_suits_untimed(const struct filter *filter, struct error *error)
{
	if (filter->root.time_limit || filter->used & RULE_TIME || filter->from.is_set ||
	    filter->to.is_set)
		return fail(error,
			    "-t, -r and time= need times, which --clock none does not record; "
			    "leave one of them out");
	return true;
}

bool filter_reaches_beyond_callees(const struct filter *filter)
{
	return filter->used & RULES_NOT_NESTED || filter->starts_off ||
	       (filter->follow && (filter->root.outside || filter->test));
}

bool filter_links_tasks(const struct filter *filter)
{
	return filter->follow || filter->used & (RULE_TRACE_ON | RULE_TRACE_OFF | RULE_FINISH);
}

bool filter_drops_event(const struct filter *filter, const struct task_event *event)
{
	if (event->kind == EVENT_THREAD || event->kind == EVENT_LOST || event->kind == EVENT_COST ||
	    event->kind == EVENT_SAMPLE || event->kind >= EVENT_ALLOCATION)
		return false;
	if (event->kind == EVENT_WAIT || event->kind == EVENT_STANDING)
		return (filter->no_sched_preempt &&
			(event->wait.is_preemption || event->wait.hold == HOLD_TRACER)) ||
		       ((filter->no_event || filter->no_sched) &&
			!(filter->kernel_events & KERNEL_SWITCH));
	if (event->kind == EVENT_GAUGE)
		return filter->no_event && !(filter->gauges & GAUGE_BIT(event->gauge.gauge));
	if (event->kind == EVENT_NOTICE)
		return filter->no_event && !(filter->kernel_events & KERNEL_TASK_EVENTS);
	return filter->no_event;
}

bool filter_has_switches(const struct filter *filter)
{
	return filter->used & (RULE_TRACE_ON | RULE_TRACE_OFF);
}

uint8_t filter_gauges(const struct filter *filter)
{
	return filter->gauges;
}

uint8_t filter_kernel_events(const struct filter *filter)
{
	return filter->kernel_events;
}

bool scope_shows_event(const struct filter *filter, struct scope scope,
		       const struct task_event *event)
{
	uint64_t duration = UINT64_MAX;

	if (event->kind == EVENT_WAIT || event->kind == EVENT_STANDING)
		duration = event->wait.blocked + event->wait.runnable;
	else if (event->kind == EVENT_PAUSE)
		duration = event->pause.duration;
	return scope_is_open(scope) && duration >= scope_time_limit(filter, scope);
}

struct function_marks filter_marks(const struct filter *filter,
				   const struct function_info *function)
{
	struct function_marks marks = { 0 };

	vector_for_each(trigger, &filter->triggers) {
		const struct function_marks *asked = &trigger->marks;

		if ((asked->color || asked->backtrace || asked->gauges) &&
		    trigger_matches(trigger, function)) {
			marks.color = asked->color ? asked->color : marks.color;
			marks.backtrace |= asked->backtrace;
			marks.gauges |= asked->gauges;
		}
	}
	return marks;
}

size_t filter_pattern_count(const struct filter *filter)
{
	return filter->triggers.count;
}

const struct filter_pattern *filter_pattern_at(const struct filter *filter, size_t index)
{
	return &filter->triggers.items[index].source;
}

bool filter_pattern_matches(const struct filter *filter, size_t index,
			    const struct function_info *function)
{
	return trigger_matches(&filter->triggers.items[index], function);
}
