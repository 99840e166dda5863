/* Says what was lost or left untraced, both to the user and in the trace. */
#include "utils/recording/recorder/caveats.h"

#include "utils/base/clock.h"

void store_caveats(struct recording *recording, bool is_finished)
{
	struct planner *planner = recording->planner;

	for (const char *notice;
	     planner->values && (notice = value_planner_next_notice(planner->values, is_finished));)
		planner_add_caveat(planner, "%s", notice);
	for (; recording->caveats_stored < planner->caveats.count; recording->caveats_stored++) {
		const struct caveat *caveat = &planner->caveats.items[recording->caveats_stored];

		if (caveat->is_gap)
			trace_add_gap(recording->writer, caveat->sentence, &caveat->names);
		else
			trace_add_caveat(recording->writer, caveat->sentence);
		recording->options->say("%s", caveat->sentence);
	}
}

/* A longer one is worth a word, though it is left out of the times. */
#define NOTABLE_STALL NS_PER_SECOND

static void note_drops(struct planner *planner, const struct shortfalls *shortfalls, uint32_t news)
{
	unsigned long long records = shortfalls->lost.records + shortfalls->unowned_losses;
	unsigned long long events = shortfalls->lost.events;
	struct buffer text = { 0 };

	if (!records && !events)
		return;
	buffer_printf(&text, "%llu %s were dropped", records ? records : events,
		      records ? "records" : "events");
	if (news & NEWS_DROPPED_IN_SANDBOX)
		buffer_add_text(&text, ", since the program may be in a seccomp sandbox that keeps "
				       "tracer from following its threads, children or signal "
				       "handlers");
	else
		buffer_add_text(&text, " because the buffers were full; trace fewer functions, or "
				       "use --budget");
	planner_add_caveat(planner, "%s", buffer_text(&text));
	if (records && events)
		planner_add_caveat(planner, "%llu events, such as waits, were dropped too", events);
	if (shortfalls->unowned_losses)
		planner_add_caveat(planner,
				   "of those records, %llu could not be put down to a goroutine or "
				   "thread",
				   (unsigned long long)shortfalls->unowned_losses);
	buffer_free(&text);
}

void note_losses(const struct recording *recording, const struct shortfalls *shortfalls,
		 uint64_t lost_switches)
{
	const struct channel *channel = &recording->channel;
	struct planner *planner = recording->planner;
	uint32_t news = channel->is_damaged ? 0 : channel->session->news;

	if (channel->is_damaged)
		planner_add_caveat(planner,
				   "the program overwrote tracer's buffers after %.3f s; "
				   "nothing later was recorded",
				   (double)(recording->round_time - recording->start) /
					   NS_PER_SECOND);
	if (!channel->is_damaged)
		note_drops(planner, shortfalls, news);
	if (shortfalls->stalls.longest >= NOTABLE_STALL)
		planner_add_caveat(planner,
				   "tracer held the program for up to %.1f s at a time, while the "
				   "recorder was stopped or behind; that is no function's time",
				   (double)shortfalls->stalls.longest / NS_PER_SECOND);
	if (news & NEWS_VALUES_UNREAD)
		planner_add_caveat(
			planner,
			"some values show as unreadable only because the program may be in "
			"a seccomp sandbox that forbids process_vm_readv");
	if (news & NEWS_SOCKETS_UNNAMED)
		planner_add_caveat(planner,
				   "some connections are neither named nor joined, because the "
				   "program may be in a seccomp sandbox that forbids getpeername");
	if (news & NEWS_CLOCK_FORBIDDEN)
		planner_add_caveat(
			planner, "a process forbade itself to read the clock, as seccomp's strict "
				 "mode does, and was not traced from then on");
	if (shortfalls->has_unexplained_ends)
		planner_add_caveat(
			planner,
			"the program switched stacks or left calls by means of its own, as "
			"fibers do; the calls marked lost may have returned later, and the "
			"nesting around them is uncertain");
	if (lost_switches)
		planner_add_caveat(planner,
				   "the kernel dropped %llu context switches and samples, so some "
				   "waits count as running",
				   (unsigned long long)lost_switches);
	if (recording->installer.is_starting)
		planner_add_caveat(planner, "the program ended before it could be traced");
}
