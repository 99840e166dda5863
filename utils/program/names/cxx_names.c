/* C++ names as a call graph shows them: no parameters, template arguments or ABI tags. */
#include <ctype.h>
#include <setjmp.h>

#include "utils/program/internal.h"

/* Keeps out libiberty's main header, which declares allocators by the names of ours. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

/* Back references let a short symbol stand for a name of any length. */
#define LONGEST_DEMANGLED (1 << 20)

struct demangling {
	struct buffer *text;
	jmp_buf too_long;
};

static void add_piece(const char *piece, size_t size, void *context)
{
	struct demangling *demangling = context;

	if (demangling->text->size > LONGEST_DEMANGLED)
		longjmp(demangling->too_long, 1); /* the demangler holds no heap memory */
	buffer_add(demangling->text, piece, size);
}

static bool demangle(const char *symbol, int options, struct buffer *text)
{
	struct demangling demangling = { .text = text };

	if (setjmp(demangling.too_long))
		return false;
	return cplus_demangle_v3_callback(symbol, options, add_piece, &demangling);
}

/* The length of an operator's name that holds angle brackets, if one starts at `at`. */
static size_t angled_operator_length(const char *text, const char *at)
{
	static const char *const signs[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>",
					     "<=",  ">=",  "->",  "<",	 ">" };
	const size_t length = strlen("operator");

	if (!starts_with(at, "operator") ||
	    (at > text && (isalnum((uint8_t)at[-1]) || at[-1] == '_')))
		return 0;
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (starts_with(at + length, signs[i]))
			return length + strlen(signs[i]);
	return 0;
}

static void add_simplified(struct buffer *name, const char *text)
{
	size_t angles = 0, parentheses = 0; /* the latter within template arguments only */

	for (const char *at = text; *at;) {
		size_t length = angled_operator_length(text, at);

		if (length) {
			buffer_add(name, at, angles ? 0 : length);
			at += length + starts_with(at + length, " <");
			continue;
		}
		if (starts_with(at, "[abi:"))
			at = strchrnul(at, ']');
		else if (*at == '<' && !parentheses)
			angles++;
		else if (!angles)
			buffer_add_byte(name, *at);
		else if (*at == '(')
			parentheses++;
		else if (*at == ')' && parentheses)
			parentheses--;
		else if (*at == '>' && !parentheses)
			angles--;
		at += *at != '\0';
	}
}

bool cxx_add_name(struct buffer *name, const char *symbol)
{
	struct buffer text = { 0 };
	bool demangled = starts_with(symbol, "_Z") && demangle(symbol, DMGL_NO_OPTS, &text);

	if (demangled)
		add_simplified(name, buffer_text(&text));
	buffer_free(&text);
	return demangled;
}

char *cxx_short_name(const char *symbol)
{
	struct buffer name = { 0 };

	return cxx_add_name(&name, symbol) ? buffer_text(&name) : NULL;
}

char *cxx_full_name(const char *symbol)
{
	struct buffer name = { 0 };

	if (demangle(symbol, DMGL_PARAMS, &name))
		return buffer_text(&name);
	buffer_free(&name);
	return NULL;
}

/* Spaces do not count. With `or_clone`, the text need not have the name's " [clone .isra.0]". */
static bool is_same_spelling(const char *name, const char *text, bool or_clone)
{
	for (;; name++, text++) {
		name += strspn(name, " ");
		text += strspn(text, " ");
		if (!*text)
			return !*name || (or_clone && starts_with(name, "[clone "));
		if (*name != *text)
			return false;
	}
}

/* Spares demangling nearly every symbol of a program for each pattern. */
static bool holds_last_word(const char *text, const char *name)
{
	const char *word = strchr(name, '\0');

	while (word > name && (isalnum((uint8_t)word[-1]) || word[-1] == '_'))
		word--;
	return strstr(text, word);
}

bool cxx_is_spelled_as(const char *symbol, const char *name, const char *text)
{
	static const int styles[] = { DMGL_PARAMS, DMGL_PARAMS | DMGL_RET_DROP, DMGL_NO_OPTS };

	if (*symbol != '_' || !holds_last_word(text, name))
		return false;

	bool is_piece = strstr(symbol, ".part.") || strstr(symbol, ".cold"), is_same = false;
	struct buffer spelling = { 0 };

	for (size_t i = 0; i < (is_piece ? 1 : COUNT_OF(styles)) && !is_same; i++) {
		spelling.size = 0;
		is_same = demangle(symbol, styles[i], &spelling) &&
			  is_same_spelling(buffer_text(&spelling), text, !is_piece);
	}
	buffer_free(&spelling);
	return is_same;
}

size_t cxx_parameter_count(const char *symbol)
{
	char *name = cxx_full_name(symbol);
	const char *end = name ? strrchr(name, ')') : NULL;
	size_t count = end && end > name && end[-1] != '(', depth = 1;

	for (const char *at = end; count && depth && at-- > name;) {
		depth += strchr(")>]}", *at) != NULL;
		depth -= strchr("(<[{", *at) != NULL;
		count += depth == 1 && *at == ',';
	}
	free(name);
	return depth ? 0 : count;
}
