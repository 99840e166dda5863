/* Chooses the slow calls that the page explains, and explains them as `slow` would. */
#include "utils/show/html/explanations.h"

#include "utils/base/sorted.h"
#include "utils/show/analysis/comparison.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/text/slow_cause.h"

enum {
	MAX_HEADLINES = 6,
	MAX_EXPLAINED = 300,
	MAX_SPOTLIGHTS = 200, /* for one call */
	USUAL_CALLS = 5,      /* so many tell what is usual for a function */
};

/* Beyond the headlines, explaining may unpack twice the trace, or else this many records. */
#define LEAST_EFFORT 50000000
#define RECORDS_PER_CALL 2

/* The rank of a part that takes all of an explained call's time. */
#define HEADLINE_RANK 0.5
#define EXPLAINED_RANK 0.005

struct explainer {
	struct explanations *all;
	const struct explanation_sources *sources;
	struct transcript *transcript;
	struct interest *interest;
	struct explanation *current;
};

/* ---- Choosing ---- */

/*
 * About how much time would be saved if the call were as it should be. The longest calls are
 * seldom those: they are main(), and loops that never end.
 */
static double surprise_of(const struct explanation_sources *sources, const struct brief_call *call)
{
	const struct view *view = sources->view;
	const struct trace_summary *summary = trace_summary(view->trace);
	const struct call_stats *stats =
		&profile_find(sources->profile, names_text(view->names, call->function))->stats;
	double duration = (double)call->rank;
	double usual = (double)histogram_percentile(&stats->durations, 500) / duration;
	/* Of a request and its slow part, the request comes out ahead. */
	double surprise =
		duration * (stats->calls < USUAL_CALLS ? 0.25 : MAX(1 - usual * usual, 0.05));

	if (!call->is_whole || call->end - call->start > (summary->end - summary->start) / 4 * 3)
		surprise /= 100;
	return trace_function(view->trace, call->function)->flags & FUNCTION_LIBRARY
		       ? surprise / 100
		       : surprise;
}

static int compare_surprises(const void *left, const void *right)
{
	const struct explanation *a = left, *b = right;

	if (a->is_headline != b->is_headline)
		return COMPARE(b->is_headline, a->is_headline);
	return a->surprise != b->surprise ? COMPARE(b->surprise, a->surprise)
					  : COMPARE(call_key(&a->call), call_key(&b->call));
}

static void list_candidates(struct explainer *explainer)
{
	const struct leaders *leaders = explainer->sources->leaders;

	for (size_t id = 0; id < leaders->slots; id++)
		for (size_t i = 0; leaders->of[id] && i < leaders->of[id]->slowest_count; i++) {
			const struct brief_call *call = &leaders->of[id]->slowest[i];

			if (call->rank)
				vector_push(
					&explainer->all->items,
					(struct explanation){
						.call = call_of_brief(call),
						.surprise = surprise_of(explainer->sources, call) /
							    (double)(i + 1) });
		}
}

/* Of the same function, or with half of one's time in the other, or for the same known reason. */
static bool tell_same_story(const struct leaders *leaders, const struct explanation *one,
			    const struct explanation *other)
{
	const struct call *a = &one->call, *b = &other->call;

	return leaders->namesakes[a->function] == leaders->namesakes[b->function] ||
	       (one->culprit &&
		leaders->namesakes[one->culprit] == leaders->namesakes[other->culprit]) ||
	       (a->task == b->task && overlap(a->start, a->end, b->start, b->end) >=
					      MAX(a->end - a->start, b->end - b->start) / 2);
}

static void choose_headlines(struct explainer *explainer)
{
	const struct explanation *chosen[MAX_HEADLINES];
	double greatest = 0;
	size_t count = 0;

	vector_for_each(candidate, &explainer->all->items) {
		candidate->is_headline = false;
		greatest = MAX(greatest, candidate->surprise);
	}
	vector_sort(&explainer->all->items, compare_surprises);
	vector_for_each(candidate, &explainer->all->items) {
		candidate->is_headline =
			count < MAX_HEADLINES && candidate->surprise >= greatest / 1000;
		for (size_t i = 0; i < count && candidate->is_headline; i++)
			candidate->is_headline =
				!tell_same_story(explainer->sources->leaders, chosen[i], candidate);
		if (candidate->is_headline)
			chosen[count++] = candidate;
	}
	vector_sort(&explainer->all->items, compare_surprises);
}

