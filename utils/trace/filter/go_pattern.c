/* Holds a Go name to a pattern that spells it, or its package or type, in any accepted way. */
#include "utils/trace/filter/go_pattern.h"

#include <ctype.h>

#include "utils/base/text.h"
#include "utils/program/go/runtime.h"
#include "utils/program/names/go_spelling.h"
#include "utils/program/names/package_names.h"

static bool holds(const char *text, size_t length, const char *wanted)
{
	return memmem(text, length, wanted, strlen(wanted));
}

size_t go_shapes_length(const char *text)
{
	size_t length = *text == '[' ? bracketed_length(text) : 0;

	if (holds(text, length, GO_SHAPE) || holds(text, length, "...") ||
	    (length >= strlen("[~int]") && text[1] == '~' && !holds(text, length, "-")))
		return length;
	return 0;
}

/* [12] and [a-z] are sets of characters. */
static size_t type_arguments_length(const char *text)
{
	size_t length = *text == '[' ? bracketed_length(text) : 0;

	return length >= strlen("[int]") && strcspn(text, "^-:") >= length ? length
									   : go_shapes_length(text);
}

size_t go_receiver_length(const char *text)
{
	size_t length = 2;

	if (strncmp(text, "(*", 2) != 0 || !is_identifier_byte(text[2]))
		return 0;
	while (is_identifier_byte(text[length]))
		length++;
	length += text[length] == '[' ? bracketed_length(text + length) : 0;
	return text[length] == ')' ? length + 1 : 0;
}

bool is_go_pattern(const char *text)
{
	if (*text == '.' || *text == '[' || !strpbrk(text, "./"))
		return false;
	while (*text) {
		size_t length = go_receiver_length(text) + type_arguments_length(text);

		if (!length && !is_identifier_byte(*text) && !strchr("./-~%", *text))
			return false;
		text += MAX(length, 1);
	}
	return true;
}

/* Takes one byte of the text, which may stand for an escape in the name. */
static bool take_byte(const char **text, const char **name)
{
	char byte = go_escaped_byte(*name);

	if (byte && **text == byte && strncmp(*text, *name, strlen("%2e")) != 0) {
		++*text;
		*name += strlen("%2e");
		return true;
	}
	return *(*text)++ == *(*name)++;
}

static bool part_is(struct name_part part, const char *text)
{
	return (size_t)(part.end - part.start) == strlen(text) && starts_with(part.start, text);
}

static bool is_same_type(struct name_part wanted, struct name_part type)
{
	while (wanted.start < wanted.end && type.start < type.end)
		if (!take_byte(&wanted.start, &type.start))
			return false;
	return wanted.start == wanted.end && type.start == type.end;
}

/* "...", or a parameter as a declaration has it: the K and V of Map[K, V]. */
static bool stands_for_any(struct name_part wanted)
{
	return part_is(wanted, "...") ||
	       (wanted.end - wanted.start == 1 && isupper((uint8_t)*wanted.start));
}

/* The shape of a type that the language names, or NULL. */
static const char *shape_of_predeclared(struct name_part type)
{
	static const char *const plain[] = { "bool",	  "string",  "int",	"int8",
					     "int16",	  "int32",   "int64",	"uint",
					     "uint8",	  "uint16",  "uint32",	"uint64",
					     "uintptr",	  "float32", "float64", "complex64",
					     "complex128" };
	static const char *const aliases[][2] = { { "byte", "uint8" },
						  { "rune", "int32" },
						  { "any", "interface {}" },
						  { "error", "interface { Error() string }" } };

	for (size_t i = 0; i < COUNT_OF(plain); i++)
		if (part_is(type, plain[i]))
			return plain[i];
	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (part_is(type, aliases[i][0]))
			return aliases[i][1];
	return NULL;
}

/* Row or main.Row. */
static bool is_type_name(struct name_part type)
{
	for (const char *at = type.start; at < type.end; at++)
		if (!is_identifier_byte(*at) && !strchr("./-%", *at))
			return false;
	return type.start < type.end;
}

static bool argument_matches(struct name_part wanted, struct name_part type)
{
	if (stands_for_any(wanted) || is_same_type(wanted, type))
		return true;
	if (!starts_with(type.start, GO_SHAPE))
		return false;
	if (*wanted.start == '*' && part_is(type, GO_POINTER_SHAPE))
		return true;

	bool is_shape = *wanted.start == '~' || starts_with(wanted.start, GO_SHAPE);

	wanted.start += *wanted.start == '~';
	type.start += strlen(GO_SHAPE);

	const char *shape = shape_of_predeclared(wanted);

	if (shape)
		return part_is(type, shape);
	/* A name does not say which shape a declared type has, so it may have any. */
	return is_same_type(wanted, type) || (!is_shape && is_type_name(wanted));
}

