/*
 * Chrome's trace event JSON. Calls are pairs of B and E events: readers add an X event's duration
 * to its start in floating point, which can make a call seem to outlast its caller.
 */
#include "utils/base/escape.h"
#include "utils/base/units.h"
#include "utils/show/export/export.h"
#include "utils/show/export/tracks.h"

enum {
	HEAD_SIZE = 80,
	PHASE_OFFSET = sizeof(",\n{\"ph\":\"") - 1,
};

struct chrome {
	struct view *view;
	struct output *out;
	struct buffer *names; /* by function, as JSON fields; made when first needed */
	/* An event's text up to the milliseconds of its time, which seldom change. */
	char head[HEAD_SIZE];
	size_t head_size;
	uint64_t head_milliseconds;
	struct track head_track;
};

static void make_head(struct chrome *chrome, struct track track, uint64_t milliseconds)
{
	char *at = put_number(put_text(chrome->head, ",\n{\"ph\":\"?\",\"pid\":"), track.pid);

	at = put_text(put_number(put_text(at, ",\"tid\":"), track.tid), ",\"ts\":");
	if (milliseconds)
		at = put_number(at, milliseconds);
	chrome->head_size = (size_t)(at - chrome->head);
	chrome->head_track = track;
	chrome->head_milliseconds = milliseconds;
}

static inline char *put_three_digits(char *at, unsigned number)
{
	at[0] = (char)('0' + number / 100);
	at[1] = (char)('0' + number / 10 % 10);
	at[2] = (char)('0' + number % 10);
	return at + 3;
}

/* Leaves the object open. Times are microseconds. */
static inline void start_event(struct chrome *chrome, char phase, struct track track, uint64_t time)
{
	uint64_t milliseconds = time / NS_PER_MS;
	unsigned rest = (unsigned)(time % NS_PER_MS);
	char *at = output_room(chrome->out, HEAD_SIZE + MAX_NUMBER_SIZE);

	if (unlikely(milliseconds != chrome->head_milliseconds ||
		     track.tid != chrome->head_track.tid || track.pid != chrome->head_track.pid))
		make_head(chrome, track, milliseconds);
	memcpy(at, chrome->head, HEAD_SIZE);
	at[PHASE_OFFSET] = phase;
	at += chrome->head_size;
	at = likely(milliseconds) ? put_three_digits(at, rest / 1000) : put_number(at, rest / 1000);
	*at = '.';
	chrome->out->next = put_three_digits(at + 1, rest % 1000);
}

static void print_details(struct output *out, const struct details *details)
{
	if (!details || !details->count)
		return;
	for (size_t i = 0; i < details->count; i++) {
		const struct detail *detail = &details->items[i];

		output_text(out, i ? ",\"" : ",\"args\":{\"");
		output_text(out, detail->key);
		output_text(out, "\":");
		if (detail->is_text)
			output_json(out, detail_text(details, detail));
		else
			output_number(out, detail->value);
	}
	output_char(out, '}');
}

static void print_name(struct chrome *chrome, struct track track, const char *what,
		       const char *name)
{
	start_event(chrome, 'M', track, 0);
	output_text(chrome->out, ",\"cat\":\"__metadata\",\"name\":");
	output_json(chrome->out, what);
	output_text(chrome->out, ",\"args\":{\"name\":");
	output_json(chrome->out, name);
	output_text(chrome->out, "}}");
}

static void print_process(void *state, uint32_t pid, const char *name)
{
	print_name(state, (struct track){ pid, pid }, "process_name", name);
}

static void print_track(void *state, struct track track, const char *name, bool is_thread UNUSED)
{
	print_name(state, track, "thread_name", name);
}

static inline void start_call_event(struct chrome *chrome, char phase, struct track track,
				    uint64_t time, uint32_t function)
{
	struct buffer *name = &chrome->names[function];

	if (unlikely(!name->bytes)) {
		buffer_add_text(name, ",\"name\":");
		buffer_add_json(name, names_text(chrome->view->names, function));
	}
	start_event(chrome, phase, track, time);
	output_bytes(chrome->out, name->bytes, name->size);
}

