/* Checks each thread's records, and hands them to its task's shadow stack or to the notes. */
#include "utils/recording/calls/builder.h"

#include "utils/recording/calls/gauges.h"
#include "utils/recording/calls/locations.h"
#include "utils/recording/calls/losses.h"
#include "utils/recording/calls/notes.h"
#include "utils/recording/calls/residents.h"
#include "utils/recording/calls/thread_time.h"

struct call_builder {
	struct task_registry registry;
	struct runs runs;
	const struct installer *installer;
	const struct timeline *timeline;
	uint32_t pid_namespace; /* tracer's own */
	uint64_t now, end;
	VECTOR(struct thread *) threads;
	VECTOR(struct process *) ended; /* until their threads are forgotten */
	struct map counted; /* processes by lineage: from a census until a thread is heard of */
	notice_list early_notices;
	size_t known_images;
	bool sees_switches;
};

struct call_builder *builder_create(const struct installer *installer,
				    const struct timeline *timeline, struct trace_writer *writer,
				    const struct call_observer *observer,
				    const time_limit_list *time_limits, struct workers *workers)
{
	struct call_builder *builder = xcalloc(1, sizeof(*builder));
	struct task_registry *registry = &builder->registry;
	struct stat pid_namespace = { 0 };

	stat(PID_NAMESPACE_PATH, &pid_namespace);
	builder->pid_namespace = (uint32_t)pid_namespace.st_ino;
	builder->installer = installer;
	builder->timeline = timeline;
	registry->calls.sites = (struct site_table){ .planner = installer->planner,
						     .writer = writer,
						     .observer = observer,
						     .time_limits = time_limits };
	builder->runs = (struct runs){ .sites = &registry->calls.sites,
				       .workers = workers,
				       .timeline = installer->untimed ? NULL : timeline };
	registry->channel = installer->channel;
	registry->is_attached = installer->is_attached;
	registry->texts.starting = trace_add_text(writer, "starting");
	registry->texts.preempted = trace_add_text(writer, "preempted");
	registry->texts.syscall = trace_add_text(writer, "syscall");
	registry->texts.world = trace_add_text(writer, "stop the world");
	registry->texts.schedule = trace_add_text(writer, "linux:schedule");
	registry->texts.stall = trace_add_text(writer, "held by tracer");
	registry->texts.between_callbacks = trace_add_text(writer, "between callbacks from C");
	registry->is_timed = !installer->untimed;
	meter_start(&registry->meter, &registry->calls.sites, timeline, registry->is_timed);
	return builder;
}

void builder_free(struct call_builder *builder)
{
	if (!builder)
		return;
	for (size_t i = 0; i < REMEMBERED_FORKS; i++)
		vector_free(&builder->registry.forks[i].frames);
	map_free(&builder->registry.processes);
	sites_free(builder_sites(builder));
	runs_free(&builder->runs);
	tallies_free(&builder->registry.meter.tallies);
	vector_free(&builder->registry.ended_losers);
	vector_free(&builder->threads);
	vector_free(&builder->ended);
	map_free(&builder->counted);
	vector_free(&builder->early_notices);
	free(builder);
}

struct site_table *builder_sites(struct call_builder *builder)
{
	return &builder->registry.calls.sites;
}

void builder_begin_round(struct call_builder *builder, uint64_t now, uint64_t end)
{
	builder->now = now;
	builder->end = end;
	sites_grow(builder_sites(builder), workers_employed(builder->runs.workers));
}

struct thread *builder_add_thread(struct call_builder *builder, const struct stream_origin *origin)
{
	struct thread *thread = xcalloc(1, sizeof(*thread));

	thread->origin = *origin;
	thread->image = installer_image(builder->installer, origin->image);
	thread->last_word = site_word(RECORD_NOTE, NOTE_SWITCH);
	vector_push(&builder->threads, thread);
	return thread;
}

void builder_end_thread(struct call_builder *builder, struct thread *thread)
{
	thread_end_own_task(&builder->registry, thread, 0, true);
	thread->has_ended = true;
}

