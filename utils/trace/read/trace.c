/* An open trace: answers questions about it, and starts walks and visits with its filter. */
#include "utils/trace/read/trace.h"

#include <xxhash.h>

#include "utils/trace/read/filter_pass.h"
#include "utils/trace/read/given_names.h"
#include "utils/trace/read/standing.h"
#include "utils/trace/read/visit.h"
#include "utils/trace/read/walk.h"

struct trace {
	struct store *store;
	struct task_table tasks;
	struct descriptions descriptions;
	struct trace_summary summary;
	const struct filter *filter;
	struct selection filtered, unfiltered; /* their rules are made when first needed */
	struct map selected;		       /* by --goid and --tid */
	struct costs costs, no_costs;
	struct progress progress;
	branch_list branches;
};

static void summarise(struct trace *trace)
{
	const struct store *store = trace->store;
	bool untimed = store->flags & CHUNK_UNTIMED;

	trace->summary = (struct trace_summary){
		.version = FORMAT_VERSION,
		.untimed = untimed,
		.complete = store->is_complete,
		.start = untimed ? 0 : store->start,
		.end = untimed ? 0 : store->end,
		.calls = store->calls,
		.size = store->disk_size,
		.processes = trace->descriptions.processes.count - 1,
		.functions = store->functions,
		.tasks = trace->tasks.count,
	};
	vector_for_each(process, &trace->descriptions.processes)
		trace->summary.has_goroutines |= process->runtime != RUNTIME_C;
}

/* A goroutine moves between threads, so --tid is held against each of its calls instead. */
static void select_tasks(struct trace *trace)
{
	const struct filter *filter = trace->filter;
	struct task_table *tasks = &trace->tasks;

	if (filter->goids.count || filter->tids.count)
		trace->filtered.chosen_tasks = &trace->selected;
	if (filter->goids.count)
		tasks_find_goids(tasks, &filter->goids, &trace->selected);
	if (!trace->filtered.chosen_tasks || (filter->goids.count && !filter->follow))
		return;
	for (uint32_t id = 1; id <= tasks->count; id++) {
		const struct task_info *task = &tasks_get(tasks, id)->task.info;
		bool on_thread = task->kind != TASK_THREAD || map_get(&filter->tids, task->tid);

		if ((!filter->goids.count && on_thread) ||
		    (filter->follow && map_get(&trace->selected, task->parent)))
			map_put(&trace->selected, id, true);
	}
}

static uint64_t edge_time(const struct trace *trace, struct range_edge edge, uint64_t if_unset)
{
	uint64_t base = edge.is_elapsed ? trace->summary.start : 0;

	return edge.is_set ? base + MIN(edge.time, UINT64_MAX - base) : if_unset;
}

struct trace *trace_from_store(struct store *store, const struct filter *filter,
			       struct error *error)
{
	static const struct filter no_filter = { .root.levels = UINT32_MAX, .show_noise = true };
	struct trace *trace = xcalloc(1, sizeof(*trace));

	trace->store = store;
	trace->filter = filter ? filter : &no_filter;
	descriptions_load(&trace->descriptions, trace->store);
	descriptions_take_given_names(&trace->descriptions);
	tasks_open(&trace->tasks, store, &trace->descriptions);
	summarise(trace);
	costs_read(&trace->costs, &trace->descriptions);
	costs_of_nothing(&trace->no_costs, &trace->descriptions);
	if (!store->is_complete || trace_fact(trace, SNAPSHOT_FACT))
		standing_find_last_segments(&trace->tasks);
	if (trace->summary.untimed && !filter_suits_untimed(trace->filter, error)) {
		trace_close(trace);
		return NULL;
	}
	trace->filtered = trace->unfiltered = (struct selection){ .store = store,
								  .tasks = &trace->tasks,
								  .progress = &trace->progress,
								  .filter = &default_filter,
								  .top_down = &default_filter,
								  .range = ALL_TIME,
								  .costs = &trace->costs,
								  .no_costs = &trace->no_costs };
	trace->filtered.filter = trace->filter;
	trace->filtered.range.from = edge_time(trace, trace->filter->from, 0);
	trace->filtered.range.to = edge_time(trace, trace->filter->to, UINT64_MAX);
	select_tasks(trace);
	return trace;
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	filter_pass_free(trace->filtered.verdicts);
	tasks_close(&trace->tasks);
	store_close(trace->store);
	descriptions_free(&trace->descriptions);
	map_free(&trace->selected);
	vector_free(&trace->branches);
	costs_free(&trace->costs);
	costs_free(&trace->no_costs);
	free((void *)trace->filtered.rules);
	free((void *)trace->unfiltered.rules);
	free(trace->store);
	free(trace);
}

void trace_keep_clocked_times(struct trace *trace)
{
	trace->filtered.costs = trace->unfiltered.costs = &trace->no_costs;
}

bool trace_corrects_times(const struct trace *trace)
{
	return trace->filtered.costs->are_known;
}

