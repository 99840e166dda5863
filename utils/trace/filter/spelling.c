/* Writes a filter as the options that would make it. */
#include <inttypes.h>

#include "utils/base/buffer.h"
#include "utils/trace/filter/kernel_events.h"
#include "utils/trace/filter/rules.h"

static void spell_time(struct buffer *text, const char *before, uint64_t time)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; unit + 1 < COUNT_OF(units) && time % 1000 == 0; unit++)
		time /= 1000;
	buffer_printf(text, "%s%" PRIu64 "%s", before, time, units[unit]);
}

/* Each after a comma, but for the one that the trigger's option stands for. */
static void spell_actions(const struct filter *filter, const struct trigger *trigger,
			  struct buffer *text)
{
	const struct function_rule *rule = &trigger->rule;

	for (unsigned flags = rule->flags & ~trigger->implied_flag; flags; flags &= flags - 1) {
		enum rule_flag flag = flags & -flags;

		buffer_printf(text, ",%s", filter_action_name(flag));
		if (flag == RULE_DEPTH)
			buffer_printf(text, "%" PRIu32, rule->depth);
		else if (flag == RULE_TIME)
			spell_time(text, "", filter->limits[rule->time_limit]);
		else if (flag == RULE_SIZE)
			buffer_printf(text, "%" PRIu64, filter->limits[rule->size_limit]);
	}
	if (trigger->item.suffix)
		buffer_printf(text, ",%s", trigger->item.suffix);
}

static void spell_triggers(const struct filter *filter, struct buffer *text)
{
	vector_for_each(trigger, &filter->triggers) {
		/* A colour or a backtrace leaves no call out. */
		if (!trigger->rule.flags && !trigger->source.is_location)
			continue;
		buffer_printf(text, " %s %s", trigger->source.option,
			      pattern_text(trigger->source.pattern));

		size_t actions = text->size;

		spell_actions(filter, trigger, text);
		if (text->size > actions)
			text->bytes[actions] = '@';
	}
}

char *filter_spell(const struct filter *filter)
{
	struct buffer text = { 0 };

	spell_triggers(filter, &text);
	if (filter->root.levels != UINT32_MAX)
		buffer_printf(&text, " -D %" PRIu32, filter->root.levels);
	if (filter->root.time_limit)
		spell_time(&text, " -t ", filter->limits[filter->root.time_limit]);
	if (filter->root.size_limit)
		buffer_printf(&text, " -Z %" PRIu64, filter->limits[filter->root.size_limit]);
	buffer_add_text(&text, filter->follow && filter->root.outside ? " --follow" : "");
	buffer_add_text(&text, filter->starts_off ? " --trace off" : "");
	buffer_add_text(&text, filter->no_libcall ? " --no-libcall" : "");
	buffer_add_text(&text, filter->no_event ? " --no-event" : "");
	buffer_add_text(&text, filter->no_sched ? " --no-sched" : "");
	buffer_add_text(&text, filter->no_sched_preempt ? " --no-sched-preempt" : "");
	if ((filter->no_event || filter->no_sched) && filter->kernel_events & KERNEL_SWITCH)
		buffer_printf(&text, " -E %s", kernel_event_name(KERNEL_SWITCH));

	char *options = xstrdup(buffer_text(&text) + (text.size > 0));

	buffer_free(&text);
	return options;
}