static uint64_t allowed_effort(const struct trace *trace)
{
	return MAX(LEAST_EFFORT, trace_summary(trace)->calls * 2 * RECORDS_PER_CALL);
}

/* One long call would take the effort of many. */
static void keep_affordable(struct explainer *explainer)
{
	const struct trace *trace = explainer->sources->whole->trace;
	const struct trace_summary *summary = trace_summary(trace);
	double density = RECORDS_PER_CALL * (double)summary->calls /
			 (double)MAX(summary->end - summary->start, 1);
	double longest = (double)allowed_effort(trace) / 50 / density;
	size_t count = 0;

	vector_for_each(candidate, &explainer->all->items)
		if (count < MAX_EXPLAINED &&
		    (candidate->is_headline ||
		     (double)(candidate->call.end - candidate->call.start) <= longest))
			explainer->all->items.items[count++] = *candidate;
	explainer->all->items.count = count;
}

/* ---- What belongs to a call ---- */

static int compare_offshoots(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->time, b->time);
}

static void list_offshoots(struct explanations *all, struct trace *trace)
{
	for (uint32_t id = 1; id <= trace_summary(trace)->tasks; id++) {
		const struct trace_task *task = trace_task(trace, id);

		if (task->info.parent && !task->info.is_system)
			vector_push(&all->offshoots,
				    (struct branch){ task->info.parent, id,
						     task_asked_for(&task->info), task->info.start,
						     task->end, task->end });
	}
	vector_for_each(service, &all->joins.services)
		vector_push(&all->offshoots, service->branch);
	vector_sort(&all->offshoots, compare_offshoots);
}

static void add_spotlight(void *context, struct period period)
{
	struct explainer *explainer = context;
	const struct explanation *current = explainer->current;
	double rank = current->is_headline ? HEADLINE_RANK : EXPLAINED_RANK;

	vector_push(&explainer->interest->spotlights,
		    (struct spotlight){ period,
					rank / (double)(current->call.end - current->call.start) });
}

/* The call's own period, what it began, and what that began in turn. */
static void light_up_request(struct explainer *explainer)
{
	const struct call *call = &explainer->current->call;
	const struct branch *offshoots = explainer->all->offshoots.items;
	size_t count = explainer->all->offshoots.count;
	const struct interest *interest = explainer->interest;
	size_t first = interest->spotlights.count, limit = first + MAX_SPOTLIGHTS;

	add_spotlight(explainer, (struct period){ call->start, call->end, call->task });
	for (size_t lit = first; lit < interest->spotlights.count; lit++) {
		struct period period = interest->spotlights.items[lit].period;
		struct branch key = { .from = period.task, .time = period.from };

		for (size_t i = lower_bound(&key, offshoots, count, sizeof(key), compare_offshoots);
		     i < count && offshoots[i].from == period.task &&
		     offshoots[i].time <= period.to && interest->spotlights.count < limit;
		     i++)
			add_spotlight(explainer, (struct period){ offshoots[i].begin,
								  MIN(offshoots[i].end, call->end),
								  offshoots[i].to });
	}
}

/* ---- Explaining ---- */

/* Returns its key; 0 for a blank one. */
static uint64_t want_call(struct explainer *explainer, const struct call *call)
{
	if (!call->task)
		return 0;
	vector_push(&explainer->interest->calls,
		    (struct wanted_call){ call_key(call), RANK_NAMED });
	return call_key(call);
}

static void link_line(void *context, const struct call *call, bool is_verdict)
{
	struct explainer *explainer = context;
	uint32_t line = transcript_link(explainer->transcript, want_call(explainer, call));

	if (!is_verdict)
		return;
	explainer->current->verdict = line;
	explainer->current->culprit = call->function;
}

