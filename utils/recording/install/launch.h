/* Starts the program to be traced. */
#pragma once

#include <signal.h>

#include "utils/recording/install/installer.h"

struct launch {
	char **argv;
	char *path;		/* of argv[0] */
	struct plan_file *file; /* NULL for a script */
	pid_t pid;
	bool keeps_pid;	    /* the program takes over this process, and is no child */
	int end_descriptor; /* if so, its pidfd */
	/* Optional: called while the process is one thread, and not yet the program. */
	void (*before_exec)(void *context, pid_t pid);
	void *context;
	/* What tracer itself inherited, and has changed since. */
	sigset_t signal_mask, ignored_signals;
};

/* On PATH, or else in the current directory. The caller frees it. */
char *find_program(const char *name, struct error *error);

/* Finds the program, and refuses it if it cannot be traced. Nothing is started or written. */
bool launch_check(struct launch *launch, struct planner *planner, struct error *error);

/* Call it before any signal's disposition is changed. */
void launch_save_signals(struct launch *launch);

/* With `keeps_pid`, this returns in another process once there is one. */
bool launch_start(struct launch *launch, struct installer *installer, struct error *error);
