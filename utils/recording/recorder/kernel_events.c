/* Opens the source of the kernel's events, or says why there will be none. */
#include "utils/recording/recorder/kernel_events.h"

#include "utils/trace/filter/kernel_events.h"

static void open_switches(struct kernel_events *events, const struct recording *recording)
{
	struct buffer names = { 0 };

	events->source.wants_task_changes = events->wanted & KERNEL_TASK_EVENTS;

	bool is_open = switches_open(&events->source, recording->pid);

	trace_set_fact(recording->writer, SWITCHES_FACT,
		       is_open ? "recorded" : "not recorded (" SWITCHES_REFUSED ")");
	if (!is_open && events->wanted)
		planner_add_caveat(recording->planner, "-E records nothing: " SWITCHES_REFUSED);
	for (const struct kernel_event_name *known = kernel_event_names; known->name; known++)
		if (known->event & events->wanted & KERNEL_TASK_EVENTS)
			buffer_printf(&names, "%s%s", names.size ? " " : "", known->name);
	if (is_open && names.size)
		trace_set_fact(recording->writer, TASK_EVENTS_FACT, buffer_text(&names));
	buffer_free(&names);
}

void kernel_events_start(struct kernel_events *events, const struct recording *recording)
{
	const struct installer *installer = &recording->installer;
	const struct image *image = installer_image(installer, (uint32_t)installer->images.count);
	const struct filter *filter = recording->options->trace.filter;

	if (events->has_tried || !image || image->pid != recording->pid)
		return;
	if (image->go && filter && filter_kernel_events(filter))
		planner_add_caveat(recording->planner,
				   "-E records no events of the kernel in a Go program; each "
				   "goroutine's start and waits are shown instead");
	if (image->go)
		return;
	events->has_tried = true;
	events->wanted = filter ? filter_kernel_events(filter) : 0;
	if (recording->options->plan.events && !installer->untimed)
		open_switches(events, recording);
	else if (events->wanted)
		planner_add_caveat(recording->planner,
				   "-E records nothing, since it needs the times that --clock none "
				   "leaves out");
}
