/* Saves the flight recorder's ring when a call was slow, a goroutine panicked or a signal asked. */
#include "utils/recording/recorder/snapshots.h"

#include "utils/base/units.h"

/* A burst of slow calls is in one snapshot, and a program that is always slow fills no disk. */
#define TIME_BETWEEN_SNAPSHOTS (250 * NS_PER_MS)
#define MAX_AUTOMATIC_SNAPSHOTS 16

/* One part in so many. */
#define COST_TOLERANCE 100

static bool add_rules(time_limit_list *limits, const char *text, enum pattern_syntax syntax,
		      struct error *error)
{
	const char *limit = strrchr(text, '>');
	pattern_list patterns = { 0 };
	uint64_t time;

	if (!limit || limit == text || !parse_time(limit + 1 + strspn(limit + 1, " "), &time) ||
	    !time)
		return fail(
			error,
			"--snapshot-on %s: write a function and a time, as in 'main.handle>50ms'",
			text);
	while (limit > text + 1 && limit[-1] == ' ')
		limit--;

	char *name = xstrndup(text, (size_t)(limit - text));
	bool is_valid = pattern_list_add(&patterns, name, syntax, error);

	vector_for_each(item, &patterns)
		vector_push(limits, (struct time_limit){ *item, time });
	vector_free(&patterns);
	free(name);
	return is_valid;
}

bool snapshots_parse(struct snapshots *snapshots, const struct record_options *options,
		     struct error *error)
{
	enum pattern_syntax syntax = PATTERN_REGEX;

	if (!pattern_syntax_parse(options->plan.match, &syntax, error))
		return false;
	vector_for_each(text, &options->snapshot_rules)
		if (!add_rules(&snapshots->limits, *text, syntax, error))
			return false;
	return true;
}

void snapshots_free(struct snapshots *snapshots)
{
	vector_for_each(limit, &snapshots->limits)
		pattern_item_free(&limit->functions);
	vector_free(&snapshots->limits);
}

void snapshots_save(struct snapshots *snapshots, const struct recording *recording,
		    struct call_builder *builder, const char *reason)
{
	const char *directory = recording->options->trace.directory;
	size_t length = strlen(directory);
	struct error error;

	while (length > 1 && directory[length - 1] == '/')
		length--;

	char *path = xasprintf("%.*s.%u", (int)length, directory, ++snapshots->count);

	/* The ring may have dropped what it was told earlier. */
	builder_write_standing_waits(builder, recording->round_time, true);
	meter_state_costs(builder_meter(builder), COST_TOLERANCE);
	trace_set_fact(recording->writer, SNAPSHOT_FACT, reason);
	if (trace_writer_snapshot(recording->writer, path, recording->round_time, &error))
		recording->options->say("saved a snapshot in %s after %s", path, reason);
	else
		recording->options->say("%s", error.message);
	trace_set_fact(recording->writer, SNAPSHOT_FACT, "the end of the recording");
	free(path);
}

void snapshots_save_when_due(struct snapshots *snapshots, const struct recording *recording,
			     struct call_builder *builder, uint64_t now)
{
	const char *incident = builder_take_incident(builder);

	if (incident)
		snapshots->wanted_after = incident;
	if (!snapshots->wanted_after || now < snapshots->next_allowed)
		return;
	snapshots_save(snapshots, recording, builder, snapshots->wanted_after);
	snapshots->wanted_after = NULL;
	snapshots->next_allowed = now + TIME_BETWEEN_SNAPSHOTS;
	if (++snapshots->automatic_count < MAX_AUTOMATIC_SNAPSHOTS)
		return;
	snapshots->next_allowed = UINT64_MAX;
	recording->options->say(
		"that was the last of %d automatic snapshots; send SIGUSR1 for more",
		MAX_AUTOMATIC_SNAPSHOTS);
}
