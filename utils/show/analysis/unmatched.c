/* Finds the functions that a pattern selects, and explains a pattern that selects no call. */
#include "utils/show/analysis/unmatched.h"

#include "utils/base/near.h"
#include "utils/program/names/go_spelling.h"

bool *functions_matching(const struct trace *trace, const struct filter *filter)
{
	size_t count = (size_t)trace_summary(trace)->functions + 1;
	bool *matches = xcalloc(count, sizeof(*matches)), any = false;

	for (uint32_t id = 1; id < count; id++) {
		for (size_t i = 0; i < filter_pattern_count(filter) && !matches[id]; i++)
			matches[id] = trace_function_was_called(trace, id) &&
				      filter_pattern_matches(filter, i, trace_function(trace, id));
		any |= matches[id];
	}
	if (any)
		return matches;
	free(matches);
	return NULL;
}

/* The first match of each status, and how many functions match in all. */
struct findings {
	struct catalogue_entry first[CATALOGUE_INLINED + 1];
	size_t count;
	struct near_names near;
	struct text_set shown; /* names as views print them */
};

/* The catalogue has no symbols, so only a function that was called is known by its parameters. */
static bool selects_entry(const struct trace *trace, const struct pattern *pattern,
			  const struct catalogue_entry *entry)
{
	return pattern_selects(
		pattern, &(struct function_info){ .name = entry->name,
						  .symbol = entry->name,
						  .packages = trace_function(trace, 0)->packages });
}

static const char *shown_name(struct text_set *shown, const char *name)
{
	char *text = go_short_name(name, true);
	uint32_t number = text ? text_set_add(shown, text) : 0;

	free(text);
	return number ? text_set_text(shown, number) : name;
}

static void consider(struct findings *findings, const struct trace *trace,
		     const struct pattern *pattern, struct catalogue_entry entry)
{
	if (!selects_entry(trace, pattern, &entry)) {
		if (!findings->count)
			near_names_offer(&findings->near, shown_name(&findings->shown, entry.name));
		return;
	}
	findings->count++;
	entry.name = shown_name(&findings->shown, entry.name);
	if ((size_t)entry.status < COUNT_OF(findings->first) && !findings->first[entry.status].name)
		findings->first[entry.status] = entry;
}

static const char *flag_against_inlining(const struct trace *trace)
{
	enum runtime runtime = RUNTIME_C;

	/* A shell or a launcher may have come first. */
	for (uint32_t id = 1; id <= trace_summary(trace)->processes && runtime == RUNTIME_C; id++)
		runtime = trace_process(trace, id)->runtime;
	return runtime == RUNTIME_GC ? "-gcflags=all=-l or tracer --go, or mark it //go:noinline,"
				     : "-fno-inline";
}

static bool describe(const struct trace *trace, const struct findings *findings,
		     struct buffer *text)
{
	const struct catalogue_entry *inlined = &findings->first[CATALOGUE_INLINED];
	const struct catalogue_entry *unsafe = &findings->first[CATALOGUE_UNSAFE];
	const struct catalogue_entry *unselected = &findings->first[CATALOGUE_NOT_SELECTED];
	const struct catalogue_entry *traced = &findings->first[CATALOGUE_TRACED];

	/* A function can be inlined at every call and still have a body that was traced. */
	if (inlined->name && (!traced->name || !strcmp(traced->name, inlined->name))) {
		buffer_printf(text, "%s was inlined into %s; build with %s so that it shows",
			      inlined->name, inlined->detail, flag_against_inlining(trace));
	} else if (traced->name) {
		buffer_printf(text,
			      "%s was never called, unless the recording's filters left it out or "
			      "the compiler inlined it without a trace",
			      traced->name);
		return false;
	} else if (unselected->name) {
		buffer_printf(text, "%s was not selected for tracing; record with -P '%s'",
			      unselected->name, unselected->name);
	} else if (unsafe->name) {
		buffer_printf(text, "%s could not be traced safely: %s", unsafe->name,
			      unsafe->detail);
	}
	return true;
}

/* Where the name of a called function matches, only the module after "@" can have failed to. */
static bool explain_other_module(const struct trace *trace, const struct pattern *pattern,
				 struct buffer *text)
{
	for (uint32_t id = 1; id <= trace_summary(trace)->functions; id++) {
		const struct function_info *function = trace_function(trace, id);

		if (trace_function_was_called(trace, id) && pattern_selects(pattern, function)) {
			go_add_short_name(text, function->name);
			buffer_printf(text, " is in the module '%s'; name that after @, or none",
				      function->module);
			return true;
		}
	}
	return false;
}

