/* What the kernel tells of a process and its descendants through perf_event. */
#include "utils/recording/process/perf_source.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "utils/base/clock.h"
#include "utils/base/thread.h"
#include "utils/recording/process/target.h"

/* Within what an ordinary user may lock for each processor, whatever the size of a page. */
#define RING_BYTES ((uint64_t)256 * 1024)

/* A descriptor is needed for each thread on each processor. */
#define MAX_DESCRIPTORS 16384
#define SPARE_DESCRIPTORS 256

struct ring_record {
	struct perf_event_header header;
	union {
		struct {
			uint32_t pid, tid;
			uint64_t time;
			/* A sample goes on with its chain: a mark, and the program's pc. */
			uint64_t chain_length, chain[2];
		} moment;
		struct {
			uint64_t id, count;
		} lost;
		struct {
			uint32_t pid, parent_pid, tid, parent_tid;
			uint64_t time;
		} task;
		struct {
			uint32_t pid, tid;
			char name[TASK_NAME_SIZE]; /* only as long as it needs to be */
		} renamed;
	};
};

static int open_event(const struct perf_source *source, pid_t tid, int processor)
{
	struct perf_event_attr wanted = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(wanted),
		.config = source->sample_period ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
		.sample_period = source->sample_period,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
		.inherit = 1,
		.task = source->wants_task_changes,
		.comm = source->wants_task_changes,
		.exclude_kernel = !source->samples_kernel,
		.exclude_hv = 1,
		.exclude_callchain_kernel = 1,
		.sample_max_stack = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.context_switch = source->wants_switches,
		.clockid = CLOCK_MONOTONIC,
	};

	return (int)syscall(SYS_perf_event_open, &wanted, tid, processor, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Its own switches tell when it is tracer that keeps the program from a processor. */
static void watch_recorder(struct perf_source *source, int processor, int ring)
{
	int descriptor = open_event(&(struct perf_source){ .wants_switches = true }, 0, processor);

	if (descriptor < 0)
		return;
	vector_push(&source->descriptors, descriptor);
	ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring);
}

static bool open_processor(struct perf_source *source, const id_list *threads, int processor)
{
	int first = -1;

	vector_for_each(tid, threads) {
		int descriptor = open_event(source, *tid, processor);

		if (descriptor < 0 && errno == EACCES && source->samples_kernel) {
			source->samples_kernel = false;
			descriptor = open_event(source, *tid, processor);
		}
		/* The thread has ended, or the processor is offline. */
		if (descriptor < 0 && (errno == ESRCH || errno == ENODEV))
			continue;
		if (descriptor < 0)
			return false;
		vector_push(&source->descriptors, descriptor);
		if (first >= 0 && ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, first) != 0)
			return false;
		if (first >= 0)
			continue;
		first = descriptor;

		void *ring = mmap(NULL, PAGE_BYTES + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
				  first, 0);

		if (ring == MAP_FAILED)
			return false;
		vector_push(&source->rings, (struct perf_ring){ .memory = ring });
	}
	if (first >= 0 && source->wants_switches)
		watch_recorder(source, processor, first);
	return true;
}

