/* Applies a filter to calls as they come, holding back those whose fate is not known yet. */
#include "utils/trace/filter/call_filter.h"

#include "utils/trace/filter/rules.h"

#define MAX_HELD_EVENTS (1 << 20)
#define MAX_SWITCHES 4096
#define NEVER UINT64_MAX

struct trace_switch {
	uint64_t time;
	bool on;
};

struct sieve {
	const struct filter *filter;
	VECTOR(struct function_rule) rules;   /* by function id */
	VECTOR(struct trace_switch) switches; /* the latest, by time */
	bool may_hold, may_switch;
	bool on_before_switches;
	bool has_finished;
	uint64_t finish;
	struct map tasks; /* the live ones by id, for --follow */
	size_t held_events;
};

struct held_call {
	uint64_t start;
	uint64_t due; /* it has earned its place if it is still open then */
	struct scope scope;
	uint32_t function;
	uint32_t events_before, values_before; /* what was held at its entry */
	uint8_t admission, origin;
};

struct held_event {
	struct task_event event;
	uint32_t hidden_until; /* the index at which a run of hidden events from here ends */
};

/* Calls from `decided` up are held, the lowest being an admitted one; so are the events in them. */
struct task_sieve {
	struct scope root;
	VECTOR(struct held_call) calls;
	VECTOR(struct held_event) events;
	struct buffer values;
	uint32_t decided, stored_events;
};

struct sieve *sieve_create(const struct filter *filter)
{
	struct sieve *sieve = xcalloc(1, sizeof(*sieve));

	sieve->filter = filter;
	sieve->may_hold = filter->root.time_limit || filter->used & (RULE_TIME | RULE_CALLER);
	sieve->may_switch =
		filter->starts_off || filter->used & (RULE_TRACE_ON | RULE_TRACE_OFF | RULE_FINISH);
	sieve->on_before_switches = !filter->starts_off;
	vector_push(&sieve->rules, (struct function_rule){ 0 });
	return sieve;
}

void sieve_free(struct sieve *sieve)
{
	if (!sieve)
		return;
	vector_free(&sieve->rules);
	vector_free(&sieve->switches);
	map_free(&sieve->tasks);
	free(sieve);
}

void sieve_add_function(struct sieve *sieve, const struct function_info *function)
{
	vector_push(&sieve->rules, filter_rule(sieve->filter, function));
}

/* Tasks come only roughly in order, so a switch is looked up by time. */
static size_t switches_until(const struct sieve *sieve, uint64_t time)
{
	size_t count = sieve->switches.count;

	while (count && sieve->switches.items[count - 1].time > time)
		count--;
	return count;
}

static bool is_on(const struct sieve *sieve, uint64_t time)
{
	size_t count = switches_until(sieve, time);

	if (sieve->has_finished && time >= sieve->finish)
		return false;
	return count ? sieve->switches.items[count - 1].on : sieve->on_before_switches;
}

static void add_switch(struct sieve *sieve, struct trace_switch added)
{
	if (sieve->switches.count == MAX_SWITCHES) {
		struct trace_switch *kept = sieve->switches.items + MAX_SWITCHES / 2;

		sieve->on_before_switches = kept[-1].on;
		sieve->switches.count = MAX_SWITCHES / 2;
		memcpy(sieve->switches.items, kept, sieve->switches.count * sizeof(*kept));
	}

	size_t before = switches_until(sieve, added.time);

	vector_push(&sieve->switches, added);

	struct trace_switch *place = sieve->switches.items + before;

	memmove(place + 1, place, (sieve->switches.count - 1 - before) * sizeof(*place));
	*place = added;
}

void trace_writer_switch(struct trace_writer *writer, uint64_t time, bool on)
{
	writer->sieve->may_switch = true;
	add_switch(writer->sieve, (struct trace_switch){ time, on });
}

static void pull_triggers(struct sieve *sieve, unsigned flags, uint64_t time)
{
	if (flags & (RULE_TRACE_ON | RULE_TRACE_OFF))
		add_switch(sieve, (struct trace_switch){ time, !(flags & RULE_TRACE_OFF) });
	if (flags & RULE_FINISH) {
		sieve->finish = sieve->has_finished ? MIN(sieve->finish, time) : time;
		sieve->has_finished = true;
	}
}

HOT struct scope current_scope(const struct task_sieve *held)
{
	return held->calls.count ? vector_last(&held->calls)->scope : held->root;
}

static void follow(const struct task_writer *parent, struct task_writer *child)
{
	if (parent && child) {
		struct scope scope = current_scope(parent->sieve);

		child->sieve->root.outside &= scope.outside || scope.blocked;
	}
}

