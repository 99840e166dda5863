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

struct call_filter {
	struct filter_output output;
	const struct filter *filter;
	VECTOR(struct function_rule) rules;   /* by function id */
	VECTOR(struct trace_switch) switches; /* the latest, by time */
	bool may_hold, may_switch, only_selects;
	bool on_before_switches;
	uint64_t finish;  /* NEVER until a trigger sets it */
	struct map tasks; /* the live ones by id, for --follow */
	size_t held_events;
	bool (*test)(void *context, uint32_t function, struct bytes args);
	void *test_context;
};

struct held_call {
	uint64_t start;
	uint64_t due;	       /* it has earned its place if it is still open then */
	uint64_t hidden_calls; /* within it, but in no callee that was let out */
	struct scope scope;
	uint32_t function;
	uint32_t events_before, values_before; /* what was held at its entry */
	uint8_t admission, origin;
};

struct held_event {
	struct task_event event;
	uint64_t label;
	uint32_t hidden_until; /* the index at which a run of hidden events from here ends */
};

/* Calls from `decided` up are held, the lowest being an admitted one; so are the events in them. */
struct filtered_task {
	struct call_filter *stage;
	void *owner;
	uint32_t id;
	struct scope root;
	VECTOR(struct held_call) calls;
	VECTOR(struct held_event) events;
	struct buffer values;
	uint32_t decided, released_events;
	uint32_t selected_depth; /* with the outermost -F function, while one is open */
	bool takes_next_call;
};

struct call_filter *call_filter_create(const struct filter *filter, struct filter_output output)
{
	struct call_filter *stage = xcalloc(1, sizeof(*stage));

	stage->filter = filter;
	stage->output = output;
	stage->finish = NEVER;
	stage->may_hold = filter->root.time_limit || filter->used & (RULE_TIME | RULE_CALLER);
	stage->may_switch =
		filter->starts_off || filter->used & (RULE_TRACE_ON | RULE_TRACE_OFF | RULE_FINISH);
	stage->only_selects = filter_only_selects(filter);
	stage->on_before_switches = !filter->starts_off;
	vector_push(&stage->rules, (struct function_rule){ 0 });
	return stage;
}

void call_filter_free(struct call_filter *stage)
{
	if (!stage)
		return;
	vector_free(&stage->rules);
	vector_free(&stage->switches);
	map_free(&stage->tasks);
	free(stage);
}

void call_filter_add_function(struct call_filter *stage, const struct function_info *function)
{
	vector_push(&stage->rules, filter_rule(stage->filter, function));
}

/* Tasks come only roughly in order, so a switch is looked up by time. */
static size_t switches_until(const struct call_filter *stage, uint64_t time)
{
	size_t count = stage->switches.count;

	while (count && stage->switches.items[count - 1].time > time)
		count--;
	return count;
}

static bool is_on(const struct call_filter *stage, uint64_t time)
{
	size_t count = switches_until(stage, time);

	if (time >= stage->finish)
		return false;
	return count ? stage->switches.items[count - 1].on : stage->on_before_switches;
}

static void add_switch(struct call_filter *stage, struct trace_switch added)
{
	if (stage->switches.count == MAX_SWITCHES) {
		struct trace_switch *kept = stage->switches.items + MAX_SWITCHES / 2;

		stage->on_before_switches = kept[-1].on;
		stage->switches.count = MAX_SWITCHES / 2;
		memcpy(stage->switches.items, kept, stage->switches.count * sizeof(*kept));
	}

	size_t before = switches_until(stage, added.time);

	vector_push(&stage->switches, added);

	struct trace_switch *place = stage->switches.items + before;

	memmove(place + 1, place, (stage->switches.count - 1 - before) * sizeof(*place));
	*place = added;
}

void call_filter_switch(struct call_filter *stage, uint64_t time, bool on)
{
	stage->may_switch = true;
	stage->only_selects = false;
	add_switch(stage, (struct trace_switch){ time, on });
}

static void pull_triggers(struct call_filter *stage, unsigned flags, uint64_t time)
{
	if (flags & (RULE_TRACE_ON | RULE_TRACE_OFF))
		add_switch(stage, (struct trace_switch){ time, !(flags & RULE_TRACE_OFF) });
	if (flags & RULE_FINISH)
		stage->finish = MIN(stage->finish, time);
}

