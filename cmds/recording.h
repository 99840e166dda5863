/* What the commands that record share: their options, and running a recording. */
#pragma once

#include "cmds/command.h"
#include "utils/recording/recorder/record.h"

/* -P, -U, -l and --force */
extern const struct option_group patch_group;

/* -p, --duration, --budget and --clock */
extern const struct option_group target_group;

/* --signal and --keep-pid */
extern const struct option_group control_group;

/* uint64_t nanoseconds, not 0; a bare number counts seconds. */
option_store store_seconds;

/* uint64_t */
option_store store_pid;

#define DEFAULT_MAX_SIZE ((uint64_t)8 << 30)

struct plan_options given_patches(const struct invocation *invocation);

/* True if any option of target_group was given. */
bool has_target_options(const struct invocation *invocation);

/* True if -p was given. */
bool is_attaching(const struct invocation *invocation);

/* Takes in patch_group, target_group, filter_group and value_group. `argv` may be empty. */
bool recording_options(const struct invocation *invocation, char **argv,
		       struct record_options *options, struct error *error);

/*
 * An attached process must be restored even if tracer is killed, so a second process does the work.
 * This returns in that one; the first waits for it, passes signals on, and exits as it does.
 */
void become_guarded_worker(const struct record_options *options);

/* Of what waitpid() gave. */
int shell_status(int wait_status);

/* Says any error. Returns the program's exit status, as a shell reports it, or tracer's failure. */
int recording_run(const struct record_options *options, bool *has_run);

/* A private directory for a trace that is not kept. The caller frees the trace's path. */
char *temporary_trace_create(struct error *error);
void temporary_trace_remove(char *directory);

/* For `record`, whose --where the probes obey. After recording_options(). */
bool recording_add_where(const text_list *texts, struct record_options *options,
			 struct error *error);
