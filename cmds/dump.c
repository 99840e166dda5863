/* tracer dump */
#include "utils/view/dump.h"

#include "cmds/filter_options.h"
#include "cmds/reading.h"

enum dump_format {
	FORMAT_RAW,
	FORMAT_JSON,
	FORMAT_COUNT,
};

struct dump_options {
	enum dump_format format;
};

/* A format is a row in each of these two tables and an option. */
static const char *const format_names[FORMAT_COUNT + 1] = {
	[FORMAT_RAW] = "normal",
	[FORMAT_JSON] = "json",
};

static bool (*const writers[FORMAT_COUNT])(struct view *view, struct error *error) = {
	[FORMAT_RAW] = dump_raw,
	[FORMAT_JSON] = dump_json,
};

#define FORMAT(name, which)                                                                        \
	.constant = (which), OPTION(name, 0, NULL, store_constant, struct dump_options, format)

static const struct option_spec options[] = {
	{ FORMAT("json", FORMAT_JSON), "JSON Lines: an object for each call and event" },
	{ OPTION("format", 0, "FORMAT", store_choice, struct dump_options, format), NULL,
	  format_names },
};

static const struct option_group dump_group = {
	OPTION_GROUP("Formats", options, struct dump_options),
};

static bool show_dump(struct reading *reading, struct view *view, struct error *error)
{
	const struct dump_options *given = invocation_options(reading->invocation, &dump_group);

	return writers[given->format](view, error);
}

static int run_dump(const struct invocation *invocation)
{
	return reading_run(invocation, show_dump);
}

const struct command dump_command = {
	.name = "dump",
	.summary = "print a trace for other programs",
	.description = "Prints every call and event that the filters show. Without a format, it "
		       "prints a line for each entry and exit, task by task.",
	.groups = { &dump_group, &filter_group, &selection_group, &display_group },
	.examples = {
		{ "tracer dump --json -F main.handle", "each call of main.handle and of its callees" },
		{ "tracer dump --goid 1", "the raw steps of the main goroutine" },
	},
	.run = run_dump,
};
