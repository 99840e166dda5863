/* The options that every command takes. */
#include "cmds/common_options.h"

#include <string.h>

static const char *const color_choices[] = { "auto", "yes", "no", NULL };

static bool store_color(const struct option_spec *option, const char *value, void *field,
			struct error *error)
{
	static const char *const synonyms[][2] = {
		{ "on", "yes" }, { "always", "yes" }, { "true", "yes" }, { "1", "yes" },
		{ "off", "no" }, { "never", "no" },   { "false", "no" }, { "0", "no" },
	};

	for (size_t i = 0; i < COUNT_OF(synonyms); i++)
		if (!strcmp(value, synonyms[i][0]))
			value = synonyms[i][1];
	return store_choice(option, value, field, error);
}

#define COMMON(name, letter, value, store, field)                                                  \
	OPTION(name, letter, value, store, struct common_options, field)

static const struct option_spec options[] = {
	{ COMMON("data", 'd', "DIR", store_list, directories),
	  "the trace directory (default: " DEFAULT_DIRECTORY ")" },
	{ COMMON("color", 0, "WHEN", store_color, color),
	  "colour the output; auto means on a terminal", color_choices },
	{ COMMON("no-pager", 0, NULL, store_flag, no_pager), "do not page the output" },
	{ COMMON("no-event", 0, NULL, store_flag, no_event),
	  "leave out goroutine starts, waits and pauses" },
	{ COMMON("list-event", 0, NULL, store_flag, list_event), "list the events that -E takes" },
	{ COMMON("libmcount-path", 0, "DIR", store_text, libmcount_path),
	  "look for libmcount.so here" },
	{ COMMON("library-path", 0, "DIR", store_text, libmcount_path) },
	{ COMMON("with-syms", 0, "DIR", store_text, symbol_folder),
	  "name the functions of stripped files from unstripped copies, .sym files or a trace in "
	  "DIR" },
	/* The parser reads the file in this option's place, so there is nothing to store. */
	{ .name = "opt-file", .value_name = "FILE", .help = "read more options from FILE" },
	{ COMMON("verbose", 'v', NULL, store_flag, verbose), "say more about what tracer does" },
	{ COMMON("debug", 0, NULL, store_flag, verbose) },
	{ COMMON("help", 'h', NULL, store_flag, help), "show this help" },
	{ COMMON("usage", '?', NULL, store_flag, help) },
	{ COMMON("version", 'V', NULL, store_flag, version), "show tracer's version" },
};

const struct option_group common_group = {
	OPTION_GROUP("Common options", options, struct common_options),
};

const struct common_options *common_options(const struct invocation *invocation)
{
	return invocation_options(invocation, &common_group);
}

const char *trace_directory(const struct invocation *invocation)
{
	const text_list *given = &common_options(invocation)->directories;

	return given->count ? *vector_last(given) : DEFAULT_DIRECTORY;
}
