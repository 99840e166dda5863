/* Each place is shown under the calls that lead to it, with a line for each run where they differ.
 */
#include "utils/show/text/replay_diff.h"

#include <inttypes.h>

#include "utils/show/analysis/run_difference.h"
#include "utils/show/analysis/test_runs.h"

enum {
	SHOWN_PLACES = 5,
	ALL_PLACES = 100, /* with --full */
	SHOWN_CALLERS = 12,
};

struct parting {
	struct view *views[2];
	struct run_outline runs[2];
	difference_list shown;
	struct map calls[2]; /* those that are shown, by key_of() */
};

static uint64_t key_of(uint32_t task, uint64_t number)
{
	return hash_pair(task, number);
}

static const struct outlined_call *outlined(const struct parting *parting, int side, uint32_t index)
{
	return &parting->runs[side].calls.items[index];
}

static void want_call(struct parting *parting, int side, uint32_t index)
{
	const struct outlined_call *call = outlined(parting, side, index);
	uint64_t key = key_of(call->task, call->number);

	if (call->number && !map_get(&parting->calls[side], key))
		map_put_pointer(&parting->calls[side], key, xcalloc(1, sizeof(struct call)));
}

/* The outline has only hashes, so the values are read once more. */
static void fetch_calls(struct parting *parting, int side)
{
	struct trace *trace = parting->views[side]->trace;
	uint64_t *counts = xcalloc((size_t)trace_summary(trace)->tasks + 1, sizeof(*counts));

	vector_for_each(difference, &parting->shown) {
		uint32_t caller = difference->parents[side];

		want_call(parting, side, difference->calls[side]);
		for (int count = 0; caller && count < SHOWN_CALLERS; count++) {
			want_call(parting, side, caller);
			caller = outlined(parting, side, caller)->parent;
		}
	}

	struct trace_walk *walk = trace_walk_begin(trace, &(struct walk_options){ 0 });
	size_t missing = parting->calls[side].count;

	for (const struct step *step; missing && (step = trace_walk_next(walk));) {
		struct call *call =
			step->kind != STEP_ENTRY
				? NULL
				: map_get_pointer(&parting->calls[side],
						  key_of(step->task, ++counts[step->task]));

		if (call && !call->task) {
			*call = call_with_own_values(&step->call);
			missing--;
		}
	}
	trace_walk_end(walk);
	free(counts);
}

static void spell_call(struct parting *parting, int side, uint32_t index, struct buffer *text)
{
	const struct outlined_call *place = outlined(parting, side, index);
	struct call call = *(struct call *)map_get_pointer(&parting->calls[side],
							   key_of(place->task, place->number));

	text->size = 0;
	call.depth = 0;
	describe_call(parting->views[side], &call, text);
	if (exit_marks[call.exit])
		buffer_printf(text, " /* %s */", exit_marks[call.exit]);
}

static void print_line(struct output *out, char sign, size_t depth, const char *text)
{
	output_style(out, sign == ' ' ? "" : sign == '-' ? STYLE_RED : STYLE_GREEN);
	output_printf(out, "%c %*s%s", sign, (int)(2 * depth), "", text);
	output_style(out, STYLE_PLAIN);
	output_char(out, '\n');
}

/* A summary may leave out just what differs. */
static void print_both(struct parting *parting, const uint32_t calls[2], size_t depth)
{
	struct buffer texts[2] = { 0 };
	bool was_full = parting->views[0]->full;

	for (int is_full = was_full; is_full < 2; is_full++) {
		for (int side = 0; side < 2; side++) {
			parting->views[side]->full = is_full;
			if (calls[side])
				spell_call(parting, side, calls[side], &texts[side]);
		}
		if (strcmp(buffer_text(&texts[0]), buffer_text(&texts[1])) != 0)
			break;
	}
	for (int side = 0; side < 2; side++) {
		parting->views[side]->full = was_full;
		if (calls[side])
			print_line(parting->views[0]->out, side ? '+' : '-', depth,
				   buffer_text(&texts[side]));
		buffer_free(&texts[side]);
	}
}

/* Returns how deep they go. */
static size_t print_callers(struct parting *parting, const struct difference *difference)
{
	int side = difference->parents[1] != 0;
	uint32_t callers[SHOWN_CALLERS], next = difference->parents[side];
	struct buffer text = { 0 };
	size_t count = 0;

	for (; outlined(parting, side, next)->number && count < SHOWN_CALLERS;
	     next = outlined(parting, side, next)->parent)
		callers[count++] = next;
	if (outlined(parting, side, next)->number)
		print_line(parting->views[0]->out, ' ', 0, "...");
	for (size_t depth = 0; depth < count; depth++) {
		spell_call(parting, side, callers[count - 1 - depth], &text);
		print_line(parting->views[0]->out, ' ', depth, buffer_text(&text));
	}
	buffer_free(&text);
	return count;
}

