/* Reads a run's calls as hashes, leaving out those that depend on timing. */
#include "utils/show/analysis/run_outline.h"

#include <xxhash.h>

#include "utils/base/text.h"
#include "utils/program/go/runtime_names.h"
#include "utils/show/analysis/values.h"
#include "utils/trace/values/fingerprint.h"

#define STEPS_BETWEEN_MARKS 4096
#define REMEMBERED_PRINTS 4096

struct open_outlined {
	struct outlined_call call;
	uint32_t index, last_child; /* once it is kept */
};

/* Of one reading. */
struct task_reading {
	uint64_t steps, calls;
	bool has_synchronised;
	VECTOR(struct open_outlined) open; /* the root comes first */
};

struct known_function {
	uint64_t name; /* 0 until it is known */
	bool is_ignored, synchronises, has_receiver;
};

struct remembered_print {
	uint64_t key;
	struct fingerprint print;
};

struct reading {
	struct run_outline *run;
	struct value_decoder *decoder;
	struct known_function *functions;
	struct remembered_print *prints;
	uint32_t clock;
};

typedef void step_taker(struct reading *reading, struct outlined_task *task,
			const struct step *step);

static uint64_t hash_text(const char *text)
{
	return XXH3_64bits(text, strlen(text)) | 1;
}

static const struct known_function *function_of(struct reading *reading, uint32_t id)
{
	static const char *const by_chance[] = { "time",	 "clock",   "clock_gettime",
						 "gettimeofday", "getpid",  "getppid",
						 "gettid",	 "fork",    "vfork",
						 "wait",	 "waitpid", "pthread_self" };
	struct known_function *known = &reading->functions[id];
	const char *name = trace_function(reading->run->trace, id)->name;

	if (unlikely(!known->name))
		*known = (struct known_function){
			hash_text(name),
			go_call_depends_on_timing(name) || IS_LISTED(name, by_chance),
			go_synchronises(name) || starts_with(name, "pthread_"), strstr(name, ".(*")
		};
	return known;
}

static struct fingerprint print_of(struct reading *reading, const struct call *call,
				   bool of_results)
{
	struct bytes values = of_results ? call->results : call->args;

	if (!values.size || !reading->run->has_values)
		return (struct fingerprint){ 0 };

	uint64_t key = XXH3_64bits_withSeed(values.data, values.size,
					    (uint64_t)call->function << 1 | of_results);
	struct remembered_print *slot = &reading->prints[key % REMEMBERED_PRINTS];

	if (slot->key != key)
		*slot = (struct remembered_print){
			key, fingerprint_of(reading->decoder, call->function, values, of_results,
					    function_of(reading, call->function)->has_receiver)
		};
	return slot->print;
}

static uint64_t hash_of_end(struct reading *reading, const struct call *call)
{
	return hash_pair(print_of(reading, call, true).hash,
			 call->exit == EXIT_JUMPED ? EXIT_RETURN : call->exit);
}

/* By names, since lines move when the source is changed between two runs. */
static uint64_t site_of(struct trace *trace, uint32_t id)
{
	const struct task_info *info = &trace_task(trace, id)->info;

	return hash_pair(hash_text(trace_location(trace, info->start_function)->function),
			 hash_text(trace_location(trace, info->created_at)->function));
}

static struct outlined_task *task_for(struct run_outline *run, const struct step *step,
				      bool may_add)
{
	struct outlined_task *task = map_get_pointer(&run->tasks_by_id, step->task);

	if (task || !may_add || step->kind != STEP_ENTRY ||
	    (run->members && !run->members[step->task]))
		return task;
	task = xcalloc(1, sizeof(*task));
	*task = (struct outlined_task){ .id = step->task,
					.site = site_of(run->trace, step->task),
					.reading = xcalloc(1, sizeof(struct task_reading)) };
	vector_push(&run->tasks, task);
	map_put_pointer(&run->tasks_by_id, step->task, task);
	return task;
}

static bool is_compared(struct reading *reading, struct task_reading *task, const struct step *step)
{
	if (step->kind == STEP_EVENT) {
		task->has_synchronised |=
			step->event.kind == EVENT_WAIT && (step->event.wait.cause == WAKE_TASK ||
							   step->event.wait.cause == WAKE_NETWORK);
		return false;
	}

	const struct known_function *function = function_of(reading, step->call.function);

	task->calls += step->kind == STEP_ENTRY;
	task->has_synchronised |= function->synchronises;
	return !function->is_ignored;
}

static void read_run(struct run_outline *run, step_taker *take, bool is_first)
{
	struct reading reading = {
		.run = run,
		.decoder = trace_value_decoder(run->trace),
		.functions = xcalloc((size_t)trace_summary(run->trace)->functions + 1,
				     sizeof(struct known_function)),
		.prints = xcalloc(REMEMBERED_PRINTS, sizeof(struct remembered_print)),
	};
	struct trace_walk *walk =
		trace_walk_begin(run->trace, &(struct walk_options){ .hidden_events = true });

	for (const struct step *step; !run->is_cut && (step = trace_walk_next(walk));) {
		struct outlined_task *task = task_for(run, step, is_first);

		if (task && (is_first || task->is_wanted) &&
		    is_compared(&reading, task->reading, step))
			take(&reading, task, step);
	}
	trace_walk_end(walk);
	value_decoder_free(reading.decoder);
	free(reading.functions);
	free(reading.prints);
}

