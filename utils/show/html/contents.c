/* Gathers what the page shows, in memory that does not grow with the number of calls. */
#include "utils/show/html/contents.h"

#include "utils/show/analysis/visit.h"
#include "utils/show/text/events.h"
#include "utils/show/text/tasks.h"

#define SLOW_CALLS_PER_FUNCTION 5
#define TABLE_FIELDS "total,self,call,running,waiting,runnable,p50,p99,max"

/* ---- The flame graph ---- */

static double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static int compare_shares(const void *left, const void *right)
{
	const struct flame_node *a = left, *b = right;

	return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->node, b->node);
}

static void gather_flame(struct page_contents *contents)
{
	call_tree_build(&contents->tree, contents->view->trace, contents->view->names);

	const struct tree_node *nodes = contents->tree.nodes.items;
	uint32_t count = (uint32_t)contents->tree.nodes.count;

	for (uint32_t i = 0; i < count; i++)
		vector_push(&contents->flame,
			    (struct flame_node){ i, running_time(nodes[i].self, nodes[i].self_idle),
						 nodes[i].calls, 0 });

	struct flame_node *flame = contents->flame.items;

	for (uint32_t i = count - 1; i; i--) {
		flame[nodes[i].parent].running += flame[i].running;
		flame[nodes[i].parent].calls += flame[i].calls;
	}
	flame[TREE_ROOT].share = 1;
	for (uint32_t i = 1; i < count; i++) {
		double of_time = MAX(share_of(nodes[i].total, nodes[TREE_ROOT].total),
				     share_of(flame[i].running, flame[TREE_ROOT].running));
		double share = MAX(of_time, share_of(flame[i].calls, flame[TREE_ROOT].calls));

		flame[i].share = MIN(share, flame[nodes[i].parent].share);
	}
	contents->call_count = flame[TREE_ROOT].calls;
	vector_sort(&contents->flame, compare_shares);
}

/* ---- The timeline's calls and lanes ---- */

static void add_lane(struct page_contents *contents, uint32_t task, size_t limit)
{
	if (contents->lanes.count == limit || map_get(&contents->lane_numbers, task))
		return;
	vector_push(&contents->lanes, task);
	map_put(&contents->lane_numbers, task, contents->lanes.count);
}

static void gather_calls(struct page_contents *contents, const struct page_limits *limits)
{
	struct trace *trace = contents->view->trace;
	const struct trace_summary *summary = trace_summary(trace);
	size_t functions = (size_t)summary->functions + 1;
	bool *all = memset(xmalloc(functions), true, functions);
	struct slowest_calls found;

	slowest_calls_find(&found, trace, all, limits->calls);
	contents->calls = found.slowest;
	found.slowest = (call_list){ 0 };
	slowest_calls_free(&found);
	free(all);
	vector_for_each(call, &contents->calls)
		add_lane(contents, call->task, limits->lanes);
	for (size_t id = 1; id <= summary->tasks; id++) {
		if (!map_get(&contents->lane_numbers, id) &&
		    !task_is_listed(contents->view, id,
				    &(struct task_stats){ .calls = trace_task(trace, id)->calls }))
			continue;
		add_lane(contents, id, limits->lanes);
		contents->task_count++;
	}
}

/* ---- Waits, and each function's slowest calls ---- */

struct podium {
	struct call calls[SLOW_CALLS_PER_FUNCTION]; /* longest first */
	size_t count;
};

struct picker {
	struct page_contents *contents;
	struct podium **podiums; /* by function; NULL until a call is seen */
	task_wait_list waits;
	size_t wait_limit;
	uint64_t wait_count, shortest_wait;
};

static void pick_call(void *state, const struct call *call)
{
	struct picker *picker = state;
	struct podium *podium = picker->podiums[call->function];

	if (unlikely(!podium))
		podium = picker->podiums[call->function] = xcalloc(1, sizeof(*podium));

	size_t place = podium->count;

	while (place && call_duration(call) > call_duration(&podium->calls[place - 1]))
		place--;
	if (place == SLOW_CALLS_PER_FUNCTION || !counts_as_call(call))
		return;
	if (podium->count == SLOW_CALLS_PER_FUNCTION)
		call_free_values(&podium->calls[--podium->count]);
	memmove(&podium->calls[place + 1], &podium->calls[place],
		(podium->count++ - place) * sizeof(*call));
	podium->calls[place] = call_with_own_values(call);
}

