/* Puts what -T FUNC@read= recorded into words. */
#include "utils/show/text/gauges.h"

#include <inttypes.h>

static const struct {
	const char *read, *difference, *unit;
	const char *values[MAX_GAUGE_VALUES];
} words[GAUGE_COUNT] = {
	[GAUGE_MEMORY] = { "read:proc/statm",
			   "diff:proc/statm",
			   "KB",
			   { "vmsize", "vmrss", "shared" } },
	[GAUGE_PAGE_FAULTS] = { "read:page-fault", "diff:page-fault", "", { "major", "minor" } },
};

const char *gauge_event_name(const struct gauge_info *info)
{
	return info->is_difference ? words[info->gauge].difference : words[info->gauge].read;
}

const char *gauge_value_name(enum gauge gauge, size_t index)
{
	return index < gauge_value_count(gauge) ? words[gauge].values[index] : NULL;
}

const char *gauge_failure_words(const struct gauge_info *info)
{
	static const char *const reasons[] = {
		[GAUGE_WAS_READ] = NULL,
		[GAUGE_FORBIDDEN] = "a seccomp filter may forbid it",
		[GAUGE_UNANSWERED] = "tracer did not answer in time",
		[GAUGE_UNREADABLE] = "the kernel refused",
		[GAUGE_NO_ENTRY] = "no figures from the call's entry",
		[GAUGE_NO_EXIT] = "no figures from the call's end",
	};

	return info->reading.failure < COUNT_OF(reasons) ? reasons[info->reading.failure]
							 : "for an unknown reason";
}

void describe_gauge_values(const struct gauge_info *info, struct buffer *text)
{
	if (info->reading.failure) {
		buffer_printf(text, "not read: %s", gauge_failure_words(info));
		return;
	}
	for (size_t i = 0; gauge_value_name(info->gauge, i); i++) {
		int64_t value = info->reading.values[i];

		buffer_printf(text, "%s%s=%s%" PRId64 "%s", i ? " " : "",
			      gauge_value_name(info->gauge, i),
			      info->is_difference && value >= 0 ? "+" : "", value,
			      words[info->gauge].unit);
	}
}

char *describe_missing_gauges(const struct view *view)
{
	const struct trace *trace = view->trace;

	for (uint32_t id = 1; filter_gauges(view->filter) && id <= trace_summary(trace)->functions;
	     id++) {
		const struct function_info *function = trace_function(trace, id);
		struct bytes recorded = trace_attachment(trace, ATTACHMENT_GAUGES, id);
		uint8_t missing = filter_marks(view->filter, function).gauges &
				  ~(recorded.size ? recorded.data[0] : 0);

		if (!missing || !trace_function_was_called(trace, id))
			continue;

		const char *name = gauge_name(__builtin_ctz(missing));

		return xasprintf("the trace has no %s of %s, since read= acts while recording; "
				 "record with -T '%s@read=%s'",
				 name, function->name, function->name, name);
	}
	return NULL;
}
