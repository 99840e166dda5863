/*
 * Which calls to show: built once from the command line, then given to the writer or the
 * reader, which apply it with the same result. doc/filters.md has the rules.
 */
#pragma once

#include "utils/protocol/gates.h"
#include "utils/trace/filter/pattern.h"
#include "utils/trace/model/model.h"

/* Option values as typed. All zeros shows everything but noise. */
struct filter_options {
	text_list only;	     /* -F */
	text_list notrace;   /* -N */
	text_list callers;   /* -C */
	text_list hide;	     /* -H */
	text_list locations; /* -L */
	text_list triggers;  /* -T */
	text_list tids;	     /* --tid, each a list with commas */
	text_list goids;     /* --goid, likewise */
	text_list events;    /* -E */
	text_list where;     /* --where, for whoever calls filter_set_value_test() */
	const char *depth;   /* -D */
	const char *time;    /* -t */
	const char *size;    /* -Z */
	const char *range;   /* -r */
	const char *match;   /* --match */
	const char *trace;   /* --trace on|off */
	bool no_libcall, no_event;
	bool no_sched;	       /* hide waits, but not other events */
	bool no_sched_preempt; /* hide the waits of a task that could have run */
	bool follow;	       /* add the tasks that selected calls or tasks start */
	bool show_noise;       /* a recording always keeps noise, unless -N or -H names it */
};

struct filter;

/* Keeps no pointer into `options`. */
struct filter *filter_create(const struct filter_options *options, struct error *error);
void filter_free(struct filter *filter);

/* False if the function can never be shown and never affects what is: it need not be patched. */
bool filter_needs_function(const struct filter *filter, const struct function_info *function);

/* Whether it has -F, and --follow. */
bool filter_has_only(const struct filter *filter);
bool filter_follows(const struct filter *filter);

/* Under -F: what the function's calls mean outside of every -F function. */
enum gate_role filter_gate_role(const struct filter *filter, const struct function_info *function);

/* The options that leave calls out of a recording, as text to free; "" if none do. */
char *filter_spell(const struct filter *filter);

/* Whether it looks at the source file of a function. */
bool filter_reads_locations(const struct filter *filter);

/* Whether some -T turns tracing on or off. */
bool filter_has_switches(const struct filter *filter);

/* The set of gauges that read= asks of any function. */
uint8_t filter_gauges(const struct filter *filter);

/* The set of enum kernel_event that -E asks for. */
uint8_t filter_kernel_events(const struct filter *filter);

enum value_verdict {
	VALUES_UNRELATED, /* it has no such value: it goes with the nearest caller that has */
	VALUES_MATCH,
	VALUES_MISMATCH,
};

/* Judges a call by its values. It is called when reading only, and from one thread. */
typedef enum value_verdict value_test(void *context, uint32_t function, struct bytes args,
				      struct bytes results);

/* For --where. May be set after trace_open(), before a walk begins. */
void filter_set_value_test(struct filter *filter, value_test *test, void *context);

/* What -T asks of a view. */
struct function_marks {
	const char *color; /* red, green, blue, yellow, magenta, cyan, bold, gray; or NULL */
	bool backtrace;
	uint8_t gauges; /* the set that read= asks of a recording */
};

struct function_marks filter_marks(const struct filter *filter,
				   const struct function_info *function);

/* One pattern of -F, -N, -C, -H, -L or -T, for telling the user that it matched nothing. */
struct filter_pattern {
	const char *option; /* "-F" */
	const struct pattern *pattern;
	bool is_location;      /* it is held against source files, not names */
	const char *module;    /* or NULL */
	VECTOR(char *) values; /* what -T asks to be recorded: arg1/s, retval, auto-args */
};

/* Whether some -T names values. */
bool filter_asks_for_values(const struct filter *filter);

size_t filter_pattern_count(const struct filter *filter);
const struct filter_pattern *filter_pattern_at(const struct filter *filter, size_t index);
bool filter_pattern_matches(const struct filter *filter, size_t index,
			    const struct function_info *function);
