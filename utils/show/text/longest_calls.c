/* Prints each function's longest call with its values, to go under a view that has only totals. */
#include "utils/show/text/longest_calls.h"

#include "utils/show/analysis/visit.h"

struct longest_call {
	struct call call; /* its function is 0 until there is one */
	struct buffer args, results;
};

static uint64_t duration_of(const struct longest_call *longest)
{
	return call_duration(&longest->call);
}

static struct bytes kept_copy(struct buffer *copy, struct bytes bytes)
{
	copy->size = 0;
	if (bytes.size)
		buffer_add(copy, bytes.data, bytes.size);
	return (struct bytes){ copy->bytes, copy->size };
}

/* Of equally long calls the first is kept. */
static void offer(struct longest_call *longest, const struct call *call)
{
	if (longest->call.function && call_duration(call) <= duration_of(longest))
		return;
	longest->call = *call;
	longest->call.args = kept_copy(&longest->args, call->args);
	longest->call.results = kept_copy(&longest->results, call->results);
}

static int compare_durations(const void *left, const void *right)
{
	const struct longest_call *a = left, *b = right;

	if (duration_of(a) != duration_of(b))
		return COMPARE(duration_of(b), duration_of(a));
	return COMPARE(a->call.function, b->call.function);
}

static void find(struct view *view, const bool *wanted, struct longest_call *by_function)
{
	struct trace_walk *walk = trace_walk_begin(view->trace, &(struct walk_options){ 0 });

	for (const struct step *step; (step = trace_walk_next(walk));) {
		const struct call *call = &step->call;

		if (step->kind == STEP_EXIT && (call->args.size || call->results.size) &&
		    counts_as_call(call) && (!wanted || wanted[call->function]))
			offer(&by_function[call->function], call);
	}
	trace_walk_end(walk);
}

static void print_heading(struct view *view, bool names_trace)
{
	output_text(view->out, "\n# The values of each function's ");
	output_text(view->out, trace_summary(view->trace)->untimed ? "first call" : "longest call");
	output_printf(view->out, "%s%s\n", names_trace ? " in " : "",
		      names_trace ? view->directory : "");
}

static void print_call(struct view *view, const struct longest_call *longest)
{
	struct buffer text = { 0 }, ends = { 0 };

	describe_call(view, &longest->call, &text);
	describe_call_ends(&longest->call, &ends);
	if (ends.size)
		buffer_printf(&text, " /* %s */", buffer_text(&ends));
	output_text(view->out, "  ");
	if (!trace_summary(view->trace)->untimed) {
		output_duration(view->out, duration_of(longest));
		output_text(view->out, "  ");
	}
	output_printf(view->out, "%s\n", buffer_text(&text));
	buffer_free(&text);
	buffer_free(&ends);
}

void longest_calls_print(struct view *view, const bool *wanted, bool names_trace)
{
	size_t count = (size_t)trace_summary(view->trace)->functions + 1;
	struct longest_call *calls = xcalloc(count, sizeof(*calls));
	bool has_heading = false;

	find(view, wanted, calls);
	qsort(calls, count, sizeof(*calls), compare_durations);
	for (size_t i = 0; i < count; i++) {
		if (!calls[i].call.function)
			continue;
		if (!has_heading)
			print_heading(view, names_trace);
		has_heading = true;
		print_call(view, &calls[i]);
		buffer_free(&calls[i].args);
		buffer_free(&calls[i].results);
	}
	free(calls);
}