/* A program that tracer starts has been forked by now, and keeps the limit that it had. */
static bool make_room_for(size_t descriptors)
{
	struct rlimit limit;

	if (descriptors > MAX_DESCRIPTORS || getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return false;
	if (descriptors < SPARE_DESCRIPTORS)
		return true;
	limit.rlim_cur = MAX(limit.rlim_cur, descriptors + SPARE_DESCRIPTORS);
	return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

static bool list_all_threads(const id_list *pids, id_list *threads)
{
	id_list own = { 0 };
	bool is_whole = true;

	vector_for_each(pid, pids) {
		own.count = 0;
		is_whole &= list_threads(*pid, &own);
		vector_for_each(tid, &own)
			vector_push(threads, *tid);
	}
	vector_free(&own);
	return is_whole;
}

bool perf_source_open(struct perf_source *source, const id_list *pids)
{
	int processors = get_nprocs_conf();
	id_list threads = { 0 };
	bool is_open = list_all_threads(pids, &threads) &&
		       make_room_for((threads.count + 1) * (size_t)processors);

	source->refusal = is_open ? PERF_REFUSED : "the process has too many threads";
	source->samples_kernel = source->sample_period;
	source->own_pid = (uint32_t)getpid();
	source->is_foreign = is_in_inner_pid_namespace(pids->items[0]);
	for (int processor = 0; is_open && processor < processors; processor++)
		is_open = open_processor(source, &threads, processor);
	vector_free(&threads);
	if (!is_open)
		perf_source_close(source);
	return is_open;
}

bool perf_events_are_allowed(void)
{
	int descriptor = open_event(&(struct perf_source){ .wants_switches = true }, 0, -1);

	return descriptor >= 0 && close(descriptor) == 0;
}

/* The kernel stays ready for a second after its last event is closed. */
static void *warm_up(void *unused)
{
	perf_events_are_allowed();
	return unused;
}

void perf_events_warm_up_in_background(void)
{
	pthread_t thread;

	if (start_helper_thread(&thread, warm_up, NULL))
		pthread_detach(thread);
}

static uint32_t own_tid(struct perf_source *source, uint32_t tid)
{
	if (!source->is_foreign)
		return tid;
	if (!map_get(&source->own_tids, tid))
		map_put(&source->own_tids, tid, innermost_id((pid_t)tid));
	return (uint32_t)map_get(&source->own_tids, tid);
}

static void take_own_switch(struct perf_source *source, struct perf_ring *ring,
			    const struct ring_record *record)
{
	struct thread_moment *last = source->moments.count ? vector_last(&source->moments) : NULL;
	uint64_t time = record->moment.time;

	if (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
		ring->tracer_time += ring->tracer_since ? time - ring->tracer_since : 0;
		ring->tracer_since = 0;
		return;
	}
	ring->tracer_since = time;
	if (last && last->processor == ring - source->rings.items &&
	    time - last->time < LONGEST_SWITCH)
		last->gives_way_to_tracer = true;
}

static void add_moment(struct perf_source *source, const struct perf_ring *ring,
		       const struct ring_record *record)
{
	struct thread_moment moment = { .time = record->moment.time,
					.tid = own_tid(source, record->moment.tid),
					.processor = (uint32_t)(ring - source->rings.items),
					.tracer_time = ring->tracer_time };
	uint16_t misc = record->header.misc;

	if (record->header.type == PERF_RECORD_SAMPLE) {
		moment.kind = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER
				      ? MOMENT_SAMPLED
				      : MOMENT_SAMPLED_IN_KERNEL;
		moment.pc = record->moment.chain_length > 1 ? record->moment.chain[1] : 0;
	} else if (misc & PERF_RECORD_MISC_SWITCH_OUT) {
		moment.kind = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? MOMENT_PREEMPTED
									 : MOMENT_BLOCKED;
	}
	map_put(&source->heard, moment.tid, true);
	vector_push(&source->moments, moment);
}

/* Every record ends in its time. */
static void add_task_change(struct perf_source *source, const struct ring_record *record,
			    uint64_t time)
{
	struct task_change change = { .time = time };

	if (record->header.type == PERF_RECORD_COMM) {
		change.tid = record->renamed.tid;
		change.kind = TASK_RENAMED;
		memcpy(change.name, record->renamed.name, sizeof(change.name) - 1);
	} else {
		change.tid = record->task.tid;
		change.kind = record->header.type == PERF_RECORD_FORK ? TASK_BEGAN : TASK_ENDED;
	}
	change.tid = own_tid(source, change.tid);
	vector_push(&source->task_changes, change);
}

/* What is later than `until` is left, since another ring may yet gain something before it. */
static void read_ring(struct perf_source *source, struct perf_ring *ring, uint64_t until)
{
	struct perf_event_mmap_page *page = ring->memory;
	const uint64_t *data = (const uint64_t *)page + PAGE_BYTES / sizeof(uint64_t);
	/* Pairs with the kernel's barrier, so the records before the head are whole. */
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = page->data_tail;

	while (tail < head) {
		uint64_t words[sizeof(struct ring_record) / sizeof(uint64_t)];
		struct ring_record record;

		/* Word by word, since a record may wrap around the ring's end. */
		for (size_t i = 0; i < COUNT_OF(words); i++)
			words[i] = data[(tail / sizeof(uint64_t) + i) %
					(RING_BYTES / sizeof(uint64_t))];
		memcpy(&record, words, sizeof(record));

		bool is_moment = record.header.type == PERF_RECORD_SWITCH ||
				 record.header.type == PERF_RECORD_SAMPLE;

		if (is_moment && record.moment.time > until)
			break;
		if (is_moment && record.moment.pid == source->own_pid)
			take_own_switch(source, ring, &record);
		else if (is_moment)
			add_moment(source, ring, &record);
		else if (record.header.type == PERF_RECORD_THROTTLE)
			source->was_throttled = true;
		else if (record.header.type == PERF_RECORD_LOST)
			source->lost += record.lost.count;
		else if (record.header.type == PERF_RECORD_FORK ||
			 record.header.type == PERF_RECORD_EXIT ||
			 record.header.type == PERF_RECORD_COMM)
			add_task_change(source, &record,
					data[((tail + record.header.size) / sizeof(uint64_t) - 1) %
					     (RING_BYTES / sizeof(uint64_t))]);
		tail += MAX(record.header.size, sizeof(record.header));
	}
	/* Our reads must be over before the kernel writes there again. */
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
}

/* Of moments or task changes, which both start with their time. */
static int compare_times(const void *left, const void *right)
{
	const uint64_t *a = left;
	const uint64_t *b = right;

	return (*a > *b) - (*a < *b);
}

void perf_source_read(struct perf_source *source)
{
	uint64_t now = monotonic_time();

	source->moments.count = source->task_changes.count = 0;
	vector_for_each(ring, &source->rings)
		read_ring(source, ring, now);
	vector_sort(&source->moments, compare_times);
	vector_sort(&source->task_changes, compare_times);
}

void perf_source_close(struct perf_source *source)
{
	vector_for_each(ring, &source->rings)
		munmap(ring->memory, PAGE_BYTES + RING_BYTES);
	vector_for_each(descriptor, &source->descriptors)
		close(*descriptor);
	map_free(&source->own_tids);
	map_free(&source->heard);
	vector_free(&source->rings);
	vector_free(&source->descriptors);
	vector_free(&source->moments);
	vector_free(&source->task_changes);
}
