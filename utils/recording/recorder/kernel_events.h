/* Asks the kernel for the program's context switches, and for what -E names. */
#pragma once

#include "utils/recording/process/switches.h"
#include "utils/recording/recorder/recording.h"

struct kernel_events {
	struct switch_source source;
	uint8_t wanted; /* the set that -E asks for */
	bool has_tried;
};

/* Does nothing until the program has an image in C or C++, and nothing after that. */
void kernel_events_start(struct kernel_events *events, const struct recording *recording);