static void end_process(struct call_builder *builder, struct process *process, uint64_t time)
{
	vector_for_each(item, &builder->threads) {
		struct thread *thread = *item;

		if (thread->process != process)
			continue;
		thread_time_finish(&builder->registry, thread, time);
		thread_end_own_task(&builder->registry, thread, time, false);
	}
	process_end(&builder->registry, process, time);
	if (map_get_pointer(&builder->counted, process->image->lineage) == process)
		map_remove(&builder->counted, process->image->lineage);
	vector_push(&builder->ended, process);
}

void builder_take_census(struct call_builder *builder, const struct census *census)
{
	const struct installer *installer = builder->installer;
	struct process *process =
		residents_begin(&builder->registry, *vector_last(&installer->images), census);

	map_put_pointer(&builder->counted, process->image->lineage, process);
	/* Without events, nothing would tell of a wait's end. */
	if (installer->planner->options.events)
		residents_begin_waits(&builder->registry, process, census, false);
	builder->now = census->time;
	builder_write_standing_waits(builder, census->time + 1, false);
}

/* In another pid namespace, a process knows itself by other numbers than tracer does. */
static void rename_counted_process(struct call_builder *builder, struct process *process,
				   uint64_t key, uint32_t pid, bool is_foreign)
{
	map_remove(&builder->registry.processes, process->key);
	map_put_pointer(&builder->registry.processes, key, process);
	process->key = key;
	process->pid = pid;
	process->is_foreign = is_foreign;
	map_remove(&builder->counted, process->image->lineage);
}

void builder_start_thread(struct call_builder *builder, struct thread *thread)
{
	const struct stream_origin *origin = &thread->origin;
	bool is_foreign = origin->pid_namespace ? origin->pid_namespace != builder->pid_namespace
						: builder->installer->is_attached;
	uint64_t key = (is_foreign ? (uint64_t)origin->pid_namespace << 32 : 0) | origin->pid;
	struct process *counted = map_get_pointer(&builder->counted, thread->image->lineage);

	if (counted && !origin->fork_token)
		rename_counted_process(builder, counted, key, origin->pid, is_foreign);

	struct process *known = map_get_pointer(&builder->registry.processes, key);

	thread->switch_time = timeline_time(builder->timeline, origin->start);
	if (known && known->image->lineage == thread->image->lineage) {
		thread->process = known;
		if (thread->image->id > known->newest_image->id)
			known->newest_image = thread->image;
		return;
	}
	if (known)
		end_process(builder, known, thread->switch_time);
	thread->process = process_begin(&builder->registry,
					(struct process){ .key = key,
							  .pid = origin->pid,
							  .parent_pid = origin->parent_pid,
							  .is_foreign = is_foreign,
							  .image = thread->image,
							  .start = thread->switch_time,
							  .fork_token = origin->fork_token });
}

bool thread_process_has_ended(const struct thread *thread)
{
	return thread->process && thread->process->has_ended;
}

uint64_t thread_goid(const struct thread *thread)
{
	return thread->goid;
}

void thread_set_goid(struct thread *thread, uint64_t goid)
{
	thread->goid = goid;
}

static void write_kernel_log(struct call_builder *builder, struct thread *thread, uint64_t time)
{
	if (kernel_log_due(&thread->kernel_log) < time)
		thread_time_write(&builder->registry, thread, time);
}

static bool is_call_record(const struct site_table *sites, uint64_t word)
{
	enum record_kind kind = record_kind(word);

	if (!record_id(word) || record_id(word) >= sites->states.count)
		return false;
	return site_of_word(sites, word)->kind == SITE_TAIL_JUMP
		       ? kind == RECORD_TAIL
		       : kind == RECORD_ENTER || kind == RECORD_EXIT;
}

