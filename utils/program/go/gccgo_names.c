/*
 * Spells gccgo's symbols as gc spells the same functions. A symbol is package.Function or
 * package.Type.Method, then suffixes that start with two dots. Within a part, an underscore starts
 * an escape.
 */
#include <ctype.h>

#include "utils/base/escape.h"
#include "utils/program/go/types.h"

struct span {
	const char *start;
	size_t length;
};

/* The parts are still encoded. */
struct gccgo_symbol {
	struct span package, type, function;
	const char *suffixes;
};

static struct span span_between(const char *start, const char *end)
{
	return (struct span){ start, end - start };
}

static bool span_is(struct span span, const char *text)
{
	return span.length == strlen(text) && !memcmp(span.start, text, span.length);
}

/* Adds what the escape at `at` stands for and returns its length, or 0 if it is no escape. */
static size_t add_escape(struct buffer *name, const char *at, size_t left)
{
	static const char codes[] = "_0123456789abc", meanings[] = "_./*,{}[]()\" ;";

	if (left < 2 || at[0] != '_')
		return 0;

	const char *code = strchr(codes, at[1]);

	if (code) {
		buffer_add_byte(name, meanings[code - codes]);
		return 2;
	}

	size_t start = name->size, length = buffer_add_hex_escape(name, at + 1);

	if (length && length < left && name->bytes[start])
		return 1 + length;
	name->size = start;
	return 0;
}

static void add_decoded(struct buffer *name, struct span encoded)
{
	for (size_t at = 0; at < encoded.length;) {
		size_t length = add_escape(name, encoded.start + at, encoded.length - at);

		if (!length)
			buffer_add_byte(name, encoded.start[at]);
		at += MAX(length, 1);
	}
}

static void add_package(struct buffer *name, struct span encoded)
{
	struct buffer decoded = { 0 };

	add_decoded(&decoded, encoded);

	const char *path = buffer_text(&decoded);

	/* The prefix that gccgo gives to a package compiled without a path. */
	if (starts_with(path, "go.") && !strchr(path, '/'))
		path += strlen("go.");
	go_add_package(name, path);
	buffer_free(&decoded);
}

/* The body of a method that recovers is package.package_0Type_0method..r. */
static void split_embedded_method(struct gccgo_symbol *parts)
{
	const char *end = parts->function.start + parts->function.length;
	const char *last = NULL, *before_last = NULL;

	for (const char *at = parts->function.start; at + 1 < end; at++) {
		if (*at != '_' || *++at != '0')
			continue;
		before_last = last;
		last = at + 1;
	}
	if (before_last) {
		parts->type = span_between(before_last, last - 2);
		parts->function = span_between(last, end);
	}
}

static struct gccgo_symbol split_symbol(const char *symbol)
{
	/* This prefix keeps a symbol from starting with a digit or an underscore. */
	if (starts_with(symbol, "g.") && (symbol[2] == '_' || isdigit((uint8_t)symbol[2])) &&
	    strchr(symbol + 2, '.'))
		symbol += 2;

	const char *first_dot = strchrnul(symbol, '.'), *suffixes = first_dot;

	while (*suffixes && suffixes[1] != '.')
		suffixes = strchrnul(suffixes + 1, '.');

	struct gccgo_symbol parts = { .package = span_between(symbol, first_dot),
				      .suffixes = suffixes };

	if (first_dot == parts.suffixes)
		return parts;

	const char *second_dot = strchrnul(first_dot + 1, '.');

	parts.function = span_between(first_dot + 1, parts.suffixes);
	if (second_dot != parts.suffixes) {
		parts.type = span_between(first_dot + 1, second_dot);
		parts.function = span_between(second_dot + 1, parts.suffixes);
	} else if (!strcmp(parts.suffixes, "..r")) {
		split_embedded_method(&parts);
	}
	return parts;
}

