/* Finds out which of tracer's system calls a process's seccomp filters would punish. */
#pragma once

#include "utils/recording/process/tracee.h"

/* By the filters that tracer itself is under, and so every program that it starts. */
call_set calls_forbidden_to_children(void);

/*
 * Sets the target's forbidden calls, for a running process that is not held. Fails where they
 * cannot be found out without a risk to it.
 */
bool sandbox_examine(struct tracee *tracee, struct error *error);

/* Fails if the process has added a filter since it was examined. */
bool sandbox_is_unchanged(const struct tracee *tracee, struct error *error);

/* In rehearsal.c: tries each call in a copy of the held process. False if none could be made. */
bool rehearse_calls(struct tracee *tracee, call_set *forbidden);

enum filter_remains {
	REMAINS_NONE,
	REMAINS_REFUSE, /* of filters that at worst make a call fail */
	REMAINS_KILL,
};

/* In filter_remains.c: a program that made its own filter mostly still has it in memory. */
enum filter_remains find_filter_remains(struct tracee *tracee);
