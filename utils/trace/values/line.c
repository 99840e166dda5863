/* Spells all of a call's arguments, or its results, and for a person fits them into a width. */
#include <inttypes.h>
#include <limits.h>

#include "utils/trace/values/format.h"

/* Each shows less than the one before. Depth and zeros go first, and text last. */
static const struct detail levels[] = {
	/* structs, fields, items, text */
	{ UINT_MAX, UINT_MAX, UINT_MAX, UINT_MAX, false },
	{ 4, UINT_MAX, 16, 128, true },
	{ 2, 8, 8, 80, true },
	{ 1, 6, 6, 64, true },
	{ 1, 3, 4, 56, true },
	{ 1, 2, 3, 48, true },
	{ 1, 1, 3, 48, true },
	{ 0, 0, 2, 40, true },
};

/* So many columns of a summary or a string are given up as readily as one of a struct's fields. */
#define WORTH_OF_PROSE 4
#define MAX_PARTS 32

/* One of the values that a line shows. */
struct part {
	const char *name;
	const char *words; /* before it, or NULL */
	struct value value;
	struct value suffix; /* the bytes that a count of them stands for, if it has a type */
	enum {
		AS_VALUE,
		AS_LITERAL,
		AS_EMPTY_BUFFER,
		AS_UNKNOWN,
		AS_NOTHING,
	} form;
	unsigned level, next_level; /* the next is the first that may make it shorter */
	size_t width, weight;
};

struct line {
	struct payload payload;
	const struct value_style *style;
	unsigned flags;
	struct buffer *text;
	struct part parts[MAX_PARTS];
	size_t count;
	bool is_cut;
};

static bool open_line(struct line *line, struct value_decoder *decoder, uint32_t function,
		      struct bytes captured)
{
	line->count = 0;
	line->is_cut = false;
	return payload_open(&line->payload, decoder, value_decoder_signature(decoder, function),
			    line->flags & FORMAT_RESULTS, captured);
}

static bool find_operand(const struct line *line, const char *name, struct value *value)
{
	const struct parameter_list *list = line->payload.parameters;

	for (size_t i = list->count; i < list->count + list->operands; i++) {
		if (strcmp(list->items[i].name, name) == 0) {
			*value = payload_value(&line->payload, &list->items[i]);
			return true;
		}
	}
	return false;
}

static void add_part(struct line *line, struct part part)
{
	if (line->count < MAX_PARTS)
		line->parts[line->count++] = part;
	else
		line->is_cut = true;
}

static void add_element(struct line *line, const char *name)
{
	struct value value;

	if (find_operand(line, name, &value) &&
	    (!value_is_nil(value) || value_word(value, 1) != CAPTURE_DISCARDED))
		add_part(line,
			 (struct part){ .name = name + 1,
					.value = value,
					.form = value_is_nil(value) ? AS_UNKNOWN : AS_LITERAL });
}

/* A select returns the number of its case, or -1, and whether that received a sent value. */
static void add_chosen_case(struct line *line, struct value cases)
{
	const struct parameter_list *list = line->payload.parameters;
	struct part part = { .name = "", .form = AS_NOTHING };

	if (list->count != 2 || !find_operand(line, OPERAND_SELECTED, &part.value))
		return;

	uint64_t number = value_word(payload_value(&line->payload, &list->items[0]), 0);
	bool sends = number < value_word(cases, 1);

	if ((int64_t)number < 0) {
		part.words = "default";
	} else if (!value_word(cases, 0)) {
		part.form = AS_UNKNOWN;
	} else if (!sends && !value_integer(payload_value(&line->payload, &list->items[1]))) {
		part.words = "closed";
	} else {
		part.words = sends ? "sent" : "received";
		part.form = value_is_nil(part.value) ? AS_NOTHING : AS_LITERAL;
	}
	add_part(line, part);
}

/* A summary has operands in place of the arguments that they explain. */
static void choose_parts(struct line *line)
{
	const struct parameter_list *list = line->payload.parameters;
	struct value operand;

	if (find_operand(line, OPERAND_CHANNEL, &operand)) {
		add_part(line, (struct part){ .name = "", .value = operand });
		add_element(line, OPERAND_SENT);
		return;
	}
	if (find_operand(line, OPERAND_SELECTING, &operand)) {
		add_chosen_case(line, operand);
		return;
	}
	add_element(line, OPERAND_RECEIVED);

	bool is_reading = find_operand(line, OPERAND_READING, &operand);

	for (size_t i = 0; i < list->count; i++) {
		struct part part = { .name = list->items[i].name,
				     .value = payload_value(&line->payload, &list->items[i]) };

		if (is_reading && value_type_is_bytes(part.value.type) &&
		    value_is_captured(part.value))
			part.form = AS_EMPTY_BUFFER;
		if (!i && find_operand(line, OPERAND_READ, &operand) && value_word(operand, 1))
			part.suffix = operand;
		add_part(line, part);
	}
}

static unsigned next_level(const struct formatter *formatter, unsigned level)
{
	do
		level++;
	while (level < COUNT_OF(levels) && !formatter->has_fields &&
	       formatter->most_items <= levels[level].items &&
	       formatter->longest_text <= levels[level].text);
	return level;
}

