/* Prints who started whom, grouped by start function. */
#include "utils/show/text/goroutines.h"

#include <inttypes.h>

#include "utils/base/text_set.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/text/events.h"
#include "utils/show/text/outline.h"
#include "utils/show/text/survivors.h"

/* The tasks that run one function and were started by the tasks of one group. */
struct group {
	uint32_t name; /* in family.names */
	uint32_t parent, first_task;
	uint64_t count, alive, lifetimes, longest_life, running;
	struct idle_time idle;
};

struct family {
	struct view *view;
	bool has_times;
	struct task_stats_table tasks;
	struct text_set names;
	VECTOR(struct group) groups; /* the first is the root, and holds no task */
	struct map children;	     /* by parent and name */
};

/* Goroutines that start their own kind, at any remove, stay in the one group. */
static uint32_t group_for(struct family *family, uint32_t parent, uint32_t task)
{
	uint32_t name = text_set_add(&family->names,
				     task_name(family->view, task, &family->tasks.tasks[task]));
	uint64_t key = (uint64_t)parent << 32 | name;
	uint32_t group = (uint32_t)map_get(&family->children, key);

	if (group)
		return group;
	for (group = parent; group && family->groups.items[group].name != name;)
		group = family->groups.items[group].parent;
	if (!group) {
		group = (uint32_t)family->groups.count;
		vector_push(&family->groups,
			    (struct group){ .name = name, .parent = parent, .first_task = task });
	}
	map_put(&family->children, key, group);
	return group;
}

static void gather(struct family *family)
{
	struct trace *trace = family->view->trace;
	size_t count = trace_summary(trace)->tasks;
	uint32_t *group_of = xcalloc(count + 1, sizeof(*group_of));

	vector_push(&family->groups, (struct group){ 0 });
	for (size_t id = 1; id <= count; id++) {
		const struct trace_task *task = trace_task(trace, id);
		const struct task_stats *stats = &family->tasks.tasks[id];
		uint64_t life = task_lifetime(task);

		/* The children of a task that is left out go to its own parent's group. */
		group_of[id] = task->info.parent < id ? group_of[task->info.parent] : 0;
		if (!task_is_listed(family->view, id, stats))
			continue;
		group_of[id] = group_for(family, group_of[id], id);

		struct group *group = &family->groups.items[group_of[id]];

		group->count++;
		group->alive += task_is_alive(family->view, &family->tasks, id);
		group->lifetimes += life;
		group->longest_life = MAX(group->longest_life, life);
		group->running += task_running_time(&family->tasks, task);
		idle_time_add(&group->idle, stats->idle);
	}
	free(group_of);
}

static void print_margin(void *context, uint32_t index)
{
	const struct family *family = context;
	const struct group *group = &family->groups.items[index];
	const uint64_t times[] = { group->lifetimes / group->count, group->longest_life,
				   group->running, group->idle.waiting, group->idle.runnable };
	struct output *out = family->view->out;
	size_t known = family->tasks.has_waits ? COUNT_OF(times) : 2;

	if (!family->has_times)
		known = 0;
	output_printf(out, " %7" PRIu64 " %7" PRIu64, group->count, group->alive);
	for (size_t i = 0; i < COUNT_OF(times); i++) {
		output_text(out, "  ");
		if (i < known)
			output_duration(out, times[i]);
		else
			output_printf(out, "%*s", DURATION_WIDTH, "-");
	}
	output_text(out, " : ");
}

static void print_label(void *context, uint32_t index)
{
	const struct family *family = context;
	const struct group *group = &family->groups.items[index];
	struct view *view = family->view;
	struct buffer text = { 0 };

	buffer_add_text(&text, text_set_text(&family->names, group->name));
	if (group->count == 1)
		buffer_printf(&text, " (%s)", task_label(view->trace, group->first_task).text);
	if (view->srcline || trace_task(view->trace, group->first_task)->info.is_from_timer)
		describe_start(view, group->first_task, &text);
	output_printable(view->out, buffer_text(&text));
	buffer_free(&text);
}

void goroutines_print(struct view *view, bool is_one_moment)
{
	struct family family = { .view = view,
				 .has_times =
					 !is_one_moment && !trace_summary(view->trace)->untimed };

	task_table_build(&family.tasks, view->trace);
	gather(&family);

	struct outline_node *nodes = xcalloc(family.groups.count, sizeof(*nodes));

	for (size_t i = family.groups.count - 1; i; i--)
		outline_prepend(nodes, family.groups.items[i].parent, (uint32_t)i);
	output_text(view->out,
		    "#  COUNT   ALIVE    LIFE AVG    LIFE MAX     RUNNING     WAITING    "
		    "RUNNABLE   START FUNCTION\n");
	for (uint32_t top = nodes[0].first_child; top; top = nodes[top].next_sibling)
		outline_print(&(struct outline){ nodes, &family, print_margin, print_label, NULL },
			      top, view->out);
	survivors_print(view, &family.tasks, NULL);
	free(nodes);
	task_table_free(&family.tasks);
	text_set_free(&family.names);
	vector_free(&family.groups);
	map_free(&family.children);
}
