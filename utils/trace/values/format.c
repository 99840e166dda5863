/* Spells values as they would stand in the source. doc/values.md lists the spellings. */
#include "utils/trace/values/format.h"

#include <inttypes.h>
#include <limits.h>

#include "utils/trace/values/go_library.h"
#include "utils/trace/values/scalar.h"

#define SHORTEST_MESSAGE 64
/* The mark of a cut takes about as much. */
#define SMALLEST_CUT 8
#define ESCAPE_WIDTH 4

const struct detail every_detail = { UINT_MAX, UINT_MAX, UINT_MAX, UINT_MAX, false };

/* `label` is the name of the value's type where that is to be shown, else "". */
static void add_value(struct formatter *formatter, struct value value, const char *label);

static bool summarises(const struct formatter *formatter)
{
	return formatter->style && formatter->style->width;
}

static void add_name(struct formatter *formatter, const char *name)
{
	const struct value_style *style = formatter->style;

	if (style && style->width && style->shorten)
		style->shorten(style->context, name, formatter->text);
	else
		formatter_add(formatter, name);
}

/* To about so many columns. */
static struct value_text cut_text(struct formatter *formatter, struct value_text text,
				  uint64_t columns)
{
	size_t kept = 0;

	formatter->longest_text = MAX(formatter->longest_text, ESCAPE_WIDTH * text.bytes.size);
	for (uint64_t used = 0; columns < UINT_MAX && kept < text.bytes.size && used < columns;
	     kept++)
		used += text.bytes.data[kept] < ' ' && text.bytes.data[kept] != '\n' ? ESCAPE_WIDTH
										     : 1;
	if (!kept || kept + (text.is_cut ? 0 : SMALLEST_CUT) >= text.bytes.size)
		return text;
	if (text.missing || !text.is_cut)
		text.missing += text.bytes.size - kept;
	text.bytes.size = kept;
	text.is_cut = true;
	return text;
}

struct value_text formatter_cut_message(struct formatter *formatter, struct value_text text)
{
	return cut_text(formatter, text, MAX(formatter->detail->text, SHORTEST_MESSAGE));
}

void formatter_add_message(struct formatter *formatter, struct value_text text)
{
	spell_text(formatter->text, formatter_cut_message(formatter, text));
}

static void add_address(struct formatter *formatter, uint64_t address)
{
	buffer_printf(formatter->text, "%#" PRIx64, address);
}

static void add_unreadable(struct formatter *formatter, struct value pointer)
{
	buffer_printf(formatter->text, "<unreadable %#" PRIx64 ">", value_word(pointer, 0));
}

static void add_items(struct formatter *formatter, struct value items,
		      const struct value_type *type, uint64_t count)
{
	uint64_t shown = 0,
		 most = MIN(items.payload->signature->max_items, formatter->detail->items);

	formatter->most_items = MAX(formatter->most_items, count);
	formatter_add(formatter, "[");
	for (; shown < MIN(count, most); shown++) {
		struct value item = value_item(items, type, shown);

		if (!value_is_captured(item) || type->kind == VALUE_UNKNOWN ||
		    formatter_is_full(formatter))
			break;
		formatter_add(formatter, shown ? ", " : "");
		add_value(formatter, item, "");
	}
	if (shown < count)
		buffer_printf(formatter->text, "%s...+%" PRIu64, shown ? ", " : "", count - shown);
	formatter_add(formatter, "]");
}

static bool is_dull(struct value field)
{
	if (field.type->kind == VALUE_ADDRESS && !field.type->element)
		return true;
	for (size_t i = 0; i < value_captured(field); i++)
		if (value_data(field)[i])
			return false;
	return true;
}

