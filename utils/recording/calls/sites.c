/* Describes each function to the trace when it is first called. */
#include "utils/recording/calls/sites.h"

#include <xxhash.h>

#include "utils/trace/write/call_run.h"

static uint64_t quick_flags(const struct site *site)
{
	const struct value_plan *values = site->callee ? site->callee->values : NULL;

	return (values && values->needs_annotation ? QUICK_NEEDS_NAMES : 0) |
	       (site->kind == SITE_LIBRARY_CALL || site->marks ? QUICK_HAS_IDLE_EXITS : 0);
}

void sites_grow(struct site_table *sites, unsigned workers)
{
	size_t count = sites->planner->sites.count;

	vector_reserve(&sites->quick, count);
	for (size_t id = sites->states.count; id < count; id++) {
		vector_push(&sites->states, (struct site_state){ 0 });
		atomic_init(&sites->quick.items[sites->quick.count++],
			    quick_flags(&sites->planner->sites.items[id]));
	}
	for (unsigned worker = 0;
	     worker < MAX_WORKERS && (worker < workers || sites->counts[worker].count); worker++)
		while (sites->counts[worker].count < count)
			vector_push(&sites->counts[worker], (struct site_count){ 0 });
}

void sites_free(struct site_table *sites)
{
	vector_free(&sites->states);
	vector_free(&sites->quick);
	for (unsigned worker = 0; worker < MAX_WORKERS; worker++)
		vector_free(&sites->counts[worker]);
	vector_free(&sites->functions);
	map_free(&sites->dropped);
	map_free(&sites->sampled_lines);
	vector_free(&sites->inlined_ways);
	map_free(&sites->ways_by_name);
	map_free(&sites->ways_by_site);
	buffer_free(&sites->values);
}

uint32_t site_calls(const struct site_table *sites, uint32_t id)
{
	uint32_t calls = 0;

	for (unsigned worker = 0; worker < MAX_WORKERS && sites->counts[worker].count; worker++)
		calls += sites->counts[worker].items[id].calls;
	return calls;
}

static uint64_t quick_function(const struct site_table *sites, uint32_t function)
{
	return runs_take_function(sites->writer, function) ? function : 0;
}

void site_offer_to_runs(struct site_table *sites, uint32_t id)
{
	struct site_state state = sites->states.items[id];
	uint64_t quick = quick_function(sites, state.function) |
			 (quick_site(sites, id) & (QUICK_NEEDS_NAMES | QUICK_HAS_IDLE_EXITS));

	if (state.last_callee && sites->states.items[state.last_callee].function)
		quick |= quick_function(sites, state.last_way) << QUICK_WAY_SHIFT |
			 (uint64_t)site_word(RECORD_ENTER, state.last_callee) << QUICK_ENTRY_SHIFT;
	/* A store would take the line from every worker. */
	if (quick != quick_site(sites, id))
		atomic_store_explicit(&sites->quick.items[id], quick, memory_order_relaxed);
}

void site_drop(struct site_table *sites, uint32_t id)
{
	map_put(&sites->dropped, id, 1);
	sites->states.items[id].function = 0;
	site_offer_to_runs(sites, id);
	for (unsigned worker = 0; worker < MAX_WORKERS && sites->counts[worker].count; worker++)
		sites->counts[worker].items[id].function = 0;
}

static void store_attachment(struct site_table *sites, enum attachment_kind kind, uint64_t key,
			     struct bytes bytes)
{
	const struct call_observer *observer = sites->observer;

	trace_add_attachment(sites->writer, kind, key, bytes);
	if (observer && observer->on_attachment)
		observer->on_attachment(observer->context, kind, key, bytes);
}

static void store_library(struct site_table *sites, const struct callee *import, uint32_t id)
{
	const char *library = callee_library(sites->planner, import);

	library = library ? library : "";
	trace_add_attachment(sites->writer, ATTACHMENT_LIBRARY, id,
			     (struct bytes){ (const uint8_t *)library, strlen(library) + 1 });
}

static void store_build_id(struct site_table *sites, struct plan_file *file)
{
	if (!file->is_program && !file->is_in_trace)
		trace_add_build_id(sites->writer, file->name, binary_info(file->binary)->build_id);
	file->is_in_trace = true;
}

