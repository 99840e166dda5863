/* --go: has the go command build a program for tracing, and run it under tracer. */
#pragma once

#include "cmds/command.h"

struct go_options {
	bool runs_go;
	const char
		*into; /* in the tracer that go starts: record into this directory, and no more */
};

extern const struct option_group go_group;

const struct go_options *go_options(const struct invocation *invocation);

/* What it runs is recorded into `directory`. Returns the go command's exit status. */
int go_command_run(const struct invocation *invocation, const char *directory);