/* False, and adds nothing, where it would only say that a struct was cut. */
static bool add_field(struct formatter *formatter, const char *name, struct value field,
		      bool follows_another)
{
	struct buffer *text = formatter->text;
	size_t start = text->size;

	formatter_add(formatter, follows_another ? ", " : "");
	formatter_add(formatter, name);
	formatter_add(formatter, *name ? ": " : "");

	size_t value = text->size;

	add_value(formatter, field, "");
	value += text->size > value && text->bytes[value] == '&';
	if (!formatter->detail->omits_dull_fields ||
	    strcmp(buffer_text(text) + value, "{...}") != 0 ||
	    ++formatter->skipped > MAX_VALUE_TEXT)
		return true;
	text->size = start;
	return false;
}

static void add_fields(struct formatter *formatter, struct value value)
{
	const struct detail *detail = formatter->detail;
	unsigned shown = 0, most = formatter->structs++ < detail->structs ? detail->fields : 0;
	bool is_cut = false;

	formatter->has_fields = true;
	formatter_add(formatter, "{");
	for (size_t i = 0; i < value.type->member_count; i++) {
		const struct value_member *member = &value.type->members[i];
		struct value field = value_member(value, member);

		/* Go's blank fields hold nothing, and gccgo adds one of its own as padding. */
		if (value.payload->signature->is_go && strcmp(member->name, "_") == 0 &&
		    ++formatter->skipped <= MAX_VALUE_TEXT)
			continue;
		if (!value_is_captured(field) || formatter_is_full(formatter) || shown == most) {
			is_cut = true;
			break;
		}
		if (detail->omits_dull_fields && is_dull(field) &&
		    (formatter->skipped += value_captured(field) + 1) <= MAX_VALUE_TEXT) {
			is_cut = true;
			continue;
		}
		if (add_field(formatter, member->name, field, shown))
			shown++;
		else
			is_cut = true;
	}
	if (is_cut)
		formatter_add(formatter, shown ? ", ..." : "...");
	formatter_add(formatter, "}");
	formatter->structs--;
}

static void add_complex(struct formatter *formatter, struct value value)
{
	const struct value_type half = { .kind = VALUE_FLOAT,
					 .size = value.type->size / 2,
					 .extent = value.type->extent };
	struct buffer *text = formatter->text;

	formatter_add(formatter, "(");
	spell_float(text, value_float(value_item(value, &half, 0)), half.size);
	formatter_add(formatter, "+");

	size_t start = text->size;

	spell_float(text, value_float(value_item(value, &half, 1)), half.size);
	if (text->bytes[start] == '-' || text->bytes[start] == '+') {
		memmove(text->bytes + start - 1, text->bytes + start, text->size - start);
		text->size--;
	}
	formatter_add(formatter, "i)");
}

static void add_interface(struct formatter *formatter, struct value interface)
{
	struct buffer message = { 0 };
	struct value held;
	enum target_state state = value_unwrap(interface, &held);
	bool is_cut;

	if (state == TARGET_UNREADABLE) {
		formatter_add(formatter, "<unreadable interface>");
	} else if (held.type == &unknown_value_type) {
		formatter_add(formatter,
			      state == TARGET_COPIED ? "interface(?)" : "interface(...)");
	} else if (go_error_message(held, summarises(formatter), &message, &is_cut)) {
		formatter_add(formatter, "error(");
		formatter_add_message(
			formatter,
			(struct value_text){
				{ (uint8_t *)buffer_text(&message), message.size }, is_cut, 0 });
		formatter_add(formatter, ")");
	} else {
		add_value(formatter, held, held.type->name);
	}
	buffer_free(&message);
}

/* Returns false for a pointer that was not followed. */
static bool add_target(struct formatter *formatter, struct value pointer, bool is_labelled)
{
	struct value target;
	enum target_state state = value_follow(pointer, &target);
	bool is_reference = pointer.type->kind == VALUE_REFERENCE;

	if (state == TARGET_UNREADABLE && target.type->size) {
		add_unreadable(formatter, pointer);
		return true;
	}
	if (!is_reference && (value_is_nil(pointer) || !value_is_captured(target) ||
			      target.type->kind == VALUE_UNKNOWN))
		return false;
	formatter_add(formatter, is_reference ? "" : "&");
	add_value(formatter, target, is_labelled ? target.type->name : "");
	return true;
}

