/* Gives every step of a trace to the filter stage, and notes which of them come out. */
#include "utils/trace/read/filter_pass.h"

#include "utils/trace/filter/call_filter.h"
#include "utils/trace/read/walk.h"

#define FIRST_SWEEP 1024
#define STEPS_AT_ONCE 256

struct passing_task {
	struct filter_pass *pass;
	struct filtered_task *filtered;
	uint32_t id;
	uint32_t leaf_depth; /* of its possible leaf */
	uint64_t seen;	     /* the position after its last entry or event */
};

struct filter_pass {
	struct verdicts verdicts; /* first, for its callback's sake */
	struct selection everything;
	const struct function_rule *shown_rules; /* which hide noise after this pass */
	struct descriptions *descriptions;
	struct trace_walk *walk;
	struct call_filter *stage;
	struct passing_task **tasks; /* by id; NULL before each begins and after it ends */
	VECTOR(struct passing_task *) live;
	size_t next_sweep;
	bool has_caveat;
};

static void set_verdict(struct verdicts *verdicts, uint64_t position, enum verdict verdict)
{
	struct buffer *bits = &verdicts->blocks[position >> 32];
	uint32_t byte = (uint32_t)position / VERDICTS_PER_BYTE;

	while (bits->size <= byte)
		buffer_add_byte(bits, 0);
	bits->bytes[byte] |= verdict << verdict_shift(position);
}

/* What the filter stage holds of an entry, in place of its values. */
struct entry_label {
	uint64_t position, depth;
};

static void keep_entry(void *owner, uint64_t time, uint32_t function, enum call_origin origin,
		       struct bytes values)
{
	struct passing_task *task = owner;
	struct task_verdicts *known = &task->pass->verdicts.tasks[task->id];
	struct entry_label entry;

	(void)time, (void)origin;
	memcpy(&entry, values.data, sizeof(entry));
	set_verdict(&task->pass->verdicts, entry.position, VERDICT_KEPT);
	known->decided = entry.position + 1;
	if (task->pass->shown_rules[function].flags & RULE_NOISE)
		return;
	known->possible_leaf = entry.position + 1;
	task->leaf_depth = entry.depth;
}

static void keep_exit(struct passing_task *task, const struct step *step)
{
	struct task_verdicts *known = &task->pass->verdicts.tasks[task->id];

	if (!known->possible_leaf || step->depth != task->leaf_depth)
		return;
	/* A leaf is shown from its entry alone, which may not know of the damage. */
	if (step->call.exit != EXIT_LOST)
		set_verdict(&task->pass->verdicts, known->possible_leaf - 1, VERDICT_LEAF);
	known->possible_leaf = 0;
}

static void keep_event(void *owner, const struct task_event *event, bool hidden, uint64_t position)
{
	struct passing_task *task = owner;
	struct task_verdicts *known = &task->pass->verdicts.tasks[task->id];

	known->decided = position + 1;
	if (hidden && event->kind != EVENT_LOST)
		return;
	set_verdict(&task->pass->verdicts, position, VERDICT_KEPT);
	known->possible_leaf = 0;
}

static void add_caveat(void *task, const char *sentence)
{
	struct filter_pass *pass = ((struct passing_task *)task)->pass;

	if (!pass->has_caveat)
		vector_push(&pass->descriptions->caveats, sentence);
	pass->has_caveat = true;
}

static struct passing_task *task_for(struct filter_pass *pass, uint32_t id)
{
	if (pass->tasks[id])
		return pass->tasks[id];

	struct passing_task *task = pass->tasks[id] = xmalloc(sizeof(*task));
	uint32_t parent = tasks_get(pass->everything.tasks, id)->task.info.parent;

	*task = (struct passing_task){ pass, call_filter_begin_task(pass->stage, id, parent, task),
				       id, 0, pass->verdicts.tasks[id].decided };
	vector_push(&pass->live, task);
	return task;
}

