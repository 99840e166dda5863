/* Copies the calls of every thread of a uftrace.data directory, roughly in order of time. */
#include <stdio.h>

#include "utils/trace/uftrace/log.h"

#define RECORDS_PER_TURN 16384

struct copier {
	struct log log;
	struct log_record next;
	const struct imported_image *image; /* of `task` */
	struct task_writer *task;
	VECTOR(int64_t) depths; /* of the open calls */
	uint32_t last_entered;	/* a function */
	size_t absence;		/* the thread's next */
	uint64_t time;
};

static uint32_t function_of(struct copier *copier, uint64_t address)
{
	return session_function(copier->image->session, &copier->log.import->files, address);
}

static void enter(struct copier *copier, const struct log_record *record, enum call_origin origin)
{
	copier->last_entered = function_of(copier, record->address);
	task_enter(copier->task, copier->time, copier->last_entered, origin, (struct bytes){ 0 });
	vector_push(&copier->depths, record->depth);
}

static void leave_down_to(struct copier *copier, int64_t depth, enum call_exit how)
{
	for (; copier->depths.count && *vector_last(&copier->depths) >= depth;
	     copier->depths.count--)
		task_exit(copier->task, copier->time, how, (struct bytes){ 0 });
}

/* A fork's file, or one whose tracing was switched on late, has exits without entries. */
static void enter_earlier_calls(struct copier *copier)
{
	const struct imported_thread *thread = copier->log.thread;
	VECTOR(struct log_record) exits = { 0 };
	int64_t lowest = INT64_MAX;
	struct log_record record;
	struct log log;

	log_open(&log, copier->log.import, thread);
	while (lowest && log_next(&log, &record) && log.image == copier->image) {
		if (record.type == RECORD_EXIT && record.depth < lowest)
			vector_push(&exits, record);
		if (record.type == RECORD_EXIT || record.type == RECORD_ENTRY)
			lowest = MIN(lowest, record.depth);
	}
	while (exits.count)
		enter(copier, &exits.items[--exits.count],
		      thread->parent_pid ? ORIGIN_INHERITED : ORIGIN_UNDER_WAY);
	vector_free(&exits);
	log_close(&log);
}

static void copy_absences(struct copier *copier, uint64_t until)
{
	const struct imported_thread *thread = copier->log.thread;

	for (; copier->absence < thread->absences.count; copier->absence++) {
		const struct off_cpu *absence = &thread->absences.items[copier->absence];
		struct task_event event = { .kind = EVENT_WAIT, .time = absence->in };

		if (absence->in > until)
			return;
		if (absence->out < copier->time)
			continue;
		*(absence->was_preempted ? &event.wait.runnable : &event.wait.blocked) =
			absence->in - absence->out;
		event.wait.reason = trace_add_text(
			copier->log.import->writer,
			absence->was_preempted ? "linux:schedule (pre-empted)" : "linux:schedule");
		task_write_event(copier->task, &event);
	}
}

static void end_task(struct copier *copier, uint64_t time)
{
	struct import *import = copier->log.import;

	copy_absences(copier, time);
	task_end(copier->task, time, !copier->depths.count);
	import->end = MAX(import->end, time);
	copier->depths.count = 0;
}

static void begin_task(struct copier *copier)
{
	bool is_first = !copier->task;

	if (!is_first)
		end_task(copier, copier->time);
	copier->image = copier->log.image;
	copier->time = copier->next.time;
	copier->task = trace_begin_task(copier->log.import->writer,
					&(struct task_info){ .kind = TASK_THREAD,
							     .process = copier->image->process,
							     .tid = copier->log.thread->tid,
							     .start = copier->time });
	if (is_first)
		enter_earlier_calls(copier);
}

static void note_gauge(struct import *import, uint32_t function, enum gauge gauge)
{
	uint8_t known = map_get(&import->gauges, function), set = known | GAUGE_BIT(gauge);

	if (set == known)
		return;
	map_put(&import->gauges, function, set);
	trace_add_attachment(import->writer, ATTACHMENT_GAUGES, function,
			     (struct bytes){ &set, sizeof(set) });
}

