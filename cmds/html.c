/* tracer html */
#include "utils/show/html/html.h"

#include <unistd.h>

#include "cmds/filter_options.h"
#include "cmds/reading.h"
#include "cmds/shown_values.h"

#define DEFAULT_PAGE "tracer.html"

struct html_options {
	const char *path;
};

static const struct option_spec options[] = {
	{ OPTION("output", 'o', "FILE", store_text, struct html_options, path),
	  "where to write the page (default: standard output, or on a terminal " DEFAULT_PAGE ")" },
};

static const struct option_group html_group = {
	OPTION_GROUP("Page", options, struct html_options),
};

static bool uses_default_page(const struct invocation *invocation)
{
	const struct html_options *given = invocation_options(invocation, &html_group);

	return !given->path && isatty(STDOUT_FILENO);
}

static void spell_each(struct buffer *text, const char *option, const text_list *values,
		       const char *quote)
{
	vector_for_each(value, values)
		buffer_printf(text, "%s%s %s%s%s", text->size ? " " : "", option, quote, *value,
			      quote);
}

static void spell_filters(const struct reading *reading, struct buffer *text)
{
	struct filter_options given = given_filters(reading->invocation);
	char *rules = filter_spell(reading->filter);

	buffer_add_text(text, rules);
	spell_each(text, "--where", &given.where, "'");
	spell_each(text, "--goid", &given.goids, "");
	spell_each(text, "--tid", &given.tids, "");
	spell_each(text, "-r", &(text_list){ .items = &given.range, .count = !!given.range }, "");
	free(rules);
}

static void add_notes(void *reading)
{
	reading_note_doubts(reading);
}

static bool show_html(struct reading *reading, struct view *view, struct error *error)
{
	struct view *whole = reading_reopen_unfiltered(reading, view, true, error);
	struct buffer page = { 0 }, filter = { 0 };

	if (!whole)
		return false;
	spell_filters(reading, &filter);

	bool ok = html_build(
		&(struct page_source){ view, whole, buffer_text(&filter), add_notes, reading },
		&page, error);

	buffer_free(&filter);
	if (uses_default_page(reading->invocation))
		view_note(view, "wrote " DEFAULT_PAGE);
	if (ok)
		output_bytes(view->out, page.bytes, page.size);
	buffer_free(&page);
	return ok;
}

static int run_html(const struct invocation *invocation)
{
	const struct html_options *given = invocation_options(invocation, &html_group);

	return reading_run_into(invocation,
				uses_default_page(invocation) ? DEFAULT_PAGE : given->path,
				show_html, false);
}

const struct command html_command = {
	.name = "html",
	.summary = "make one web page of a trace",
	.description = "Writes a page that needs no network. It opens on the hotspots, the slow calls "
		       "with their causes, errors and leaks, and has a timeline, a flame graph and a "
		       "table of functions. A big trace is summarised to stay under 10 MB, and the "
		       "page says how.\n"
		       "Filters choose the calls; a cause draws on the whole trace, but for what -N "
		       "and -H drop.",
	.groups = { &html_group, &filter_group, &selection_group, &display_group, &shown_values_group },
	.examples = {
		{ "tracer html -o trace.html", "a page to send to a colleague" },
		{ "tracer html -r 1s~1.2s --no-args -o part.html", "a period in full detail, without values" },
	},
	.run = run_html,
};
