/* One walk ranks the waits, and a second the calls, with those that hold or end such waits. */
#include "utils/show/html/excerpt.h"

#include "utils/base/sorted.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/html/passage.h"
#include "utils/show/text/events.h"
#include "utils/show/text/tasks.h"

/* Once the tasks of one function have lived so many periods in all, further ones count less. */
#define CROWD 50

#define NEVER UINT64_MAX

struct open_call {
	uint64_t serial, callees;
	double rank, scale;
};

/* One task, as far as a walk has come. */
struct progress {
	VECTOR(struct open_call) stack;
	VECTOR(const struct spotlight *) lit;
	size_t next_spotlight, next_landmark;
	uint64_t next_change; /* of `scale` */
	double scale;
};

struct picker {
	struct excerpt *excerpt;
	const struct excerpt_request *request;
	const struct interest *interest;
	double *usual_scales;	/* by task */
	struct progress *tasks; /* likewise */
	struct map wanted;	/* by key: 1 + an index of interest->calls */
	uint64_t serial;
	struct ranking floor; /* of the best that was turned away */
};

static int compare_rankings(const void *left, const void *right)
{
	const struct ranking *a = left, *b = right;

	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	return a->depth != b->depth ? COMPARE(a->depth, b->depth) : COMPARE(a->serial, b->serial);
}

static int compare_spotlights(const void *left, const void *right)
{
	const struct period *a = left, *b = right;

	return a->task != b->task ? COMPARE(a->task, b->task) : COMPARE(a->from, b->from);
}

static int compare_landmarks(const void *left, const void *right)
{
	const struct landmark *a = left, *b = right;

	return a->task != b->task ? COMPARE(a->task, b->task) : COMPARE(a->time, b->time);
}

bool task_deserves_lane(const struct excerpt_request *request, uint32_t task)
{
	const struct task_stats *stats = &request->tasks->tasks[task];

	return (stats->calls || !request->is_filtered) &&
	       task_is_listed(request->view, task, stats);
}

/* ---- Scales ---- */

/* A thousand idle goroutines of one kind say no more than fifty. */
static double *find_usual_scales(const struct excerpt_request *request)
{
	struct trace *trace = request->view->trace;
	uint64_t from = request->tasks->from, to = request->tasks->to;
	double period = (double)MAX(to - from, 1);
	double *scales = xcalloc((size_t)trace_summary(trace)->tasks + 1, sizeof(*scales));
	struct map lived = { 0 }; /* by start function */

	for (uint32_t id = 1; id <= trace_summary(trace)->tasks; id++) {
		const struct trace_task *task = trace_task(trace, id);
		uint64_t sum = map_get(&lived, task->info.start_function) +
			       overlap(task->info.start, task->end, from, to);
		double weight = MIN(1, CROWD * period / (double)MAX(sum, 1));

		map_put(&lived, task->info.start_function, sum);
		scales[id] = weight * weight / period;
	}
	map_free(&lived);
	return scales;
}

static void change_scale(struct picker *picker, uint32_t task, uint64_t time)
{
	struct progress *progress = &picker->tasks[task];
	const struct spotlight *all = picker->interest->spotlights.items;
	size_t count = picker->interest->spotlights.count, *next = &progress->next_spotlight;

	for (; *next < count && all[*next].period.task == task && all[*next].period.from <= time;
	     ++*next)
		vector_push(&progress->lit, &all[*next]);
	progress->next_change =
		*next < count && all[*next].period.task == task ? all[*next].period.from : NEVER;
	progress->scale = picker->usual_scales[task];
	for (size_t i = progress->lit.count; i--;) {
		const struct spotlight *spotlight = progress->lit.items[i];

		if (spotlight->period.to < time) {
			vector_remove(&progress->lit, i);
			continue;
		}
		progress->scale = MAX(progress->scale, spotlight->scale);
		progress->next_change = MIN(progress->next_change, spotlight->period.to + 1);
	}
}

