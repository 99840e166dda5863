/* tracer html */
#include "utils/html/html.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cmds/filter_options.h"
#include "cmds/reading.h"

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

/* For its owner only, like the trace, because values may be secrets. */
static bool save_page(const char *path, const struct buffer *page, struct error *error)
{
	int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
	FILE *file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
	bool is_written = file && fwrite(page->bytes, 1, page->size, file) == page->size;

	return (file && !fclose(file) && is_written) ||
	       fail(error, "cannot write %s: %s; name another file with -o", path, strerror(errno));
}

static bool show_html(struct reading *reading, struct view *view, struct error *error)
{
	const struct html_options *given = invocation_options(reading->invocation, &html_group);
	const char *path = given->path;
	struct buffer page = { 0 };
	bool ok = html_build(view, &page, error);

	if (!path && isatty(STDOUT_FILENO)) {
		path = DEFAULT_PAGE;
		view_note(view, "wrote " DEFAULT_PAGE);
	}
	if (ok && path && strcmp(path, "-") != 0)
		ok = save_page(path, &page, error);
	else if (ok)
		output_bytes(view->out, page.bytes, page.size);
	buffer_free(&page);
	return ok;
}

static int run_html(const struct invocation *invocation)
{
	return reading_run(invocation, show_html);
}

const struct command html_command = {
	.name = "html",
	.summary = "make one web page of a trace",
	.description = "Writes a page that needs no network: a timeline, a flame graph, a table of "
		       "functions with histograms, and the slowest calls with their values. A big trace "
		       "is summarised to stay under 10 MB, and the page says how.",
	.groups = { &html_group, &filter_group, &selection_group, &display_group },
	.examples = {
		{ "tracer html -o trace.html", "a page to send to a colleague" },
		{ "tracer html -r 1s~1.2s --no-args -o part.html", "a period in full detail, without values" },
	},
	.run = run_html,
};
