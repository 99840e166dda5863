/* Describes each function to the trace when it is first called. */
#include "utils/recording/calls/sites.h"

static void store_attachment(struct site_table *sites, enum attachment_kind kind, uint64_t key,
			     struct bytes bytes)
{
	const struct call_observer *observer = sites->observer;

	trace_add_attachment(sites->writer, kind, key, bytes);
	if (observer && observer->on_attachment)
		observer->on_attachment(observer->context, kind, key, bytes);
}

static void store_library(struct site_table *sites, const struct callee *import)
{
	const char *library = callee_library(sites->planner, import);

	library = library ? library : "";
	trace_add_attachment(sites->writer, ATTACHMENT_LIBRARY, import->trace_id,
			     (struct bytes){ (const uint8_t *)library, strlen(library) + 1 });
}

static void store_build_id(struct site_table *sites, struct plan_file *file)
{
	if (!file->is_program && !file->is_in_trace)
		trace_add_build_id(sites->writer, file->name, binary_info(file->binary)->build_id);
	file->is_in_trace = true;
}

static void add_function(struct site_table *sites, struct callee *callee)
{
	const struct call_observer *observer = sites->observer;
	struct function_info info = callee_describe(callee);
	struct traced_function state = { .gauges = callee->gauges };

	callee->trace_id = trace_add_function(sites->writer, &info);
	if (callee->values)
		store_attachment(sites, ATTACHMENT_SIGNATURE, callee->trace_id,
				 value_plan_signature(sites->planner->values, callee->values));
	if (callee->function)
		store_build_id(sites, callee->file);
	else
		store_library(sites, callee);
	if (state.gauges)
		trace_add_attachment(sites->writer, ATTACHMENT_GAUGES, callee->trace_id,
				     (struct bytes){ &state.gauges, sizeof(state.gauges) });
	if (observer && observer->wants(observer->context, &info))
		state.observed_name = info.name;
	vector_for_each(rule, sites->time_limits)
		if (pattern_item_selects(&rule->functions, &info))
			state.time_limit = rule->limit;
	while (sites->functions.count <= callee->trace_id)
		vector_push(&sites->functions, (struct traced_function){ 0 });
	sites->functions.items[callee->trace_id] = state;
}

uint32_t function_of_site(struct site_table *sites, uint32_t id)
{
	if (sites->states.items[id].function)
		return sites->states.items[id].function;

	const struct site *site = &sites->planner->sites.items[id];

	if (!site->callee->trace_id)
		add_function(sites, site->callee);

	const struct traced_function *state = &sites->functions.items[site->callee->trace_id];

	if (site->kind != SITE_TAIL_JUMP && !state->observed_name && !state->time_limit &&
	    !map_get(&sites->dropped, id))
		sites->states.items[id].function = site->callee->trace_id;
	sites->states.items[id].has_plain_values =
		site->callee->values && !site->callee->values->needs_annotation;
	return site->callee->trace_id;
}

static void store_type(void *sites, uint64_t key, struct bytes attachment)
{
	store_attachment(sites, ATTACHMENT_TYPE, key, attachment);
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
	value_annotate(sites->planner->values, site->callee->values,
		       &(struct value_annotation){ .modules = modules,
						   .is_result = record_kind(word) == RECORD_EXIT,
						   .payload = sites->values.bytes,
						   .size = payload.size,
						   .store = store_type,
						   .context = sites });
	return (struct bytes){ sites->values.bytes, payload.size };
}
