/* Gathers what the page shows, in memory that does not grow with the number of calls. */
#include "utils/show/html/contents.h"

#define TABLE_FIELDS "total,self,call,running,waiting,runnable,self-running,p50,p99,max"
#define ALLOCATION_FIELDS ",alloc,objects,self-alloc,self-objects"

/* A function's slowest call ranks as if it took this share more; its next, as so much longer. */
#define SLOWEST_BONUS 0.01
#define RUNNER_UP_FACTOR 30

static void want_leaders(const struct page_contents *contents, struct interest *interest)
{
	const struct leaders *leaders = &contents->leaders;
	double period = (double)MAX(contents->tasks.to - contents->tasks.from, 1);

	for (size_t id = 0; id < leaders->slots; id++)
		for (size_t i = 0; leaders->of[id] && i < leaders->of[id]->slowest_count; i++) {
			struct call call = call_of_brief(&leaders->of[id]->slowest[i]);
			double share = (double)call_duration(&call) / period;
			double rank = i ? MIN(share * RUNNER_UP_FACTOR, share + SLOWEST_BONUS)
					: share + SLOWEST_BONUS;

			vector_push(&interest->calls,
				    (struct wanted_call){ call_key(&call), rank });
		}
}

static void gather_calls(struct page_contents *contents, const struct page_limits *limits,
			 struct interest *interest)
{
	const struct page_source *source = contents->source;
	struct view *view = source->view;
	struct excerpt_request request = { view,	  &contents->tasks, interest,
					   limits->calls, limits->waits,    *source->filter };

	leaders_find(&contents->leaders, view->trace, view->names);
	want_leaders(contents, interest);
	explanations_find(&contents->explanations,
			  &(struct explanation_sources){ view, source->whole, &contents->profile,
							 &contents->leaders },
			  &contents->transcript, interest);
	excerpt_take(&contents->excerpt, &request);
	for (uint32_t id = 1; id <= trace_summary(view->trace)->tasks; id++)
		if (task_deserves_lane(&request, id))
			vector_push(&contents->lanes, id);
}

bool page_contents_gather(struct page_contents *contents, const struct page_source *source,
			  const struct page_limits *limits, struct error *error)
{
	struct view *view = source->view;
	struct report_options options = { .fields = has_allocations(view->trace)
							    ? TABLE_FIELDS ALLOCATION_FIELDS
							    : TABLE_FIELDS };
	struct interest interest = { 0 };

	*contents = (struct page_contents){ .source = source };
	if (!report_table_build(&contents->table, &contents->profile, &view, 1, NULL, &options,
				error))
		return false;
	stacks_gather(&contents->stacks, view->trace, view->names);
	task_table_build(&contents->tasks, view->trace);
	findings_gather(&contents->findings, view, &contents->profile, &contents->tasks,
			&contents->transcript, &interest);
	if (!trace_summary(view->trace)->untimed)
		gather_calls(contents, limits, &interest);
	interest_free(&interest);
	return true;
}

void page_contents_free(struct page_contents *contents)
{
	table_free(&contents->table);
	profile_free(&contents->profile);
	stacks_free(&contents->stacks);
	task_table_free(&contents->tasks);
	transcript_free(&contents->transcript);
	findings_free(&contents->findings);
	leaders_free(&contents->leaders);
	explanations_free(&contents->explanations);
	excerpt_free(&contents->excerpt);
	vector_free(&contents->lanes);
}
