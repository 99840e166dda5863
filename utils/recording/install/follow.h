/* Follows a thread through exec, and prepares the new program before its first instruction. */
#pragma once

#include "utils/recording/install/installer.h"
#include "utils/recording/process/tracee.h"

/*
 * The thread is held, and is about to call exec; it is released afterwards. An exec that fails is
 * no error. With `caller`, the thread is waiting in its agent and is dismissed first.
 */
bool follow_exec(struct installer *installer, struct held_thread *thread, struct caller *caller,
		 struct error *error);

/* Does what an agent asked for. */
bool serve_request(struct installer *installer, struct caller *caller, struct error *error);

/* True for a file that would lose its privileges under ptrace or LD_PRELOAD. */
bool gains_privileges(const char *path);