void sieve_begin_task(struct task_writer *task)
{
	struct sieve *sieve = task->writer->sieve;

	task->sieve = xcalloc(1, sizeof(*task->sieve));
	task->sieve->root = sieve->filter->root;
	if (sieve->filter->follow) {
		follow(map_get_pointer(&sieve->tasks, task->description.info.parent), task);
		map_put_pointer(&sieve->tasks, task->id, task);
	}
}

static void store_events(struct task_writer *task, size_t end)
{
	struct task_sieve *held = task->sieve;
	uint32_t hidden_until = 0;

	for (; held->stored_events < end; held->stored_events++) {
		const struct held_event *event = &held->events.items[held->stored_events];

		hidden_until = MAX(hidden_until, event->hidden_until);

		bool hidden = held->stored_events < hidden_until;

		if (!hidden || event->event.kind != EVENT_GAUGE)
			encode_event(task, &event->event, hidden);
		task->writer->sieve->held_events--;
	}
}

/* Passes over refused calls, and stores the events that no held call comes before. */
static void advance(struct task_writer *task)
{
	struct task_sieve *held = task->sieve;

	while (held->decided < held->calls.count &&
	       held->calls.items[held->decided].admission == REFUSED)
		held->decided++;
	if (held->decided < held->calls.count) {
		store_events(task, held->calls.items[held->decided].events_before);
		return;
	}
	store_events(task, held->events.count);
	held->events.count = held->stored_events = held->values.size = 0;
}

static void store_lowest_held(struct task_writer *task)
{
	struct task_sieve *held = task->sieve;
	const struct held_call *call = &held->calls.items[held->decided++];
	size_t end = held->decided < held->calls.count ? call[1].values_before : held->values.size;
	struct bytes values = { 0 };

	if (end > call->values_before)
		values = (struct bytes){ held->values.bytes + call->values_before,
					 end - call->values_before };
	encode_entry(task, call->start, call->function, call->origin, values);
	advance(task);
}

static void store_all_held(struct task_writer *task)
{
	while (task->sieve->decided < task->sieve->calls.count)
		store_lowest_held(task);
}

HOT uint64_t due_time(const struct filter *filter, unsigned flags, struct scope scope,
		      uint64_t start)
{
	uint64_t limit = scope_time_limit(filter, scope);

	if (flags & RULE_ALWAYS)
		return 0;
	if (filter->used & RULE_CALLER && !(flags & RULE_CALLER))
		return NEVER;
	return limit ? start + MIN(limit, NEVER - start) : 0;
}

HOT bool has_earned_its_place(const struct held_call *call, uint64_t time)
{
	return time >= call->due;
}

void sieve_catch_up(struct task_writer *task, uint64_t time)
{
	struct task_sieve *held = task->sieve;

	while (held->decided < held->calls.count &&
	       has_earned_its_place(&held->calls.items[held->decided], time))
		store_lowest_held(task);
}

/* The entry's own triggers count, so that it is shown if it turns tracing on. */
static bool is_on_after_triggers(struct sieve *sieve, unsigned flags, struct scope scope,
				 uint64_t time)
{
	if (!scope.blocked)
		pull_triggers(sieve, flags, time);
	return is_on(sieve, time);
}

/* True if the entry is to be stored at once, which is left to the caller. */
HOT bool admit_entry(struct task_writer *task, uint64_t time, uint32_t function,
		     enum call_origin origin, struct bytes values)
{
	struct sieve *sieve = task->writer->sieve;
	struct task_sieve *held = task->sieve;
	const struct filter *filter = sieve->filter;
	const struct function_rule rule = sieve->rules.items[function];
	const bool holds_nothing = held->decided == held->calls.count;
	struct scope scope = current_scope(held);
	enum admission admission = scope_enter(filter, &scope, &rule);

	if (unlikely(sieve->may_switch) && !is_on_after_triggers(sieve, rule.flags, scope, time))
		admission = REFUSED;
	vector_reserve(&held->calls, held->calls.count + 1);

	struct held_call *call = &held->calls.items[held->calls.count++];

	call->scope = scope;
	call->admission = admission;
	if (holds_nothing && (admission == REFUSED || !sieve->may_hold)) {
		held->decided++;
		return admission != REFUSED;
	}
	call->start = time;
	call->due = due_time(filter, rule.flags, scope, time);
	call->function = function;
	call->origin = origin;
	call->events_before = held->events.count;
	call->values_before = held->values.size;
	if (admission == REFUSED)
		return false;
	if (values.size)
		buffer_add(&held->values, values.data, values.size);
	if (unlikely(has_earned_its_place(call, time)))
		store_all_held(task);
	return false;
}

