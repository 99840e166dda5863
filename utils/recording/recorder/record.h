/* Runs or attaches to a program, and turns what its probes store into a trace. */
#pragma once

#include <sys/types.h>

#include "utils/recording/plan/planner.h"
#include "utils/recording/process/proc.h"
#include "utils/recording/recorder/signal_triggers.h"
#include "utils/trace/model/observer.h"
#include "utils/trace/write/writer.h"

enum record_clock {
	RECORD_CLOCK_AUTO, /* the processor's counter where the kernel trusts it */
	RECORD_CLOCK_MONOTONIC,
	RECORD_CLOCK_NONE,
};

struct record_options {
	char **argv; /* the program to start, or NULL to attach to `pids` */
	id_list pids;
	const char *command_line; /* tracer's own, for the trace's facts */
	const char *libmcount_path;
	struct plan_options plan;
	struct trace_writer_options trace;
	enum record_clock clock;
	uint64_t duration;	  /* in nanoseconds; 0 for as long as the program runs */
	double budget;		  /* a share of the program's processor time; 0 for none */
	unsigned workers;	  /* the recorder's threads; 0 for as many as it needs */
	text_list where;	  /* as typed; plan.values has it parsed */
	text_list labels;	  /* KEY=VALUE */
	text_list snapshot_rules; /* PATTERN>TIME */
	struct signal_triggers signals;
	const struct call_observer *observer;
	bool leaves_out_samples;
	bool leaves_stdio; /* so that a pipe ends when the program closes it */
	bool keeps_pid;	  /* the program takes over this process, and record() returns in another */
	bool keeps_trace; /* if not, only the observer sees the calls */
	void (*say)(const char *format, ...) PRINTF_LIKE(1, 2);
};

struct record_outcome {
	bool has_run; /* a trace was begun, even if it then failed */
	bool has_wait_status;
	int wait_status;
};

/* Takes over this process's signals: they go to the program, or end an attachment. */
bool record(const struct record_options *options, struct record_outcome *outcome,
	    struct error *error);
