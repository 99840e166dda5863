/* Opens a trace, answers questions about it, and prepares its filter. */
#include "utils/trace/read/trace.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "utils/trace/read/given_names.h"
#include "utils/trace/uftrace/import.h"

static bool open_store(struct store *store, const char *directory, struct error *error)
{
	struct memory_trace copy = { 0 };
	struct stat status;

	if (uftrace_is_present(directory)) {
		if (!uftrace_import(directory, &copy, error))
			return false;
		store_open_memory(store, &copy);
		return true;
	}
	if (store_is_present(directory))
		return store_open(store, directory, error);
	if (stat(directory, &status) < 0 && errno == ENOENT)
		return fail(error,
			    "there is no trace '%s'; make one with `tracer record`, or name one "
			    "with -d",
			    directory);
	if (access(directory, R_OK) < 0)
		return fail(error, "cannot read '%s': %s; name another trace with -d", directory,
			    strerror(errno));
	return fail(error, "'%s' is not a trace; name one with -d", directory);
}

static void summarise(struct trace *trace)
{
	const struct store *store = &trace->stored.store;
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
		.tasks = trace->stored.tasks.count,
	};
	vector_for_each(process, &trace->descriptions.processes)
		trace->summary.has_goroutines |= process->runtime != RUNTIME_C;
}

/* A goroutine moves between threads, so --tid is held against each of its calls instead. */
static void select_tasks(struct trace *trace)
{
	const struct filter *filter = trace->filter;
	struct task_table *tasks = &trace->stored.tasks;

	trace->selects_tasks = filter->goids.count || filter->tids.count;
	if (filter->goids.count)
		tasks_find_goids(tasks, &filter->goids, &trace->selected);
	if (!trace->selects_tasks || (filter->goids.count && !filter->follow))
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

struct trace *trace_open(const char *directory, const struct filter *filter, struct error *error)
{
	static const struct filter no_filter = { .root.levels = UINT32_MAX, .show_noise = true };
	struct trace *trace = xcalloc(1, sizeof(*trace));

	if (!open_store(&trace->stored.store, directory, error)) {
		free(trace);
		return NULL;
	}
	trace->filter = filter ? filter : &no_filter;
	descriptions_load(&trace->descriptions, &trace->stored.store);
	descriptions_take_given_names(&trace->descriptions);
	tasks_open(&trace->stored.tasks, &trace->stored.store, trace);
	summarise(trace);
	if (trace->summary.untimed && !filter_suits_untimed(trace->filter, error)) {
		trace_close(trace);
		return NULL;
	}
	trace->range.from = edge_time(trace, trace->filter->from, 0);
	trace->range.to = edge_time(trace, trace->filter->to, UINT64_MAX);
	select_tasks(trace);
	return trace;
}

static void source_close(struct source *source)
{
	tasks_close(&source->tasks);
	store_close(&source->store);
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	if (trace->sifted)
		source_close(trace->sifted);
	source_close(&trace->stored);
	backtraces_free(&trace->backtraces);
	descriptions_free(&trace->descriptions);
	map_free(&trace->selected);
	free(trace->sifted);
	free(trace->filtered.rules);
	free(trace->unfiltered.rules);
	free(trace);
}

/* With any other filter than the trace's, only noise is left to hide. */
static struct lens make_lens(const struct trace *trace, struct source *source,
			     const struct filter *filter)
{
	struct lens lens = { source, filter,
			     xcalloc(trace->summary.functions + 1, sizeof(*lens.rules)) };

	for (uint32_t id = 1; id <= trace->summary.functions; id++) {
		lens.rules[id] = filter_rule(trace->filter, trace_function(trace, id));
		if (filter != trace->filter)
			lens.rules[id].flags &= RULE_NOISE;
	}
	return lens;
}

static void make_sifted_copy(struct trace *trace)
{
	struct lens whole = { &trace->stored, &default_filter,
			      xcalloc(trace->summary.functions + 1, sizeof(*whole.rules)) };
	struct memory_trace copy = { 0 };

	sift(trace, &whole, &copy);
	free(whole.rules);
	trace->sifted = xmalloc(sizeof(*trace->sifted));
	store_open_memory(&trace->sifted->store, &copy);
	trace->sifted->store.tasks = trace->summary.tasks;
	tasks_open(&trace->sifted->tasks, &trace->sifted->store, trace);
}

const struct lens *trace_lens(struct trace *trace, bool unfiltered)
{
	struct lens *lens = unfiltered ? &trace->unfiltered : &trace->filtered;

	if (lens->source)
		return lens;
	if (unfiltered) {
		*lens = make_lens(trace, &trace->stored, &default_filter);
	} else if (filter_reaches_beyond_callees(trace->filter)) {
		make_sifted_copy(trace);
		*lens = make_lens(trace, trace->sifted, &default_filter);
	} else {
		*lens = make_lens(trace, &trace->stored, trace->filter);
	}
	return lens;
}

void trace_set_progress(struct trace *trace, trace_progress *progress, void *context)
{
	trace->progress = progress;
	trace->progress_context = context;
}

const struct trace_summary *trace_summary(const struct trace *trace)
{
	return &trace->summary;
}

void trace_selected_period(const struct trace *trace, uint64_t *from, uint64_t *to)
{
	*from = MIN(MAX(trace->range.from, trace->summary.start), trace->summary.end);
	*to = MAX(MIN(trace->range.to, trace->summary.end), *from);
}

#define item_or_blank(table, id) (&(table).items[(id) < (table).count ? (id) : 0])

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
	return &tasks_get(&trace->stored.tasks, id)->task;
}

bool trace_task_is_selected(struct trace *trace, uint32_t id)
{
	return !trace->selects_tasks || map_get(&trace->selected, id);
}

const char *trace_selection_fault(const struct trace *trace)
{
	bool has_no_task = trace->selects_tasks && !trace->selected.count;

	if (has_no_task && trace->filter->goids.count && !trace->summary.has_goroutines)
		return "--goid matches nothing: the trace has no goroutines; --tid selects threads";
	if (has_no_task)
		return "--goid or --tid matches no task; 'tracer info --task' lists them";
	if (trace->range.from > trace->summary.end || trace->range.to < trace->summary.start)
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
	const struct descriptions *all = &trace->descriptions;
	uint64_t number = map_get(&all->attachment_numbers[kind], key);

	return number ? all->attachments.items[number - 1] : (struct bytes){ 0 };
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
	return &trace->stored.store.damage;
}

const struct catalogue_entry *trace_catalogue(struct trace *trace, size_t *count)
{
	descriptions_load_catalogue(&trace->descriptions, &trace->stored.store);
	*count = trace->descriptions.catalogue.count;
	return trace->descriptions.catalogue.items;
}
