/* tracer probe */
#include <unistd.h>

#include "cmds/probing.h"
#include "cmds/recording.h"
#include "cmds/value_options.h"
#include "utils/recording/install/launch.h"

#define PROBE(name, letter, value, store, field)                                                   \
	OPTION(name, letter, value, store, struct live_view_options, field)

static const struct option_spec options[] = {
	{ PROBE("where", 0, "CONDITION", store_list, filters.where),
	  "only the calls with such values: 'id == 42', 'err != nil'" },
	{ PROBE("time-filter", 't', "TIME", store_text, filters.time),
	  "drop calls shorter than TIME, such as 1.5ms" },
	{ PROBE("match", 0, "regex|glob", store_text, filters.match),
	  "how to read the pattern (default: regex)" },
	{ PROBE("json", 0, NULL, store_constant, form), "print JSON Lines", .constant = LIVE_JSON },
	{ PROBE("arg-names", 0, NULL, store_flag, arg_names),
	  "show the names of arguments and results" },
	{ PROBE("full", 0, NULL, store_flag, full),
	  "show all that was recorded of values, in place of summaries" },
	{ PROBE("no-args", 0, NULL, store_flag, no_values), "hide arguments and results" },
};

static const struct option_group probe_group = {
	OPTION_GROUP("Probe", options, struct live_view_options),
};

/* No pattern starts like a path, so such a word is a program even if it is missing. */
static bool is_path(const char *word)
{
	return *word == '/' || !strncmp(word, "./", 2) || !strncmp(word, "../", 3);
}

static bool is_program(const char *word)
{
	struct error ignored;
	char *path = find_program(word, &ignored);
	bool is_found = path && !access(path, X_OK);

	free(path);
	return is_found || is_path(word);
}

/* In `probe fib ./fib` both words are programs, but only the first can be a pattern. */
static bool has_pattern_first(char *const *words, size_t count)
{
	if (count == 2 && !is_path(words[0]) && is_path(words[1]))
		return true;
	return count == 1 || (!is_program(words[0]) && is_program(words[1]));
}

static int run_probe(const struct invocation *invocation)
{
	const struct live_view_options *given = invocation_options(invocation, &probe_group);
	char **words = invocation->operands;
	size_t count = invocation->operand_count;
	const char *last = words[count - 1];

	if (count == 1 && !is_attaching(invocation)) {
		command_say("probe needs a pattern and a program, or -p PID; see 'tracer probe "
			    "--help'");
		return EXIT_FAILURE;
	}
	if (has_pattern_first(words, count))
		return probing_run(invocation, words + 1, words[0], given);
	if (*last == '-') {
		command_say("%s is not a pattern; put tracer's options before the program, and the "
			    "pattern last",
			    last);
		return EXIT_FAILURE;
	}
	words[count - 1] = NULL;
	return probing_run(invocation, words, last, given);
}

const struct command probe_command = {
	.name = "probe",
	.summary = "print each matching call as it finishes",
	.operands = "(-p PID | PROGRAM [ARG...]) PATTERN",
	.description = "Traces only the functions that match, and prints each call's end time, goroutine "
		       "or thread, duration and values. Nothing is saved.\n"
		       "The pattern may also stand before the program, unless it names a program itself.",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.runs_program = true,
	.is_program = is_program,
	.groups = { &probe_group, &target_group, &value_group },
	.examples = {
		{ "tracer probe -p 1234 main.handle", "watch the requests of a running service" },
		{ "tracer probe -p 1234 -t 50ms --json main.handle", "log the slow ones" },
		{ "tracer probe --where 'err != nil' ./server 'main.(*Store).'", "see which methods fail" },
	},
	.run = run_probe,
};