static void print_entry(void *state, struct track track, uint64_t time, uint32_t function,
			const struct details *details)
{
	struct chrome *chrome = state;

	start_call_event(chrome, 'B', track, time, function);
	print_details(chrome->out, details);
	output_char(chrome->out, '}');
}

static void print_exit(void *state, struct track track, uint64_t time, uint32_t function)
{
	struct chrome *chrome = state;

	start_call_event(chrome, 'E', track, time, function);
	output_char(chrome->out, '}');
}

static void print_labels(struct output *out, const char *category, const char *name)
{
	output_text(out, ",\"cat\":\"");
	output_text(out, category);
	output_text(out, "\",\"name\":");
	output_json(out, name);
}

/* The two ends of an arrow must agree in category and name. */
static void print_arrow_end(struct chrome *chrome, char phase, struct track track,
			    const struct slice *slice, uint64_t arrow)
{
	if (!arrow)
		return;
	start_event(chrome, phase, track, slice->start);
	print_labels(chrome->out, slice->category, slice->category);
	output_text(chrome->out, phase == 'f' ? ",\"bp\":\"e\",\"id\":" : ",\"id\":");
	output_number(chrome->out, arrow);
	output_char(chrome->out, '}');
}

static void print_slice(void *state, struct track track, const struct slice *slice)
{
	struct chrome *chrome = state;
	bool is_mark = slice->start == slice->end;

	start_event(chrome, is_mark ? 'X' : 'B', track, slice->start);
	print_labels(chrome->out, slice->category, slice->name);
	print_details(chrome->out, slice->details);
	output_text(chrome->out, is_mark ? ",\"dur\":0}" : "}");
	print_arrow_end(chrome, 's', track, slice, slice->arrow_from);
	print_arrow_end(chrome, 'f', track, slice, slice->arrow_to);
	if (is_mark)
		return;
	start_event(chrome, 'E', track, slice->end);
	print_labels(chrome->out, slice->category, slice->name);
	output_char(chrome->out, '}');
}

static void print_sentences(struct output *out, const char *key, const text_list *sentences)
{
	output_printf(out, ",\"%s\":[", key);
	vector_for_each(sentence, sentences) {
		output_text(out, sentence == sentences->items ? "" : ",");
		output_json(out, *sentence);
	}
	output_char(out, ']');
}

bool export_chrome(struct view *view, struct error *error)
{
	static const struct track_format format = { print_process, print_track, print_entry,
						    print_exit, print_slice };
	size_t functions = trace_summary(view->trace)->functions;
	const char *command_line = trace_fact(view->trace, "cmdline");
	struct chrome chrome = { .view = view, .out = view->out, .head_milliseconds = UINT64_MAX };

	if (!view_needs_times(view, "--chrome", error))
		return false;
	chrome.names = xcalloc(functions + 1, sizeof(*chrome.names));
	/* With an event that is always there, every other one starts with a comma. */
	output_printf(view->out,
		      "{\"traceEvents\":[{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"ts\":0,"
		      "\"cat\":\"__metadata\",\"name\":\"process_sort_index\","
		      "\"args\":{\"sort_index\":-1}}",
		      trace_process(view->trace, 1)->pid, trace_process(view->trace, 1)->pid);
	tracks_write(view, &format, &chrome);
	output_text(view->out, "\n],\"displayTimeUnit\":\"ns\",\"metadata\":{"
			       "\"version\":\"tracer " TRACER_VERSION "\",\"command_line\":");
	output_json(view->out, command_line ? command_line : "");
	print_sentences(view->out, "caveats", trace_caveats(view->trace));
	print_sentences(view->out, "damage", trace_damage(view->trace));
	output_text(view->out, "}}\n");
	for (size_t id = 0; id <= functions; id++)
		buffer_free(&chrome.names[id]);
	free(chrome.names);
	return true;
}
