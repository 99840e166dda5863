/* Reads a trace in every way, and aborts where the reader breaks a promise of reader.h. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "utils/base/map.h"
#include "utils/trace/filter/filter.h"
#include "utils/trace/open.h"

static inline void require(bool holds)
{
	if (!holds)
		abort();
}

static inline void touch(struct bytes bytes)
{
	volatile uint8_t ends = bytes.size ? bytes.data[0] ^ bytes.data[bytes.size - 1] : 0;

	(void)ends;
}

static inline void touch_text(const char *text)
{
	touch((struct bytes){ (const uint8_t *)text, strlen(text) + 1 });
}

static inline void check_call(void *state, const struct call *call)
{
	struct trace *trace = state;

	require(call->function && call->function <= trace_summary(trace)->functions);
	require(call->task && call->task <= trace_summary(trace)->tasks);
	require(call->start <= call->end && call->self <= call->total);
	require(call->exit <= EXIT_LOST && call->origin <= ORIGIN_UNDER_WAY);
	touch(call->args);
	touch(call->results);
	touch_text(trace_function(trace, call->function)->name);
	touch_text(trace_process(trace, trace_task(trace, call->task)->info.process)->executable);
}

static inline void check_event(void *state, uint32_t task, const struct task_event *event)
{
	struct trace *trace = state;
	uint32_t tasks = trace_summary(trace)->tasks;

	require(task && task <= tasks);
	if (event->kind == EVENT_SAMPLE)
		touch_text(trace_location(trace, event->sample.location)->function);
	require(event->kind != EVENT_CREATE || event->child <= tasks);
	if (event->kind == EVENT_TRANSFER) {
		require(event->transfer.asker <= tasks);
		touch_text(trace_text(trace, event->transfer.local));
		touch_text(trace_text(trace, event->transfer.peer));
	}
	if (event->kind == EVENT_WAIT) {
		touch_text(trace_text(trace, event->wait.peer));
		require(event->wait.waker <= tasks && event->wait.cause <= WAKE_RUNTIME);
		require(event->wait.holder <= tasks);
		for (uint32_t id = event->wait.stack; id; id = trace_location(trace, id)->caller)
			require(trace_location(trace, id)->caller < id);
		touch_text(trace_text(trace, event->wait.object_name));
		touch_text(trace_text(trace, event->wait.reason));
		touch_text(trace_location(trace, event->wait.location)->file);
	}
}

static inline void check_walk(struct trace *trace, struct walk_options options)
{
	struct trace_walk *walk = trace_walk_begin(trace, &options);
	struct map depths = { 0 };

	for (const struct step *step; (step = trace_walk_next(walk));) {
		uint64_t depth = map_get(&depths, step->task) - (step->kind == STEP_EXIT);

		require(step->depth == depth);
		map_put(&depths, step->task, depth + (step->kind == STEP_ENTRY));
		if (step->kind == STEP_EVENT)
			check_event(trace, step->task, &step->event);
		else
			check_call(trace, &step->call);
	}
	require(!depths.count);
	map_free(&depths);
	trace_walk_end(walk);
}

static inline void read_everything(const char *directory, const struct filter *filter,
				   uint8_t choice)
{
	struct error error;
	struct trace *trace = trace_open(directory, filter, &error);
	size_t count;

	if (!trace)
		return;

	const struct trace_summary *summary = trace_summary(trace);
	uint64_t middle = summary->start + (summary->end - summary->start) / 256 * choice;

	check_walk(trace, (struct walk_options){ .order = choice & 1,
						 .hidden_events = choice & 2,
						 .causes = choice & 4 });
	check_walk(trace, (struct walk_options){
				  .task = choice % 3, .from = middle, .to = middle + 2000 });
	trace_visit_calls(trace,
			  &(struct call_visitor){ (void *[]){ trace, trace }, 1 + !(choice % 8),
						  .call = check_call, .event = check_event });
	for (const struct trace_fact *fact = trace_facts(trace, &count); count--; fact++)
		touch_text(fact->value);
	for (const struct catalogue_entry *entry = trace_catalogue(trace, &count); count--; entry++)
		touch_text(entry->detail);
	touch(trace_attachment(trace, ATTACHMENT_SIGNATURE, 1));
	trace_close(trace);
}
