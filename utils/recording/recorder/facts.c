/* The lines of `tracer info`: the machine, the command, its filter and how the program ended. */
#include "utils/recording/recorder/facts.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "machine/counter.h"
#include "utils/base/clock.h"
#include "utils/base/text.h"
#include "utils/trace/filter/filter.h"

static void PRINTF_LIKE(3, 4)
	set_fact(struct recording *recording, const char *key, const char *format, ...)
{
	char value[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(value, sizeof(value), format, arguments);
	va_end(arguments);
	trace_set_fact(recording->writer, key, value);
}

/* The value on the file's first line that starts with `label`. */
static void copy_fact(struct recording *recording, const char *key, const char *path,
		      const char *label)
{
	FILE *file = fopen(path, "re");
	char line[256];

	while (file && fgets(line, sizeof(line), file)) {
		if (!starts_with(line, label))
			continue;

		const char *value = line + strlen(label) + strspn(line + strlen(label), "\t :=\"");

		set_fact(recording, key, "%.*s", (int)strcspn(value, "\"\n"), value);
		break;
	}
	if (file)
		fclose(file);
}

static void describe_machine(struct recording *recording)
{
	struct sysinfo load;
	struct utsname system;

	copy_fact(recording, "cpu info", "/proc/cpuinfo", "model name");
	copy_fact(recording, "distro", "/etc/os-release", "PRETTY_NAME");
	set_fact(recording, "number of cpus", "%d / %d (online / possible)", get_nprocs(),
		 get_nprocs_conf());
	if (sysinfo(&load) == 0) {
		double gigabytes = (double)load.mem_unit / (1 << 30);
		double unit = 1 << SI_LOAD_SHIFT;

		set_fact(recording, "memory info", "%.1f / %.1f GB (free / total)",
			 (double)load.freeram * gigabytes, (double)load.totalram * gigabytes);
		set_fact(recording, "system load", "%.2f / %.2f / %.2f (1 / 5 / 15 min)",
			 (double)load.loads[0] / unit, (double)load.loads[1] / unit,
			 (double)load.loads[2] / unit);
	}
	if (uname(&system) == 0) {
		set_fact(recording, "kernel version", "%s %s", system.sysname, system.release);
		set_fact(recording, "machine", "%s", system.machine);
		set_fact(recording, "hostname", "%s", system.nodename);
	}
}

/* The command line would not do: options may come from --opt-file. */
static void describe_filter(struct recording *recording, const struct filter *filter)
{
	char *options = filter_spell(filter);

	if (*options)
		trace_set_fact(recording->writer, "filter", options);
	free(options);
}

void facts_at_start(struct recording *recording)
{
	static const char *const clocks[] = {
		[CLOCK_KIND_COUNTER] = COUNTER_CLOCK_SOURCE, [CLOCK_KIND_MONOTONIC] = "mono"
	};
	const char *match = recording->options->plan.match;
	time_t now = time(NULL);
	struct tm local;
	char date[64] = "";

	strftime(date, sizeof(date), "%a %b %e %H:%M:%S %Y", localtime_r(&now, &local));
	trace_set_fact(recording->writer, "program version", TRACER_VERSION);
	trace_set_fact(recording->writer, "recorded on", date);
	trace_set_fact(recording->writer, "cmdline", recording->options->command_line);
	describe_filter(recording, recording->options->trace.filter);
	trace_set_fact(recording->writer, "pattern", match ? match : "regex");
	if (recording->planner->values)
		trace_set_fact(recording->writer, VALUES_FACT,
			       recording->options->plan.values.errors &&
					       !recording->options->plan.values.automatic
				       ? "errors"
				       : "asked for");
	if (recording->planner->options.counts_allocations)
		trace_set_fact(recording->writer, ALLOCATIONS_FACT, "counted");
	vector_for_each(label, &recording->options->labels) {
		int length = (int)strcspn(*label, "=");
		char *key = xasprintf(LABEL_FACT "%.*s", length, *label);

		trace_set_fact(recording->writer, key, *label + length + 1);
		free(key);
	}
	trace_set_fact(recording->writer, "clock",
		       recording->installer.untimed ? "none" : clocks[recording->installer.clock]);
	if (recording->installer.clock_step && !recording->installer.untimed)
		set_fact(recording, CLOCK_STEP_FACT, "%" PRIu64 " ns",
			 recording->installer.clock_step);
	set_fact(recording, CLOCK_OFFSET_FACT, "%" PRIu64,
		 clock_time(CLOCK_REALTIME) - monotonic_time());
	describe_machine(recording);
}

void facts_set_time(struct recording *recording, const char *key, uint64_t nanoseconds)
{
	set_fact(recording, key, "%.9f sec", (double)nanoseconds / NS_PER_SECOND);
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

void facts_at_exit(struct recording *recording, int wait_status, const struct rusage *usage)
{
	if (WIFSIGNALED(wait_status))
		set_fact(recording, "exit status", "terminated by signal: %d (%s)",
			 WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
	else
		set_fact(recording, "exit status", "exited with code: %d",
			 WEXITSTATUS(wait_status));
	if (!usage)
		return;
	set_fact(recording, "cpu time", "%.3f / %.3f sec (sys / user)", seconds_of(usage->ru_stime),
		 seconds_of(usage->ru_utime));
	set_fact(recording, "context switch", "%ld / %ld (voluntary / involuntary)",
		 usage->ru_nvcsw, usage->ru_nivcsw);
	set_fact(recording, "max rss", "%ld KB", usage->ru_maxrss);
	set_fact(recording, "page fault", "%ld / %ld (major / minor)", usage->ru_majflt,
		 usage->ru_minflt);
	set_fact(recording, "disk iops", "%ld / %ld (read / write)", usage->ru_inblock,
		 usage->ru_oublock);
}

static void describe_costs(struct recording *recording, const struct probe_meter *meter,
			   const struct perf_source *source)
{
	static const char *const kinds[PROBE_KINDS] = { "plain", "with values in registers",
							"with other values", "for an event" };
	struct buffer text = { 0 };

	for (size_t kind = 0; kind < PROBE_KINDS; kind++)
		if (meter->kind_counts[kind] || kind == PROBE_PLAIN)
			buffer_printf(&text, "%s%.1f ns %s", text.size ? ", " : "",
				      meter->kind_costs[kind], kinds[kind]);
	if (meter->is_sampled)
		buffer_add_text(&text, "; measured by samples");
	else
		buffer_printf(&text, "; calibrated, without samples (%s)",
			      source->sample_period ? source->refusal : "--no-samples");
	trace_set_fact(recording->writer, "cost of a probe", buffer_text(&text));
	buffer_free(&text);
}

void facts_of_time(struct recording *recording, const struct probe_meter *meter,
		   const struct stall_totals *stalls, const struct kernel_events *kernel)
{
	if (!meter->is_timed)
		return;
	describe_costs(recording, meter, &kernel->source);
	if (meter->is_sampled)
		set_fact(recording, SAMPLES_FACT,
			 "%" PRIu64 " / %" PRIu64 " / %" PRIu64
			 " (in the program's tasks / in probes / elsewhere)%s",
			 meter->task_samples, meter->probe_samples,
			 meter->samples - meter->task_samples - meter->probe_samples,
			 kernel->source.samples_kernel ? "" : "; none in the kernel");
	if (stalls->count)
		set_fact(recording, "held by tracer", "%.6f sec, in %" PRIu64 " stalls",
			 (double)stalls->time / NS_PER_SECOND, stalls->count);
	if (kernel->quota.count)
		set_fact(recording, QUOTA_FACT, "ran out %" PRIu64 " times, for %.3f sec",
			 kernel->quota.count, (double)kernel->quota.time / NS_PER_SECOND);
}