static void keep_parts(struct explainer *explainer, const struct call_comparison *comparison)
{
	struct explanation *current = explainer->current;
	struct buffer text = { 0 };

	current->typical_calls = (uint32_t)comparison->typical_calls;
	vector_for_each(index, &comparison->largest) {
		const struct time_node *node = &comparison->slow.nodes.items[*index];
		int32_t parent = (int32_t)current->parts.count - 1;

		while (parent >= 0 && comparison->largest.items[parent] != node->parent)
			parent--;
		text.size = 0;
		describe_time_node(explainer->sources->whole, node, &text);
		vector_push(
			&current->parts,
			(struct compared_part){ xstrdup(buffer_text(&text)), parent, node->total,
						comparison->typical_times[*index],
						want_call(explainer, &node->call),
						is_mostly_correction(node->total, node->cost) });
	}
	buffer_free(&text);
}

static void index_waits(struct explainer *explainer, struct wait_index *waits)
{
	const struct explanation_sources *sources = explainer->sources;
	period_list periods = { 0 };
	call_list sample = { 0 };

	vector_for_each(explanation, &explainer->all->items) {
		leaders_sample(sources->leaders, explanation->call.function, &sample);
		call_comparison_add_periods(&periods, &explanation->call, &sample);
	}
	wait_index_build(waits, sources->whole->trace, &periods);
	wait_index_join(waits, &explainer->all->joins);
	if (waits->left_out)
		view_note(sources->view,
			  "in the causes of slow calls, %s waits count as running, as there are "
			  "too many; "
			  "`tracer slow` explains one function's calls",
			  view_count(sources->view, waits->left_out).text);
	vector_free(&periods);
	vector_free(&sample);
}

static void explain_all(struct explainer *explainer)
{
	struct view *whole = explainer->sources->whole;
	struct cause_listener listener = { explainer, link_line, add_spotlight };
	struct baseline baseline = { 0 };
	struct wait_index waits;
	call_list sample = { 0 };
	uint64_t last_effort = 0;

	index_waits(explainer, &waits);
	transcript_begin(explainer->transcript, whole);
	vector_for_each(explanation, &explainer->all->items) {
		struct call_comparison comparison;

		if (explanation->is_headline)
			last_effort =
				trace_walk_effort(whole->trace) + allowed_effort(whole->trace);
		else if (trace_walk_effort(whole->trace) > last_effort)
			break;
		explainer->current = explanation;
		want_call(explainer, &explanation->call);
		light_up_request(explainer);
		leaders_sample(explainer->sources->leaders, explanation->call.function, &sample);
		call_comparison_make(&comparison, whole->trace, &waits, &explanation->call, &sample,
				     &baseline);
		keep_parts(explainer, &comparison);
		call_comparison_free(&comparison);
		explanation->has_sole_cause =
			slow_print_cause(whole, &waits, &explanation->call, &listener);
		explanation->cause = transcript_cut(explainer->transcript);
	}
	explainer->all->items.count =
		explainer->current ? (size_t)(explainer->current - explainer->all->items.items) + 1
				   : 0;
	transcript_end(explainer->transcript);
	vector_free(&sample);
	baseline_free(&baseline);
	wait_index_free(&waits);
}

void explanations_find(struct explanations *explanations, const struct explanation_sources *sources,
		       struct transcript *transcript, struct interest *interest)
{
	struct explainer explainer = { explanations, sources, transcript, interest, NULL };
	struct trace *trace = sources->whole->trace;

	*explanations = (struct explanations){ 0 };
	if (trace_fact(trace, SOCKETS_FACT))
		joins_find(&explanations->joins, trace);
	view_note_and_free(sources->view, joins_describe_limit(&explanations->joins));
	list_offshoots(explanations, trace);
	list_candidates(&explainer);
	choose_headlines(&explainer);
	keep_affordable(&explainer);
	explain_all(&explainer);
	choose_headlines(&explainer); /* again, now that the causes are known */
}

void explanations_free(struct explanations *explanations)
{
	vector_for_each(explanation, &explanations->items) {
		vector_for_each(part, &explanation->parts)
			free(part->text);
		vector_free(&explanation->parts);
	}
	vector_free(&explanations->items);
	vector_free(&explanations->offshoots);
	joins_free(&explanations->joins);
}
