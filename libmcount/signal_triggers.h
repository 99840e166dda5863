/* Tells the recorder of the signals that --signal names, and keeps them from ending the program. */
#pragma once

#include "libmcount/agent.h"

#pragma GCC visibility push(hidden)

/* At libc's sigaction. It may change the arguments, so that the agent's handler stays in front. */
void before_sigaction(struct registers *registers);

/* At the runtime's side of os/signal's Notify and Stop. */
void note_go_listener(uint32_t number, bool is_listening);

/* At the Go runtime's handler. True if the runtime must not see the signal. */
bool take_go_trigger(int number, const siginfo_t *info);

#pragma GCC visibility pop