static void print_place(struct parting *parting, const struct difference *difference)
{
	static const char *const words[] = {
		[DIFFERENT_RESULTS] = "the results differ",
		[DIFFERENT_ARGUMENTS] = "the arguments differ",
		[DIFFERENT_CALLS] = "the calls differ",
		[DIFFERENT_ORDER] = "the order of calls differs",
		[DIFFERENT_ENDS] = "one has not returned",
	};
	struct output *out = parting->views[0]->out;

	output_char(out, '\n');
	output_style(out, STYLE_BOLD);
	output_printf(out, "#%zu: %s", (size_t)(difference - parting->shown.items) + 1,
		      words[difference->kind]);
	for (int side = 0; side < 2; side++)
		if (difference->parents[side])
			output_printf(
				out, ", %c in %s", side ? '+' : '-',
				task_label(parting->views[side]->trace,
					   outlined(parting, side, difference->parents[side])->task)
					.text);
	output_style(out, STYLE_PLAIN);
	output_char(out, '\n');

	size_t depth = print_callers(parting, difference);

	print_both(parting, difference->calls, depth);
	if (difference->more)
		output_printf(out,
			      "  %*s/* %" PRIu32
			      " more call%s here %s no equal in the other run */\n",
			      (int)(2 * depth), "", difference->more, plural(difference->more),
			      difference->more == 1 ? "has" : "have");
}

static void print_rest(const struct parting *parting, size_t rest, size_t healed)
{
	struct view *view = parting->views[0];

	if (!parting->shown.count)
		output_text(view->out, parting->runs[0].is_cut || parting->runs[1].is_cut
					       ? "\nNo difference was found.\n"
					       : "\nThe runs do not differ.\n");
	if (!parting->shown.count && parting->runs[0].has_values)
		output_text(view->out,
			    "# Not compared: addresses, times, what a method's receiver points at, "
			    "and the parts of values that were not recorded.\n");
	if (rest || healed)
		output_char(view->out, '\n');
	if (rest)
		output_printf(view->out, "# They differ in %zu more place%s.\n", rest,
			      plural(rest));
	if (healed)
		output_printf(view->out,
			      "# In %zu place%s, a call came to the same result in another way; "
			      "--full shows them.\n",
			      healed, plural(healed));
	if (parting->runs[0].is_cut || parting->runs[1].is_cut)
		view_note(view,
			  "the runs were compared for only %d calls from where they may begin to "
			  "differ; "
			  "narrow that with -F or -N",
			  MAX_OUTLINED_CALLS);
	if (!parting->runs[0].has_values)
		view_note(view, "only the calls are compared; to compare their values, record both "
				"runs with -a");
}

static void print_parting(struct parting *parting)
{
	bool is_full = parting->views[0]->full, has_lasting = false;
	difference_list all = { 0 };
	size_t rest = 0, healed = 0;

	run_differences_find(&all, parting->runs);
	vector_for_each(difference, &all)
		has_lasting |= !difference->is_healed;
	vector_for_each(difference, &all) {
		if (difference->is_healed && has_lasting && !is_full)
			healed++;
		else if (parting->shown.count == (is_full ? ALL_PLACES : SHOWN_PLACES))
			rest++;
		else
			vector_push(&parting->shown, *difference);
	}
	fetch_calls(parting, 0);
	fetch_calls(parting, 1);
	vector_for_each(difference, &parting->shown)
		print_place(parting, difference);
	print_rest(parting, rest, healed);
	for (int side = 0; side < 2; side++) {
		map_for_each(entry, &parting->calls[side]) {
			call_free_values(entry->pointer);
			free(entry->pointer);
		}
		map_free(&parting->calls[side]);
		run_outline_free(&parting->runs[side]);
	}
	vector_free(&all);
	vector_free(&parting->shown);
}

void replay_print_difference(struct view *base, struct view *other)
{
	const char *values = trace_fact(base->trace, VALUES_FACT),
		   *others = trace_fact(other->trace, VALUES_FACT);
	bool has_values = values && others && !strcmp(values, others);

	output_printf(base->out, "# - %s\n", base->directory);
	output_printf(base->out, "# + %s\n", other->directory);
	print_parting(&(struct parting){
		{ base, other },
		.runs = { { .trace = base->trace, .has_values = has_values },
			  { .trace = other->trace, .has_values = has_values } } });
}

bool replay_print_test_difference(struct view *view, const char *test, struct error *error)
{
	struct test_runs runs;

	test_runs_find(&runs, view->trace, test);

	size_t count = runs.passed + runs.failed;
	bool has_values = trace_fact(view->trace, VALUES_FACT);

	if (!runs.passed || !runs.failed)
		error_set(error,
			  "%s %s in each of its %zu run%s in %s; record more, as in: tracer record "
			  "-a --go test -count=50 -run %s",
			  test,
			  runs.passed	? "passed"
			  : runs.failed ? "failed"
					: "was skipped",
			  count ? count : runs.skipped, plural(count ? count : runs.skipped),
			  view->directory, test);
	if (runs.passed && runs.failed) {
		output_printf(view->out, "# %s failed in %zu of %zu runs in %s\n", test,
			      runs.failed, count, view->directory);
		output_printf(view->out, "# - run %zu, which passed\n", runs.numbers[0]);
		output_printf(view->out, "# + run %zu, which failed\n", runs.numbers[1]);
		print_parting(&(struct parting){ { view, view },
						 .runs = { { .trace = view->trace,
							     .members = runs.members[0],
							     .has_values = has_values },
							   { .trace = view->trace,
							     .members = runs.members[1],
							     .has_values = has_values } } });
	}
	free(runs.members[0]);
	free(runs.members[1]);
	return runs.passed && runs.failed;
}