/* A method that the type itself lacks belongs to its pointer. */
static bool has_pointer_receiver(struct binary *binary, const struct gccgo_symbol *parts)
{
	char *descriptor =
		xasprintf("%.*s.%.*s..d", (int)parts->package.length, parts->package.start,
			  (int)parts->type.length, parts->type.start);
	struct buffer method = { 0 };
	struct binary_symbol type;

	add_decoded(&method, parts->function);

	bool pointer = symbols_find(binary, descriptor, &type) &&
		       gccgo_type_lacks_method(binary, type.address, buffer_text(&method));

	buffer_free(&method);
	free(descriptor);
	return pointer;
}

static void add_function(struct binary *binary, struct buffer *name,
			 const struct gccgo_symbol *parts)
{
	/* gc counts the closures that initialise variables as those of init. */
	if (starts_with(parts->suffixes, "..init") || !strcmp(parts->suffixes, "..import") ||
	    span_is(parts->function, "_0go")) {
		buffer_add_text(name, ".init");
		return;
	}
	if (parts->type.length) {
		bool pointer = has_pointer_receiver(binary, parts);

		buffer_add_text(name, pointer ? ".(*" : ".");
		add_decoded(name, parts->type);
		buffer_add_text(name, pointer ? ")" : "");
	}
	if (parts->function.length)
		buffer_add_byte(name, '.');
	add_decoded(name, parts->function);
}

static void add_suffixes(struct buffer *name, const char *suffixes)
{
	while (*suffixes) {
		const char *end = strstr(suffixes + 2, "..");
		struct span suffix = span_between(suffixes, end ? end : strchr(suffixes, '\0'));

		if (starts_with(suffixes, "..func")) {
			buffer_add(name, suffixes + 1, suffix.length - 1);
		} else if (starts_with(suffixes, "..init")) {
			buffer_add_byte(name, '.');
			buffer_add(name, suffixes + 6, suffix.length - 6);
		} else if (!span_is(suffix, "..r") && !span_is(suffix, "..import")) {
			buffer_add(name, suffixes, suffix.length);
		}
		suffixes += suffix.length;
	}
}

static bool is_generated(const struct gccgo_symbol *parts)
{
	const char *suffixes = parts->suffixes;

	if (!suffixes[0])
		return parts->type.length && ends_with(parts->function.start, "_0_0stub2");
	return strstr(suffixes, "..thunk") || strstr(suffixes, "..stub") ||
	       ends_with(suffixes, "..eq") || ends_with(suffixes, "..hash");
}

void gccgo_add_name(struct binary *binary, struct buffer *name, const char *symbol)
{
	struct gccgo_symbol parts = split_symbol(symbol);

	/* These have no like in gc, and must not pass for the functions that they call. */
	if (is_generated(&parts)) {
		add_decoded(name, span_between(parts.package.start, strchr(symbol, '\0')));
		return;
	}
	add_package(name, parts.package);
	add_function(binary, name, &parts);
	add_suffixes(name, parts.suffixes);
}

static uint32_t runtime_flag(const struct gccgo_symbol *parts)
{
	struct buffer name = { 0 };

	/* Spelling all of libgo's names would take most of the time allowed for start-up. */
	if (!starts_with(parts->package.start, "runtime") &&
	    !starts_with(parts->package.start, "internal"))
		return 0;
	add_package(&name, parts->package);
	buffer_add_byte(&name, '.');
	add_decoded(&name, parts->function);

	uint32_t flag = go_name_flags(buffer_text(&name)) & CODE_RUNTIME;

	buffer_free(&name);
	return flag;
}

uint32_t gccgo_symbol_flags(const char *symbol)
{
	struct gccgo_symbol parts = split_symbol(symbol);
	uint32_t flags = runtime_flag(&parts);

	if (is_generated(&parts) || ends_with(parts.suffixes, "..import"))
		flags |= CODE_GENERATED;
	if (ends_with(parts.suffixes, "..r"))
		flags |= CODE_CONTINUED;
	return flags;
}