static uint32_t add_function(struct site_table *sites, const struct callee *callee,
			     const struct function_info *info)
{
	const struct call_observer *observer = sites->observer;
	struct traced_function state = { .gauges = callee->gauges };
	uint32_t id = trace_add_function(sites->writer, info);

	if (callee->values)
		store_attachment(sites, ATTACHMENT_SIGNATURE, id,
				 value_plan_signature(sites->planner->values, callee->values));
	if (callee->function)
		store_build_id(sites, callee->file);
	else
		store_library(sites, callee, id);
	if (state.gauges)
		trace_add_attachment(sites->writer, ATTACHMENT_GAUGES, id,
				     (struct bytes){ &state.gauges, sizeof(state.gauges) });
	if (observer && observer->wants(observer->context, info))
		state.observed_name = info->name;
	vector_for_each(rule, sites->time_limits)
		if (pattern_item_selects(&rule->functions, info))
			state.time_limit = rule->limit;
	while (sites->functions.count <= id)
		vector_push(&sites->functions, (struct traced_function){ 0 });
	sites->functions.items[id] = state;
	return id;
}

static uint32_t plain_function(struct site_table *sites, struct callee *callee)
{
	if (!callee->trace_id) {
		struct function_info info = callee_describe(callee);

		callee->trace_id = add_function(sites, callee, &info);
	}
	return callee->trace_id;
}

static uint32_t add_inlined_way(struct site_table *sites, struct callee *callee,
				const struct site *from)
{
	uint32_t plain = plain_function(sites, callee);
	struct buffer callers = { 0 };
	bool is_behind = planner_inlined_callers(from->file, from->address,
						 from->kind != SITE_WATCH, &callers);

	if (!callers.size)
		return plain;

	uint64_t key = XXH3_64bits_withSeed(callers.bytes, callers.size, plain);

	if (!map_get(&sites->ways_by_name, key)) {
		struct function_info info = callee_describe(callee);

		info.inlined_callers = buffer_text(&callers);
		info.flags |= is_behind ? FUNCTION_BEHIND_INLINED : 0;
		vector_push(&sites->inlined_ways,
			    (struct inlined_way){ .id = add_function(sites, callee, &info),
						  .plain_id = plain });
		map_put(&sites->ways_by_name, key, vector_last(&sites->inlined_ways)->id);
	}
	buffer_free(&callers);
	return (uint32_t)map_get(&sites->ways_by_name, key);
}

uint32_t function_called_from(struct site_table *sites, uint32_t id, uint32_t from)
{
	const struct site *all = sites->planner->sites.items;
	uint64_t key = (uint64_t)from << 32 | id;
	uint32_t function = (uint32_t)map_get(&sites->ways_by_site, key);

	if (!function) {
		function = add_inlined_way(sites, all[id].callee, &all[from]);
		map_put(&sites->ways_by_site, key, function);
	}
	if (from != id) {
		sites->states.items[from].last_callee = id;
		sites->states.items[from].last_way = function;
	}
	return function;
}

uint32_t function_of_site(struct site_table *sites, uint32_t id)
{
	if (sites->states.items[id].function)
		return sites->states.items[id].function;

	const struct site *site = &sites->planner->sites.items[id];
	uint32_t function = site->kind == SITE_LIBRARY_CALL ? function_called_from(sites, id, id)
							    : plain_function(sites, site->callee);
	const struct traced_function *state = &sites->functions.items[function];

	if (site->kind != SITE_TAIL_JUMP && !state->observed_name && !state->time_limit &&
	    !map_get(&sites->dropped, id))
		sites->states.items[id].function = function;
	return function;
}

static void store_type(void *sites, uint64_t key, struct bytes attachment)
{
	store_attachment(sites, ATTACHMENT_TYPE, key, attachment);
}

void annotate_values(struct site_table *sites, struct value_modules modules, uint64_t word,
		     uint8_t *payload, size_t size)
{
	value_annotate(sites->planner->values, site_of_word(sites, word)->callee->values,
		       &(struct value_annotation){ .modules = modules,
						   .is_result = record_kind(word) == RECORD_EXIT,
						   .payload = payload,
						   .size = size,
						   .store = store_type,
						   .context = sites });
}

struct bytes annotated_values(struct site_table *sites, struct value_modules modules, uint64_t word,
			      struct bytes payload)
{
	const struct site *site = site_of_word(sites, word);

	if (!site->callee || !site->callee->values)
		return (struct bytes){ 0 };
	if (!site->callee->values->needs_annotation)
		return payload;
	sites->values.size = 0;
	buffer_add(&sites->values, payload.data, payload.size);
	annotate_values(sites, modules, word, sites->values.bytes, payload.size);
	return (struct bytes){ sites->values.bytes, payload.size };
}
