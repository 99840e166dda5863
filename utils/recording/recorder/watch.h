/* The recorder's main loop. */
#pragma once

#include <sys/resource.h>

#include "utils/recording/drain/drain.h"
#include "utils/recording/process/answers.h"
#include "utils/recording/recorder/budget.h"
#include "utils/recording/recorder/job_control.h"
#include "utils/recording/recorder/kernel_events.h"
#include "utils/recording/recorder/sampling.h"
#include "utils/recording/recorder/snapshots.h"
#include "utils/recording/recorder/switching.h"

struct program_end {
	bool has_ended, has_wait_status;
	int wait_status;
	struct rusage usage;
	uint64_t time;
};

/* Descriptors under --keep-pid, and otherwise -1. */
struct kept_pid {
	int program; /* tells when it has ended */
	int mark;    /* makes the next command wait for the trace */
};

/* The parts that the loop drives. Records pass from the drain to the builder to the writer. */
struct recorder {
	struct recording recording;
	struct timeline timeline;
	struct workers *workers;
	struct drain *drain;
	struct call_builder *builder;
	struct kernel_events kernel_events;
	struct switching switching;
	struct snapshots snapshots;
	struct budget budget;
	struct sampling sampling;
	struct answerer answerer;
	struct job job; /* if the program is a child */
	struct kept_pid kept;
};

/*
 * Records until the program and its traced descendants have ended, or something else ends the
 * recording. False if the program could not be prepared.
 */
bool watch_program(struct recorder *recorder, struct program_end *end, struct error *error);

/* Reads what is left, and ends every process. */
void watch_finish(struct recorder *recorder, const struct program_end *end);

/* Under --keep-pid: commands that wait for the trace to be finished wait no longer. */
void release_next_command(struct recorder *recorder);

/* For a started program that outlasts the recording. While it is stopped, so is tracer. */
bool wait_for_program(struct recorder *recorder, struct program_end *end);
