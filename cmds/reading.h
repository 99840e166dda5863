/* What all reading commands do around their view: open traces and output, and say the caveats. */
#pragma once

#include "cmds/command.h"
#include "utils/show/analysis/where.h"
#include "utils/show/text/view.h"

/* How calls are spelled: --srcline, --demangle, --arg-names, --no-args. */
extern const struct option_group display_group;

struct reading {
	const struct invocation *invocation;
	struct output out;
	struct filter *filter;	/* as given */
	struct filter *applied; /* less what the recording has applied already */
	struct where *where;	/* stands in for `applied` where --where was given */
	VECTOR(struct view *) views;
	struct filter *no_filter; /* for `whole` */
	struct view *whole;
	struct filter *operand; /* what reading_find_operand() looked for */
	bool says_every_caveat, has_noted_doubts;
};

/* Opens another trace, which is closed with the rest. */
struct view *reading_open(struct reading *reading, const char *directory, struct error *error);

/* Refuses a value that none of the traces has. One that lacks it gets a note. */
bool reading_check_value(const struct reading *reading, const char *option, const char *path,
			 struct error *error);

/* For a view that shows its notes itself: adds those on --where, once its calls have been read. */
void reading_note_doubts(struct reading *reading);

/* Closes the trace opened last, whose caveats are then not said. */
void reading_close_last(struct reading *reading);

/*
 * The trace of `view` once more, with all but the runtime's noise shown. At most once.
 * With `keeps_dropping`, what -N and -H name stays out.
 */
struct view *reading_reopen_unfiltered(struct reading *reading, const struct view *view,
				       bool keeps_dropping, struct error *error);

/* Which functions the first operand names, by id, for the caller to free; NULL if none. */
bool *reading_find_operand(struct reading *reading, struct view *view, struct error *error);

/* Prints `view`, which is the first trace. */
typedef bool reading_job(struct reading *reading, struct view *view, struct error *error);

/* Returns the exit status, as do those below. Refuses a second -d. A suite's traces take turns. */
int reading_run(const struct invocation *invocation, reading_job *job);

/*
 * Writes to `path`, unless that is NULL or "-": for its owner only, as values may be secrets.
 * Refuses a suite, unless the outputs for its traces can be joined end to end.
 */
int reading_run_into(const struct invocation *invocation, const char *path, reading_job *job,
		     bool can_be_joined);

/* Opens every -d, and then `last` unless that is NULL. */
int reading_run_several(const struct invocation *invocation, const char *last, reading_job *job);

/* For a trace that this very command recorded, under its filters. */
int reading_run_recorded(const struct invocation *invocation, const char *directory,
			 reading_job *job);