static double scale_at(struct picker *picker, const struct step *step)
{
	if (unlikely(step->time >= picker->tasks[step->task].next_change))
		change_scale(picker, step->task, step->time);
	return picker->tasks[step->task].scale;
}

/* What lies outside a time range counts for nothing. */
static double shown_time(const struct picker *picker, uint64_t start, uint64_t end)
{
	return (double)overlap(start, end, picker->request->tasks->from,
			       picker->request->tasks->to);
}

/* ---- Waits ---- */

static void trim_waits(struct picker *picker)
{
	struct excerpt *excerpt = picker->excerpt;

	vector_sort(&excerpt->waits, compare_rankings);
	if (excerpt->waits.count <= picker->request->waits)
		return;
	excerpt->waits.count = picker->request->waits;
	picker->floor = excerpt->waits.items[excerpt->waits.count].ranking;
}

static void take_wait(struct picker *picker, const struct step *step)
{
	struct excerpt *excerpt = picker->excerpt;

	if (step->kind != STEP_EVENT || step->event.kind != EVENT_WAIT ||
	    !task_deserves_lane(picker->request, step->task))
		return;

	struct ranking ranking = { shown_time(picker, wait_start(&step->event), step->event.time) *
					   scale_at(picker, step),
				   step->depth, ++picker->serial };

	excerpt->wait_count++;
	excerpt->waits_by_task[step->task]++;
	if (compare_rankings(&ranking, &picker->floor) > 0)
		return;
	vector_push(&excerpt->waits, (struct kept_wait){ ranking, step->task, step->event });
	if (excerpt->waits.count > 2 * picker->request->waits)
		trim_waits(picker);
}

static void mark_waits(const struct excerpt *excerpt, struct interest *interest)
{
	vector_for_each(kept, &excerpt->waits) {
		const struct task_event *event = &kept->event;

		vector_push(&interest->landmarks,
			    (struct landmark){ event->time - event_duration(event) / 2, kept->task,
					       kept->ranking.rank });
		if (event->wait.cause == WAKE_TASK)
			vector_push(&interest->landmarks,
				    (struct landmark){ wait_woken(event), event->wait.waker,
						       kept->ranking.rank });
	}
}

/* ---- Calls ---- */

static void trim_calls(struct picker *picker)
{
	struct excerpt *excerpt = picker->excerpt;

	vector_sort(&excerpt->calls, compare_rankings);
	while (excerpt->calls.count > picker->request->calls) {
		picker->floor = vector_last(&excerpt->calls)->ranking;
		call_free_values(&excerpt->calls.items[--excerpt->calls.count].call);
	}
}

/* One at the very time of an exit lies in the call that ends. */
static void pass_landmarks(struct picker *picker, const struct step *step)
{
	struct progress *progress = &picker->tasks[step->task];

	for (; progress->next_landmark < picker->interest->landmarks.count;
	     progress->next_landmark++) {
		const struct landmark *mark =
			&picker->interest->landmarks.items[progress->next_landmark];

		if (mark->task != step->task ||
		    mark->time >= step->time + (step->kind == STEP_EXIT))
			return;
		if (progress->stack.count)
			vector_last(&progress->stack)->rank =
				MAX(vector_last(&progress->stack)->rank, mark->rank);
	}
}

static void leave(struct picker *picker, const struct call *call)
{
	struct progress *progress = &picker->tasks[call->task];
	struct open_call open = progress->stack.items[--progress->stack.count];
	struct open_call *caller = progress->stack.count ? vector_last(&progress->stack) : NULL;
	uint64_t wanted = map_get(&picker->wanted, call_key(call));
	struct ranking ranking = { MAX(open.rank,
				       shown_time(picker, call->start, call->end) * open.scale),
				   call->depth, open.serial };

	if (wanted)
		ranking.rank = MAX(ranking.rank, picker->interest->calls.items[wanted - 1].rank);
	if (compare_rankings(&ranking, &picker->floor) < 0)
		vector_push(&picker->excerpt->calls,
			    (struct kept_call){ ranking, call_with_own_values(call),
						caller ? caller->serial : 0, open.callees });
	if (picker->excerpt->calls.count > 2 * picker->request->calls)
		trim_calls(picker);
	if (caller)
		caller->rank = MAX(caller->rank, ranking.rank);
	else
		vector_free(&progress->stack);
}

