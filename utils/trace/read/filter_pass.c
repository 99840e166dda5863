/* Gives every step of a trace to the filter stage, and notes which of them come out. */
#include "utils/trace/read/filter_pass.h"

#include "utils/trace/filter/call_filter.h"
#include "utils/trace/read/walk.h"

#define FIRST_SWEEP 1024
#define STEPS_AT_ONCE 256

/* What --follow needs to know of an open call, or of a task outside its calls. */
struct footing {
	bool matches;	/* --where */
	bool is_served; /* it does the work of a link that is followed */
};

struct passing_task {
	struct filter_pass *pass;
	struct filtered_task *filtered;
	uint32_t id;
	uint32_t leaf_depth;		 /* of its possible leaf */
	uint64_t seen;			 /* the position after its last entry or event */
	VECTOR(struct footing) footings; /* under --follow; the task's own comes first */
	struct link *next_from, **next_to;
};

struct filter_pass {
	struct verdicts verdicts; /* first, for its callback's sake */
	struct selection everything;
	const struct function_rule *shown_rules; /* which hide noise after this pass */
	struct descriptions *descriptions;
	struct trace_walk *walk;
	const struct filter *filter;
	struct call_filter *stage;
	struct links links;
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
	uint64_t position;
	uint32_t depth, level; /* the latter in its task's footings */
};

static void keep_entry(void *owner, uint64_t time, uint32_t function, enum call_origin origin,
		       struct bytes values)
{
	struct passing_task *task = owner;
	struct task_verdicts *known = &task->pass->verdicts.tasks[task->id];
	struct entry_label entry;

	(void)time, (void)origin;
	memcpy(&entry, values.data, sizeof(entry));
	known->decided = entry.position + 1;
	/* A call is let out while it is still open. */
	if (task->pass->filter->follow && !task->footings.items[entry.level].matches)
		return;
	set_verdict(&task->pass->verdicts, entry.position, VERDICT_KEPT);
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

static struct passing_task *task_for(struct filter_pass *pass, uint32_t id);
static const struct link *judged(struct filter_pass *pass, struct link *link);

/* Whether that stretch of the task's time is for a request that is followed. */
static bool serves(struct passing_task *task, uint64_t start, uint64_t end)
{
	while ((*task->next_to)->branch.to == task->id &&
	       (*task->next_to)->branch.last_start < start)
		task->next_to++;

	struct link *link = *task->next_to;

	return link->branch.to == task->id && branch_holds(&link->branch, start, end) &&
	       judged(task->pass, link)->is_inside && link->matches;
}

/* What the task passes on at this time, which it has reached. */
static void judge_link(struct passing_task *task, struct link *link, uint64_t time)
{
	struct footing top = *vector_last(&task->footings);

	link->is_judged = true;

	bool begins_to_serve = !top.is_served && serves(task, time, time);

	link->is_inside = begins_to_serve || call_filter_is_inside(task->filtered);
	link->matches = begins_to_serve || top.matches;
}

static void judge_links_before(struct passing_task *task, uint64_t time)
{
	while (task->next_from->branch.from == task->id && task->next_from->branch.time < time) {
		struct link *link = task->next_from++;

		judge_link(task, link, link->branch.time);
	}
}

static const struct link *judged(struct filter_pass *pass, struct link *link)
{
	if (!link->is_judged)
		judge_links_before(task_for(pass, link->branch.from), link->branch.time + 1);
	return link;
}

static void follow_into(struct passing_task *task, const struct task_info *info)
{
	struct filter_pass *pass = task->pass;
	struct link start = { 0 };

	if ((*task->next_to)->branch.to == task->id && (*task->next_to)->is_timer)
		start = *judged(pass, *task->next_to++);
	else if (pass->tasks[info->parent])
		judge_link(pass->tasks[info->parent], &start, info->start);
	if (start.is_inside)
		call_filter_follow(task->filtered);
	task->footings.items[0].matches |= start.matches;
}

static struct passing_task *task_for(struct filter_pass *pass, uint32_t id)
{
	if (pass->tasks[id])
		return pass->tasks[id];

	struct passing_task *task = pass->tasks[id] = xmalloc(sizeof(*task));

	*task = (struct passing_task){ .pass = pass,
				       .filtered = call_filter_begin_task(pass->stage, id, 0, task),
				       .id = id,
				       .seen = pass->verdicts.tasks[id].decided,
				       .next_from = links_first_from(&pass->links, id),
				       .next_to = links_first_to(&pass->links, id) };
	vector_push(&pass->live, task);
	vector_push(&task->footings,
		    (struct footing){ .matches = !pass->filter->follow || !pass->filter->test });
	if (pass->filter->follow)
		follow_into(task, &tasks_get(pass->everything.tasks, id)->task.info);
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
		     task->next_from->branch.from == task->id ||
		     tasks_get(pass->everything.tasks, task->id)->task.end >= time)) {
			pass->live.items[kept++] = task;
			continue;
		}
		call_filter_end_task(task->filtered);
		pass->tasks[task->id] = NULL;
		vector_free(&task->footings);
		free(task);
	}
	pass->live.count = kept;
	pass->next_sweep = MAX(FIRST_SWEEP, 2 * kept);
}

/* --where is obeyed here under --follow, since a match then brings all that the call led to. */
static void take_entry(struct passing_task *task, const struct step *step)
{
	const struct filter *filter = task->pass->filter;
	const struct call *call = &step->call;
	struct entry_label entry = { step->position, step->depth, (uint32_t)task->footings.count };
	struct bytes label = { (const uint8_t *)&entry, sizeof(entry) };

	if (filter->follow) {
		struct footing footing = *vector_last(&task->footings);
		enum value_verdict verdict =
			filter->test ? filter->test(filter->test_context, call->function,
						    call->args, call->results)
				     : VALUES_UNRELATED;

		if (!footing.is_served && serves(task, call->start, call->end)) {
			footing = (struct footing){ .matches = true, .is_served = true };
			call_filter_take_next_call(task->filtered);
		}
		footing.matches |= verdict == VALUES_MATCH &&
				   call_filter_would_admit(task->filtered, call->function);
		vector_push(&task->footings, footing);
	}
	if (call_filter_enter(task->filtered, step->time, call->function, call->origin, label))
		keep_entry(task, step->time, call->function, call->origin, label);
}

static void take_step(struct filter_pass *pass, const struct step *step)
{
	if (pass->live.count >= pass->next_sweep)
		end_finished_tasks(pass, step->time);

	struct passing_task *task = task_for(pass, step->task);

	judge_links_before(task, step->time);
	if (step->kind == STEP_EXIT) {
		if (call_filter_exit(task->filtered, step->time, &(uint64_t){ 0 }))
			keep_exit(task, step);
		task->footings.count -= task->footings.count > 1;
	} else if (step->kind == STEP_EVENT) {
		bool is_muted = !vector_last(&task->footings)->matches;

		if (step->event.kind == EVENT_CREATE && step->event.child)
			task_for(pass, step->event.child);
		call_filter_event(task->filtered, &step->event, step->is_hidden || is_muted,
				  step->position);
	} else {
		take_entry(task, step);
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
				   struct descriptions *descriptions, const branch_list *branches)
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
	pass->filter = filter;
	links_gather(&pass->links, filter->follow ? everything.tasks : NULL, branches);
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
	links_free(&pass->links);
	free(verdicts->blocks);
	free(verdicts->tasks);
	free((void *)pass->everything.rules);
	free(pass->tasks);
	free(pass);
}
