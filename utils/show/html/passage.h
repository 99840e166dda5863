/* Catches what a text view prints, as passages whose lines can lead to calls. */
#pragma once

#include "utils/show/text/view.h"

/* Tells a call from the others, whatever the filter. Never 0. */
uint64_t call_key(const struct call *call);

struct passage_line {
	char *text;
	uint32_t indent;
	uint64_t call; /* a key, or 0 */
};

/* A run of a transcript's lines. */
struct passage {
	uint32_t first, count;
};

struct transcript {
	VECTOR(struct passage_line) lines;
	/* The rest is for passage.c. */
	struct view *view;
	struct output *usual_output, output;
	struct buffer printed;
	uint64_t next_call;
	uint32_t passage_start;
};

/* In between, the view prints into the transcript, which starts as zeros. */
void transcript_begin(struct transcript *transcript, struct view *view);
void transcript_end(struct transcript *transcript);

/* The next line leads to this call. Returns its number within its passage. */
uint32_t transcript_link(struct transcript *transcript, uint64_t call);

/* The lines since the last cut, but for empty ones. */
struct passage transcript_cut(struct transcript *transcript);

void transcript_free(struct transcript *transcript);