/* Those that were recorded follow the length. False if there are none. */
static bool add_entries(struct formatter *formatter, struct value header, const char *label)
{
	const struct value_type *entry = header.type;
	uint64_t count = value_word(header, 0), shown = 0;

	if (!formatter->style || entry->kind != VALUE_STRUCT || entry->member_count != 2 ||
	    !entry->size || value_captured(header) <= VALUE_WORD)
		return false;
	header.at += VALUE_WORD;
	formatter->most_items = MAX(formatter->most_items, count);
	add_name(formatter, label);
	formatter_add(formatter, "{");
	for (; shown < MIN(count, formatter->detail->items) && !formatter_is_full(formatter);
	     shown++) {
		struct value item = value_item(header, entry, shown);

		if (value_captured(item) < entry->size)
			break;
		formatter_add(formatter, shown ? ", " : "");
		add_value(formatter, value_member(item, &entry->members[0]), "");
		formatter_add(formatter, ": ");
		add_value(formatter, value_member(item, &entry->members[1]), "");
	}
	if (shown < count)
		buffer_printf(formatter->text, "%s...+%" PRIu64, shown ? ", " : "", count - shown);
	formatter_add(formatter, "}");
	return true;
}

static void add_container(struct formatter *formatter, struct value value, const char *label)
{
	struct value header;
	enum target_state state = value_follow(value, &header);
	bool is_map = value.type->kind == VALUE_MAP;

	if (!*label)
		label = is_map ? "map" : "chan";
	if (is_map && add_entries(formatter, header, label))
		return;
	add_name(formatter, label);
	formatter_add(formatter, "(");
	if (state == TARGET_UNREADABLE)
		add_unreadable(formatter, value);
	else if (value_captured(header) < (is_map ? 1 : 2) * VALUE_WORD)
		formatter_add(formatter, "...");
	else
		buffer_printf(formatter->text,
			      is_map ? "len %" PRIu64 : "len %" PRIu64 ", cap %" PRIu64,
			      value_word(header, 0), value_word(header, 1));
	formatter_add(formatter, ")");
}

static void add_sequence(struct formatter *formatter, struct value value)
{
	const struct value_type *type = value.type;
	struct value_text text;
	struct value items;
	unsigned columns = formatter->detail->text;

	/* One long field must not crowd out the rest. */
	if (formatter->structs && formatter->detail->omits_dull_fields)
		columns /= 3;
	if (value_text(value, &text))
		spell_text(formatter->text, cut_text(formatter, text, columns));
	else if (type->kind == VALUE_ARRAY)
		add_items(formatter, value, type->element, type->extent);
	else if (type->kind == VALUE_SLICE && value_word(value, 0) &&
		 value_follow(value, &items) != TARGET_UNREADABLE)
		add_items(formatter, items, type->element, value_word(value, 1));
	else
		add_unreadable(formatter, value);
}

static void add_symbol(struct formatter *formatter, struct value value)
{
	uint64_t address;
	const char *name = value_symbol(value, &address);
	struct value code;

	if (value_follow(value, &code) == TARGET_UNREADABLE) {
		add_unreadable(formatter, value);
	} else if (name) {
		formatter_add(formatter, value.type->kind == VALUE_SYMBOL ? "&" : "");
		add_name(formatter, name);
	} else {
		add_address(formatter, address);
	}
}

/* The value alone, where nothing is followed or its type's name cannot be part of it. */
static void add_plain(struct formatter *formatter, struct value value)
{
	enum value_kind kind = value.type->kind;

	if (!value_is_captured(value) || formatter_is_full(formatter))
		formatter_add(formatter, "...");
	else if (spell_go_time(formatter->text, value))
		return;
	else if (value_kind_is_integer(kind))
		spell_integer(formatter->text, value);
	else if (value_is_nil(value))
		formatter_add(formatter, value.payload->signature->is_go ? "nil" : "NULL");
	else if (value_kind_has_fields(kind))
		add_fields(formatter, value);
	else if (kind == VALUE_FLOAT)
		spell_float(formatter->text, value_float(value), value.type->size);
	else if (kind == VALUE_COMPLEX)
		add_complex(formatter, value);
	else if (kind == VALUE_STRING || kind == VALUE_C_STRING || kind == VALUE_SLICE ||
		 kind == VALUE_ARRAY)
		add_sequence(formatter, value);
	else if (kind == VALUE_INTERFACE)
		add_interface(formatter, value);
	else if (kind == VALUE_CLOSURE || kind == VALUE_SYMBOL)
		add_symbol(formatter, value);
	else if (value_kind_is_pointer(kind))
		add_address(formatter, value_word(value, 0));
	else
		formatter_add(formatter, "?");
}

