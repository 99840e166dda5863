/* What every view works from: one open trace and the output. */
#pragma once

#include "utils/show/analysis/names.h"
#include "utils/show/analysis/values.h"
#include "utils/show/text/numbers.h"
#include "utils/show/text/short_paths.h"
#include "utils/trace/filter/filter.h"

struct view {
	const char *directory;
	struct trace *trace;
	struct names *names;
	const struct filter *filter; /* as the user gave it, for its marks */
	struct output *out;
	bool srcline, no_args, arg_names, show_noise;
	bool full;	      /* every field and every path, in place of summaries */
	bool is_for_programs; /* values keep the spelling that they read */
	bool is_for_page;     /* paths are always shortened, and digits grouped */
	struct value_decoder *values;
	struct buffer value_text, name_text;
	unsigned more_margin; /* than replay has */
	uint32_t named;	      /* the function in name_text */
	struct short_paths paths;
	uint64_t clock_offset; /* from the trace's times to dates; 0 if it is not known */
	bool is_prepared, shortens_paths;
	bool came_out_empty; /* set by a view that found no call to show */
	bool has_marked_times;
	VECTOR(char *) notes; /* for standard error, once the output has ended */
};

void view_note(struct view *view, const char *format, ...) PRINTF_LIKE(2, 3);

/* NULL is no note. */
void view_note_and_free(struct view *view, char *sentence);

/* Two spaces and a duration. An uncertain one has a "~", which a note then explains. */
void view_print_time(struct view *view, uint64_t nanoseconds, bool is_uncertain);
const char *view_mark(struct view *view, bool is_uncertain);

/* For a sentence. */
struct short_text view_count(const struct view *view, uint64_t count);

/* A sentence to free, if the time that threads lacked a CPU counts as running; or NULL. */
char *describe_unseen_switches(const struct trace *trace);

/* A sentence for the caller to free; NULL unless the trace says that it was filtered. */
char *describe_recording_filter(const struct trace *trace);

static inline bool has_allocations(const struct trace *trace)
{
	return trace_fact(trace, ALLOCATIONS_FACT);
}

/* For a list as -f and -s take it, which may be NULL. */
static inline bool fields_name_allocations(const char *list)
{
	return list && (strstr(list, "alloc") || strstr(list, "objects"));
}

static inline bool refuse_missing_allocations(struct error *error)
{
	return fail(error, "allocations were not counted; record with --allocs");
}

/* Refuses a trace that was recorded without a clock, for `what` needs one. */
bool view_needs_times(const struct view *view, const char *what, struct error *error);

/*
 * A call's values as printable text, or NULL where there are none to show. The text lasts until
 * one of these is next called. Several results are in parentheses, but for view_result_list().
 */
const char *view_arguments(struct view *view, const struct call *call);
const char *view_results(struct view *view, const struct call *call);
const char *view_result_list(struct view *view, const struct call *call);

/* A channel operation, to stand in place of its function and arguments; NULL for other calls. */
const char *view_operation(struct view *view, const struct call *call);

/* A function's name, for a line that may have values too. It lasts until the next is asked for. */
const char *view_call_name(struct view *view, uint32_t function);
const char *view_inlined_name(struct view *view, const char *name);

void view_free_texts(struct view *view);

/* The number that people know a task by: its goroutine's, or else its thread's. */
uint64_t task_number(const struct trace_task *task);

const char *task_kind_word(enum task_kind kind);

/* "goroutine 7", "thread 4711" or "context 2". */
struct short_text task_label(struct trace *trace, uint32_t task);

/* The base name of the program that was traced, and that of a task's own. */
const char *program_name(const struct trace *trace);
const char *task_program(struct trace *trace, uint32_t task);

const char *file_base_name(const char *path);

/* "name(arguments) = results", with the values that there are. Not yet safe for a terminal. */
void describe_call(struct view *view, const struct call *call, struct buffer *text);

/* Words for each way to begin or end a call; NULL for the usual way. */
extern const char *const origin_marks[], *const exit_marks[];

/* Both marks, such as "already under way, unwound"; nothing for a plain call. */
void describe_call_ends(const struct call *call, struct buffer *text);
