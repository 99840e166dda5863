/* Go's names as people read them. */
#include "utils/program/names/go_spelling.h"

#include <ctype.h>

#include "utils/program/internal.h"

#define LONGEST_ARGUMENT 40
#define DEEPEST_BRACKETS 1024
#define SEVERAL_OWNERS 1

bool is_identifier_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

char go_escaped_byte(const char *text)
{
	if (text[0] != '%' || !isxdigit((uint8_t)text[1]) || !isxdigit((uint8_t)text[2]))
		return 0;
	return (char)strtoul((char[]){ text[1], text[2], 0 }, NULL, 16);
}

/* A field's tag can hold anything. A quote that does not close is a character like any other. */
static size_t quoted_length(const char *text)
{
	size_t length = 1;

	while (text[length] && text[length] != '"')
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	return text[length] ? length + 1 : 1;
}

size_t bracketed_length(const char *text)
{
	static const char opening[] = "([{", closing[] = ")]}";
	char expected[DEEPEST_BRACKETS];
	size_t length = 0, open = 0;

	if (!*text || !strchr(opening, *text))
		return 0;
	do {
		char byte = text[length];

		if (!byte || open == DEEPEST_BRACKETS)
			return 0;
		if (strchr(opening, byte))
			expected[open++] = closing[strchr(opening, byte) - opening];
		else if (strchr(closing, byte) && (!open || byte != expected[--open]))
			return 0;
		length += byte == '"' ? quoted_length(text + length) : 1;
	} while (open);
	return length;
}

struct name_part go_type_arguments_at(const char *name, const char *at)
{
	bool follows_a_name = *at == '[' && at > name && is_identifier_byte(at[-1]);

	return (struct name_part){ at, at + (follows_a_name ? bracketed_length(at) : 0) };
}

struct name_part go_type_argument_after(const char *before, struct name_part arguments)
{
	const char *start = before + 1 + strspn(before + 1, " "), *at = start;

	while (at < arguments.end - 1 && *at != ',') {
		size_t length = *at == '"' ? quoted_length(at) : bracketed_length(at);

		at += MAX(length, 1);
	}
	return (struct name_part){ start, MIN(at, arguments.end - 1) };
}

static size_t add_unescaped_byte(struct buffer *text, const char *at)
{
	char byte = go_escaped_byte(at);

	buffer_add_byte(text, byte ? byte : *at);
	return byte ? strlen("%2e") : 1;
}

char *go_unescaped(const char *path, size_t length)
{
	char *copy = xstrndup(path, length), *to = copy;

	for (const char *at = copy; *at; at++) {
		char byte = go_escaped_byte(at);

		*to++ = (char)(byte ? byte : *at);
		at += byte ? 2 : 0;
	}
	*to = '\0';
	return copy;
}

bool go_is_standard_package(const char *path)
{
	static const char folders[] =
		" archive bufio bytes cmp compress container context crypto database debug embed "
		"encoding errors expvar flag fmt go hash html image index internal io iter log "
		"maps "
		"math mime net os path plugin reflect regexp runtime simd slices sort strconv "
		"strings "
		"structs sync syscall testing text time unicode unique unsafe uuid vendor weak ";
	char *folder = xasprintf(" %.*s ", (int)strcspn(path, "/"), path);
	bool is_standard = strstr(folders, folder);

	free(folder);
	return is_standard;
}

/* ~T is how Go itself writes "any type that is a T underneath". False if it is left out. */
static bool add_short_argument(struct buffer *text, struct name_part argument)
{
	bool is_shape = starts_with(argument.start, GO_SHAPE);
	const char *at = argument.start + (is_shape ? strlen(GO_SHAPE) : 0);
	size_t length = argument.end - at;

	if (starts_with(argument.start, GO_POINTER_SHAPE) && length == strlen("*uint8")) {
		buffer_add_text(text, "*...");
		return true;
	}
	if (length > LONGEST_ARGUMENT || memchr(at, '{', length) ||
	    memmem(at, length, GO_SHAPE, strlen(GO_SHAPE))) {
		buffer_add_text(text, "...");
		return false;
	}
	buffer_add_text(text, is_shape ? "~" : "");
	while (at < argument.end)
		at += add_unescaped_byte(text, at);
	return true;
}