static bool is_tagged_spelling(struct name_part wanted, struct name_part types)
{
	struct buffer tagged = { 0 };

	go_add_short_arguments(&tagged, types, true);

	bool is_same = part_is(wanted, buffer_text(&tagged));

	buffer_free(&tagged);
	return is_same;
}

static bool arguments_match(struct name_part wanted, struct name_part types)
{
	const char *text = wanted.start, *name = types.start;

	if (wanted.end == wanted.start)
		return false;
	/* Before Go 1.21 the name itself has only [...], for every instance. */
	if (part_is(wanted, "[...]") || part_is(types, "[...]"))
		return true;
	if (memchr(text, '#', wanted.end - text) && is_tagged_spelling(wanted, types))
		return true;
	do {
		struct name_part one = go_type_argument_after(text, wanted);
		struct name_part other = go_type_argument_after(name, types);

		if (!argument_matches(one, other))
			return false;
		text = one.end;
		name = other.end;
	} while (*text == ',' && *name == ',');
	return *text == *name;
}

/* What is left of the name after the text, or NULL. Type arguments may be left out. */
static const char *skip_text(const char *text, const char *name, const char *at)
{
	while (*text) {
		struct name_part types = go_type_arguments_at(name, at);

		if (types.end == at) {
			if (!take_byte(&text, &at))
				return NULL;
			continue;
		}
		if (*text == '[') {
			struct name_part wanted = { text, text + bracketed_length(text) };

			if (!arguments_match(wanted, types))
				return NULL;
			text = wanted.end;
		}
		at = types.end;
	}
	return at;
}

static enum match match_at(const char *text, const char *name, const char *at)
{
	const char *rest = *at == *text || *at == '%' ? skip_text(text, name, at) : NULL;

	if (!rest)
		return MATCH_NONE;

	const char *package_end = name + go_package_length(name);
	char last = text[strlen(text) - 1];

	/* The dot that ends "conf." is not that of conf.v3. */
	if (last == '/' || last == '.')
		return last == '/' || rest > package_end ? MATCH_FAMILY : MATCH_NONE;
	if (!*go_type_arguments_at(name, rest).end)
		return MATCH_NAMED;
	return rest == package_end || (rest < package_end && *rest == '/') ? MATCH_FAMILY
									   : MATCH_NONE;
}

static enum match match_by_path(const char *text, const char *name)
{
	const char *stops = *text == '(' ? ".[" : "/[";

	for (const char *at = name;;) {
		enum match match = match_at(text, name, at);

		at += strcspn(at, stops);
		if (match || *at++ != stops[0])
			return match;
	}
}

/* The package's name is asked for last, since that may mean reading the binary. */
static enum match match_by_package_name(const char *text, const struct function_info *function)
{
	size_t length = 0;

	while (is_identifier_byte(text[length]))
		length++;
	if (!length || text[length] != '.' || starts_with(text, "main."))
		return MATCH_NONE;

	const char *name = function->name;
	size_t package = go_package_length(name);
	enum match match = package ? match_at(text + length, name, name + package) : MATCH_NONE;

	return match && package_is_called(function->packages, name, text, length) ? match
										  : MATCH_NONE;
}

/* "Type.Method", with no package, whether or not its receiver is a pointer. */
static enum match match_by_type(const char *text, const char *name)
{
	size_t package = go_package_length(name), type = 0;

	while (is_identifier_byte(text[type]))
		type++;
	if (!package || name[package] != '.' || !type || text[type] != '.' || !text[type + 1])
		return MATCH_NONE;

	const char *at = name + package + 1;
	bool is_pointer = starts_with(at, "(*");

	at += is_pointer ? strlen("(*") : 0;
	if (strncmp(at, text, type) != 0)
		return MATCH_NONE;
	at = go_type_arguments_at(name, at + type).end;
	if (is_pointer && *at++ != ')')
		return MATCH_NONE;
	return strcmp(at, text + type) ? MATCH_NONE : MATCH_NAMED;
}

/* However the rest is spelled, a name that matches has the letters and digits that end the text. */
static bool has_ending(const char *text, const char *name)
{
	const char *ending = text + strlen(text);

	while (ending > text && isalnum((uint8_t)ending[-1]))
		ending--;
	return strstr(name, ending);
}

enum match go_pattern_match(const char *text, const struct function_info *function)
{
	if (!has_ending(text, function->name))
		return MATCH_NONE;

	enum match match = match_by_path(text, function->name);

	match = match ? match : match_by_type(text, function->name);
	return match ? match : match_by_package_name(text, function);
}
