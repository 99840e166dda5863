/* Totals calls by function name, over one trace or several. */
#include "utils/show/analysis/profile.h"

#include "utils/show/analysis/values.h"
#include "utils/show/analysis/visit.h"

struct gathering {
	struct profile *profile;
	struct trace *trace;
	struct names *names;
};

struct worker {
	struct call_stats **by_function; /* NULL until a call is seen */
	struct map by_reason;		 /* call_stats of waits, if they get rows */
	struct trace *trace;
	struct sample_counts samples;
	uint64_t switched_out, throttled;
	bool wants_spread, lists_waits, has_waits;
};

static const struct call_stats no_calls = { .total.min = UINT64_MAX, .self.min = UINT64_MAX };

static inline void add_duration(struct time_stats *stats, uint64_t duration)
{
	stats->sum += duration;
	stats->min = MIN(stats->min, duration);
	stats->max = MAX(stats->max, duration);
}

static inline void add_call(struct call_stats *stats, const struct call *call, bool wants_spread)
{
	uint64_t outermost = -(uint64_t)call->is_outermost;

	stats->total.time += call->total & outermost;
	stats->total.idle.waiting += call->total_idle.waiting & outermost;
	stats->total.idle.runnable += call->total_idle.runnable & outermost;
	stats->total.cost += call->total_cost & outermost;
	stats->self.time += call->self;
	stats->self.cost += call->self_cost;
	idle_time_add(&stats->self.idle, call->self_idle);
	if (unlikely(call->total_allocated.objects)) {
		allocations_add(&stats->self.allocated, call->self_allocated);
		if (outermost)
			allocations_add(&stats->total.allocated, call->total_allocated);
	}
	if (unlikely(!counts_as_call(call)))
		return;
	stats->calls++;
	if (unlikely(call->exit != EXIT_RETURN)) {
		stats->unwound += call->exit == EXIT_UNWOUND;
		stats->open += call->exit == EXIT_OPEN;
	}
	add_duration(&stats->total, call->total);
	add_duration(&stats->self, call->self);
	if (wants_spread) {
		stats->total.squares += (double)call->total * (double)call->total;
		stats->self.squares += (double)call->self * (double)call->self;
		histogram_add(&stats->durations, call->total);
	}
}

static void merge_times(struct time_stats *into, const struct time_stats *from)
{
	into->time += from->time;
	into->cost += from->cost;
	idle_time_add(&into->idle, from->idle);
	into->sum += from->sum;
	into->min = MIN(into->min, from->min);
	into->max = MAX(into->max, from->max);
	into->squares += from->squares;
	allocations_add(&into->allocated, from->allocated);
}

static void merge_stats(struct call_stats *into, const struct call_stats *from)
{
	into->calls += from->calls;
	into->unwound += from->unwound;
	into->open += from->open;
	merge_times(&into->total, &from->total);
	merge_times(&into->self, &from->self);
	histogram_merge(&into->durations, &from->durations);
}

static struct profile_row *row_named(struct profile *profile, const char *name,
				     const struct function_info *function)
{
	uint32_t number = text_set_add(&profile->row_names, name);

	if (number > profile->rows.count)
		vector_push(&profile->rows,
			    (struct profile_row){ text_set_text(&profile->row_names, number),
						  function, no_calls });
	return &profile->rows.items[number - 1];
}

static void start_worker(void *context, void *state)
{
	const struct gathering *gathering = context;
	struct worker *worker = state;

	worker->by_function = xcalloc((size_t)trace_summary(gathering->trace)->functions + 1,
				      sizeof(*worker->by_function));
	worker->trace = gathering->trace;
	worker->wants_spread = gathering->profile->wants_spread;
	worker->lists_waits = !trace_summary(gathering->trace)->has_goroutines;
}

static void add_call_without_waits(struct call_stats *stats, struct call call, bool wants_spread)
{
	call.self = running_time(call.self, call.self_idle);
	call.self_idle = (struct idle_time){ 0 };
	add_call(stats, &call, wants_spread);
}

static void visit_call(void *state, const struct call *call)
{
	struct worker *worker = state;
	struct call_stats **stats = &worker->by_function[call->function];

	if (unlikely(!*stats))
		*stats = xmemdup(&no_calls, sizeof(no_calls));
	if (unlikely(call->self_idle.waiting | call->self_idle.runnable) && worker->lists_waits)
		add_call_without_waits(*stats, *call, worker->wants_spread);
	else
		add_call(*stats, call, worker->wants_spread);
}

static void visit_wait(void *state, const struct wait_info *wait, struct idle_time idle)
{
	struct worker *worker = state;
	uint32_t reason = wait->reason;
	uint64_t time = idle.waiting + idle.runnable;

	/* Where it is known, a stall has been taken out of the calls. */
	if (wait->hold == HOLD_TRACER && trace_corrects_times(worker->trace))
		return;
	if (!worker->lists_waits) {
		worker->switched_out += wait->hold == HOLD_KERNEL ? idle.runnable : 0;
		worker->throttled += wait->hold == HOLD_QUOTA ? idle.runnable : 0;
		return;
	}
	if (!map_get_pointer(&worker->by_reason, reason))
		map_put_pointer(&worker->by_reason, reason, xmemdup(&no_calls, sizeof(no_calls)));
	add_call(map_get_pointer(&worker->by_reason, reason),
		 &(struct call){ .is_outermost = true,
				 .total = time,
				 .self = time,
				 .total_idle = idle,
				 .self_idle = idle },
		 worker->wants_spread);
}

