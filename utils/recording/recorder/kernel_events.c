/* Opens the source of the kernel's events, or says why there will be none. */
#include "utils/recording/recorder/kernel_events.h"

#include "utils/base/clock.h"
#include "utils/trace/filter/kernel_events.h"

static uint8_t asked_for(const struct recording *recording)
{
	const struct filter *filter = recording->options->trace.filter;

	return filter ? filter_kernel_events(filter) : 0;
}

void kernel_events_open(struct kernel_events *events, const struct recording *recording,
			const id_list *pids)
{
	struct perf_source *source = &events->source;

	if (recording->installer.untimed)
		return;
	source->wants_switches = recording->options->plan.events;
	source->wants_task_changes = asked_for(recording) & KERNEL_TASK_EVENTS;
	source->sample_period = recording->options->leaves_out_samples ? 0 : SAMPLE_PERIOD;
	if (!source->wants_switches && !source->sample_period)
		return;

	char *fact = perf_source_open(source, pids)
			     ? xstrdup("recorded")
			     : xasprintf("not recorded (%s)", source->refusal);

	if (source->wants_switches)
		trace_set_fact(recording->writer, SWITCHES_FACT, fact);
	/* For a snapshot, or a trace that is read before the end replaces it. */
	if (source->rings.count && source->sample_period)
		trace_set_fact(recording->writer, SAMPLES_FACT,
			       "taken, but counted only at the end");
	free(fact);
	/* Several processes may each have a quota of their own. */
	if (pids->count == 1)
		cpu_quota_read(&events->quota, pids->items[0], monotonic_time(), true);
}

static void state_task_events(const struct kernel_events *events, const struct recording *recording)
{
	struct buffer names = { 0 };

	for (const struct kernel_event_name *known = kernel_event_names; known->name; known++)
		if (known->event & events->wanted & KERNEL_TASK_EVENTS)
			buffer_printf(&names, "%s%s", names.size ? " " : "", known->name);
	if (names.size)
		trace_set_fact(recording->writer, TASK_EVENTS_FACT, buffer_text(&names));
	buffer_free(&names);
}

void kernel_events_start(struct kernel_events *events, const struct recording *recording)
{
	const struct installer *installer = &recording->installer;
	const struct image *image = installer_image(installer, (uint32_t)installer->images.count);

	if (events->has_image || !image ||
	    (image->pid != recording->pid && !installer->is_attached))
		return;
	if (image->go && asked_for(recording) &&
	    (!events->source.rings.count || (asked_for(recording) & KERNEL_TASK_EVENTS)))
		planner_add_caveat(recording->planner,
				   "-E records no events of the kernel in this Go program%s; each "
				   "goroutine's start and waits are shown instead",
				   events->source.rings.count ? " but linux:schedule" : "");
	if (image->go)
		return;
	events->has_image = true;
	/* The name that exec gave it is no news. */
	perf_source_read(&events->source);
	events->wanted = asked_for(recording);
	if (!events->wanted)
		return;
	if (installer->untimed)
		planner_add_caveat(recording->planner,
				   "-E records nothing, since it needs the times that --clock none "
				   "leaves out");
	else if (!events->source.rings.count)
		planner_add_caveat(recording->planner, "-E records nothing: %s",
				   events->source.refusal);
	else
		state_task_events(events, recording);
}

struct kernel_news kernel_events_read(struct kernel_events *events,
				      const struct recording *recording)
{
	bool has_woken = false;

	perf_source_read(&events->source);
	vector_for_each(moment, &events->source.moments)
		has_woken |= moment->kind == MOMENT_SWITCHED_IN;
	if (!recording->installer.untimed && recording->options->pids.count <= 1)
		cpu_quota_read(&events->quota, recording->pid, monotonic_time(), has_woken);
	return (struct kernel_news){ &events->source, &events->quota, events->wanted };
}

void kernel_events_close(struct kernel_events *events)
{
	perf_source_close(&events->source);
	cpu_quota_close(&events->quota);
}
