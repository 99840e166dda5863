/* The kernel's events that -E can ask for, under uftrace's names. */
#pragma once

#include <stdint.h>

#include "utils/trace/filter/pattern.h"

enum kernel_event {
	KERNEL_SWITCH = 1 << 0,
	KERNEL_TASK_NEW = 1 << 1,
	KERNEL_TASK_EXIT = 1 << 2,
	KERNEL_TASK_NAME = 1 << 3,
};

#define KERNEL_TASK_EVENTS (KERNEL_TASK_NEW | KERNEL_TASK_EXIT | KERNEL_TASK_NAME)

struct kernel_event_name {
	const char *name, *meaning;
	enum kernel_event event;
};

/* Ends with a NULL name. */
extern const struct kernel_event_name kernel_event_names[];

const char *kernel_event_name(enum kernel_event event);

/* Adds to the set what each "PATTERN[;...]" matches. One that matches nothing is refused. */
bool kernel_events_parse(const text_list *texts, enum pattern_syntax syntax, uint8_t *events,
			 struct error *error);