/* A library function whose calls all lacked room for a probe is known only to that caveat. */
static bool explain_gap(const struct trace *trace, const struct pattern *pattern,
			struct buffer *text)
{
	const char *cause = NULL;

	vector_for_each(caveat, trace_caveats(trace)) {
		text_list names = { 0 };

		trace_caveat_is_gap(trace, *caveat, &names);
		vector_for_each(name, &names)
			if (selects_entry(trace, pattern,
					  &(struct catalogue_entry){ .name = *name }))
				cause = *name;
		vector_free(&names);
	}
	if (cause)
		buffer_printf(text, "the calls of %s could not be traced safely", cause);
	return cause;
}

/* A compiler leaves no record of a body that it folded away, nor, without -g, of any inlining. */
static void explain_unknown(struct trace *trace, const struct findings *findings,
			    struct buffer *text)
{
	const char *wanted = findings->near.wanted, *bracket = strchr(wanted, '[');
	size_t count;

	trace_catalogue(trace, &count);
	if (!count)
		buffer_add_text(text, "the trace knows no such function");
	else if (findings->near.count && findings->near.distances[0] <= 1) /* likely a slip */
		buffer_add_text(
			text,
			"unless it was inlined away, that function does not exist in the program");
	else
		buffer_printf(text,
			      "the program has no code by that name; it may have been inlined "
			      "or left out as unused; build with %s to keep its calls",
			      flag_against_inlining(trace));
	if (bracket && memchr(wanted, '.', bracket - wanted) && !findings->near.count &&
	    is_identifier_byte(bracket[-1]))
		buffer_add_text(text, "; Go names an instance by its underlying types, so try "
				      "it without type arguments");
	near_names_suggest(&findings->near, "", text);
}

bool explain_unmatched(struct trace *trace, const struct pattern *pattern, struct buffer *text)
{
	if (explain_other_module(trace, pattern, text))
		return true;

	struct findings findings = { .near.wanted = pattern_text(pattern) };
	size_t count;
	const struct catalogue_entry *catalogue = trace_catalogue(trace, &count);
	bool is_surprising = true;

	for (size_t i = 0; i < count; i++)
		consider(&findings, trace, pattern, catalogue[i]);
	/* Library functions are in no catalogue. */
	for (uint32_t id = 1; id <= trace_summary(trace)->functions && !findings.count; id++)
		consider(&findings, trace, pattern,
			 (struct catalogue_entry){ trace_function(trace, id)->name, "",
						   CATALOGUE_TRACED });
	if (findings.count)
		is_surprising = describe(trace, &findings, text);
	else if (!explain_gap(trace, pattern, text))
		explain_unknown(trace, &findings, text);
	if (findings.count > 1 && !pattern_is_exact(pattern))
		buffer_printf(text, " (%zu more functions match, none with a call)",
			      findings.count - 1);
	text_set_free(&findings.shown);
	return is_surprising;
}

bool explain_partly_inlined(struct trace *trace, const struct pattern *pattern, struct buffer *text)
{
	size_t count = 0;
	const struct catalogue_entry *catalogue =
		pattern_is_exact(pattern) ? trace_catalogue(trace, &count) : NULL;

	for (size_t i = 0; i < count; i++)
		if (catalogue[i].status == CATALOGUE_INLINED &&
		    selects_entry(trace, pattern, &catalogue[i])) {
			go_add_short_name(text, catalogue[i].name);
			buffer_printf(text,
				      " was also inlined into %s; build with %s so that those "
				      "calls show",
				      catalogue[i].detail, flag_against_inlining(trace));
			return true;
		}
	return false;
}

bool filter_asks_for_any(const struct filter *filter, const struct trace *trace,
			 const text_list *names)
{
	for (size_t i = 0; i < filter_pattern_count(filter); i++) {
		const struct filter_pattern *given = filter_pattern_at(filter, i);

		/* Who leaves a function out does not miss it. */
		if (given->is_location || !strcmp(given->option, "-N") ||
		    !strcmp(given->option, "-H"))
			continue;
		vector_for_each(name, names)
			if (selects_entry(trace, given->pattern,
					  &(struct catalogue_entry){ .name = *name }))
				return true;
	}
	return false;
}

bool explain_unmatched_filter(struct trace *trace, const struct filter_pattern *filter,
			      struct buffer *text)
{
	buffer_printf(text, "%s %s matches no call: ", filter->option,
		      pattern_text(filter->pattern));
	if (!filter->is_location)
		return explain_unmatched(trace, filter->pattern, text);
	buffer_add_text(text,
			"no called function is in such a file; 'report --srcline' lists them");
	return false;
}
