/* A filter's workings, for the writer and the reader: a rule a function, and a scope a call. */
#pragma once

#include "utils/base/map.h"
#include "utils/trace/filter/filter.h"

enum rule_flag {
	RULE_ONLY = 1 << 0,
	RULE_NOTRACE = 1 << 1,
	RULE_HIDE = 1 << 2,
	RULE_NOISE = 1 << 3,
	RULE_DEPTH = 1 << 4,
	RULE_TIME = 1 << 5,
	RULE_SIZE = 1 << 6,
	RULE_CALLER = 1 << 7,
	RULE_ALWAYS = 1 << 8, /* kept however short */
	RULE_TRACE_ON = 1 << 9,
	RULE_TRACE_OFF = 1 << 10,
	RULE_FINISH = 1 << 11,
};

/* Rules that reach beyond a call's callees, so that one pass from the top cannot apply them. */
#define RULES_NOT_NESTED                                                                           \
	(RULE_TIME | RULE_CALLER | RULE_ALWAYS | RULE_TRACE_ON | RULE_TRACE_OFF | RULE_FINISH)

struct function_rule {
	uint16_t flags;
	uint8_t time_limit, size_limit; /* indexes of filter.limits */
	uint32_t depth;
	uint32_t size;
};

/* One pattern with its actions. */
struct trigger {
	struct filter_pattern source;
	struct pattern_item item; /* its suffix is the module */
	struct function_rule rule;
	uint16_t implied_flag; /* of the rule: the one that the option itself stands for */
	struct function_marks marks;
};

/* What a call's callers have decided for it. */
struct scope {
	uint32_t levels; /* that may still be shown */
	uint8_t time_limit, size_limit;
	bool outside; /* of every -F function */
	bool blocked; /* within a -N function */
};

struct range_edge {
	bool is_set, is_elapsed;
	uint64_t time;
};

#define MAX_LIMITS 256

struct filter {
	VECTOR(struct trigger) triggers;
	uint32_t used; /* every rule flag that some trigger has */
	bool only_locations, no_libcall, no_event, no_sched, follow, show_noise, starts_off;
	bool no_sched_preempt;
	uint8_t gauges, kernel_events; /* sets: asked for by name, so that --no-event leaves them */
	struct scope root;
	uint64_t limits[MAX_LIMITS]; /* times and sizes; limits[0] is 0 */
	size_t limit_count;
	struct map tids, goids;
	struct range_edge from, to;
	value_test *test;
	void *test_context;
};

/* Shows everything but noise. */
extern const struct filter default_filter;

/* As -T spells it, with = if a value follows. */
const char *filter_action_name(enum rule_flag flag);

struct function_rule filter_rule(const struct filter *filter, const struct function_info *function);

/* False if it leaves every call and event of a recording as it is. */
bool filter_changes_recording(const struct filter *filter);

/* True if it leaves out no call but those outside every -F function. */
bool filter_only_selects(const struct filter *filter);

/* Refuses a filter that needs times. */
bool filter_suits_untimed(const struct filter *filter, struct error *error);

/* Whether the filter has RULES_NOT_NESTED, or the like. */
bool filter_reaches_beyond_callees(const struct filter *filter);

/* Whether what one task does can decide what is shown of another. */
bool filter_links_tasks(const struct filter *filter);

/* Whether the event is of a kind that is neither recorded nor read. */
bool filter_drops_event(const struct filter *filter, const struct task_event *event);

/* Whether the event is shown, given that the call it happens in is. */
bool scope_shows_event(const struct filter *filter, struct scope scope,
		       const struct task_event *event);

enum admission {
	REFUSED,
	ADMITTED, /* shown, if it lasts long enough */
	ADMITTED_AS_NOISE,
};

static inline bool scope_is_open(struct scope scope)
{
	return scope.levels && !scope.outside && !scope.blocked;
}

/* Turns a caller's scope into its callee's. */
static inline enum admission scope_enter(const struct filter *filter, struct scope *scope,
					 const struct function_rule *rule)
{
	if (unlikely(rule->flags | scope->size_limit)) {
		scope->blocked |= !!(rule->flags & RULE_NOTRACE);
		if (rule->flags & RULE_ONLY) {
			scope->outside = false;
			scope->levels = filter->root.levels;
		}
		if (scope->outside || scope->blocked)
			return REFUSED;
		if (rule->flags & RULE_DEPTH)
			scope->levels = rule->depth;
		if (rule->flags & RULE_TIME)
			scope->time_limit = rule->time_limit;
		if (rule->flags & RULE_SIZE)
			scope->size_limit = rule->size_limit;
		if (rule->flags & RULE_HIDE || rule->size < filter->limits[scope->size_limit])
			return REFUSED;
		if (rule->flags & RULE_NOISE)
			return scope->levels ? ADMITTED_AS_NOISE : REFUSED;
	}
	if (!scope_is_open(*scope))
		return REFUSED;
	scope->levels--;
	return ADMITTED;
}

static inline uint64_t scope_time_limit(const struct filter *filter, struct scope scope)
{
	return filter->limits[scope.time_limit];
}

/* Whether no call within the scope can be shown, whatever function it is of. */
static inline bool scope_is_shut(const struct filter *filter, struct scope scope)
{
	return scope.blocked || (!scope.levels && !(filter->used & (RULE_ONLY | RULE_DEPTH)));
}
