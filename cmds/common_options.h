/* The options that every command takes. */
#pragma once

#include "cmds/command.h"
#include "utils/show/text/output.h"

#define DEFAULT_DIRECTORY "tracer.data"

struct common_options {
	text_list directories; /* as given; see trace_directory() */
	enum color_choice color;
	const char *libmcount_path, *symbol_folder;
	bool no_pager, no_event, verbose, help, version, list_event;
};

extern const struct option_group common_group;

const struct common_options *common_options(const struct invocation *invocation);

/* The last -d, or the default. */
const char *trace_directory(const struct invocation *invocation);
