/* What the agent does at functions of libc, libgcc and Go's runtime. */
#pragma once

#include "libmcount/threads.h"

#pragma GCC visibility push(hidden)

void run_libc_hook(enum hook hook, const struct registers *registers, struct writing *writing);
void run_go_hook(enum hook hook, const struct registers *registers, const struct writing *writing);

/* True if the signal was the agent's own, and the runtime's handler must not see it. */
bool on_signal(const struct registers *registers);
void on_preempt_return(const struct registers *registers);

/* Blocks until the recorder has done what was asked, and obeys its orders meanwhile. */
void ask_recorder(enum request request);

#pragma GCC visibility pop
