/* Prints what a trace says about its machine and its program. */
#include "utils/show/text/info.h"

#include <inttypes.h>

#include "utils/show/text/tasks.h"

enum {
	MAX_LISTED_TASKS = 16
};

/* The recorder's other facts are about the process. */
static const char *const system_keys[] = {
	"program version", "recorded on", "cmdline",	    "cpu info", "number of cpus",
	"memory info",	   "system load", "kernel version", "hostname", "distro",
};

static bool is_about_system(const char *key)
{
	for (size_t i = 0; i < COUNT_OF(system_keys); i++)
		if (!strcmp(key, system_keys[i]))
			return true;
	return false;
}

static void print_title(struct output *out, const char *title)
{
	output_printf(out, "# %s\n", title);
	output_text(out, "# ");
	output_repeat(out, '=', strlen(title));
	output_char(out, '\n');
}

static void print_key(struct output *out, const char *key)
{
	output_printf(out, "# %-20s: ", key);
}

static void print_line(struct output *out, const char *key, const char *value)
{
	if (!value || !*value)
		return;
	print_key(out, key);
	output_printf(out, "%s\n", value);
}

static void print_count(struct output *out, const char *key, uint64_t count)
{
	print_key(out, key);
	output_printf(out, "%" PRIu64 "\n", count);
}

/* For what the trace itself can tell where the recorder left no fact. */
static void print_unless_stated(const struct view *view, const char *key, const char *value)
{
	if (!trace_fact(view->trace, key))
		print_line(view->out, key, value);
}

static void print_tasks(const struct view *view)
{
	uint32_t count = trace_summary(view->trace)->tasks;

	print_count(view->out, "number of tasks", count);
	print_key(view->out, "task list");
	for (uint32_t id = 1; id <= MIN(count, MAX_LISTED_TASKS); id++)
		output_printf(view->out, "%s%" PRIu64 "(%s)", id > 1 ? ", " : "",
			      task_number(trace_task(view->trace, id)), task_name(view, id, NULL));
	output_text(view->out, count > MAX_LISTED_TASKS ? ", ... (see --task)\n" : "\n");
}

static void print_process(const struct view *view)
{
	static const char *const languages[] = {
		[RUNTIME_C] = "C or C++",
		[RUNTIME_GCCGO] = "Go (gccgo)",
		[RUNTIME_GC] = "Go (gc)",
	};
	const struct process_info *process = trace_process(view->trace, 1);
	size_t count;
	const struct trace_fact *facts = trace_facts(view->trace, &count);

	print_title(view->out, "process information");
	print_tasks(view);
	print_unless_stated(view, "exe image", process->executable);
	print_unless_stated(view, "build id", process->build_id);
	print_unless_stated(view, "language", languages[process->runtime]);
	for (size_t i = 0; i < count; i++)
		if (!is_about_system(facts[i].key))
			print_line(view->out, facts[i].key, facts[i].value);
}

static void print_contents(const struct view *view)
{
	const struct trace_summary *summary = trace_summary(view->trace);
	struct output *out = view->out;

	print_title(out, "trace information");
	print_count(out, "format version", summary->version);
	print_line(out, "complete", summary->complete ? "yes" : "no");
	print_line(out, "time covered",
		   summary->untimed ? "not timed" : brief_time(summary->end - summary->start).text);
	print_count(out, "program images", summary->processes);
	print_count(out, "calls", summary->calls);
	if (!summary->size)
		return;
	print_key(out, "size on disk");
	output_printf(out, "%" PRIu64 " bytes", summary->size);
	if (summary->calls)
		output_printf(out, " (%.2f per call)",
			      (double)summary->size / (double)summary->calls);
	output_char(out, '\n');
}

void info_print(struct view *view)
{
	print_title(view->out, "system information");
	for (size_t i = 0; i < COUNT_OF(system_keys); i++)
		print_line(view->out, system_keys[i], trace_fact(view->trace, system_keys[i]));
	output_text(view->out, "#\n");
	print_process(view);
	output_text(view->out, "#\n");
	print_contents(view);
	output_char(view->out, '\n');
}

void info_print_symbols(struct view *view)
{
	output_text(view->out, "Symbols\n=======\n");
	for (size_t id = 1; id <= trace_summary(view->trace)->functions; id++) {
		const struct function_info *function = trace_function(view->trace, id);

		output_printf(view->out, "[%2zu] 0x%" PRIx64 ": %s (size: %" PRIu32 ") in %s\n", id,
			      function->address, names_text(view->names, id), function->size,
			      function->module);
	}
}