static void sum_up(struct reading *reading, struct outlined_task *task, const struct step *step)
{
	if (step->kind == STEP_ENTRY) {
		struct fingerprint args = print_of(reading, &step->call, false);

		task->whole = hash_pair(
			task->whole + function_of(reading, step->call.function)->name, args.hash);
		task->first_args =
			!task->first_args && args.is_telling ? args.hash : task->first_args;
	} else {
		task->whole = hash_pair(task->whole, hash_of_end(reading, &step->call));
	}
	if (++task->steps % STEPS_BETWEEN_MARKS == 0)
		vector_push(&task->marks, task->whole);
}

void run_outline_sum_up(struct run_outline *run)
{
	read_run(run, sum_up, true);
}

/* Keeps the open calls that are not yet kept. */
static void keep_open_calls(struct reading *reading, struct outlined_task *task)
{
	struct run_outline *run = reading->run;
	struct open_outlined *open = task->reading->open.items;
	size_t first = task->reading->open.count;

	while (first && !open[first - 1].index)
		first--;
	for (size_t i = first; i < task->reading->open.count; i++) {
		struct open_outlined *caller = i ? &open[i - 1] : NULL;

		open[i].index = (uint32_t)run->calls.count;
		open[i].call.parent = caller ? caller->index : 0;
		open[i].call.entered = ++reading->clock;
		vector_push(&run->calls, open[i].call);
		if (!caller) {
			task->root = open[i].index;
			continue;
		}
		if (caller->last_child)
			run->calls.items[caller->last_child].next_sibling = open[i].index;
		else
			run->calls.items[caller->index].first_child = open[i].index;
		caller->last_child = open[i].index;
	}
	run->is_cut = run->calls.count > MAX_OUTLINED_CALLS;
}

static void enter(struct reading *reading, struct outlined_task *task, const struct call *call)
{
	struct task_reading *state = task->reading;
	struct outlined_call added = { .name = task->site,
				       .task = task->id,
				       .left = UINT32_MAX,
				       .flags = OUTLINED_CUT |
						(task->is_pooled ? OUTLINED_POOLED : 0) };

	if (!state->open.count)
		vector_push(&state->open, (struct open_outlined){ .call = added });
	added.context = hash_pair(vector_last(&state->open)->call.context,
				  vector_last(&state->open)->call.name);
	added.name = function_of(reading, call->function)->name;
	added.args = print_of(reading, call, false).hash;
	added.whole = hash_pair(added.name, added.args);
	added.number = state->calls;
	added.duration = call->end - call->start;
	vector_push(&state->open, (struct open_outlined){ .call = added });
}

static void leave(struct reading *reading, struct outlined_task *task, const struct call *call)
{
	struct task_reading *state = task->reading;
	uint32_t index = state->open.items[--state->open.count].index;

	if (!index)
		return;

	struct outlined_call *ended = &reading->run->calls.items[index];
	struct outlined_call *caller = &reading->run->calls.items[ended->parent];

	ended->results = hash_of_end(reading, call);
	ended->whole = hash_pair(ended->whole, ended->results);
	ended->left = ++reading->clock;
	if (call->exit != EXIT_LOST && call->origin != ORIGIN_UNDER_WAY)
		ended->flags &= ~OUTLINED_CUT;
	ended->flags |= (call->exit == EXIT_OPEN ? OUTLINED_OPEN : 0) |
			(print_of(reading, call, true).is_telling ? OUTLINED_TELLING : 0) |
			(state->has_synchronised ? OUTLINED_SYNCHRONISED : 0);
	caller->whole = hash_pair(caller->whole, ended->whole);
	if (state->steps < task->steps)
		return;
	caller->left = ended->left;
	caller->flags = (caller->flags & ~OUTLINED_CUT) |
			(ended->flags & (OUTLINED_OPEN | OUTLINED_SYNCHRONISED));
	vector_free(&state->open);
}

static void keep_step(struct reading *reading, struct outlined_task *task, const struct step *step)
{
	bool is_kept = task->reading->steps++ >= task->equal_marks * STEPS_BETWEEN_MARKS;

	if (step->kind == STEP_ENTRY)
		enter(reading, task, &step->call);
	if (is_kept)
		keep_open_calls(reading, task);
	if (step->kind == STEP_EXIT && task->reading->open.count > 1)
		leave(reading, task, &step->call);
}

void run_outline_keep_calls(struct run_outline *run)
{
	vector_for_each(task, &run->tasks)
		*(*task)->reading = (struct task_reading){ 0 };
	vector_push(&run->calls, (struct outlined_call){ 0 });
	read_run(run, keep_step, false);
}

void run_outline_free(struct run_outline *run)
{
	vector_for_each(task, &run->tasks) {
		vector_free(&(*task)->reading->open);
		free((*task)->reading);
		vector_free(&(*task)->marks);
		free(*task);
	}
	vector_free(&run->tasks);
	vector_free(&run->calls);
	map_free(&run->tasks_by_id);
}