/* Takes any one record, with its values. */
static const struct record *take_slowly(struct call_builder *builder, struct thread *thread,
					struct task *task, const struct record *next,
					const struct record *end)
{
	struct record record = *next;
	struct bytes values = { 0 };

	if (record_kind(record.word) == RECORD_VALUES) {
		values = (struct bytes){ values_of(next), record_id(record.word) };
		if (values.size > CAPTURE_MAX_PAYLOAD || end - next <= values_length(values.size))
			return NULL;
		next += values_length(values.size);
		record = *next;
	}

	uint64_t time = builder->installer->untimed || record.stamp == NO_STAMP
				? task->last_time
				: timeline_time(builder->timeline, record.stamp);

	if (!is_call_record(builder_sites(builder), record.word) ||
	    time > builder->now + IMPOSSIBLE_LEAD)
		return NULL;
	if (time < builder->end) {
		write_kernel_log(builder, thread, time);
		calls_take(&builder->registry.calls, task, time, record.word, values);
	}
	return next + 1;
}

static const struct record *take_with_gauges(struct call_builder *builder, struct thread *thread,
					     struct task *task, const struct record *next,
					     const struct record *end)
{
	struct gauge_record gauges;

	if (end - next <= GAUGE_RECORD_LENGTH)
		return NULL;
	memcpy(&gauges, next, sizeof(gauges));
	if (!gauges_check(builder->installer->planner, &gauges))
		return NULL;
	/* To wait for the recorder's answer is none of the program's doing. */
	if (record_id(gauges.head.word) & GAUGE_BIT(GAUGE_MEMORY)) {
		write_kernel_log(builder, thread,
				 timeline_time(builder->timeline, gauges.head.stamp));
		kernel_log_skip(&thread->kernel_log,
				timeline_time(builder->timeline, gauges.end_stamp));
	}
	task->gauges_now = &gauges;
	next = take_slowly(builder, thread, task, next + GAUGE_RECORD_LENGTH, end);
	task->gauges_now = NULL;
	return next;
}

bool builder_can_prepare(const struct call_builder *builder)
{
	return workers_employed(builder->runs.workers) > 1 &&
	       writer_takes_runs(builder->registry.calls.sites.writer);
}

void builder_prepare_calls(struct call_builder *builder, struct thread *thread,
			   const struct record *first, const struct record *end)
{
	const struct kernel_log *log = &thread->kernel_log;

	if (!thread->prepared.first) {
		thread->prepared.breaks.count = 0;
		for (size_t i = log->next; i < log->items.count; i++)
			vector_push(&thread->prepared.breaks, log_item_due(&log->items.items[i]));
	}
	runs_prepare(&builder->runs, &thread->prepared, first, end);
}

void builder_leave_chunk(struct call_builder *builder, struct thread *thread,
			 const struct record *chunk)
{
	if (prepared_chunks_start_in(&thread->prepared, chunk))
		runs_drop_oldest(&builder->runs, &thread->prepared);
}

void builder_end_preparation(struct call_builder *builder)
{
	vector_for_each(thread, &builder->threads)
		while ((*thread)->prepared.first)
			runs_drop_oldest(&builder->runs, &(*thread)->prepared);
}

static uint64_t latest_for(const struct call_builder *builder, const struct thread *thread)
{
	return MIN(kernel_log_due(&thread->kernel_log),
		   MIN(builder->now + IMPOSSIBLE_LEAD, builder->end));
}

/* Returns the first record that needs more thought than these ways give it. */
static const struct record *take_ordinary(struct call_builder *builder, struct thread *thread,
					  struct task *task, const struct record *next,
					  const struct record *end)
{
	struct runs *runs = &builder->runs;
	bool can_run = task_can_run(task);
	const struct encoded_run *prepared =
		can_run ? runs_prepared_at(runs, &thread->prepared, next) : NULL;

	if (prepared && prepared->start.time < MIN(builder->now + IMPOSSIBLE_LEAD, builder->end))
		write_kernel_log(builder, thread, prepared->start.time);

	struct run_bounds bounds = { next, end, latest_for(builder, thread) };
	const struct record *stop =
		prepared ? runs_take_prepared(runs, &thread->prepared, task, bounds) : next;

	if (stop > next)
		return stop;
	if (can_run && is_run_worthwhile(next, end))
		return runs_take(runs, task, bounds);
	/* Under -F, runs can take over after the next entry. */
	if (!can_run && writer_takes_runs(runs->sites->writer) && !task->frames.count)
		return next;
	return calls_take_quickly(runs->sites, task, runs->timeline, next, end, bounds.latest);
}

