/* --signal: which signals do what to the recording. */
#pragma once

#include "utils/base/error.h"
#include "utils/protocol/signal_triggers.h"

/* Sets of signals, of which no two overlap. */
struct signal_triggers {
	uint64_t on, off, finish;
};

static inline uint64_t trigger_signals(const struct signal_triggers *triggers)
{
	return triggers->on | triggers->off | triggers->finish;
}

/* Adds SIGNAL@ACTION, or several with `;` between them. */
bool signal_triggers_add(struct signal_triggers *triggers, const char *text, struct error *error);

struct signal_name {
	char text[24];
};

/* As SIGUSR1, or SIGRTMIN+2. */
struct signal_name signal_name(int number);
