/* Saves the flight recorder's ring when a call was slow, a goroutine panicked or a signal asked. */
#include "utils/recording/recorder/recorder.h"
#include "utils/recording/recorder/signals.h"

/* A burst of slow calls is in one snapshot, and a program that is always slow fills no disk. */
#define TIME_BETWEEN_SNAPSHOTS (250 * NS_PER_MS)
#define MAX_AUTOMATIC_SNAPSHOTS 16

static bool add_rules(struct recorder *recorder, const char *text, enum pattern_syntax syntax,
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
		vector_push(&recorder->snapshot_rules, (struct snapshot_rule){ *item, time });
	vector_free(&patterns);
	free(name);
	return is_valid;
}

bool snapshot_rules_parse(struct recorder *recorder, struct error *error)
{
	enum pattern_syntax syntax = PATTERN_REGEX;

	if (!pattern_syntax_parse(recorder->options->plan.match, &syntax, error))
		return false;
	vector_for_each(text, &recorder->options->snapshot_rules)
		if (!add_rules(recorder, *text, syntax, error))
			return false;
	return true;
}

static void save(struct recorder *recorder, const char *reason)
{
	const char *directory = recorder->options->trace.directory;
	size_t length = strlen(directory);
	struct error error;

	while (length > 1 && directory[length - 1] == '/')
		length--;

	char *path = xasprintf("%.*s.%u", (int)length, directory, ++recorder->snapshot_count);

	trace_set_fact(recorder->writer, "snapshot after", reason);
	if (trace_writer_snapshot(recorder->writer, path, recorder->round_time, &error))
		recorder->options->say("saved a snapshot in %s after %s", path, reason);
	else
		recorder->options->say("%s", error.message);
	trace_set_fact(recorder->writer, "snapshot after", "the end of the recording");
	free(path);
}

void snapshot_if_wanted(struct recorder *recorder, uint64_t now)
{
	if (signals_take_snapshot_request()) {
		streams_drain(recorder);
		save(recorder, "a signal");
	}
	if (!recorder->snapshot_reason || now < recorder->next_snapshot)
		return;
	save(recorder, recorder->snapshot_reason);
	recorder->snapshot_reason = NULL;
	recorder->next_snapshot = now + TIME_BETWEEN_SNAPSHOTS;
	if (++recorder->automatic_snapshots < MAX_AUTOMATIC_SNAPSHOTS)
		return;
	recorder->next_snapshot = UINT64_MAX;
	recorder->options->say("that was the last of %d automatic snapshots; send SIGUSR1 for more",
			       MAX_AUTOMATIC_SNAPSHOTS);
}
