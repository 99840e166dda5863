/* What other commands would print of the trace: errors, leaks, deadlocks and samples. */
#include "utils/show/html/findings.h"

#include "utils/show/analysis/error_flow.h"
#include "utils/show/text/errors.h"
#include "utils/show/text/samples.h"
#include "utils/show/text/survivors.h"

/* Of errors, and of leaks: those whose calls get room on the page. */
#define MAX_EXAMPLES 100

struct gatherer {
	struct findings *findings;
	struct view *view;
	struct transcript *transcript;
	struct passage *open; /* gets the lines that are being printed; may be NULL */
	uint64_t end;
};

static void close_passage(struct gatherer *gatherer)
{
	struct passage passage = transcript_cut(gatherer->transcript);

	if (gatherer->open)
		*gatherer->open = passage;
	gatherer->open = NULL;
}

static void gather_errors(struct gatherer *gatherer)
{
	struct view *view = gatherer->view;
	struct origins origins;

	if (!trace_summary(view->trace)->has_goroutines || !trace_fact(view->trace, VALUES_FACT))
		return;
	gatherer->findings->hides_errors = view->no_args; /* their texts are values */
	if (view->no_args)
		return;
	gatherer->findings->knows_errors = true;
	error_flow_follow(&origins, view->trace, view->names);
	vector_for_each(origin, &origins.items) {
		errors_print_origin(view, &origins, origin);
		vector_push(&gatherer->findings->errors,
			    (struct finding){ origin_kind_word(origin->kind),
					      transcript_cut(gatherer->transcript), origin->count,
					      origin->task, origin->source.function,
					      origin->time });
	}
	if (origins.items.count)
		errors_note_doubts(view, &origins);
	origins_free(&origins);
}

static void begin_leak(void *context, uint32_t task, uint64_t count)
{
	struct gatherer *gatherer = context;
	uint64_t end = MIN(gatherer->end, trace_task(gatherer->view->trace, task)->end);

	close_passage(gatherer);
	vector_push(&gatherer->findings->leaks,
		    (struct finding){ "leak", .count = count, .task = task, .time = end });
	gatherer->open = &vector_last(&gatherer->findings->leaks)->passage;
}

static void begin_deadlocks(void *context)
{
	close_passage(context);
}

static void gather_leaks(struct gatherer *gatherer, const struct task_stats_table *tasks)
{
	survivors_print(gatherer->view, tasks,
			&(struct survivor_listener){ gatherer, begin_leak, begin_deadlocks });

	struct passage deadlocks = transcript_cut(gatherer->transcript);

	if (deadlocks.count)
		vector_insert(&gatherer->findings->leaks, 0,
			      (struct finding){ "deadlock", .passage = deadlocks });
}

static void begin_function(void *context, const char *name)
{
	struct gatherer *gatherer = context;

	close_passage(gatherer);
	vector_push(&gatherer->findings->samples, (struct sampled_function){ .name = name });
	gatherer->open = &vector_last(&gatherer->findings->samples)->passage;
}

static void mark_examples(struct interest *interest, const struct finding *findings, size_t count)
{
	for (size_t i = 0; i < MIN(count, MAX_EXAMPLES); i++)
		if (findings[i].task)
			vector_push(&interest->landmarks,
				    (struct landmark){ findings[i].time, findings[i].task,
						       RANK_NAMED });
}

void findings_gather(struct findings *findings, struct view *view, const struct profile *profile,
		     const struct task_stats_table *tasks, struct transcript *transcript,
		     struct interest *interest)
{
	struct gatherer gatherer = { findings, view, transcript, NULL, tasks->to };

	transcript_begin(transcript, view);
	gather_errors(&gatherer);
	gather_leaks(&gatherer, tasks);
	samples_print_shares_by_call(profile, view, begin_function, &gatherer);
	close_passage(&gatherer);
	samples_print_unseen(profile, view);
	findings->unseen_time = transcript_cut(transcript);
	transcript_end(transcript);
	mark_examples(interest, findings->errors.items, findings->errors.count);
	mark_examples(interest, findings->leaks.items, findings->leaks.count);
}

void findings_free(struct findings *findings)
{
	vector_free(&findings->errors);
	vector_free(&findings->leaks);
	vector_free(&findings->samples);
}
