/* A view's standard output: buffered, coloured and paged as asked, with a progress line. */
#include "utils/show/text/output.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "utils/base/clock.h"
#include "utils/base/escape.h"
#include "utils/show/text/pager.h"

enum {
	BUFFER_SIZE = 64 << 10
};

#define PROGRESS_DELAY (500 * NS_PER_MS)
#define PROGRESS_INTERVAL (100 * NS_PER_MS)

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

void output_begin_on(struct output *out, int descriptor, enum color_choice color, bool may_page)
{
	const char *terminal = getenv("TERM");
	bool is_dumb = terminal && !strcmp(terminal, "dumb");
	struct winsize window;

	*out = (struct output){ .descriptor = descriptor, .is_terminal = isatty(descriptor) };
	out->next = out->start = xmalloc(BUFFER_SIZE);
	out->end = out->start + BUFFER_SIZE;
	out->color = color == COLOR_CHOICE_AUTO
			     ? out->is_terminal && !is_dumb && !is_set("NO_COLOR")
			     : color == COLOR_CHOICE_YES;
	out->wants_pager = may_page && out->is_terminal && !is_dumb;
	out->may_show_progress = isatty(STDERR_FILENO) && !is_dumb;
	out->progress_due = monotonic_time() + PROGRESS_DELAY;
	if (out->is_terminal && !ioctl(descriptor, TIOCGWINSZ, &window))
		out->width = window.ws_col;
	signal(SIGPIPE, SIG_IGN);
}

void output_begin(struct output *out, enum color_choice color, bool may_page)
{
	output_begin_on(out, STDOUT_FILENO, color, may_page);
}

static void erase_progress(struct output *out)
{
	if (out->shows_progress)
		fputs("\r\033[K", stderr);
	out->shows_progress = false;
}

/* What goes to a pipe may reach the terminal too, so progress goes on only beside a file. */
static void prepare_to_write(struct output *out)
{
	if (out->may_show_progress &&
	    (out->is_terminal || lseek(out->descriptor, 0, SEEK_CUR) < 0)) {
		erase_progress(out);
		out->may_show_progress = false;
	}
	if (out->wants_pager)
		out->pager = pager_start(&out->descriptor);
	out->wants_pager = false;
}

void output_flush(struct output *out)
{
	const char *unwritten = out->start;

	if (out->diversion) {
		buffer_add(out->diversion, out->start, (size_t)(out->next - out->start));
		out->next = out->start;
		return;
	}
	if (out->next > out->start)
		prepare_to_write(out);
	while (unwritten < out->next && !out->is_closed) {
		ssize_t size = write(out->descriptor, unwritten, (size_t)(out->next - unwritten));

		if (size >= 0) {
			unwritten += size;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = out->descriptor, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			out->write_error = errno == EPIPE ? 0 : errno;
			out->is_closed = true;
		}
	}
	out->next = out->start;
}

bool output_end(struct output *out, struct error *error)
{
	output_flush(out);
	erase_progress(out);
	if (out->pager)
		pager_finish(out->pager, out->descriptor);
	free(out->start);
	buffer_free(&out->scratch);
	return !out->write_error ||
	       fail(error, "cannot write the output: %s", strerror(out->write_error));
}

void output_progress(void *context, uint64_t done, uint64_t total)
{
	struct output *out = context;

	/* Lines that a narrow filter lets through should not wait for a full buffer. */
	output_flush(out);
	if (!out->may_show_progress || !total || monotonic_time() < out->progress_due)
		return;
	fprintf(stderr, "\rtracer: reading the trace, %.0f%%\033[K",
		100.0 * (double)done / (double)total);
	out->shows_progress = true;
	out->progress_due = monotonic_time() + PROGRESS_INTERVAL;
}

/* How much of `wanted` can be added now; never 0. */
static size_t room_for_part(struct output *out, size_t wanted)
{
	output_room(out, 1);
	return MIN(wanted, (size_t)(out->end - out->next));
}

void output_long_bytes(struct output *out, const char *bytes, size_t size)
{
	while (size) {
		size_t part = room_for_part(out, size);

		out->next = mempcpy(out->next, bytes, part);
		bytes += part;
		size -= part;
	}
}

void output_repeat(struct output *out, char character, size_t count)
{
	while (count) {
		size_t part = room_for_part(out, count);

		memset(out->next, character, part);
		out->next += part;
		count -= part;
	}
}

static void output_escaped(struct output *out, const char *text,
			   void (*escape)(struct buffer *, const char *))
{
	out->scratch.size = 0;
	escape(&out->scratch, text);
	if (out->scratch.size)
		output_bytes(out, out->scratch.bytes, out->scratch.size);
}

void output_printable(struct output *out, const char *text)
{
	output_escaped(out, text, buffer_add_printable);
}

void output_json(struct output *out, const char *text)
{
	output_escaped(out, text, buffer_add_json);
}

void output_csv(struct output *out, const char *text)
{
	output_escaped(out, text, buffer_add_csv);
}

void output_printf(struct output *out, const char *format, ...)
{
	size_t format_length = strlen(format), newlines = 0;
	char *text;
	va_list arguments;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0) {
		out->write_error = ENOMEM;
		out->is_closed = true;
		return;
	}
	while (newlines < format_length && format[format_length - 1 - newlines] == '\n')
		newlines++;
	text[(size_t)length - newlines] = 0;
	output_printable(out, text);
	output_repeat(out, '\n', newlines);
	free(text);
}
