/* Spells values as they would stand in the source. doc/values.md lists the spellings. */
#include "utils/trace/values/format.h"

#include <inttypes.h>

#include "utils/trace/values/go_library.h"
#include "utils/trace/values/scalar.h"

/* Types may share parts, so a small payload could otherwise spell without end. */
#define MAX_TEXT (256 * 1024)

struct formatter {
	struct buffer *text;
	size_t limit; /* of text->size */
	unsigned depth;
	size_t skipped; /* fields, which cost time though they add no text */
};

/* `label` is the name of the value's type where that is to be shown, else "". */
static void add_value(struct formatter *formatter, struct value value, const char *label);

static void add(struct formatter *formatter, const char *text)
{
	buffer_add_text(formatter->text, text);
}

static bool is_full(const struct formatter *formatter)
{
	return formatter->text->size > formatter->limit || formatter->depth > 2 * VALUE_MAX_NESTING;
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
	uint64_t shown = 0;

	add(formatter, "[");
	for (; shown < MIN(count, items.payload->signature->max_items); shown++) {
		struct value item = value_item(items, type, shown);

		if (!value_is_captured(item) || type->kind == VALUE_UNKNOWN || is_full(formatter))
			break;
		add(formatter, shown ? ", " : "");
		add_value(formatter, item, "");
	}
	if (shown < count)
		buffer_printf(formatter->text, "%s...+%" PRIu64, shown ? ", " : "", count - shown);
	add(formatter, "]");
}

static void add_fields(struct formatter *formatter, struct value value)
{
	const char *separator = "";

	add(formatter, "{");
	for (size_t i = 0; i < value.type->member_count; i++) {
		const struct value_member *member = &value.type->members[i];
		struct value field = value_member(value, member);

		/* Go's blank fields hold nothing, and gccgo adds one of its own as padding. */
		if (value.payload->signature->is_go && strcmp(member->name, "_") == 0 &&
		    ++formatter->skipped <= MAX_TEXT)
			continue;
		add(formatter, separator);
		separator = ", ";
		if (!value_is_captured(field) || is_full(formatter)) {
			add(formatter, "...");
			break;
		}
		add(formatter, member->name);
		add(formatter, *member->name ? ": " : "");
		add_value(formatter, field, "");
	}
	add(formatter, "}");
}

static void add_complex(struct formatter *formatter, struct value value)
{
	const struct value_type half = { .kind = VALUE_FLOAT, .size = value.type->size / 2 };
	struct buffer *text = formatter->text;

	add(formatter, "(");
	spell_float(text, value_float(value_item(value, &half, 0)), half.size);
	add(formatter, "+");

	size_t start = text->size;

	spell_float(text, value_float(value_item(value, &half, 1)), half.size);
	if (text->bytes[start] == '-' || text->bytes[start] == '+') {
		memmove(text->bytes + start - 1, text->bytes + start, text->size - start);
		text->size--;
	}
	add(formatter, "i)");
}

static void add_interface(struct formatter *formatter, struct value interface)
{
	struct buffer message = { 0 };
	struct value held;
	enum target_state state = value_unwrap(interface, &held);
	bool is_cut;

	if (state == TARGET_UNREADABLE) {
		add(formatter, "<unreadable interface>");
	} else if (held.type == &unknown_value_type) {
		add(formatter, state == TARGET_COPIED ? "interface(?)" : "interface(...)");
	} else if (go_error_message(held, &message, &is_cut)) {
		add(formatter, "error(");
		spell_text(formatter->text,
			   (struct value_text){
				   { (uint8_t *)buffer_text(&message), message.size }, is_cut, 0 });
		add(formatter, ")");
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
	add(formatter, is_reference ? "" : "&");
	add_value(formatter, target, is_labelled ? target.type->name : "");
	return true;
}

static void add_container(struct formatter *formatter, struct value value, const char *label)
{
	struct value header;
	enum target_state state = value_follow(value, &header);
	bool is_map = value.type->kind == VALUE_MAP;

	if (!*label)
		label = is_map ? "map" : "chan";
	add(formatter, label);
	add(formatter, "(");
	if (state == TARGET_UNREADABLE)
		add_unreadable(formatter, value);
	else if (value_captured(header) < (is_map ? 1 : 2) * VALUE_WORD)
		add(formatter, "...");
	else
		buffer_printf(formatter->text,
			      is_map ? "len %" PRIu64 : "len %" PRIu64 ", cap %" PRIu64,
			      value_word(header, 0), value_word(header, 1));
	add(formatter, ")");
}

static void add_sequence(struct formatter *formatter, struct value value)
{
	const struct value_type *type = value.type;
	struct value_text text;
	struct value items;

	if (value_text(value, &text))
		spell_text(formatter->text, text);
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
		add(formatter, value.type->kind == VALUE_SYMBOL ? "&" : "");
		add(formatter, name);
	} else {
		add_address(formatter, address);
	}
}

