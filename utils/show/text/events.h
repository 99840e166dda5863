/* Puts a task's events into words. The text is not yet safe for a terminal. */
#pragma once

#include "utils/show/text/view.h"

/* "go: started goroutine 7", "12.3 ms chan receive, woken by goroutine 5 in main.produce" */
void describe_event(const struct view *view, uint32_t task, const struct task_event *event,
		    struct buffer *text);

/* " at main.go:12", or nothing where the line is unknown. */
void describe_location(const struct trace *trace, uint32_t location, struct buffer *text);

/* " for 127.0.0.1:8001", or nothing for 0. */
void describe_peer(const struct trace *trace, uint32_t peer, struct buffer *text);

/* ", started by main.serve at main.go:30", as far as that is known. */
void describe_start(const struct view *view, uint32_t task, struct buffer *text);

/* "a timer", "the network"; NULL for WAKE_NONE and WAKE_TASK. */
const char *wake_cause_words(enum wake_cause cause);

/* How long it took, or 0. */
uint64_t event_duration(const struct task_event *event);

/*
 * The runtime's own goroutines, and whatever is not traced, wait all the time. The last parameter
 * asks for the events that lie outside any call, but for the runtime's.
 */
bool event_is_clutter(const struct view *view, const struct step *step, bool outside_calls_too);

/* A sentence to free, if -E asks for events that the trace was recorded without; or NULL. */
char *describe_missing_events(const struct view *view);
