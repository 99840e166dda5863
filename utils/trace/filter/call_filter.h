/*
 * Applies a filter to each task's calls and events as they come. The writer stores what passes,
 * and the reader shows it. A call whose fate is not known yet, as under -t or -C, is held back.
 */
#pragma once

#include "utils/trace/filter/filter.h"

struct call_filter;
struct filtered_task;

/* Gets the entries that were held, and all events, each task's in order. `owner` is the task's. */
struct filter_output {
	void (*entry)(void *owner, uint64_t time, uint32_t function, enum call_origin origin,
		      struct bytes values);
	void (*event)(void *owner, const struct task_event *event, bool hidden, uint64_t label);
	void (*caveat)(void *owner, const char *sentence);
};

struct call_filter *call_filter_create(const struct filter *filter, struct filter_output output);
void call_filter_free(struct call_filter *stage);

/* Functions count from 1, in the order in which they are added. */
void call_filter_add_function(struct call_filter *stage, const struct function_info *function);

/* As a trace_on or trace_off trigger at `time`. */
void call_filter_switch(struct call_filter *stage, uint64_t time, bool on);

/* An -F function outside of any other is then one only if its call passes the test. */
void call_filter_test_selection(struct call_filter *stage,
				bool (*test)(void *context, uint32_t function, struct bytes args),
				void *context);

/* True if it is just -F, or less, so that it passes all within a call that it has passed. */
bool call_filter_only_selects(const struct call_filter *stage);

/* True if it does so now, and need not see whole calls. Sets how many returns that lasts for. */
bool call_filter_passes_all(const struct filtered_task *task, size_t *returns);

struct filtered_task *call_filter_begin_task(struct call_filter *stage, uint32_t id,
					     uint32_t parent, void *owner);
void call_filter_end_task(struct filtered_task *task);

/* Whether --follow would add a task that this one started now. */
bool call_filter_is_inside(const struct filtered_task *task);

/* As if such a one had started it. */
void call_filter_follow(struct filtered_task *task);

/* Has the next call_filter_enter() count as within an -F function. */
void call_filter_take_next_call(struct filtered_task *task);

/* Whether a call entered now would be shown, if it lasted long enough. */
bool call_filter_would_admit(const struct filtered_task *task, uint32_t function);

/* Each is true if the entry or exit passes at once. The caller then outputs it itself. */
bool call_filter_enter(struct filtered_task *task, uint64_t time, uint32_t function,
		       enum call_origin origin, struct bytes values);

/* Also counts the calls hidden within this one, but not those within its callees that passed. */
bool call_filter_exit(struct filtered_task *task, uint64_t time, uint64_t *hidden_calls);

/* An entry to `function`, or with 0 the return of the innermost call. */
struct call_step {
	uint64_t time;
	uint32_t function;
	uint64_t hidden_calls; /* set in a return that passes */
};

/* The same for several. Returns how many it took, and moves those that `passed` to the front. */
size_t call_filter_steps(struct filtered_task *task, struct call_step *steps, size_t count,
			 size_t *passed);

/* `label` comes out with the event. */
void call_filter_event(struct filtered_task *task, const struct task_event *event, bool hidden,
		       uint64_t label);

/* Lets out the open calls that have lasted long enough by `time`. */
void call_filter_catch_up(struct filtered_task *task, uint64_t time);

size_t call_filter_open_calls(const struct filtered_task *task);
bool call_filter_is_holding(const struct filtered_task *task);