/* Other events are passed over. */
static void copy_gauge(struct copier *copier, const struct log_record *record)
{
	bool is_difference = record->address >= EVENT_ID_OF_DIFFERENCE;
	uint64_t gauge =
		record->address - (is_difference ? EVENT_ID_OF_DIFFERENCE : EVENT_ID_OF_READ);
	struct task_event event = { EVENT_GAUGE, record->time,
				    .gauge = { .gauge = gauge, .is_difference = is_difference } };

	if (gauge >= GAUGE_COUNT || record->value_count != gauge_value_count(gauge) ||
	    !copier->depths.count)
		return;
	memcpy(event.gauge.reading.values, record->values, sizeof(record->values));
	task_write_event(copier->task, &event);
	if (!is_difference)
		note_gauge(copier->log.import, copier->last_entered, gauge);
}

static void copy_record(struct copier *copier)
{
	const struct log_record *record = &copier->next;

	if (copier->image != copier->log.image)
		begin_task(copier);
	copy_absences(copier, record->time);
	copier->time = record->time;
	if (record->type == RECORD_ENTRY) {
		leave_down_to(copier, record->depth, EXIT_UNWOUND);
		enter(copier, record, ORIGIN_ENTERED);
	} else if (record->type == RECORD_EXIT) {
		leave_down_to(copier, record->depth + 1, EXIT_UNWOUND);
		leave_down_to(copier, record->depth, EXIT_RETURN);
	} else if (record->type == RECORD_LOST) {
		leave_down_to(copier, 0, EXIT_LOST);
		task_write_event(copier->task,
				 &(struct task_event){ EVENT_LOST, record->time,
						       .lost.records = record->address });
		trace_add_caveat(copier->log.import->writer, "uftrace lost some records");
	} else {
		copy_gauge(copier, record);
	}
}

static void copier_close(struct copier *copier)
{
	const struct imported_thread *thread = copier->log.thread;
	char sentence[128];

	if (copier->log.is_damaged) {
		snprintf(sentence, sizeof(sentence),
			 "%u.dat is cut short or damaged, so that thread's later calls are missing",
			 thread->tid);
		trace_add_caveat(copier->log.import->writer, sentence);
		leave_down_to(copier, 0, EXIT_LOST);
	}
	if (copier->task)
		end_task(copier, copier->log.is_damaged ? copier->time
							: MAX(copier->time, thread->exit_time));
	vector_free(&copier->depths);
	log_close(&copier->log);
}

/* False once the thread has no more. */
static bool take_turn(struct copier *copier)
{
	for (size_t turn = 0; turn < RECORDS_PER_TURN; turn++) {
		copy_record(copier);
		if (!log_next(&copier->log, &copier->next))
			return false;
	}
	return true;
}

static int compare_next_times(const void *left, const void *right)
{
	const struct copier *a = left, *b = right;

	return (a->next.time > b->next.time) - (a->next.time < b->next.time);
}

void import_records(struct import *import)
{
	VECTOR(struct copier) copiers = { 0 };
	size_t done = 0, begun = 0;

	vector_for_each(thread, &import->threads) {
		struct copier copier = { 0 };

		log_open(&copier.log, import, thread);
		if (log_next(&copier.log, &copier.next)) {
			log_park(&copier.log);
			vector_push(&copiers, copier);
		} else {
			copier_close(&copier);
		}
	}
	vector_sort(&copiers, compare_next_times);
	while (done < copiers.count) {
		struct copier *earliest = &copiers.items[done];

		/* Of those that have not begun, only the first can be the earliest. */
		for (size_t i = done; i < MIN(begun + 1, copiers.count); i++)
			if (copiers.items[i].next.time < earliest->next.time)
				earliest = &copiers.items[i];
		begun += earliest == &copiers.items[begun];
		if (!take_turn(earliest)) {
			copier_close(earliest);
			*earliest = copiers.items[done++];
		}
	}
	vector_free(&copiers);
	map_free(&import->gauges);
}
