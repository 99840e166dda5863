/* Sorts the kernel's context switches, samples and notices by thread. */
#include "utils/recording/calls/kernel_log.h"

#include "utils/base/units.h"
#include "utils/trace/filter/kernel_events.h"

/* A thread that makes no traced call for this many later starts is not told of its own. */
#define MOST_EARLY_NOTICES 4096

/* The timer's interrupt itself may come this late. */
#define TOLERATED_DELAY (200 * NS_PER_US)

void kernel_log_skip(struct kernel_log *log, uint64_t time)
{
	while (log_item_due(kernel_log_next(log)) < time)
		log->next++;
}

void kernel_log_free(struct kernel_log *log)
{
	vector_free(&log->items);
	vector_free(&log->notices);
}

static void forget_written_items(struct kernel_log *log)
{
	log->items.count -= log->next;
	memmove(log->items.items, log->items.items + log->next,
		log->items.count * sizeof(struct log_item));
	log->next = 0;
}

/* A sample comes late only if the processor itself stood still, as a hypervisor can make it. */
static void add_stolen_time(struct kernel_log *log, const struct perf_source *source,
			    const struct thread_moment *moment)
{
	bool runs_on = moment->kind == MOMENT_SWITCHED_IN || moment->kind >= MOMENT_SAMPLED;

	if (moment->kind >= MOMENT_SAMPLED && log->next_sample &&
	    moment->time > log->next_sample + TOLERATED_DELAY &&
	    perf_source_misses_no_sample(source))
		vector_push(&log->items, (struct log_item){ .kind = MOMENT_PREEMPTED,
							    .start = log->next_sample,
							    .end = moment->time });
	log->next_sample = runs_on ? moment->time + source->sample_period : 0;
}

/* A thread that went on elsewhere had waited for whoever took its place. */
static uint64_t time_held_by_tracer(const struct thread_moment *out, const struct thread_moment *in)
{
	uint64_t whole = in->time - out->time;

	if (out->kind != MOMENT_PREEMPTED)
		return 0;
	if (out->processor != in->processor)
		return out->gives_way_to_tracer ? whole : 0;

	uint64_t held = in->tracer_time - out->tracer_time;

	return held && held + LONGEST_SWITCH > whole ? whole : held;
}

static void add_moment(struct kernel_log *log, struct kernel_news news,
		       const struct thread_moment *moment)
{
	if (log->next)
		forget_written_items(log);

	struct log_item item = { .kind = moment->kind, .start = moment->time, .pc = moment->pc };
	struct log_item *open = log->items.count && !vector_last(&log->items)->end
					? vector_last(&log->items)
					: NULL;

	if (open && moment->kind == MOMENT_SWITCHED_IN) {
		open->end = moment->time;
		open->held = time_held_by_tracer(&log->last_switch, moment);
		open->is_throttled = open->kind == MOMENT_PREEMPTED &&
				     cpu_quota_explains(news.quota, open->start, open->end);
	} else if (open) {
		log->items.count--; /* its end was lost */
	}
	if (!is_sample(&item))
		log->last_switch = *moment;
	add_stolen_time(log, news.source, moment);
	item.end = is_sample(&item) ? item.start : 0;
	if (moment->kind != MOMENT_SWITCHED_IN)
		vector_push(&log->items, item);
}

static uint32_t text_of(struct trace_writer *writer, const struct task_change *change,
			enum kernel_event event)
{
	char *text = event == KERNEL_TASK_NAME
			     ? xasprintf("%s (comm=\"%s\")", kernel_event_name(event), change->name)
			     : xstrdup(kernel_event_name(event));
	uint32_t id = trace_add_text(writer, text);

	free(text);
	return id;
}

void kernel_logs_fill(const struct map *logs_by_tid, struct kernel_news news, notice_list *early,
		      struct trace_writer *writer)
{
	static const enum kernel_event events[] = { [TASK_BEGAN] = KERNEL_TASK_NEW,
						    [TASK_ENDED] = KERNEL_TASK_EXIT,
						    [TASK_RENAMED] = KERNEL_TASK_NAME };
	size_t kept = 0;

	vector_for_each(moment, &news.source->moments) {
		struct kernel_log *log = map_get_pointer(logs_by_tid, moment->tid);

		if (log)
			add_moment(log, news, moment);
	}
	vector_for_each(change, &news.source->task_changes)
		if (news.wanted_events & events[change->kind])
			vector_push(early, (struct thread_notice){
						   change->time, change->tid,
						   text_of(writer, change, events[change->kind]) });
	for (size_t i = 0; i < early->count; i++) {
		struct thread_notice notice = early->items[i];
		struct kernel_log *log = map_get_pointer(logs_by_tid, notice.tid);

		if (log)
			vector_push(&log->notices, notice);
		else if (early->count - i <= MOST_EARLY_NOTICES)
			early->items[kept++] = notice;
	}
	early->count = kept;
}
