/*
 * Nothing in a signal says whether it was sent to tracer alone, or to its whole process group or
 * service and so to the program as well. The witness tells: it is a process beside the two, which
 * passes tracer's signals on unless it got them too. It is a program of its own, so that whoever
 * signals tracer by name or by file does not hit it.
 */
#pragma once

#include <signal.h>
#include <stdint.h>

#define WITNESS_NAME "signal-witness"

/* What tracer writes to the witness's standard input. */
struct witness_request {
	int number;
	pid_t sender;
	uint64_t time;
};

/* Where no witness can be had, every signal is passed on. */
void witness_start(pid_t program);
void witness_stop(void);

/* May be called by a signal handler. */
void witness_pass_on(pid_t program, const siginfo_t *info);
