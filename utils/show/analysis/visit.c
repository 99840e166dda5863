/* Visits a trace's calls on every core, with one state for each, and merges the states. */
#include "utils/show/analysis/visit.h"

/* Keeps two workers' states out of one cache line. */
enum {
	STATE_PADDING = 128
};

void visit_trace(struct trace *trace, const struct visit *visit)
{
	size_t workers = visit->one_thread ? 1 : trace_worker_count(trace);
	void **states = xcalloc(workers, sizeof(*states));

	for (size_t i = 0; i < workers; i++) {
		states[i] = xcalloc(1, visit->state_size + STATE_PADDING);
		if (visit->start)
			visit->start(visit->context, states[i]);
	}
	trace_visit_calls(trace, &(struct call_visitor){ .states = states,
							 .workers = workers,
							 .call = visit->call,
							 .place = visit->place,
							 .event = visit->event,
							 .wait_in_call = visit->wait_in_call,
							 .sample = visit->sample,
							 .wants_causes = visit->wants_causes,
							 .namesakes = visit->namesakes });
	for (size_t i = 0; i < workers; i++) {
		visit->merge(visit->context, states[i]);
		free(states[i]);
	}
	free(states);
}
