/* Spells one value as it would stand in the source. */
#pragma once

#include "utils/trace/values/value.h"

/* Types may share parts, so a small payload could otherwise spell without end. */
#define MAX_VALUE_TEXT (256 * 1024)

/* How much of a value is spelled. Whatever is left out is marked. */
struct detail {
	unsigned structs; /* within one another */
	unsigned fields, items, text;
	bool omits_dull_fields; /* zeros and addresses */
};

extern const struct detail every_detail;

struct formatter {
	struct buffer *text;
	size_t limit;			 /* of text->size, past which the rest is "..." */
	const struct value_style *style; /* NULL for the spelling that programs read */
	const struct detail *detail;
	unsigned depth, structs;
	size_t skipped; /* fields, which cost time though they add no text */
	/* What it met, and so which other details would spell it otherwise. */
	bool has_fields;
	uint64_t most_items, longest_text;
};

/* In the spelling that programs read. */
void format_value(struct buffer *text, struct value value);

void formatter_add_value(struct formatter *formatter, struct value value);

/* The same, but an interface does not name a type that its literal has anyway: "abc", 7, true. */
void formatter_add_literal(struct formatter *formatter, struct value value);

/* Quoted. A message or a path is cut less than other text. */
void formatter_add_message(struct formatter *formatter, struct value_text text);
struct value_text formatter_cut_message(struct formatter *formatter, struct value_text text);

static inline void formatter_add(struct formatter *formatter, const char *text)
{
	buffer_add_text(formatter->text, text);
}

static inline bool formatter_is_full(const struct formatter *formatter)
{
	return formatter->text->size > formatter->limit || formatter->depth > 2 * VALUE_MAX_NESTING;
}