void go_add_short_arguments(struct buffer *text, struct name_part arguments, bool tagged)
{
	bool is_whole = true;

	for (const char *at = arguments.start; at < arguments.end - 1;) {
		struct name_part argument = go_type_argument_after(at, arguments);

		buffer_add_byte(text, *at);
		is_whole &= add_short_argument(text, argument);
		at = argument.end;
	}
	if (tagged && !is_whole) {
		char *whole = xstrndup(arguments.start, arguments.end - arguments.start);

		buffer_printf(text, "#%06x", (unsigned)(name_hash(whole) & 0xffffff));
		free(whole);
	}
	buffer_add_byte(text, ']');
}

enum detail {
	WITHOUT_ARGUMENTS,
	SHORT_ARGUMENTS,
	TAGGED_ARGUMENTS,
};

static char *spell(const char *name, enum detail detail)
{
	struct buffer text = { 0 };

	for (const char *at = name; *at;) {
		struct name_part arguments = go_type_arguments_at(name, at);

		if (arguments.end > at) {
			if (detail == WITHOUT_ARGUMENTS)
				buffer_add_text(&text, "[]");
			else
				go_add_short_arguments(&text, arguments,
						       detail == TAGGED_ARGUMENTS);
			at = arguments.end;
		} else if (*at == '"') {
			buffer_add(&text, at, quoted_length(at));
			at += quoted_length(at);
		} else {
			at += add_unescaped_byte(&text, at);
		}
	}
	return buffer_text(&text);
}

/* A dot comes before the first bracket or escape of a Go name, or is itself escaped. */
static bool may_shorten(const char *name)
{
	size_t plain = strcspn(name, "[%");

	return name[plain] && (name[plain] == '%' || memchr(name, '.', plain)) &&
	       !memmem(name, plain, "::", 2) && strchr(name, '.');
}

char *go_short_name(const char *name, bool tagged)
{
	char *text =
		may_shorten(name) ? spell(name, tagged ? TAGGED_ARGUMENTS : SHORT_ARGUMENTS) : NULL;

	if (text && strcmp(text, name) != 0)
		return text;
	free(text);
	return NULL;
}

void go_add_short_name(struct buffer *text, const char *name)
{
	char *shown = go_short_name(name, true);

	buffer_add_text(text, shown ? shown : name);
	free(shown);
}

static uint64_t spelling_key(const char *name, enum detail detail)
{
	char *text = may_shorten(name) ? spell(name, detail) : NULL;
	uint64_t key = name_hash(text ? text : name);

	free(text);
	return key;
}

static void claim(struct short_names *names, const char *name, enum detail detail)
{
	uint64_t key = spelling_key(name, detail), owner = map_get(&names->owners, key);

	map_put(&names->owners, key,
		!owner || owner == name_hash(name) ? name_hash(name) : SEVERAL_OWNERS);
}

void short_names_add(struct short_names *names, const char *name)
{
	claim(names, name, TAGGED_ARGUMENTS);
	if (strchr(name, '['))
		claim(names, name, WITHOUT_ARGUMENTS);
}

static uint64_t owner_of(const struct short_names *names, const char *name, enum detail detail)
{
	return map_get(&names->owners, spelling_key(name, detail));
}

const char *short_names_text(struct short_names *names, const char *name)
{
	if (!may_shorten(name) || owner_of(names, name, TAGGED_ARGUMENTS) == SEVERAL_OWNERS)
		return name;

	char *text =
		go_short_name(name, owner_of(names, name, WITHOUT_ARGUMENTS) != name_hash(name));
	uint32_t number = text ? text_set_add(&names->texts, text) : 0;

	free(text);
	return number ? text_set_text(&names->texts, number) : name;
}

void short_names_free(struct short_names *names)
{
	map_free(&names->owners);
	text_set_free(&names->texts);
}
