/* The options and commands of uftrace that tracer lacks, so that each is refused by name. */
#pragma once

struct uftrace_feature {
	const char *name;
	char letter;
	const char *advice;
};

/* By long name or, where that is NULL, by letter. NULL if uftrace has no such thing. */
const struct uftrace_feature *uftrace_only_option(const char *name, char letter);
const struct uftrace_feature *uftrace_only_command(const char *name);
