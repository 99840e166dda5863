/* A row for each origin, with its commonest messages and routes. */
#include "utils/show/text/errors.h"

#include <inttypes.h>

#include "utils/base/text.h"
#include "utils/show/analysis/error_flow.h"

enum {
	SHOWN_TALLIES = 3,
	COUNT_WIDTH = 8,
};

static const struct {
	const char *heading, *word;
} kinds[] = {
	[ORIGIN_OF_FAILURE] = { "Failures", "failure" },
	[ORIGIN_OF_PANIC] = { "Recovered panics", "panic" },
	[ORIGIN_OF_CANCELLATION] = { "Cancellations and deadlines", "cancellation" },
};

static void print_count(struct view *view, int indent, uint64_t count)
{
	output_printf(view->out, "%*s  ", indent + COUNT_WIDTH, view_count(view, count).text);
}

static void print_source(struct view *view, struct error_source source)
{
	output_printable(view->out, view_call_name(view, source.function));
	if (source.caller)
		output_printf(view->out, ", called by %s", view_call_name(view, source.caller));
}

static void print_turns(struct view *view, const struct origins *origins, uint32_t index)
{
	static const char *const words[] = { [TURN_WRAPPED] = "wrapped by",
					     [TURN_CROSSED] = "passed to another goroutine, in",
					     [TURN_DOUBTED] =
						     "from here on it may be the same value from",
					     [TURN_REPANICKED] = "panicked again in",
					     [TURN_RECOVERED] = "recovered in",
					     [TURN_STOPPED] = "stopped in" };
	const struct turn *turn = &origins->turns.items[index];

	if (turn->before) {
		print_turns(view, origins, turn->before);
		output_char(view->out, '\n');
		output_repeat(view->out, ' ', 2 * COUNT_WIDTH + 4);
	}
	output_printf(view->out, "%s %s", words[turn->kind],
		      turn->function ? view_call_name(view, turn->function) : "untraced code");
}

static void print_tallies(struct view *view, const struct origins *origins,
			  const struct origin *origin, const tally_list *tallies)
{
	bool are_routes = tallies == &origin->routes;
	size_t shown = view->full ? tallies->count : MIN(tallies->count, SHOWN_TALLIES);
	uint64_t rest = origin->count;

	for (const struct tally *tally = tallies->items; tally < tallies->items + shown; tally++) {
		rest -= tally->count;
		print_count(view, COUNT_WIDTH + 2, tally->count);
		if (are_routes)
			print_turns(view, origins, (uint32_t)tally->key);
		else if (origin->kind == ORIGIN_OF_PANIC)
			output_printf(view->out, "panic(%s)",
				      *tally->example ? tally->example : "...");
		else
			output_printf(view->out, "\"%s\"", tally->example);
		output_text(view->out, tally->varies ? " and the like\n" : "\n");
	}
	if (!rest)
		return;
	print_count(view, COUNT_WIDTH + 2, rest);
	output_printf(view->out, "with other %s\n", are_routes ? "routes" : "messages");
}

void errors_print_origin(struct view *view, const struct origins *origins,
			 const struct origin *origin)
{
	output_style(view->out, STYLE_BOLD);
	print_count(view, 0, origin->count);
	print_source(view, origin->source);
	output_style(view->out, STYLE_PLAIN);
	if (origin->cause.function) {
		output_text(view->out, "; after a failure in ");
		print_source(view, origin->cause);
	}
	output_char(view->out, '\n');
	print_tallies(view, origins, origin, &origin->messages);
	print_tallies(view, origins, origin, &origin->routes);
}

const char *origin_kind_word(enum origin_kind kind)
{
	return kinds[kind].word;
}

static void print_text(struct view *view, const struct origins *origins)
{
	struct output *out = view->out;

	vector_for_each(origin, &origins->items) {
		bool is_first = origin == origins->items.items;

		output_text(out, is_first ? "" : "\n");
		if (is_first || origin[-1].kind != origin->kind)
			output_printf(out, "# %s\n", kinds[origin->kind].heading);
		errors_print_origin(view, origins, origin);
	}
}