/* Spelling stops after `most` bytes, so a try costs no more than a line does. */
static void spell_part(const struct line *line, struct part *part, size_t most)
{
	size_t start = line->text->size;
	struct formatter formatter = { .text = line->text,
				       .limit = start + most,
				       .style = line->style,
				       .detail = &levels[part->level] };
	struct value_text bytes;

	if ((line->flags & FORMAT_NAMES) && *part->name)
		buffer_printf(line->text, "%s: ", part->name);
	if (part->words)
		buffer_printf(line->text, part->form == AS_NOTHING ? "%s" : "%s ", part->words);
	if (part->form == AS_VALUE)
		formatter_add_value(&formatter, part->value);
	else if (part->form == AS_LITERAL)
		formatter_add_literal(&formatter, part->value);
	else if (part->form == AS_EMPTY_BUFFER)
		buffer_printf(line->text, "[]byte(len %" PRIu64 ")", value_word(part->value, 1));
	else if (part->form == AS_UNKNOWN)
		formatter_add(&formatter, "?");
	if (part->suffix.type && value_text(part->suffix, &bytes)) {
		formatter_add(&formatter, " ");
		formatter_add_message(&formatter, bytes);
	}
	part->width = line->text->size - start;
	part->weight = part->width * (formatter.has_fields ? WORTH_OF_PROSE : 1);
	/* One that was stopped early has not shown all that it holds. */
	part->next_level = formatter_is_full(&formatter) ? part->level + 1
							 : next_level(&formatter, part->level);
}

static void spell_parts(struct line *line, const char *separator, size_t most)
{
	for (size_t i = 0; i < line->count; i++) {
		buffer_add_text(line->text, i ? separator : "");
		spell_part(line, &line->parts[i], most);
	}
}

static struct part *heaviest_part(struct line *line)
{
	struct part *heaviest = NULL;

	for (struct part *part = line->parts; part < line->parts + line->count; part++)
		if (part->next_level < COUNT_OF(levels) &&
		    (!heaviest || part->weight > heaviest->weight))
			heaviest = part;
	return heaviest;
}

/* Takes detail from the heaviest part, until they fit or all are at their shortest. */
static void spell_fitted(struct line *line, const char *separator)
{
	size_t start = line->text->size, room = line->style->width;

	spell_parts(line, separator, room);

	size_t width = line->text->size - start;

	if (width <= room)
		return;
	for (struct part *part; width > room && (part = heaviest_part(line));) {
		width -= part->width;
		part->level = part->next_level;
		line->text->size = start;
		spell_part(line, part, room);
		width += part->width;
	}
	line->text->size = start;
	spell_parts(line, separator, MAX_VALUE_TEXT);
}

static bool is_shown_operand(const struct payload *payload, const struct parameter *operand)
{
	struct value value = payload_value(payload, operand);

	return (value.type->kind == VALUE_INTERFACE || value.type->kind == VALUE_SLICE) &&
	       !value_is_nil(value);
}

/* Returns how many it spelled. */
static size_t spell_whole(struct line *line)
{
	const struct parameter_list *list = line->payload.parameters;
	struct formatter formatter = { .text = line->text,
				       .limit = line->text->size + MAX_VALUE_TEXT,
				       .style = line->style,
				       .detail = &every_detail };
	size_t shown = 0;

	for (size_t i = 0; i < list->count + (line->style ? list->operands : 0); i++) {
		const struct parameter *parameter = &list->items[i];
		bool is_operand = i >= list->count;

		if (is_operand && !is_shown_operand(&line->payload, parameter))
			continue;
		if ((line->is_cut = formatter_is_full(&formatter)))
			break;
		if (shown++)
			formatter_add(&formatter, ", ");
		if (is_operand || ((line->flags & FORMAT_NAMES) && *parameter->name))
			buffer_printf(line->text, "%s: ", parameter->name + is_operand);
		formatter_add_value(&formatter, payload_value(&line->payload, parameter));
	}
	return shown;
}

void format_values(struct value_decoder *decoder, uint32_t function, struct bytes captured,
		   unsigned flags, const struct value_style *style, struct buffer *text)
{
	struct line line;
	size_t start = text->size;

	line.style = style;
	line.flags = flags;
	line.text = text;
	if (!captured.size)
		return;
	if (!open_line(&line, decoder, function, captured)) {
		buffer_add_text(text, "<damaged values>");
		return;
	}
	if (style && style->width) {
		choose_parts(&line);
		spell_fitted(&line, ", ");
	} else {
		line.count = spell_whole(&line);
	}
	if (line.is_cut || (line.payload.signature->is_variadic && !(flags & FORMAT_RESULTS)))
		buffer_add_text(text, line.count ? ", ..." : "...");
	if ((flags & FORMAT_GROUPED) && line.count > 1) {
		buffer_add_text(text, "))");
		memmove(text->bytes + start + 1, text->bytes + start, text->size - start - 2);
		text->bytes[start] = '(';
	}
}

bool format_channel_operation(struct value_decoder *decoder, uint32_t function, struct bytes args,
			      const struct value_style *style, struct buffer *text)
{
	const struct signature *signature = value_decoder_signature(decoder, function);
	struct value operand;
	struct line line;

	line.style = style;
	line.flags = 0;
	line.text = text;
	if (!signature || !signature->arguments.operands || !style->width ||
	    !open_line(&line, decoder, function, args))
		return false;
	if (find_operand(&line, OPERAND_SELECTING, &operand)) {
		buffer_add_text(text, "select");
		return true;
	}
	if (!find_operand(&line, OPERAND_CHANNEL, &operand))
		return false;

	bool receives = find_operand(&line, OPERAND_RECEIVING, &operand);
	bool closes = !receives && !find_operand(&line, OPERAND_SENT, &operand);

	choose_parts(&line);
	if (receives || closes)
		buffer_add_text(text, closes ? "close(" : "<-");
	spell_fitted(&line, " <- ");
	buffer_add_text(text, closes ? ")" : "");
	return true;
}
