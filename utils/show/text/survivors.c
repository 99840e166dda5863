/* The leak report: tasks that were alive when the trace ended, grouped by where they stood. */
#include "utils/show/text/survivors.h"

#include <inttypes.h>

#include "utils/base/map.h"
#include "utils/base/text.h"
#include "utils/program/go/runtime_names.h"
#include "utils/show/analysis/waits.h"
#include "utils/show/text/deadlocks.h"
#include "utils/show/text/events.h"

enum {
	MAX_NAMED_TASKS = 8,
	MAX_FRAMES = 32
};

/* Tasks with the same start, open calls and wait. */
struct crowd {
	uint32_t tasks[MAX_NAMED_TASKS];
	uint64_t count, shortest_wait, longest_wait;
	bool shares_object;
};

struct survivors {
	struct view *view;
	const struct task_stats_table *table;
	VECTOR(struct crowd) crowds;
	struct map numbers; /* of crowds, from 1, by fingerprint; a clash takes the next key */
	uint64_t count;
	struct stuck_locks stuck;
};

static bool is_exiting(const struct trace *trace, const struct task_stats_table *table, uint32_t id)
{
	static const char *const exits[] = { "exit",	   "_exit", "_Exit",
					     "quick_exit", "abort", "os.Exit" };
	const struct task_stats *stats = &table->tasks[id];

	if (!stats->open_count)
		return false;

	const struct function_info *innermost = trace_function(
		trace, table->open_calls.items[stats->first_open + stats->open_count - 1].function);

	for (size_t i = 0; i < COUNT_OF(exits); i++)
		if (!strcmp(innermost->name, exits[i]))
			return innermost->flags & FUNCTION_LIBRARY;
	return false;
}

/* The end of the traced program itself is what ends a trace, and does not count. */
static bool has_process_gone(const struct trace *trace, const struct trace_task *task)
{
	const struct trace_summary *summary = trace_summary(trace);

	if (task->pid != trace_process(trace, 1)->pid)
		return task->end < summary->end;
	for (uint32_t image = task->info.process; image < summary->processes; image++)
		if (trace_process(trace, image + 1)->pid == task->pid)
			return true;
	return false;
}

bool task_is_alive(const struct view *view, const struct task_stats_table *table, uint32_t id)
{
	const struct trace_task *task = trace_task(view->trace, id);
	const struct task_stats *stats = &table->tasks[id];
	bool is_main = task_number(task) == (task->info.kind == TASK_GOROUTINE ? 1 : task->pid);

	if (task->finished || is_exiting(view->trace, table, id))
		return false;
	return !is_main || stats->last_wait || trace_fact(view->trace, DETACH_FACT) ||
	       (stats->open_count && !has_process_gone(view->trace, task));
}

typedef VECTOR(uint32_t) trait_list;

static void list_traits(const struct survivors *survivors, uint32_t task, trait_list *traits)
{
	const struct task_info *info = &trace_task(survivors->view->trace, task)->info;
	const struct task_stats *stats = &survivors->table->tasks[task];
	const struct wait_info *wait = task_last_wait(survivors->table, task);
	const uint32_t fixed[] = { info->process,    info->kind,   info->start_function,
				   info->created_at, wait->reason, wait->location,
				   wait->stack };

	traits->count = 0;
	for (size_t i = 0; i < COUNT_OF(fixed); i++)
		vector_push(traits, fixed[i]);
	for (size_t i = 0; i < stats->open_count; i++)
		vector_push(traits,
			    survivors->table->open_calls.items[stats->first_open + i].function);
}

/* `traits` is scratch space for two lists. */
static struct crowd *crowd_for(struct survivors *survivors, uint32_t task, trait_list traits[2])
{
	uint64_t key = 0;

	list_traits(survivors, task, &traits[0]);
	vector_for_each(trait, &traits[0])
		key = (key + *trait + 1) * 0x9e3779b97f4a7c15;
	for (uint64_t number;
	     survivors->crowds.count && (number = map_get(&survivors->numbers, key)); key++) {
		struct crowd *crowd = &survivors->crowds.items[number - 1];

		list_traits(survivors, crowd->tasks[0], &traits[1]);
		if (traits[0].count == traits[1].count &&
		    !memcmp(traits[0].items, traits[1].items, traits[0].count * sizeof(uint32_t)))
			return crowd;
	}
	vector_push(&survivors->crowds,
		    (struct crowd){ .shortest_wait = UINT64_MAX, .shares_object = true });
	map_put(&survivors->numbers, key, survivors->crowds.count);
	return vector_last(&survivors->crowds);
}

static void gather(struct survivors *survivors)
{
	const struct task_stats_table *table = survivors->table;
	struct trace *trace = survivors->view->trace;
	trait_list traits[2] = { 0 };

	for (size_t id = 1; id <= trace_summary(trace)->tasks; id++) {
		if (!task_is_alive(survivors->view, table, id) ||
		    !task_is_listed(survivors->view, id, &table->tasks[id]))
			continue;

		struct crowd *crowd = crowd_for(survivors, id, traits);
		const struct wait_info *wait = task_last_wait(table, id);

		if (crowd->count < MAX_NAMED_TASKS)
			crowd->tasks[crowd->count] = (uint32_t)id;
		crowd->count++;
		crowd->shortest_wait = MIN(crowd->shortest_wait, wait->blocked);
		crowd->longest_wait = MAX(crowd->longest_wait, wait->blocked);
		crowd->shares_object &=
			wait->object == task_last_wait(table, crowd->tasks[0])->object;
		survivors->count++;
	}
	vector_free(&traits[0]);
	vector_free(&traits[1]);
}