/* T{fields}, T(value), or (*T)(value). */
static void add_labelled(struct formatter *formatter, struct value value, const char *label)
{
	struct buffer *text = formatter->text;
	bool needs_brackets = *label == '*' || strncmp(label, "func(", 5) == 0;

	formatter_add(formatter, needs_brackets ? "(" : "");
	add_name(formatter, label);
	formatter_add(formatter, needs_brackets ? ")(" : "(");

	size_t start = text->size;

	add_plain(formatter, value);
	if (text->bytes[start] == '{' ||
	    (value.type->kind == VALUE_COMPLEX && text->bytes[start] == '(')) {
		memmove(text->bytes + start - 1, text->bytes + start, text->size - start);
		text->size--;
	} else {
		formatter_add(formatter, ")");
	}
}

static bool is_followed(const struct formatter *formatter, const struct value_type *type)
{
	return type->kind == VALUE_POINTER || type->kind == VALUE_REFERENCE ||
	       (type->kind == VALUE_ADDRESS && type->element && formatter->style);
}

/* A summary stands for a value and for a pointer to it alike. */
static bool add_summary(struct formatter *formatter, struct value value)
{
	if (!summarises(formatter) || !value.payload->signature->is_go)
		return false;
	if (is_followed(formatter, value.type) &&
	    (value_follow(value, &value) != TARGET_COPIED || !value_is_captured(value)))
		return false;
	return *value.type->name && go_summary_add(formatter, value);
}

static void add_unsummarised(struct formatter *formatter, struct value value, const char *label,
			     bool is_whole)
{
	enum value_kind kind = value.type->kind;

	if (is_whole && !*label && value_type_is_bytes(value.type) && !value_is_nil(value))
		label = "[]byte";
	if (is_whole && (kind == VALUE_MAP || kind == VALUE_CHANNEL) && !value_is_nil(value)) {
		add_container(formatter, value, label);
	} else if (!is_whole || !is_followed(formatter, value.type) ||
		   !add_target(formatter, value, *label)) {
		if (*label)
			add_labelled(formatter, value, label);
		else
			add_plain(formatter, value);
	}
}

static void add_value(struct formatter *formatter, struct value value, const char *label)
{
	bool is_whole = value_is_captured(value) && !formatter_is_full(formatter);

	formatter->depth++;
	if (!is_whole || !add_summary(formatter, value))
		add_unsummarised(formatter, value, label, is_whole);
	formatter->depth--;
}

void formatter_add_value(struct formatter *formatter, struct value value)
{
	add_value(formatter, value, "");
}

void formatter_add_literal(struct formatter *formatter, struct value value)
{
	static const char *const implied[] = { "string", "int", "bool", "struct {}" };
	struct value held;

	if (value.type->kind == VALUE_INTERFACE && value_is_captured(value) &&
	    value_unwrap(value, &held) == TARGET_COPIED) {
		/* A channel's element may itself be an interface. */
		if (held.type->kind == VALUE_INTERFACE)
			value = held;
		for (size_t i = 0; i < COUNT_OF(implied); i++)
			if (strcmp(held.type->name, implied[i]) == 0)
				value = held;
	}
	add_value(formatter, value, "");
}

void format_value(struct buffer *text, struct value value)
{
	struct formatter formatter = { .text = text,
				       .limit = text->size + MAX_VALUE_TEXT,
				       .detail = &every_detail };

	add_value(&formatter, value, "");
}