static void print_json_name(struct view *view, const char *key, uint32_t function)
{
	output_printf(view->out, "\"%s\":", key);
	if (function)
		output_json(view->out, names_text(view->names, function));
	else
		output_text(view->out, "null");
}

static void print_json_turns(struct view *view, const struct origins *origins, uint32_t index)
{
	static const char *const keys[] = {
		[TURN_WRAPPED] = "wrapped_by",	   [TURN_CROSSED] = "passed_to",
		[TURN_DOUBTED] = "or_from",	   [TURN_REPANICKED] = "panicked_again_in",
		[TURN_RECOVERED] = "recovered_in", [TURN_STOPPED] = "stopped_in"
	};
	const struct turn *turn = &origins->turns.items[index];

	if (turn->before)
		print_json_turns(view, origins, turn->before);
	output_text(view->out, turn->before ? ",{" : "{");
	print_json_name(view, keys[turn->kind], turn->function);
	output_char(view->out, '}');
}

static void print_json(struct view *view, const struct origins *origins,
		       const struct origin *origin)
{
	struct output *out = view->out;

	output_printf(out, "{\"kind\":\"%s\",\"count\":%" PRIu64 ",", kinds[origin->kind].word,
		      origin->count);
	print_json_name(view, "name", origin->source.function);
	output_char(out, ',');
	print_json_name(view, "caller", origin->source.caller);
	output_char(out, ',');
	print_json_name(view, "cause", origin->cause.function);
	output_text(out, ",\"messages\":[");
	vector_for_each(tally, &origin->messages) {
		output_printf(out, "%s{\"count\":%" PRIu64 ",\"example\":",
			      tally == origin->messages.items ? "" : ",", tally->count);
		output_json(out, tally->example);
		output_char(out, '}');
	}
	output_text(out, "],\"routes\":[");
	vector_for_each(tally, &origin->routes) {
		output_printf(out, "%s{\"count\":%" PRIu64 ",\"steps\":[",
			      tally == origin->routes.items ? "" : ",", tally->count);
		print_json_turns(view, origins, (uint32_t)tally->key);
		output_text(out, "]}");
	}
	output_text(out, "]}\n");
}

void errors_note_doubts(struct view *view, const struct origins *origins)
{
	if (origins->given_up)
		view_note(view,
			  "%" PRIu64 " errors were not followed to their end, since too many were "
			  "held or joined at once; one may show again as another origin",
			  origins->given_up);
	vector_for_each(caveat, trace_caveats(view->trace))
		if (starts_with(*caveat, INLINING_HIDES))
			view_note(view,
				  "an error that began in an inlined function counts as its "
				  "caller's, and %s",
				  *caveat);
}

bool errors_print(struct view *view, bool as_json, struct error *error)
{
	struct origins origins;

	if (!trace_summary(view->trace)->has_goroutines)
		return fail(error, "--errors follows Go's errors, and %s has no Go program",
			    view->directory);
	if (!trace_fact(view->trace, VALUES_FACT))
		return fail(error, "%s has no results; record it with --errors, or with -a",
			    view->directory);
	error_flow_follow(&origins, view->trace, view->names);
	if (!as_json)
		print_text(view, &origins);
	for (size_t i = 0; as_json && i < origins.items.count; i++)
		print_json(view, &origins, &origins.items.items[i]);
	errors_note_doubts(view, &origins);
	if (!trace_has_errors_recorded(view->trace))
		view_note(view,
			  "no call in the trace has a recorded result of type error; --errors "
			  "records those of every function that has DWARF");
	else if (!origins.items.count)
		view_note(view, "no call returned an error, and no panic was recovered");
	origins_free(&origins);
	return true;
}