static void visit_event(void *state, uint32_t task UNUSED, const struct task_event *event)
{
	struct worker *worker = state;

	worker->has_waits |= is_programs_wait(event);
}

static void visit_sample(void *state, uint32_t task, uint32_t function,
			 const struct sample_info *sample)
{
	struct worker *worker = state;

	sample_counts_add(&worker->samples, (struct sample_count){ task, function, *sample, 1 });
}

/* Frees `stats`. */
static void move_to_row(const struct gathering *gathering, const char *name, uint32_t function,
			struct call_stats *stats)
{
	struct profile_row *row =
		row_named(gathering->profile, name, trace_function(gathering->trace, function));

	merge_stats(&row->stats, stats);
	histogram_free(&stats->durations);
	free(stats);
}

static void merge_worker(void *context, void *state)
{
	const struct gathering *gathering = context;
	struct worker *worker = state;

	for (size_t id = 0; id <= trace_summary(gathering->trace)->functions; id++)
		if (worker->by_function[id])
			move_to_row(gathering, names_text(gathering->names, id), id,
				    worker->by_function[id]);
	map_for_each(entry, &worker->by_reason)
		move_to_row(gathering, trace_text(gathering->trace, entry->key), 0, entry->pointer);
	map_free(&worker->by_reason);
	gathering->profile->has_waits |= worker->has_waits;
	gathering->profile->switched_out += worker->switched_out;
	gathering->profile->throttled += worker->throttled;
	sample_profile_add(&gathering->profile->samples, &worker->samples, gathering->trace,
			   gathering->names);
	sample_counts_free(&worker->samples);
	free(worker->by_function);
}

/* The row's number, or 0 if the function has no such value. */
static uint32_t row_for_value(const struct gathering *gathering, struct value_decoder *decoder,
			      const struct call *call, struct buffer *name)
{
	struct profile *profile = gathering->profile;

	name->size = 0;
	if (!value_path_applies(profile->by_value, decoder, call->function))
		return 0;
	buffer_add_text(name, names_text(gathering->names, call->function));
	buffer_printf(name, "(%s: ", profile->by_value);
	if (!value_path_format(profile->by_value, decoder,
			       &(struct call_values){ call->function, call->args, call->results },
			       name))
		return 0;
	buffer_add_byte(name, ')');

	const struct profile_row *row = row_named(profile, buffer_text(name),
						  trace_function(gathering->trace, call->function));

	return row - profile->rows.items + 1;
}

/* In order, since only a call within another of the same value counts as recursion here. */
static void add_by_value(const struct gathering *gathering)
{
	struct profile *profile = gathering->profile;
	struct value_decoder *decoder = trace_value_decoder(gathering->trace);
	struct trace_walk *walk =
		trace_walk_begin(gathering->trace, &(struct walk_options){ .order = WALK_BY_TASK,
									   .hidden_events = true });
	struct buffer name = { 0 };
	struct map open = { 0 }; /* calls, by row */

	for (const struct step *step; (step = trace_walk_next(walk));) {
		if (step->kind == STEP_EVENT) {
			profile->has_waits |= is_programs_wait(&step->event);
		} else if (step->kind == STEP_ENTRY) {
			uint32_t row = row_for_value(gathering, decoder, &step->call, &name);

			trace_walk_set_place(walk, row);
			if (row)
				map_put(&open, row, map_get(&open, row) + 1);
		} else if (step->call.place) {
			struct call call = step->call;

			map_put(&open, call.place, map_get(&open, call.place) - 1);
			call.is_outermost = !map_get(&open, call.place);
			add_call(&profile->rows.items[call.place - 1].stats, &call,
				 profile->wants_spread);
		}
	}
	map_free(&open);
	buffer_free(&name);
	trace_walk_end(walk);
	value_decoder_free(decoder);
}

/* Overloads share a row, so one that calls another is recursion too. NULL if no names clash. */
static uint32_t *find_namesakes(const struct trace *trace, struct names *names)
{
	size_t count = (size_t)trace_summary(trace)->functions + 1;
	uint32_t *namesakes = xcalloc(count, sizeof(*namesakes));
	bool any = false;

	for (uint32_t id = 1; id < count; id++) {
		namesakes[id] =
			trace_function_was_called(trace, id) ? names_representative(names, id) : id;
		any |= namesakes[id] != id;
	}
	if (any)
		return namesakes;
	free(namesakes);
	return NULL;
}

void profile_add_trace(struct profile *profile, struct trace *trace, struct names *names)
{
	if (profile->by_value) {
		add_by_value(&(struct gathering){ profile, trace, names });
		return;
	}

	uint32_t *namesakes = find_namesakes(trace, names);

	visit_trace(trace, &(struct visit){ .state_size = sizeof(struct worker),
					    .context = &(struct gathering){ profile, trace, names },
					    .start = start_worker,
					    .call = visit_call,
					    .event = visit_event,
					    .wait_in_call = visit_wait,
					    .sample = visit_sample,
					    .namesakes = namesakes,
					    .merge = merge_worker });
	free(namesakes);
}

const struct profile_row *profile_find(const struct profile *profile, const char *name)
{
	uint32_t number = text_set_find(&profile->row_names, name);

	return number ? &profile->rows.items[number - 1] : NULL;
}

void profile_free(struct profile *profile)
{
	vector_for_each(row, &profile->rows)
		histogram_free(&row->stats.durations);
	vector_free(&profile->rows);
	sample_profile_free(&profile->samples);
	text_set_free(&profile->row_names);
}
