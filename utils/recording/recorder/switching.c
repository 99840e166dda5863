/* Switches the recording on and off, or ends it, at the moments when signals asked for that. */
#include "utils/recording/recorder/switching.h"

#include <inttypes.h>

#include "utils/recording/recorder/signals.h"
#include "utils/trace/filter/filter.h"

#define LISTED_SWITCHES 16

struct arrival {
	uint64_t time;
	int number;
};

typedef VECTOR(struct arrival) arrival_list;

/* The stamps are times already if there is no timeline. */
static void empty_log(const struct recording *recording, struct signal_log *log,
		      const struct timeline *timeline, arrival_list *arrivals)
{
	if (!atomic_exchange(&log->has_news, false))
		return;
	for (struct logged_signal *slot = log->slots; slot < log->slots + SIGNAL_LOG_SLOTS;
	     slot++) {
		uint32_t number = slot->number;

		if (!number || number == SLOT_BEING_FILLED)
			continue;

		uint64_t time = timeline ? timeline_time(timeline, slot->stamp) : slot->stamp;

		slot->number = 0;
		if (signal_is_in(trigger_signals(&recording->options->signals), number))
			vector_push(arrivals, (struct arrival){ time, (int)number });
	}
	futex_wake_all(&log->has_news);
}

static int compare_arrivals(const void *left, const void *right)
{
	const struct arrival *a = left;
	const struct arrival *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

static double seconds_into(const struct recording *recording, uint64_t time)
{
	return (double)(MAX(time, recording->start) - recording->start) / NS_PER_SECOND;
}

static void note_switch(struct switching *switching, const struct recording *recording,
			struct arrival arrival, bool is_on)
{
	/* One sending may be seen by several processes. Only a -T gives a repeat any effect. */
	if (arrival.number == switching->last_signal &&
	    !filter_has_switches(recording->options->trace.filter))
		return;
	switching->last_signal = arrival.number;
	if (++switching->count <= LISTED_SWITCHES)
		buffer_printf(&switching->history, "%s%s after %.6f s (%s)",
			      switching->history.size ? ", " : "", is_on ? "on" : "off",
			      seconds_into(recording, arrival.time),
			      signal_name(arrival.number).text);
	planner_add_caveat(recording->planner,
			   "a signal switched tracing, and calls that began while it was off are "
			   "not in the trace; `tracer info` says when");
}

static void store_history(struct switching *switching, const struct recording *recording)
{
	struct buffer text = { 0 };

	buffer_printf(&text, "%s", buffer_text(&switching->history));
	if (switching->count > LISTED_SWITCHES)
		buffer_printf(&text, ", and %" PRIu64 " more", switching->count - LISTED_SWITCHES);
	trace_set_fact(recording->writer, "switched", buffer_text(&text));
	buffer_free(&text);
}

static void obey(struct switching *switching, const struct recording *recording,
		 struct arrival arrival)
{
	const struct signal_triggers *triggers = &recording->options->signals;
	bool is_on = triggers->on & SIGNAL_BIT(arrival.number);

	if (triggers->finish & SIGNAL_BIT(arrival.number)) {
		switching->end = arrival.time;
		planner_add_caveat(recording->planner, "%s ended the recording after %.3f s",
				   signal_name(arrival.number).text,
				   seconds_into(recording, arrival.time));
		return;
	}
	trace_writer_switch(recording->writer, arrival.time, is_on);
	note_switch(switching, recording, arrival, is_on);
}

void switching_take_signals(struct switching *switching, const struct recording *recording,
			    const struct timeline *timeline)
{
	uint64_t earlier_count = switching->count;
	arrival_list arrivals = { 0 };

	if (!trigger_signals(&recording->options->signals))
		return;
	if (!recording->channel.is_damaged)
		empty_log(recording, &recording->channel.session->signals, timeline, &arrivals);
	empty_log(recording, signals_own_triggers(), NULL, &arrivals);
	vector_sort(&arrivals, compare_arrivals);
	vector_for_each(arrival, &arrivals)
		if (switching->end == UINT64_MAX)
			obey(switching, recording, *arrival);
	vector_free(&arrivals);
	if (switching->count != earlier_count)
		store_history(switching, recording);
}