static int compare_waits(const void *left, const void *right)
{
	const struct task_wait *a = left, *b = right;

	return COMPARE(event_duration(&b->event), event_duration(&a->event));
}

static void trim_waits(struct picker *picker)
{
	vector_sort(&picker->waits, compare_waits);
	if (picker->waits.count <= picker->wait_limit)
		return;
	picker->shortest_wait = event_duration(&picker->waits.items[picker->wait_limit].event);
	picker->waits.count = picker->wait_limit;
}

static void pick_event(void *state, uint32_t task, const struct task_event *event)
{
	struct picker *picker = state;

	if (event->kind != EVENT_WAIT || !map_get(&picker->contents->lane_numbers, task))
		return;
	picker->wait_count++;
	if (event_duration(event) < picker->shortest_wait)
		return;
	vector_push(&picker->waits, (struct task_wait){ task, *event });
	if (picker->waits.count > 2 * picker->wait_limit)
		trim_waits(picker);
}

static size_t function_slots(const struct picker *picker)
{
	return (size_t)trace_summary(picker->contents->view->trace)->functions + 1;
}

static void start_picker(void *context, void *state)
{
	const struct picker *all = context;

	*(struct picker *)state =
		(struct picker){ .contents = all->contents,
				 .podiums = xcalloc(function_slots(all), sizeof(*all->podiums)),
				 .wait_limit = all->wait_limit };
}

static void merge_picker(void *context, void *state)
{
	struct picker *all = context, *picker = state;

	for (size_t id = 0; id < function_slots(all); id++) {
		struct podium *podium = picker->podiums[id];

		for (size_t i = 0; podium && i < podium->count; i++) {
			pick_call(all, &podium->calls[i]);
			call_free_values(&podium->calls[i]);
		}
		free(podium);
	}
	free(picker->podiums);
	vector_for_each(wait, &picker->waits)
		vector_push(&all->waits, *wait);
	vector_free(&picker->waits);
	all->wait_count += picker->wait_count;
	trim_waits(all);
}

static int compare_durations(const void *left, const void *right)
{
	return COMPARE(call_duration(right), call_duration(left));
}

static void gather_picks(struct page_contents *contents, const struct page_limits *limits)
{
	struct picker all;

	start_picker(&(struct picker){ .contents = contents, .wait_limit = limits->waits }, &all);
	visit_trace(contents->view->trace, &(struct visit){ .state_size = sizeof(all),
							    .context = &all,
							    .start = start_picker,
							    .call = pick_call,
							    .event = pick_event,
							    .merge = merge_picker });
	for (size_t id = 0; id < function_slots(&all); id++) {
		for (size_t i = 0; all.podiums[id] && i < all.podiums[id]->count; i++)
			vector_push(&contents->slow_calls, all.podiums[id]->calls[i]);
		free(all.podiums[id]);
	}
	free(all.podiums);
	vector_sort(&contents->slow_calls, compare_durations);
	contents->waits = all.waits;
	contents->wait_count = all.wait_count;
}

bool page_contents_gather(struct page_contents *contents, struct view *view,
			  const struct page_limits *limits, struct error *error)
{
	const char *fields = trace_fact(view->trace, ALLOCATIONS_FACT) ? TABLE_FIELDS
				     ",alloc,objects,self-alloc,self-objects"
								       : TABLE_FIELDS;

	*contents = (struct page_contents){ .view = view };
	if (!report_table_build(&contents->table, &contents->profile, &view, 1, NULL,
				&(struct report_options){ .fields = fields }, error))
		return false;
	gather_flame(contents);
	if (!trace_summary(view->trace)->untimed) {
		gather_calls(contents, limits);
		gather_picks(contents, limits);
	}
	return true;
}

void page_contents_free(struct page_contents *contents)
{
	table_free(&contents->table);
	profile_free(&contents->profile);
	call_tree_free(&contents->tree);
	vector_free(&contents->flame);
	vector_free(&contents->calls);
	vector_free(&contents->lanes);
	map_free(&contents->lane_numbers);
	vector_free(&contents->waits);
	vector_for_each(call, &contents->slow_calls)
		call_free_values(call);
	vector_free(&contents->slow_calls);
}