static void take_call(struct picker *picker, const struct step *step)
{
	struct progress *progress = &picker->tasks[step->task];

	if (step->kind == STEP_EVENT)
		return;
	pass_landmarks(picker, step);
	picker->excerpt->call_count += step->kind == STEP_ENTRY && counts_as_call(&step->call);
	if (step->kind == STEP_ENTRY && progress->stack.count && step->depth <= MAX_KEPT_DEPTH)
		vector_last(&progress->stack)->callees++;
	if (step->depth >= MAX_KEPT_DEPTH)
		return;
	if (step->kind == STEP_ENTRY)
		vector_push(&progress->stack,
			    (struct open_call){ .serial = ++picker->serial,
						.scale = scale_at(picker, step) });
	else
		leave(picker, &step->call);
}

static void index_wanted_calls(struct picker *picker)
{
	const struct wanted_call *calls = picker->interest->calls.items;

	for (size_t i = 0; i < picker->interest->calls.count; i++) {
		uint64_t known = map_get(&picker->wanted, calls[i].key);

		if (!known || calls[known - 1].rank < calls[i].rank)
			map_put(&picker->wanted, calls[i].key, i + 1);
	}
}

/* ---- Both ---- */

static void walk_with(struct picker *picker, void (*take)(struct picker *, const struct step *))
{
	struct trace *trace = picker->request->view->trace;
	struct interest *interest = picker->request->interest;
	size_t tasks = (size_t)trace_summary(trace)->tasks + 1;

	vector_sort(&interest->spotlights, compare_spotlights);
	vector_sort(&interest->landmarks, compare_landmarks);
	picker->floor = (struct ranking){ .rank = -1 };
	picker->tasks = xcalloc(tasks, sizeof(*picker->tasks));
	for (uint32_t id = 0; id < tasks; id++) {
		picker->tasks[id].next_spotlight = lower_bound(
			&(struct spotlight){ .period.task = id }, interest->spotlights.items,
			interest->spotlights.count, sizeof(struct spotlight), compare_spotlights);
		picker->tasks[id].next_landmark = lower_bound(
			&(struct landmark){ .task = id }, interest->landmarks.items,
			interest->landmarks.count, sizeof(struct landmark), compare_landmarks);
	}

	struct trace_walk *walk =
		trace_walk_begin(trace, &(struct walk_options){ .order = WALK_AS_STORED });

	for (const struct step *step; (step = trace_walk_next(walk));)
		take(picker, step);
	trace_walk_end(walk);
	for (size_t id = 0; id < tasks; id++)
		vector_free(&picker->tasks[id].lit);
	free(picker->tasks);
}

void excerpt_take(struct excerpt *excerpt, const struct excerpt_request *request)
{
	size_t tasks = (size_t)trace_summary(request->view->trace)->tasks + 1;
	struct picker picker = { excerpt, request, request->interest,
				 .usual_scales = find_usual_scales(request) };

	*excerpt = (struct excerpt){ .waits_by_task = xcalloc(tasks, sizeof(uint64_t)) };
	walk_with(&picker, take_wait);
	trim_waits(&picker);
	mark_waits(excerpt, request->interest);
	index_wanted_calls(&picker);
	walk_with(&picker, take_call);
	trim_calls(&picker);
	map_free(&picker.wanted);
	free(picker.usual_scales);
}

void excerpt_free(struct excerpt *excerpt)
{
	vector_for_each(kept, &excerpt->calls)
		call_free_values(&kept->call);
	vector_free(&excerpt->calls);
	vector_free(&excerpt->waits);
	free(excerpt->waits_by_task);
}