static const struct selection *prepare_selection(struct trace *trace, bool unfiltered)
{
	struct selection *selection = unfiltered ? &trace->unfiltered : &trace->filtered;

	if (selection->rules)
		return selection;

	bool needs_verdicts = !unfiltered && filter_reaches_beyond_callees(trace->filter);
	struct function_rule *rules = xcalloc(trace->summary.functions + 1, sizeof(*rules));

	if (!unfiltered && !needs_verdicts)
		selection->top_down = trace->filter;
	for (uint32_t id = 1; id <= trace->summary.functions; id++) {
		rules[id] = filter_rule(trace->filter, trace_function(trace, id));
		/* With any other filter than the trace's, only noise is left to hide. */
		if (selection->top_down != trace->filter)
			rules[id].flags &= RULE_NOISE;
	}
	selection->rules = rules;
	selection->tests_values = selection->filter->test && !selection->filter->follow;
	if (needs_verdicts)
		selection->verdicts =
			filter_pass_begin(*prepare_selection(trace, true), trace->filter,
					  &trace->descriptions, &trace->branches);
	return selection;
}

void trace_follow_branch(struct trace *trace, struct branch branch)
{
	vector_push(&trace->branches, branch);
}

struct trace_walk *trace_walk_begin(struct trace *trace, const struct walk_options *options)
{
	return walk_begin(prepare_selection(trace, options->unfiltered), options);
}

uint64_t trace_walk_effort(const struct trace *trace)
{
	return trace->filtered.store->walked_records;
}

size_t trace_worker_count(const struct trace *trace)
{
	return visit_worker_count(&trace->filtered);
}

void trace_visit_calls(struct trace *trace, const struct call_visitor *visitor)
{
	visit_calls(prepare_selection(trace, false), visitor);
}

void trace_set_progress(struct trace *trace, trace_progress *progress, void *context)
{
	trace->progress = (struct progress){ progress, context };
}

const struct trace_summary *trace_summary(const struct trace *trace)
{
	return &trace->summary;
}

void trace_selected_period(const struct trace *trace, uint64_t *from, uint64_t *to)
{
	*from = MIN(MAX(trace->filtered.range.from, trace->summary.start), trace->summary.end);
	*to = MAX(MIN(trace->filtered.range.to, trace->summary.end), *from);
}

const struct process_info *trace_process(const struct trace *trace, uint32_t id)
{
	return item_or_blank(trace->descriptions.processes, id);
}

const struct function_info *trace_function(const struct trace *trace, uint32_t id)
{
	return item_or_blank(trace->descriptions.functions, id);
}

const char *trace_module_build_id(const struct trace *trace, const char *module)
{
	return descriptions_build_id(&trace->descriptions, module);
}

const struct location_info *trace_location(const struct trace *trace, uint32_t id)
{
	return item_or_blank(trace->descriptions.locations, id);
}

const char *trace_text(const struct trace *trace, uint32_t id)
{
	return *item_or_blank(trace->descriptions.texts, id);
}

const struct trace_task *trace_task(struct trace *trace, uint32_t id)
{
	return &tasks_get(&trace->tasks, id)->task;
}

bool trace_task_is_selected(struct trace *trace, uint32_t id)
{
	return !trace->filtered.chosen_tasks || map_get(&trace->selected, id);
}

const char *trace_selection_fault(const struct trace *trace)
{
	bool has_no_task = trace->filtered.chosen_tasks && !trace->selected.count;

	if (has_no_task && trace->filter->goids.count && !trace->summary.has_goroutines)
		return "--goid matches nothing: the trace has no goroutines; --tid selects threads";
	if (has_no_task)
		return "--goid or --tid matches no task; 'tracer info --task' lists them";
	if (trace->filtered.range.from > trace->summary.end ||
	    trace->filtered.range.to < trace->summary.start)
		return "-r lies outside the trace; 'tracer info' gives its length, and a time "
		       "without a unit is a timestamp";
	return NULL;
}

bool trace_function_was_called(const struct trace *trace, uint32_t id)
{
	return id <= trace->summary.functions && trace->descriptions.called[id];
}

struct bytes trace_attachment(const struct trace *trace, enum attachment_kind kind, uint64_t key)
{
	return descriptions_attachment(&trace->descriptions, kind, key);
}

const struct trace_fact *trace_facts(const struct trace *trace, size_t *count)
{
	*count = trace->descriptions.facts.count;
	return trace->descriptions.facts.items;
}

const char *trace_fact(const struct trace *trace, const char *key)
{
	vector_for_each(fact, &trace->descriptions.facts)
		if (!strcmp(fact->key, key))
			return fact->value;
	return NULL;
}

bool trace_caveat_is_gap(const struct trace *trace, const char *sentence, text_list *names)
{
	struct bytes bytes =
		trace_attachment(trace, ATTACHMENT_GAP, XXH3_64bits(sentence, strlen(sentence)));

	if (!bytes.size || bytes.data[bytes.size - 1])
		return false;
	for (size_t at = 1; names && at < bytes.size; at += strlen(*vector_last(names)) + 1)
		vector_push(names, (const char *)bytes.data + at);
	return true;
}

const text_list *trace_caveats(const struct trace *trace)
{
	return &trace->descriptions.caveats;
}

const text_list *trace_damage(struct trace *trace)
{
	return &trace->store->damage;
}

const struct catalogue_entry *trace_catalogue(struct trace *trace, size_t *count)
{
	descriptions_load_catalogue(&trace->descriptions, trace->store);
	*count = trace->descriptions.catalogue.count;
	return trace->descriptions.catalogue.items;
}