HOT struct scope current_scope(const struct filtered_task *task)
{
	return task->calls.count ? vector_last(&task->calls)->scope : task->root;
}

void call_filter_test_selection(struct call_filter *stage,
				bool (*test)(void *context, uint32_t function, struct bytes args),
				void *context)
{
	stage->test = test;
	stage->test_context = context;
}

bool call_filter_only_selects(const struct call_filter *stage)
{
	return stage->only_selects;
}

bool call_filter_passes_all(const struct filtered_task *task, size_t *returns)
{
	*returns = task->calls.count - MIN(task->selected_depth, task->calls.count);
	return task->stage->only_selects && !current_scope(task).outside;
}

bool call_filter_is_inside(const struct filtered_task *task)
{
	struct scope scope = current_scope(task);

	return !scope.outside && !scope.blocked;
}

void call_filter_follow(struct filtered_task *task)
{
	task->root.outside &= !task->stage->filter->follow;
}

void call_filter_take_next_call(struct filtered_task *task)
{
	task->takes_next_call = true;
}

static struct scope scope_for_next_call(const struct filtered_task *task)
{
	struct scope scope = current_scope(task);

	if (unlikely(task->takes_next_call) && scope.outside) {
		scope.outside = false;
		scope.levels = task->stage->filter->root.levels;
	}
	return scope;
}

bool call_filter_would_admit(const struct filtered_task *task, uint32_t function)
{
	struct scope scope = scope_for_next_call(task);

	return scope_enter(task->stage->filter, &scope, &task->stage->rules.items[function]) ==
	       ADMITTED;
}

static void follow(const struct filtered_task *parent, struct filtered_task *child)
{
	if (parent && child && call_filter_is_inside(parent))
		call_filter_follow(child);
}

struct filtered_task *call_filter_begin_task(struct call_filter *stage, uint32_t id,
					     uint32_t parent, void *owner)
{
	struct filtered_task *task = xcalloc(1, sizeof(*task));

	*task = (struct filtered_task){
		.stage = stage, .owner = owner, .id = id, .root = stage->filter->root
	};
	if (stage->filter->follow) {
		follow(map_get_pointer(&stage->tasks, parent), task);
		map_put_pointer(&stage->tasks, id, task);
	}
	return task;
}

size_t call_filter_open_calls(const struct filtered_task *task)
{
	return task->calls.count;
}

bool call_filter_is_holding(const struct filtered_task *task)
{
	return task->decided < task->calls.count;
}

static void release_events(struct filtered_task *task, size_t end)
{
	uint32_t hidden_until = 0;

	for (; task->released_events < end; task->released_events++) {
		const struct held_event *event = &task->events.items[task->released_events];

		hidden_until = MAX(hidden_until, event->hidden_until);

		bool hidden = task->released_events < hidden_until;

		if (!hidden || event->event.kind != EVENT_GAUGE)
			task->stage->output.event(task->owner, &event->event, hidden, event->label);
		task->stage->held_events--;
	}
}

/* Passes over refused calls, and lets out the events that no held call comes before. */
static void advance(struct filtered_task *task)
{
	while (call_filter_is_holding(task) &&
	       task->calls.items[task->decided].admission == REFUSED)
		task->decided++;
	if (call_filter_is_holding(task)) {
		release_events(task, task->calls.items[task->decided].events_before);
		return;
	}
	release_events(task, task->events.count);
	task->events.count = task->released_events = task->values.size = 0;
}

static void release_lowest_held(struct filtered_task *task)
{
	const struct held_call *call = &task->calls.items[task->decided++];
	size_t end = call_filter_is_holding(task) ? call[1].values_before : task->values.size;
	struct bytes values = { 0 };

	if (end > call->values_before)
		values = (struct bytes){ task->values.bytes + call->values_before,
					 end - call->values_before };
	task->stage->output.entry(task->owner, call->start, call->function, call->origin, values);
	advance(task);
}

