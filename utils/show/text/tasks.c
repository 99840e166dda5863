/* Views with a line for each task. */
#include "utils/show/text/tasks.h"

#include <inttypes.h>

#include "utils/show/text/outline.h"
#include "utils/show/text/report.h"

const char *task_name(const struct view *view, uint32_t task, const struct task_stats *stats)
{
	const struct task_info *info = &trace_task(view->trace, task)->info;

	if (info->start_function)
		return names_of_location(view->names, info->start_function);
	if (stats && stats->first_function)
		return names_text(view->names, stats->first_function);
	return task_program(view->trace, task);
}

/* As in uftrace, a list of threads names each by its program. */
static const char *listed_name(const struct view *view, uint32_t task,
			       const struct task_stats *stats)
{
	return task_name(view, task,
			 trace_task(view->trace, task)->info.kind == TASK_THREAD ? NULL : stats);
}

bool task_is_listed(const struct view *view, uint32_t task, const struct task_stats *stats)
{
	const struct trace_task *known = trace_task(view->trace, task);
	/* Go's threads are tasks only for what runs outside goroutines. */
	bool is_runtime = known->info.is_system ||
			  (known->info.kind == TASK_THREAD &&
			   trace_process(view->trace, known->info.process)->runtime != RUNTIME_C);

	if (!trace_task_is_selected(view->trace, task))
		return false;
	return stats->calls || (!known->missing && (view->show_noise || !is_runtime));
}

/* ---- report --task ---- */

enum {
	TOTAL,
	SELF,
	NUMBER,
	CALLS,
	NAME
};

static void add_task_rows(struct table *table, const struct view *view)
{
	struct task_stats_table tasks;

	task_table_build(&tasks, view->trace);
	for (size_t id = 1; id <= trace_summary(view->trace)->tasks; id++) {
		const struct task_stats *stats = &tasks.tasks[id];

		if (!stats->calls && !stats->call_time)
			continue;

		uint64_t *values = table_add_row(table, listed_name(view, id, stats), NULL);

		values[TOTAL] = stats->call_time;
		values[SELF] = stats->call_running;
		values[NUMBER] = task_number(trace_task(view->trace, id));
		values[CALLS] = stats->calls;
	}
	task_table_free(&tasks);
}

bool report_tasks(struct view *const *views, size_t count, const struct report_options *options,
		  struct error *error)
{
	const struct trace_summary *first = trace_summary(views[0]->trace);
	const struct column columns[] = {
		[TOTAL] = { "total", "Total time", "total", UNIT_TIME },
		[SELF] = { "self", "Self time", "self", UNIT_TIME },
		[NUMBER] = { "tid", first->has_goroutines ? "GOID" : "TID",
			     first->has_goroutines ? "goid" : "tid", UNIT_ID },
		[CALLS] = { "func", "Num funcs", "calls", UNIT_COUNT },
		[NAME] = { "name", "Task name", "name", UNIT_NAME },
	};
	struct table table = { .columns = columns, .column_count = COUNT_OF(columns) };
	size_t tasks = 0;

	table.unknown = first->untimed ? table_columns_in(&table, UNIT_TIME) : 0;
	table.shown = (FIELD_BIT(NAME) - 1) & ~table.unknown;
	if (!fields_parse(table_fields(&table), options->fields, &table.shown, error) ||
	    !table_set_sort_keys(&table, options->sort ? options->sort : "total,func,tid", error))
		return false;
	for (size_t i = 0; i < count; i++)
		tasks += trace_summary(views[i]->trace)->tasks;
	table_reserve(&table, tasks);
	for (size_t i = 0; i < count; i++)
		add_task_rows(&table, views[i]);
	table_sort(&table);
	table_print(&table, options->format, views[0]);
	views[0]->came_out_empty = !table.row_count;
	table_free(&table);
	return true;
}

/* ---- graph --task ---- */

struct task_tree {
	struct view *view;
	struct task_stats_table tasks;
};

static void print_task_margin(void *context, uint32_t task)
{
	const struct task_tree *tree = context;
	struct output *out = tree->view->out;

	if (trace_summary(tree->view->trace)->untimed) {
		output_printf(out, "  %*s  %*s", DURATION_WIDTH, "-", DURATION_WIDTH, "-");
	} else {
		output_text(out, "  ");
		output_duration(out, tree->tasks.tasks[task].call_time);
		output_text(out, "  ");
		output_duration(out, tree->tasks.tasks[task].call_running);
	}
	output_printf(out, "  [%6" PRIu64 "] : ", task_number(trace_task(tree->view->trace, task)));
}

static void print_task_name(void *context, uint32_t task)
{
	const struct task_tree *tree = context;

	output_printable(tree->view->out, listed_name(tree->view, task, &tree->tasks.tasks[task]));
}

void tasks_print_tree(struct view *view)
{
	const struct trace_summary *summary = trace_summary(view->trace);
	struct task_tree tree = { .view = view };
	struct outline_node *nodes = xcalloc((size_t)summary->tasks + 1, sizeof(*nodes));

	task_table_build(&tree.tasks, view->trace);
	for (uint32_t id = summary->tasks; id; id--) {
		uint32_t parent = trace_task(view->trace, id)->info.parent;

		if (!task_is_listed(view, id, &tree.tasks.tasks[id]))
			continue;
		if (parent >= id || !task_is_listed(view, parent, &tree.tasks.tasks[parent]))
			parent = 0;
		outline_prepend(nodes, parent, id);
	}
	output_printf(view->out, "========== TASK GRAPH ==========\n");
	output_printf(view->out, "# TOTAL TIME   SELF TIME  %6s     TASK NAME\n",
		      summary->has_goroutines ? "GOID" : "TID");
	for (uint32_t id = nodes[0].first_child; id; id = nodes[id].next_sibling)
		outline_print(&(struct outline){ .nodes = nodes,
						 .context = &tree,
						 .print_margin = print_task_margin,
						 .print_label = print_task_name },
			      id, view->out);
	output_char(view->out, '\n');
	task_table_free(&tree.tasks);
	free(nodes);
}

/* ---- info --task ---- */

void tasks_print_list(struct view *view)
{
	const struct trace_summary *summary = trace_summary(view->trace);
	struct output *out = view->out;

	output_printf(out, "#        TIMESTAMP      PID  %8s       CALLS  TASK\n",
		      summary->has_goroutines ? "GOID" : "TID");
	for (size_t id = 1; id <= summary->tasks && !out->is_closed; id++) {
		const struct trace_task *task = trace_task(view->trace, id);

		if (task->missing)
			continue;
		out->next = put_timestamp(output_room(out, MAX_NUMBER_SIZE), task->info.start, 18);
		output_printf(out, "  %7" PRIu32 "  [%6" PRIu64 "]  %10" PRIu64 "  %s%s\n",
			      task->pid, task_number(task), task->calls, task_name(view, id, NULL),
			      summary->has_goroutines && task->info.kind == TASK_THREAD
				      ? " (thread)"
				      : "");
	}
}
