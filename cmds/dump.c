/* tracer dump */
#include "utils/show/text/dump.h"

#include "cmds/filter_options.h"
#include "cmds/labels.h"
#include "cmds/reading.h"
#include "cmds/shown_values.h"
#include "utils/show/export/export.h"

enum dump_format {
	FORMAT_RAW,
	FORMAT_JSON,
	FORMAT_CHROME,
	FORMAT_PERFETTO,
	FORMAT_PPROF,
	FORMAT_FLAME_GRAPH,
	FORMAT_GRAPHVIZ,
	FORMAT_MERMAID,
	FORMAT_OTLP,
	FORMAT_CSV,
	FORMAT_COUNT,
};

struct dump_options {
	enum dump_format format;
	uint64_t sample_time;
	const char *uftrace_directory, *path;
	bool says_origin;
	text_list labels;
};

/* A format is a row in each of these two tables and an option. */
static const char *const format_names[FORMAT_COUNT + 1] = {
	[FORMAT_RAW] = "normal",	[FORMAT_JSON] = "json",
	[FORMAT_CHROME] = "chrome",	[FORMAT_PERFETTO] = "perfetto",
	[FORMAT_PPROF] = "pprof",	[FORMAT_FLAME_GRAPH] = "flame-graph",
	[FORMAT_GRAPHVIZ] = "graphviz", [FORMAT_MERMAID] = "mermaid",
	[FORMAT_OTLP] = "otlp",		[FORMAT_CSV] = "csv",
};

static const struct format {
	/* One of the three. */
	bool (*write)(struct view *view, struct error *error);
	bool (*write_samples)(struct view *view, uint64_t sample_time, struct error *error);
	bool (*write_rows)(struct view *view, const struct provenance *provenance,
			   struct error *error);
	bool is_binary, lacks_values;
	bool is_lines; /* that stand by themselves */
} formats[FORMAT_COUNT] = {
	[FORMAT_RAW] = { dump_raw, .is_lines = true },
	[FORMAT_JSON] = { dump_json, .is_lines = true },
	[FORMAT_CHROME] = { export_chrome },
	[FORMAT_PERFETTO] = { export_perfetto, .is_binary = true },
	[FORMAT_PPROF] = { export_pprof, .is_binary = true, .lacks_values = true },
	[FORMAT_FLAME_GRAPH] = { .write_samples = export_flame_graph,
				 .lacks_values = true,
				 .is_lines = true },
	[FORMAT_GRAPHVIZ] = { export_graphviz, .lacks_values = true },
	[FORMAT_MERMAID] = { export_mermaid, .lacks_values = true },
	[FORMAT_OTLP] = { .write_rows = export_otlp, .is_binary = true },
	[FORMAT_CSV] = { .write_rows = export_csv },
};

#define FORMAT(name, which)                                                                        \
	.constant = (which), OPTION(name, 0, NULL, store_constant, struct dump_options, format)

