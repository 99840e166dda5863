/* Catches what a text view prints, as passages whose lines can lead to calls. */
#include "utils/show/html/passage.h"

#include <xxhash.h>

/* Values are shortened to fit a line of this width, which the page then wraps. */
#define LINE_WIDTH 200

uint64_t call_key(const struct call *call)
{
	const uint64_t parts[] = { call->task, call->function, call->start, call->end };

	return XXH3_64bits(parts, sizeof(parts)) | 1;
}

void transcript_begin(struct transcript *transcript, struct view *view)
{
	output_begin_on(&transcript->output, -1, COLOR_CHOICE_NO, false);
	transcript->output.diversion = &transcript->printed;
	transcript->output.width = LINE_WIDTH;
	transcript->view = view;
	transcript->usual_output = view->out;
	view->out = &transcript->output;
}

static void take_lines(struct transcript *transcript)
{
	output_flush(&transcript->output);

	char *rest = buffer_text(&transcript->printed);

	for (const char *line; (line = strsep(&rest, "\n"));) {
		size_t indent = strspn(line, " ");

		if (!line[indent])
			continue;
		vector_push(&transcript->lines,
			    (struct passage_line){ xstrdup(line + indent), (uint32_t)indent,
						   transcript->next_call });
		transcript->next_call = 0;
	}
	transcript->printed.size = 0;
}

uint32_t transcript_link(struct transcript *transcript, uint64_t call)
{
	take_lines(transcript);
	transcript->next_call = call;
	return (uint32_t)transcript->lines.count - transcript->passage_start;
}

struct passage transcript_cut(struct transcript *transcript)
{
	struct passage passage = { .first = transcript->passage_start };

	passage.count = transcript_link(transcript, 0);
	transcript->passage_start += passage.count;
	return passage;
}

void transcript_end(struct transcript *transcript)
{
	struct error cannot_happen;

	transcript_cut(transcript);
	output_end(&transcript->output, &cannot_happen);
	buffer_free(&transcript->printed);
	transcript->view->out = transcript->usual_output;
}

void transcript_free(struct transcript *transcript)
{
	vector_for_each(line, &transcript->lines)
		free(line->text);
	vector_free(&transcript->lines);
}
