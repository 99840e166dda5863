/* Reads the kernel's context switches from the perf-cpuN.dat files of a uftrace.data directory. */
#include <dirent.h>
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <string.h>

#include "utils/trace/uftrace/state.h"
#include "utils/trace/uftrace/text.h"

/* Every record ends with this. */
struct sample_id {
	uint32_t pid, tid;
	uint64_t time;
};

struct imported_context_switch {
	uint64_t time;
	uint32_t thread; /* its number */
	uint16_t how;	 /* perf_event_header.misc */
};

typedef VECTOR(struct imported_context_switch) switch_list;

static void read_file(struct import *import, const char *name, switch_list *switches)
{
	struct bytes file = text_load(import->directory, name);
	struct perf_event_header header;
	struct sample_id sample;

	for (size_t at = 0; at + sizeof(header) <= file.size; at += header.size) {
		memcpy(&header, file.data + at, sizeof(header));
		if (header.size < sizeof(header) + sizeof(sample) || header.size > file.size - at)
			break;
		memcpy(&sample, file.data + at + header.size - sizeof(sample), sizeof(sample));

		uint32_t thread = map_get(&import->thread_numbers, sample.tid);

		if (thread && header.type == PERF_RECORD_SWITCH)
			vector_push(switches, (struct imported_context_switch){ sample.time, thread,
										header.misc });
		else if (thread && header.type == PERF_RECORD_EXIT)
			import->threads.items[thread - 1].exit_time = sample.time;
	}
	free((void *)file.data);
}

static int compare_switches(const void *left, const void *right)
{
	const struct imported_context_switch *a = left, *b = right;

	if (a->thread != b->thread)
		return a->thread < b->thread ? -1 : 1;
	return (a->time > b->time) - (a->time < b->time);
}

void import_switches(struct import *import)
{
	DIR *listing = opendir(import->directory);
	switch_list switches = { 0 };

	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (!fnmatch("perf-cpu*.dat", entry->d_name, 0))
			read_file(import, entry->d_name, &switches);
	closedir(listing);
	vector_sort(&switches, compare_switches);
	for (size_t i = 1; i < switches.count; i++) {
		const struct imported_context_switch *out = &switches.items[i - 1], *in = out + 1;

		if (out->thread == in->thread && out->how & PERF_RECORD_MISC_SWITCH_OUT &&
		    !(in->how & PERF_RECORD_MISC_SWITCH_OUT))
			vector_push(
				&import->threads.items[in->thread - 1].absences,
				(struct off_cpu){ out->time, in->time,
						  out->how & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT });
	}
	vector_free(&switches);
}
