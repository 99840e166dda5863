/* The kernel's context switches of a process and its descendants, through perf_event. */
#include "utils/recording/process/switches.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include "utils/recording/process/proc.h"
#include "utils/recording/process/target.h"

/* Within what an ordinary user may lock for each processor. */
#define RING_BYTES (64 * PAGE_BYTES)

/* A descriptor is needed for each thread on each processor. */
#define MAX_DESCRIPTORS 768

struct ring_record {
	struct perf_event_header header;
	union {
		struct {
			uint32_t pid, tid;
			uint64_t time;
		} switched;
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

static int open_event(pid_t tid, int processor, bool with_tasks)
{
	struct perf_event_attr wanted = { .type = PERF_TYPE_SOFTWARE,
					  .size = sizeof(wanted),
					  .config = PERF_COUNT_SW_DUMMY,
					  .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					  .inherit = 1,
					  .task = with_tasks,
					  .comm = with_tasks,
					  .exclude_kernel = 1,
					  .exclude_hv = 1,
					  .sample_id_all = 1,
					  .use_clockid = 1,
					  .context_switch = 1,
					  .clockid = CLOCK_MONOTONIC };

	return (int)syscall(SYS_perf_event_open, &wanted, tid, processor, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool open_processor(struct switch_source *source, const id_list *threads, int processor)
{
	int first = -1;

	vector_for_each(tid, threads) {
		int descriptor = open_event(*tid, processor, source->wants_task_changes);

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
		vector_push(&source->rings, ring);
	}
	return true;
}

bool switches_open(struct switch_source *source, pid_t pid)
{
	int processors = get_nprocs_conf();
	id_list threads = { 0 };
	bool is_open = list_threads(pid, &threads) &&
		       threads.count * (size_t)processors <= MAX_DESCRIPTORS;

	for (int processor = 0; is_open && processor < processors; processor++)
		is_open = open_processor(source, &threads, processor);
	vector_free(&threads);
	if (!is_open)
		switches_close(source);
	return is_open;
}

bool switches_are_allowed(void)
{
	int descriptor = open_event(0, -1, false);

	return descriptor >= 0 && close(descriptor) == 0;
}

/* Every record ends in its time. */
static void add_task_change(struct switch_source *source, const struct ring_record *record,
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
	vector_push(&source->task_changes, change);
}

static void read_ring(struct switch_source *source, struct perf_event_mmap_page *ring)
{
	const uint64_t *data = (const uint64_t *)ring + PAGE_BYTES / sizeof(uint64_t);
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t tail = ring->data_tail; tail < head;) {
		uint64_t words[sizeof(struct ring_record) / sizeof(uint64_t)];
		struct ring_record record;

		/* Word by word, since a record may wrap around the ring's end. */
		for (size_t i = 0; i < COUNT_OF(words); i++)
			words[i] = data[(tail / sizeof(uint64_t) + i) %
					(RING_BYTES / sizeof(uint64_t))];
		memcpy(&record, words, sizeof(record));
		if (record.header.type == PERF_RECORD_SWITCH)
			vector_push(
				&source->switches,
				(struct context_switch){
					record.switched.time, record.switched.tid,
					record.header.misc & PERF_RECORD_MISC_SWITCH_OUT,
					record.header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT });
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
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

/* Of switches or task changes, which both start with their time. */
static int compare_times(const void *left, const void *right)
{
	const uint64_t *a = left;
	const uint64_t *b = right;

	return (*a > *b) - (*a < *b);
}

void switches_read(struct switch_source *source)
{
	source->switches.count = source->task_changes.count = 0;
	vector_for_each(ring, &source->rings)
		read_ring(source, *ring);
	vector_sort(&source->switches, compare_times);
	vector_sort(&source->task_changes, compare_times);
}

void switches_close(struct switch_source *source)
{
	vector_for_each(ring, &source->rings)
		munmap(*ring, PAGE_BYTES + RING_BYTES);
	vector_for_each(descriptor, &source->descriptors)
		close(*descriptor);
	vector_free(&source->rings);
	vector_free(&source->descriptors);
	vector_free(&source->switches);
	vector_free(&source->task_changes);
}
