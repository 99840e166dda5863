/* The recorder's main loop. */
#pragma once

#include "utils/recording/recorder/recorder.h"

struct program_end {
	bool has_ended, has_wait_status;
	int wait_status;
	struct rusage usage;
	uint64_t time;
};

/*
 * Records until the program and its traced descendants have ended, or something else ends the
 * recording. False if the program could not be prepared.
 */
bool watch_program(struct recorder *recorder, struct program_end *end, struct error *error);

/* Reads what is left, and ends every process. */
void watch_finish(struct recorder *recorder, const struct program_end *end);

/* Stores the planner's new caveats in the trace. */
void store_caveats(struct recorder *recorder, bool is_finished);

/* Puts /dev/null in place of a standard stream, so that a pipe ends when the program closes it. */
void leave_stream(int stream);

/* Under --keep-pid: commands that wait for the trace to be finished wait no longer. */
void release_next_command(struct recorder *recorder);

/* For a started program that outlasts the recording. While it is stopped, so is tracer. */
bool wait_for_program(struct recorder *recorder, struct program_end *end);
