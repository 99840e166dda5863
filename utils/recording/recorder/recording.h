/* What every part of the recorder knows of the recording. */
#pragma once

#include "utils/recording/install/installer.h"
#include "utils/recording/recorder/record.h"

struct recording {
	const struct record_options *options;
	struct planner *planner;
	struct installer installer;
	struct channel channel;
	struct trace_writer *writer;
	pid_t pid; /* of the program */
	uint64_t start;
	uint64_t round_time; /* when the latest round of records began */
	size_t caveats_stored;
};