static const struct option_spec options[] = {
	{ FORMAT("json", FORMAT_JSON), "JSON Lines: an object for each call and event" },
	{ FORMAT("perfetto", FORMAT_PERFETTO),
	  "a timeline for Perfetto, with a track for each task" },
	{ FORMAT("chrome", FORMAT_CHROME), "the same timeline as Chrome's trace event JSON" },
	{ FORMAT("pprof", FORMAT_PPROF), "calls, running and waiting time by stack, for pprof" },
	{ FORMAT("flame-graph", FORMAT_FLAME_GRAPH), "folded stacks, for flame graph tools" },
	{ OPTION("sample-time", 0, "TIME", store_time, struct dump_options, sample_time),
	  "the time that one sample of --flame-graph stands for" },
	{ FORMAT("graphviz", FORMAT_GRAPHVIZ), "the call graph, for dot" },
	{ FORMAT("mermaid", FORMAT_MERMAID), "the call tree, as a web page with a Mermaid chart" },
	{ FORMAT("otlp", FORMAT_OTLP), "an OpenTelemetry span for each call, as OTLP protobuf" },
	{ FORMAT("csv", FORMAT_CSV), "a row for each call, for SQL engines" },
	{ OPTION("origin", 0, NULL, store_flag, struct dump_options, says_origin),
	  "with --csv or --otlp: add the host, the recording, wall-clock times and labels" },
	{ OPTION("label", 0, "KEY=VALUE", store_label, struct dump_options, labels),
	  "add this to the labels that the trace was recorded with; implies --origin" },
	{ OPTION("uftrace", 0, "DIR", store_text, struct dump_options, uftrace_directory),
	  "write a uftrace.data directory, with a thread for each task" },
	{ OPTION("format", 0, "FORMAT", store_choice, struct dump_options, format), NULL,
	  format_names },
	{ OPTION("output", 'o', "FILE", store_text, struct dump_options, path),
	  "write to this file, which only you can read (default: standard output)" },
};

static const struct option_group dump_group = {
	OPTION_GROUP("Formats", options, struct dump_options),
};

static bool write_with_provenance(const struct dump_options *given, struct view *view,
				  struct error *error)
{
	struct provenance provenance;
	bool is_written = provenance_read(&provenance, view, &given->labels, error) &&
			  formats[given->format].write_rows(view, &provenance, error);

	provenance_free(&provenance);
	return is_written;
}

static bool show_dump(struct reading *reading, struct view *view, struct error *error)
{
	const struct dump_options *given = invocation_options(reading->invocation, &dump_group);
	const struct format *format = &formats[given->format];
	const char *name = format_names[given->format];
	bool says_origin = given->says_origin || given->labels.count;

	if (says_origin && !format->write_rows)
		return fail(
			error,
			"--origin and --label go with --csv or --otlp; add one, or leave them out");
	if (given->sample_time && !format->write_samples)
		return fail(error,
			    "--sample-time goes with --flame-graph; add that, or leave it out");
	if (given->uftrace_directory && given->format != FORMAT_RAW)
		return fail(error, "--uftrace and --%s are two formats; choose one", name);
	if (given->uftrace_directory && given->path)
		return fail(error, "--uftrace names its own directory; leave out -o");
	view->is_for_programs = true;
	if (given->uftrace_directory || given->format != FORMAT_RAW)
		names_spell_for_programs(view->names);
	if (given->uftrace_directory)
		return export_uftrace(view, given->uftrace_directory, error);
	if (format->is_binary && view->out->is_terminal)
		return fail(error, "--%s is binary, and not for a terminal; add -o FILE", name);
	if (format->lacks_values)
		note_no_place_for_values(reading, name);
	if (format->write_rows)
		return says_origin ? write_with_provenance(given, view, error)
				   : format->write_rows(view, NULL, error);
	return format->write ? format->write(view, error)
			     : format->write_samples(view, given->sample_time, error);
}

static int run_dump(const struct invocation *invocation)
{
	const struct dump_options *given = invocation_options(invocation, &dump_group);

	return reading_run_into(invocation, given->path, show_dump,
				formats[given->format].is_lines && !given->uftrace_directory);
}

const struct command dump_command = {
	.name = "dump",
	.summary = "print a trace for other programs",
	.description = "Prints every call and event that the filters show. Without a format, it "
		       "prints a line for each entry and exit, task by task.",
	.groups = { &dump_group, &filter_group, &selection_group, &display_group, &shown_values_group },
	.examples = {
		{ "tracer dump --json -F main.handle", "each call of main.handle and of its callees" },
		{ "tracer dump --goid 1", "the raw steps of the main goroutine" },
		{ "tracer dump --perfetto -o trace.pftrace", "a timeline to open in Perfetto" },
		{ "tracer dump --pprof -o profile.pb.gz", "a profile for go tool pprof" },
	},
	.run = run_dump,
};