/* The value alone, where nothing is followed or its type's name cannot be part of it. */
static void add_plain(struct formatter *formatter, struct value value)
{
	enum value_kind kind = value.type->kind;

	if (!value_is_captured(value) || is_full(formatter))
		add(formatter, "...");
	else if (spell_go_time(formatter->text, value))
		return;
	else if (value_kind_is_integer(kind))
		spell_integer(formatter->text, value);
	else if (value_is_nil(value))
		add(formatter, value.payload->signature->is_go ? "nil" : "NULL");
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
		add(formatter, "?");
}

/* T{fields}, T(value), or (*T)(value). */
static void add_labelled(struct formatter *formatter, struct value value, const char *label)
{
	struct buffer *text = formatter->text;
	bool needs_brackets = *label == '*' || strncmp(label, "func(", 5) == 0;

	buffer_printf(text, needs_brackets ? "(%s)(" : "%s(", label);

	size_t start = text->size;

	add_plain(formatter, value);
	if (text->bytes[start] == '{' ||
	    (value.type->kind == VALUE_COMPLEX && text->bytes[start] == '(')) {
		memmove(text->bytes + start - 1, text->bytes + start, text->size - start);
		text->size--;
	} else {
		add(formatter, ")");
	}
}

static void add_value(struct formatter *formatter, struct value value, const char *label)
{
	enum value_kind kind = value.type->kind;
	bool is_whole = value_is_captured(value) && !is_full(formatter);

	formatter->depth++;
	if (is_whole && !*label && value_type_is_bytes(value.type) && !value_is_nil(value))
		label = "[]byte";
	if (is_whole && (kind == VALUE_MAP || kind == VALUE_CHANNEL) && !value_is_nil(value)) {
		add_container(formatter, value, label);
	} else if (!is_whole || (kind != VALUE_POINTER && kind != VALUE_REFERENCE) ||
		   !add_target(formatter, value, *label)) {
		if (*label)
			add_labelled(formatter, value, label);
		else
			add_plain(formatter, value);
	}
	formatter->depth--;
}

void format_value(struct buffer *text, struct value value)
{
	struct formatter formatter = { .text = text, .limit = text->size + MAX_TEXT };

	add_value(&formatter, value, "");
}

void format_values(struct value_decoder *decoder, uint32_t function, struct bytes captured,
		   unsigned flags, struct buffer *text)
{
	struct formatter formatter = { .text = text, .limit = text->size + MAX_TEXT };
	struct payload payload;

	if (!captured.size)
		return;
	if (!payload_open(&payload, decoder, value_decoder_signature(decoder, function),
			  flags & FORMAT_RESULTS, captured)) {
		add(&formatter, "<damaged values>");
		return;
	}

	const struct parameter_list *list = payload.parameters;
	bool is_grouped = (flags & FORMAT_GROUPED) && list->count > 1;
	size_t shown = 0;

	if (is_grouped)
		add(&formatter, "(");
	for (; shown < list->count && !is_full(&formatter); shown++) {
		const struct parameter *parameter = &list->items[shown];

		if (shown)
			add(&formatter, ", ");
		if ((flags & FORMAT_NAMES) && *parameter->name)
			buffer_printf(text, "%s: ", parameter->name);
		add_value(&formatter, payload_value(&payload, parameter), "");
	}
	if (shown < list->count || (payload.signature->is_variadic && !(flags & FORMAT_RESULTS)))
		add(&formatter, shown ? ", ..." : "...");
	if (is_grouped)
		add(&formatter, ")");
}