static void release_all_held(struct filtered_task *task)
{
	while (call_filter_is_holding(task))
		release_lowest_held(task);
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

void call_filter_catch_up(struct filtered_task *task, uint64_t time)
{
	while (call_filter_is_holding(task) &&
	       has_earned_its_place(&task->calls.items[task->decided], time))
		release_lowest_held(task);
}

/* The entry's own triggers count, so that it is shown if it turns tracing on. */
static bool is_on_after_triggers(struct call_filter *stage, unsigned flags, struct scope scope,
				 uint64_t time)
{
	if (!scope.blocked)
		pull_triggers(stage, flags, time);
	return is_on(stage, time);
}

/* Inlined in the loop over steps, as is admit_exit(). */
HOT bool admit_entry(struct filtered_task *task, struct scope scope, uint64_t time,
		     uint32_t function, enum call_origin origin, struct bytes values)
{
	struct call_filter *stage = task->stage;
	const struct filter *filter = stage->filter;
	struct function_rule rule = stage->rules.items[function];
	const bool holds_nothing = !call_filter_is_holding(task);

	if (unlikely(rule.flags & RULE_ONLY) && scope.outside) {
		task->selected_depth = (uint32_t)task->calls.count + 1;
		if (stage->test && !scope.blocked && origin == ORIGIN_ENTERED &&
		    !stage->test(stage->test_context, function, values))
			rule.flags &= ~RULE_ONLY;
	}

	enum admission admission = scope_enter(filter, &scope, &rule);

	if (unlikely(stage->may_switch) && !is_on_after_triggers(stage, rule.flags, scope, time))
		admission = REFUSED;
	vector_reserve(&task->calls, task->calls.count + 1);

	struct held_call *call = &task->calls.items[task->calls.count++];

	call->scope = scope;
	call->admission = admission;
	call->hidden_calls = 0;
	if (holds_nothing && (admission == REFUSED || !stage->may_hold)) {
		task->decided++;
		return admission != REFUSED;
	}
	call->start = time;
	call->due = due_time(filter, rule.flags, scope, time);
	call->function = function;
	call->origin = origin;
	call->events_before = task->events.count;
	call->values_before = task->values.size;
	if (admission == REFUSED)
		return false;
	if (values.size)
		buffer_add(&task->values, values.data, values.size);
	if (unlikely(has_earned_its_place(call, time)))
		release_all_held(task);
	return false;
}

/* A dropped call's gauges go with it: at once if they are the last held, else as hidden ones. */
static void drop_events(struct filtered_task *task, const struct held_call *call)
{
	for (; call->events_before < task->events.count &&
	       vector_last(&task->events)->event.kind == EVENT_GAUGE;
	     task->events.count--)
		task->stage->held_events--;
	for (size_t i = call->events_before;
	     i < task->events.count && task->events.items[i].event.kind == EVENT_GAUGE; i++)
		task->events.items[i].hidden_until = MAX(task->events.items[i].hidden_until, i + 1);
	if (call->events_before < task->events.count && call->admission == ADMITTED)
		task->events.items[call->events_before].hidden_until = task->events.count;
}

/* Its probes have taken their time all the same, which now lies in its caller's. */
HOT void count_as_hidden(struct filtered_task *task, const struct held_call *ended)
{
	if (task->calls.count)
		vector_last(&task->calls)->hidden_calls += ended->hidden_calls + 1;
}

HOT void drop_innermost(struct filtered_task *task, uint64_t time)
{
	const struct held_call *call = &task->calls.items[--task->calls.count];

	count_as_hidden(task, call);
	if (unlikely(call->events_before < task->events.count))
		drop_events(task, call);
	task->values.size = call->values_before;
	if (!call_filter_is_holding(task))
		advance(task);
	else if (unlikely(has_earned_its_place(&task->calls.items[task->decided], time)))
		call_filter_catch_up(task, time);
}

HOT bool admit_exit(struct filtered_task *task, uint64_t time, uint64_t *hidden_calls)
{
	if (unlikely(!task->calls.count))
		return false;

	const struct held_call *call = vector_last(&task->calls);

	if (call_filter_is_holding(task)) {
		if (call->admission == REFUSED || !has_earned_its_place(call, time)) {
			drop_innermost(task, time);
			return false;
		}
		release_all_held(task);
	}
	task->decided = --task->calls.count;
	*hidden_calls = call->hidden_calls;
	if (call->admission == REFUSED)
		count_as_hidden(task, call);
	return call->admission != REFUSED;
}

bool call_filter_enter(struct filtered_task *task, uint64_t time, uint32_t function,
		       enum call_origin origin, struct bytes values)
{
	struct scope scope = scope_for_next_call(task);

	task->takes_next_call = false;
	return admit_entry(task, scope, time, function, origin, values);
}

bool call_filter_exit(struct filtered_task *task, uint64_t time, uint64_t *hidden_calls)
{
	return admit_exit(task, time, hidden_calls);
}

size_t call_filter_steps(struct filtered_task *task, struct call_step *steps, size_t count,
			 size_t *passed)
{
	/* A held call can come out at any step, and must not overtake the steps before it. */
	const size_t most = task->stage->may_hold ? 1 : count;
	size_t taken = 0, admitted = 0;

	while (taken < count && admitted < most) {
		struct call_step *step = &steps[taken++];

		if (step->function
			    ? admit_entry(task, current_scope(task), step->time, step->function,
					  ORIGIN_ENTERED, (struct bytes){ 0 })
			    : admit_exit(task, step->time, &step->hidden_calls))
			steps[admitted++] = *step;
	}
	*passed = admitted;
	return taken;
}

/* Samples and costs say something only of a call that is stored, and are not worth holding long. */
static bool is_idle_remark(const struct filtered_task *task, const struct task_event *event)
{
	const struct call_filter *stage = task->stage;

	bool is_sum = event->kind == EVENT_ALLOCATION;

	return (event->kind == EVENT_SAMPLE || event->kind == EVENT_COST ||
		event->kind == EVENT_ASSIST || is_sum) &&
	       (current_scope(task).outside || (!is_sum && !is_on(stage, event->time)) ||
		(!is_sum && call_filter_is_holding(task) &&
		 stage->held_events >= MAX_HELD_EVENTS / 2));
}

/* What is held since the innermost call began will all count as that call's, or as one caller's. */
static bool adds_to_held_allocation(struct filtered_task *task, const struct task_event *event)
{
	if (event->kind != EVENT_ALLOCATION || !call_filter_is_holding(task) ||
	    task->events.count <=
		    MAX(vector_last(&task->calls)->events_before, task->released_events) ||
	    vector_last(&task->events)->event.kind != EVENT_ALLOCATION)
		return false;
	allocations_add(&vector_last(&task->events)->event.allocated, event->allocated);
	return true;
}

/* Hidden events come out too: a wait in a hidden call is still a wait of its callers. */
void call_filter_event(struct filtered_task *task, const struct task_event *event, bool hidden,
		       uint64_t label)
{
	struct call_filter *stage = task->stage;

	if (event->kind == EVENT_CREATE)
		follow(task, map_get_pointer(&stage->tasks, event->child));
	/* Without its stalls a call's time would be wrong. */
	if (filter_drops_event(stage->filter, event) && is_stall(event))
		hidden = true;
	else if (filter_drops_event(stage->filter, event) || is_idle_remark(task, event))
		return;
	if (event->kind != EVENT_GAUGE)
		hidden |= !is_on(stage, event->time) ||
			  !scope_shows_event(stage->filter, current_scope(task), event);
	else if (hidden || !task->calls.count || vector_last(&task->calls)->admission == REFUSED)
		return;
	call_filter_catch_up(task, event->time);
	if (adds_to_held_allocation(task, event))
		return;
	if (call_filter_is_holding(task) && stage->held_events >= MAX_HELD_EVENTS) {
		stage->output.caveat(task->owner,
				     "too many events were waiting on -C or -t, so some "
				     "calls are kept that these would have dropped");
		release_all_held(task);
	}
	if (!call_filter_is_holding(task)) {
		stage->output.event(task->owner, event, hidden, label);
		return;
	}
	vector_push(&task->events,
		    (struct held_event){ *event, label, hidden ? task->events.count + 1 : 0 });
	stage->held_events++;
}

void call_filter_end_task(struct filtered_task *task)
{
	map_remove(&task->stage->tasks, task->id);
	vector_free(&task->calls);
	vector_free(&task->events);
	buffer_free(&task->values);
	free(task);
}
