/* A view's standard output: buffered, coloured and paged as asked, with a progress line. */
#pragma once

#include <string.h>
#include <sys/types.h>

#include "utils/base/buffer.h"
#include "utils/base/error.h"

enum {
	OUTPUT_MAX_ROOM = 4096
};

struct output {
	char *next, *end, *start;
	bool color;
	bool is_closed;		  /* the reader left, or a write failed: long work should stop */
	unsigned width;		  /* of the terminal, or 0 */
	int write_error;	  /* an errno, or 0 */
	struct buffer *diversion; /* if set, a flush adds to this instead of writing */
	/* The rest is for output.c. */
	int descriptor;
	bool is_terminal, wants_pager, may_show_progress, shows_progress;
	pid_t pager;
	uint64_t progress_due;
	struct buffer scratch;
};

enum color_choice {
	COLOR_CHOICE_AUTO,
	COLOR_CHOICE_YES,
	COLOR_CHOICE_NO,
};

/* From now on SIGPIPE is ignored. The pager starts with the first output, on a terminal only. */
void output_begin(struct output *out, enum color_choice color, bool may_page);

/* The same, in place of standard output. The descriptor stays the caller's. */
void output_begin_on(struct output *out, int descriptor, enum color_choice color, bool may_page);

/* Waits for the pager. A reader that left early is no failure. */
bool output_end(struct output *out, struct error *error);

void output_flush(struct output *out);

/* A trace_progress, whose context is the output. */
void output_progress(void *context, uint64_t done, uint64_t total);

/* Room for `size` bytes, at most OUTPUT_MAX_ROOM. The caller then moves out->next past its own. */
static inline char *output_room(struct output *out, size_t size)
{
	if (unlikely(size > (size_t)(out->end - out->next)))
		output_flush(out);
	return out->next;
}

/* For output_bytes() alone. */
void output_long_bytes(struct output *out, const char *bytes, size_t size);

static inline void output_bytes(struct output *out, const void *bytes, size_t size)
{
	if (unlikely(size > (size_t)(out->end - out->next))) {
		output_long_bytes(out, bytes, size);
		return;
	}
	memcpy(out->next, bytes, size);
	out->next += size;
}

static inline void output_char(struct output *out, char character)
{
	output_bytes(out, &character, 1);
}

/* Only for tracer's own words. What came from a trace goes through one of the three below. */
static inline void output_text(struct output *out, const char *text)
{
	output_bytes(out, text, strlen(text));
}

void output_printable(struct output *out, const char *text);
void output_json(struct output *out, const char *text);
void output_csv(struct output *out, const char *text);

/* Whatever the arguments hold is made printable; only newlines that end `format` stay. */
void output_printf(struct output *out, const char *format, ...) PRINTF_LIKE(2, 3);

void output_repeat(struct output *out, char character, size_t count);

#define STYLE_BOLD "\033[1m"
#define STYLE_RED "\033[91m"
#define STYLE_GREEN "\033[32m"
#define STYLE_YELLOW "\033[33m"
#define STYLE_BLUE "\033[94m"
#define STYLE_MAGENTA "\033[35m"
#define STYLE_CYAN "\033[36m"
#define STYLE_GRAY "\033[90m"
#define STYLE_PLAIN "\033[0m"

static inline void output_style(struct output *out, const char *style)
{
	if (unlikely(out->color))
		output_text(out, style);
}