/* A dropped call's gauges go with it: at once if they are the last held, else as hidden ones. */
static void drop_events(struct task_writer *task, const struct held_call *call)
{
	struct task_sieve *held = task->sieve;

	for (; call->events_before < held->events.count &&
	       vector_last(&held->events)->event.kind == EVENT_GAUGE;
	     held->events.count--)
		task->writer->sieve->held_events--;
	for (size_t i = call->events_before;
	     i < held->events.count && held->events.items[i].event.kind == EVENT_GAUGE; i++)
		held->events.items[i].hidden_until = MAX(held->events.items[i].hidden_until, i + 1);
	if (call->events_before < held->events.count && call->admission == ADMITTED)
		held->events.items[call->events_before].hidden_until = held->events.count;
}

HOT void drop_innermost(struct task_writer *task, uint64_t time)
{
	struct task_sieve *held = task->sieve;
	const struct held_call *call = &held->calls.items[--held->calls.count];

	if (unlikely(call->events_before < held->events.count))
		drop_events(task, call);
	held->values.size = call->values_before;
	if (held->decided == held->calls.count)
		advance(task);
	else if (unlikely(has_earned_its_place(&held->calls.items[held->decided], time)))
		sieve_catch_up(task, time);
}

/* True if the exit is to be stored, which is left to the caller. */
HOT bool admit_exit(struct task_writer *task, uint64_t time)
{
	struct task_sieve *held = task->sieve;

	if (unlikely(!held->calls.count))
		return false;

	const struct held_call *call = vector_last(&held->calls);

	if (held->decided < held->calls.count) {
		if (call->admission == REFUSED || !has_earned_its_place(call, time)) {
			drop_innermost(task, time);
			return false;
		}
		store_all_held(task);
	}
	held->decided = --held->calls.count;
	return call->admission != REFUSED;
}

void sieve_entry(struct task_writer *task, uint64_t time, uint32_t function,
		 enum call_origin origin, struct bytes values)
{
	if (admit_entry(task, time, function, origin, values))
		encode_entry(task, time, function, origin, values);
}

void sieve_exit(struct task_writer *task, uint64_t time, enum call_exit how, struct bytes values)
{
	if (admit_exit(task, time))
		encode_exit(task, time, how, values);
}

void task_filter_steps(struct task_writer *task, struct call_step *steps, size_t count)
{
	/* A held call can be stored at any step, and must not overtake the steps before it. */
	const bool may_hold = task->writer->sieve->may_hold;
	size_t admitted = 0;

	for (const struct call_step *step = steps; step < steps + count; step++) {
		if (!(step->function ? admit_entry(task, step->time, step->function, ORIGIN_ENTERED,
						   (struct bytes){ 0 })
				     : admit_exit(task, step->time)))
			continue;
		if (may_hold)
			encode_steps(task, step, 1);
		else
			steps[admitted++] = *step;
	}
	encode_steps(task, steps, admitted);
}

/* Hidden events are stored too: a wait in a hidden call is still a wait of its callers. */
void sieve_event(struct task_writer *task, const struct task_event *event, bool hidden)
{
	struct sieve *sieve = task->writer->sieve;
	struct task_sieve *held = task->sieve;

	if (event->kind == EVENT_CREATE)
		follow(task, map_get_pointer(&sieve->tasks, event->child));
	if (filter_drops_event(sieve->filter, event))
		return;
	if (event->kind != EVENT_GAUGE)
		hidden |= !is_on(sieve, event->time) ||
			  !scope_shows_event(sieve->filter, current_scope(held), event);
	else if (hidden || !held->calls.count || vector_last(&held->calls)->admission == REFUSED)
		return;
	sieve_catch_up(task, event->time);
	if (held->decided < held->calls.count && sieve->held_events >= MAX_HELD_EVENTS) {
		trace_add_caveat(task->writer, "too many events were waiting on -C or -t, so some "
					       "calls are kept that these would have dropped");
		store_all_held(task);
	}
	if (held->decided == held->calls.count) {
		encode_event(task, event, hidden);
		return;
	}
	vector_push(&held->events,
		    (struct held_event){ *event, hidden ? held->events.count + 1 : 0 });
	sieve->held_events++;
}

void sieve_end_task(struct task_writer *task, uint64_t time, enum call_exit how)
{
	struct task_sieve *held = task->sieve;

	while (held->calls.count)
		sieve_exit(task, time, how, (struct bytes){ 0 });
	map_remove(&task->writer->sieve->tasks, task->id);
	vector_free(&held->calls);
	vector_free(&held->events);
	buffer_free(&held->values);
	free(held);
}
