/* Keeps each process's sockets, and writes what its goroutines send and receive. */
#pragma once

#include "utils/recording/calls/registry.h"

void take_socket_note(struct task_registry *registry, struct task *task,
		      const struct stamped_note *note);
void take_transfer_note(struct task_registry *registry, struct task *task,
			const struct stamped_note *note);