static int compare_crowds(const void *left, const void *right)
{
	const struct crowd *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count)
				    : COMPARE(a->tasks[0], b->tasks[0]);
}

static void print_who(struct view *view, const struct crowd *crowd, const struct task_stats *stats)
{
	struct buffer text = { 0 };

	buffer_printf(&text, "%s %s%s in %s", view_count(view, crowd->count).text,
		      task_kind_word(trace_task(view->trace, crowd->tasks[0])->info.kind),
		      plural(crowd->count), task_name(view, crowd->tasks[0], stats));
	describe_start(view, crowd->tasks[0], &text);
	for (size_t i = 0; i < MIN(crowd->count, MAX_NAMED_TASKS); i++)
		buffer_printf(&text, "%s%" PRIu64, i ? ", " : ": ",
			      task_number(trace_task(view->trace, crowd->tasks[i])));
	output_char(view->out, '\n');
	output_printf(view->out, "%s%s\n", buffer_text(&text),
		      crowd->count > MAX_NAMED_TASKS ? ", ..." : "");
	buffer_free(&text);
}

static void print_wait(struct view *view, const struct crowd *crowd, const struct wait_info *wait)
{
	struct buffer text = { 0 };

	buffer_add_text(&text, trace_text(view->trace, wait->reason));
	if (wait->object && crowd->shares_object && waits_on_one_object(view->trace, wait->reason))
		buffer_printf(&text, " on 0x%" PRIx64, wait->object);
	describe_location(view->trace, wait->location, &text);
	if (wait->location)
		buffer_printf(&text, " in %s", names_of_location(view->names, wait->location));
	if (!trace_summary(view->trace)->untimed &&
	    (crowd->shortest_wait || !wait->began_earlier)) {
		buffer_printf(&text, ", for %s%s", wait->began_earlier ? "at least " : "",
			      brief_time(crowd->shortest_wait).text);
		if (crowd->count > 1 && !wait->began_earlier)
			buffer_printf(&text, " to %s", brief_time(crowd->longest_wait).text);
	}
	output_printf(view->out, "  waiting: %s\n", buffer_text(&text));
	buffer_free(&text);
}

static bool is_hidden_frame(const struct view *view, const struct location_info *frame)
{
	return !view->show_noise && go_traceback_hides(frame->function);
}

static void print_stack(struct view *view, uint32_t innermost)
{
	for (uint32_t id = innermost; id; id = trace_location(view->trace, id)->caller) {
		const struct location_info *frame = trace_location(view->trace, id);

		if (is_hidden_frame(view, frame))
			continue;
		output_printf(view->out, "    %s", names_of_location(view->names, id));
		if (frame->line)
			output_printf(view->out, " at %s:%" PRIu32,
				      view->srcline ? frame->file : file_base_name(frame->file),
				      frame->line);
		output_char(view->out, '\n');
	}
}

static void print_crowd(const struct survivors *survivors, const struct crowd *crowd)
{
	const struct task_stats_table *table = survivors->table;
	const struct task_stats *stats = &table->tasks[crowd->tasks[0]];
	struct view *view = survivors->view;
	const struct wait_info *wait = task_last_wait(table, crowd->tasks[0]);
	const char *reason = trace_text(view->trace, wait->reason);

	print_who(view, crowd, stats);
	if (!strcmp(reason, RUNNING_REASON) || !strcmp(reason, RUNNABLE_REASON))
		output_printf(view->out, "  %s\n", reason);
	else if (stats->last_wait)
		print_wait(view, crowd, wait);
	else if (table->has_waits && table->to >= trace_task(view->trace, crowd->tasks[0])->end)
		output_text(view->out, "  running, or ready to run\n");
	if (crowd->shares_object)
		print_lock_holder(view, stuck_lock_of(&survivors->stuck, crowd->tasks[0]), 2);
	print_stack(view, wait->stack);
	for (size_t i = 0; i < MIN(stats->open_count, MAX_FRAMES); i++) {
		const struct unfinished_call *call =
			&table->open_calls.items[stats->first_open + stats->open_count - 1 - i];

		output_printf(view->out, "  [%" PRIu32 "] %s\n", call->depth,
			      names_text(view->names, call->function));
	}
	if (stats->open_count > MAX_FRAMES)
		output_printf(view->out, "  and %" PRIu32 " callers\n",
			      stats->open_count - MAX_FRAMES);
}

void survivors_print(struct view *view, const struct task_stats_table *tasks,
		     const struct survivor_listener *listener)
{
	struct survivors survivors = { .view = view, .table = tasks };

	gather(&survivors);
	stuck_locks_find(&survivors.stuck, view->trace, tasks);
	vector_sort(&survivors.crowds, compare_crowds);
	output_char(view->out, '\n');
	output_printf(view->out, "# Alive at the end: %" PRIu64 "\n", survivors.count);
	for (size_t i = 0; i < survivors.crowds.count && !view->out->is_closed; i++) {
		if (listener)
			listener->group(listener->context, survivors.crowds.items[i].tasks[0],
					survivors.crowds.items[i].count);
		print_crowd(&survivors, &survivors.crowds.items[i]);
	}
	if (listener)
		listener->deadlocks(listener->context);
	deadlocks_print(view, tasks, &survivors.stuck);
	stuck_locks_free(&survivors.stuck);
	vector_free(&survivors.crowds);
	map_free(&survivors.numbers);
}