static const struct record *take_allocations(struct call_builder *builder, struct task *task,
					     const struct record *next, const struct record *end)
{
	struct task_event event = { .kind = EVENT_ALLOCATION, .time = task->last_time };

	next = sum_allocations(builder_sites(builder), next, end, &event.allocated);
	if (event.allocated.objects && task->last_time < builder->end)
		task_write_event(task->writer, &event);
	return next;
}

/* The probes of allocations count towards the record before them. */
static void note_last_call_record(struct thread *thread, const struct record *first,
				  const struct record *end)
{
	while (end > first && record_kind(end[-1].word) == RECORD_ALLOCATION)
		end--;
	if (end > first)
		thread->last_word = end[-1].word;
}

const struct record *builder_take_calls(struct call_builder *builder, struct thread *thread,
					const struct record *next, const struct record *end)
{
	struct task *task =
		thread_task(&builder->registry, thread, MIN(thread->switch_time, builder->end));
	struct probe_tallies *tallies = &builder->registry.meter.tallies;

	while (next && next < end && record_kind(next->word) != RECORD_NOTE) {
		if (tallies->until_look <= 0)
			tallies_look(tallies, builder->timeline, task, next,
				     builder->runs.timeline ? end : next);

		const struct record *first = next;

		next = record_kind(first->word) == RECORD_ALLOCATION
			       ? take_allocations(builder, task, first, end)
			       : take_ordinary(builder, thread, task, first, end);
		if (next == first && record_kind(first->word) == RECORD_GAUGES)
			next = take_with_gauges(builder, thread, task, first, end);
		else if (next == first)
			next = take_slowly(builder, thread, task, first, end);
		if (!next)
			break;
		tallies->until_look -= next - first;
		note_last_call_record(thread, first, next);
		thread->is_sampled = false;
	}
	return next;
}

void builder_take_note(struct call_builder *builder, struct thread *thread,
		       const struct stamped_note *note)
{
	if (note->time >= builder->end)
		return;
	write_kernel_log(builder, thread, note->time);
	take_note(&builder->registry, thread, note);
}

void builder_catch_up(struct call_builder *builder, struct thread *thread)
{
	if (thread->process && !thread->process->has_ended &&
	    kernel_log_due(&thread->kernel_log) < builder->now)
		thread_time_catch_up(&builder->registry, thread, builder->now);
}

void builder_forget_ended(struct call_builder *builder)
{
	size_t kept = 0;

	vector_for_each(item, &builder->threads) {
		struct thread *thread = *item;

		if (!thread->has_ended) {
			builder->threads.items[kept++] = thread;
			continue;
		}
		kernel_log_free(&thread->kernel_log);
		vector_free(&thread->callers);
		vector_free(&thread->prepared.breaks);
		free(thread);
	}
	builder->threads.count = kept;
	while (builder->ended.count)
		free(builder->ended.items[--builder->ended.count]);
}

void builder_take_kernel_events(struct call_builder *builder, struct kernel_news news)
{
	const struct perf_source *source = news.source;
	struct probe_meter *meter = &builder->registry.meter;
	struct map logs = { 0 };

	builder->sees_switches = source->rings.count && source->wants_switches;
	meter->samples_kernel = source->samples_kernel;
	meter->is_sampled = source->rings.count && source->sample_period;
	vector_for_each(moment, &source->moments)
		meter->samples += moment->kind >= MOMENT_SAMPLED;
	vector_for_each(item, &builder->threads) {
		struct thread *thread = *item;
		bool is_foreign = thread->origin.pid_namespace != builder->pid_namespace;

		if (!thread->image || !source->rings.count || is_foreign != source->is_foreign)
			continue;
		if (!thread->kernel_log.sees_switches)
			thread->kernel_log.sees_switches =
				source->wants_switches &&
				map_get(&source->heard, thread->origin.tid);
		if (source->moments.count || source->task_changes.count ||
		    builder->early_notices.count)
			map_put_pointer(&logs, thread->origin.tid, &thread->kernel_log);
	}
	kernel_logs_fill(&logs, news, &builder->early_notices, builder_sites(builder)->writer);
	map_free(&logs);
}

