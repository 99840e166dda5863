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

static bool show_html(struct reading *reading, struct view *view, struct error *error)
{
	struct buffer page = { 0 };
	bool ok = html_build(view, &page, error);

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
	.description = "Writes a page that needs no network: a timeline, a flame graph, a table of "
		       "functions with histograms, and the slowest calls with their values. A big trace "
		       "is summarised to stay under 10 MB, and the page says how.",
	.groups = { &html_group, &filter_group, &selection_group, &display_group, &shown_values_group },
	.examples = {
		{ "tracer html -o trace.html", "a page to send to a colleague" },
		{ "tracer html -r 1s~1.2s --no-args -o part.html", "a period in full detail, without values" },
	},
	.run = run_html,
};