/* A walk does not say when a task is over, so look now and then. At UINT64_MAX, all are. */
static void end_finished_tasks(struct filter_pass *pass, uint64_t time)
{
	size_t kept = 0;

	vector_for_each(item, &pass->live) {
		struct passing_task *task = *item;

		if (time != UINT64_MAX &&
		    (call_filter_open_calls(task->filtered) ||
		     tasks_get(pass->everything.tasks, task->id)->task.end >= time)) {
			pass->live.items[kept++] = task;
			continue;
		}
		call_filter_end_task(task->filtered);
		pass->tasks[task->id] = NULL;
		free(task);
	}
	pass->live.count = kept;
	pass->next_sweep = MAX(FIRST_SWEEP, 2 * kept);
}

static void take_step(struct filter_pass *pass, const struct step *step)
{
	if (pass->live.count >= pass->next_sweep)
		end_finished_tasks(pass, step->time);

	struct passing_task *task = task_for(pass, step->task);
	struct entry_label entry = { step->position, step->depth };
	struct bytes label = { (const uint8_t *)&entry, sizeof(entry) };

	if (step->kind == STEP_EXIT) {
		if (call_filter_exit(task->filtered, step->time, &(uint64_t){ 0 }))
			keep_exit(task, step);
	} else if (step->kind == STEP_EVENT) {
		if (step->event.kind == EVENT_CREATE && step->event.child)
			task_for(pass, step->event.child);
		call_filter_event(task->filtered, &step->event, step->is_hidden, step->position);
	} else if (call_filter_enter(task->filtered, step->time, step->call.function,
				     step->call.origin, label)) {
		keep_entry(task, step->time, step->call.function, step->call.origin, label);
	}
	if (step->kind != STEP_EXIT)
		task->seen = step->position + 1;
	if (!call_filter_is_holding(task->filtered))
		pass->verdicts.tasks[task->id].decided = task->seen;
}

static void decide_more(struct verdicts *verdicts)
{
	struct filter_pass *pass = (struct filter_pass *)verdicts;

	for (size_t i = 0; i < STEPS_AT_ONCE && verdicts->decide_more; i++) {
		const struct step *step = trace_walk_next(pass->walk);

		if (step)
			take_step(pass, step);
		else
			verdicts->decide_more = NULL;
	}
}

struct verdicts *filter_pass_begin(struct selection everything, const struct filter *filter,
				   struct descriptions *descriptions)
{
	struct filter_pass *pass = xcalloc(1, sizeof(*pass));
	uint32_t functions = everything.store->functions, tasks = everything.tasks->count;
	enum walk_order order = filter_links_tasks(filter) ? WALK_BY_TIME : WALK_AS_STORED;

	pass->verdicts = (struct verdicts){
		.blocks = xcalloc(everything.store->blocks.count + 1, sizeof(struct buffer)),
		.tasks = xcalloc(tasks + 1, sizeof(struct task_verdicts)),
		.decide_more = decide_more,
	};
	pass->shown_rules = everything.rules;
	everything.rules = xcalloc(functions + 1, sizeof(*everything.rules));
	everything.spanning = &pass->verdicts.spanning;
	pass->everything = everything;
	pass->descriptions = descriptions;
	pass->walk = walk_begin(&everything,
				&(struct walk_options){ .order = order, .hidden_events = true });
	pass->stage = call_filter_create(
		filter, (struct filter_output){ keep_entry, keep_event, add_caveat });
	pass->tasks = xcalloc(tasks + 1, sizeof(*pass->tasks));
	for (uint32_t id = 1; id <= functions; id++)
		call_filter_add_function(pass->stage, item_or_blank(descriptions->functions, id));
	return &pass->verdicts;
}

void filter_pass_free(struct verdicts *verdicts)
{
	struct filter_pass *pass = (struct filter_pass *)verdicts;

	if (!pass)
		return;
	trace_walk_end(pass->walk);
	end_finished_tasks(pass, UINT64_MAX);
	call_filter_free(pass->stage);
	for (size_t i = 0; i < pass->everything.store->blocks.count; i++)
		buffer_free(&verdicts->blocks[i]);
	map_free(&verdicts->spanning);
	vector_free(&pass->live);
	free(verdicts->blocks);
	free(verdicts->tasks);
	free((void *)pass->everything.rules);
	free(pass->tasks);
	free(pass);
}