void builder_end_round(struct call_builder *builder)
{
	const struct installer *installer = builder->installer;

	losses_collect_ended(&builder->registry, builder->now);
	for (; builder->known_images < installer->images.count; builder->known_images++) {
		const struct image *image = installer->images.items[builder->known_images];
		struct process *process =
			map_get_pointer(&builder->registry.processes, (uint32_t)image->pid);

		if (process && process->image->lineage == image->lineage)
			process->newest_image = image;
	}
}

void builder_write_standing_waits(struct call_builder *builder, uint64_t since, bool again)
{
	map_for_each(process, &builder->registry.processes)
		map_for_each(entry, &((struct process *)process->pointer)->tasks) {
			struct task *task = entry->pointer;
			bool is_blocked =
				task->state == STATE_BLOCKED ||
				(task->state == STATE_IN_SYSCALL && !builder->sees_switches);

			task->has_standing_wait &= !again;
			if (!is_blocked || task->has_standing_wait || task->wait_start >= since ||
			    task->is_between_callbacks)
				continue;
			name_wait_object(builder_sites(builder), task);
			task_write_standing_wait(task, task->wait_start, builder->now, task->wait);
		}
	vector_for_each(thread, &builder->threads) {
		if (!(*thread)->process || (*thread)->process->has_ended)
			continue;
		if (again && (*thread)->own_task)
			(*thread)->own_task->has_standing_wait = false;
		thread_time_write_standing(&builder->registry, *thread, since, builder->now);
	}
}

struct probe_meter *builder_meter(struct call_builder *builder)
{
	return &builder->registry.meter;
}

struct shortfalls builder_shortfalls(struct call_builder *builder)
{
	const struct task_registry *registry = &builder->registry;

	losses_collect_rest(&builder->registry);
	return (struct shortfalls){ registry->lost, registry->unowned_losses, registry->stalls,
				    registry->calls.has_unexplained_ends };
}

void builder_end_process(struct call_builder *builder, uint32_t pid, uint32_t last_image,
			 uint64_t time)
{
	struct process *process = map_get_pointer(&builder->registry.processes, pid);

	if (process && process->image->lineage <= last_image)
		end_process(builder, process, MIN(time, builder->end));
}

void builder_end_all_processes(struct call_builder *builder, uint64_t time)
{
	VECTOR(struct process *) all = { 0 };

	map_for_each(entry, &builder->registry.processes)
		vector_push(&all, entry->pointer);
	vector_for_each(process, &all)
		end_process(builder, *process, MIN(time, builder->end));
	vector_free(&all);
}

void builder_list_processes(const struct call_builder *builder, address_list *pids)
{
	map_for_each(entry, &builder->registry.processes)
		if (!((const struct process *)entry->pointer)->is_foreign)
			vector_push(pids, entry->key);
}

bool builder_traces_something(const struct call_builder *builder)
{
	map_for_each(entry, &builder->registry.processes)
		if (image_traces_something(((const struct process *)entry->pointer)->image))
			return true;
	return false;
}

const char *builder_take_incident(struct call_builder *builder)
{
	const char *incident = builder->registry.calls.incident;

	builder->registry.calls.incident = NULL;
	return incident;
}

void builder_give_up_dropped_calls(struct call_builder *builder)
{
	struct shadow_stacks *calls = &builder->registry.calls;

	vector_for_each(thread, &builder->threads)
		calls_mark_dropped(calls, (*thread)->own_task);
	map_for_each(process, &builder->registry.processes)
		map_for_each(task, &((struct process *)process->pointer)->tasks)
			calls_mark_dropped(calls, task->pointer);
}
