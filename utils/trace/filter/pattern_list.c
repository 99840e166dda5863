/* Splits an option's value into patterns and what follows their @, and matches modules. */
#include "utils/base/text.h"
#include "utils/program/names/go_spelling.h"
#include "utils/trace/filter/pattern.h"

bool module_is_plt(const char *wanted)
{
	return wanted && !strcasecmp(wanted, "plt");
}

bool module_matches(const char *wanted, const char *module)
{
	return !wanted || (!module_is_plt(wanted) && starts_with(module, wanted));
}

bool module_holds(const char *wanted, const struct function_info *function)
{
	if (module_is_plt(wanted))
		return function->flags & FUNCTION_LIBRARY;
	if (module_matches(wanted, function->module))
		return true;

	const char *version = strchr(function->symbol, '@');

	return version && !strcmp(version + 1, wanted);
}

/* Within brackets, ; and @ belong to a name: struct { A int "x@y"; B int }. */
static size_t pattern_length(const char *text)
{
	size_t length = 0;

	while (text[length] && !strchr(";@", text[length])) {
		size_t part = bracketed_length(text + length);

		if (text[length] == '\\' && text[length + 1] && !strchr(";@", text[length + 1]))
			part = 2;
		length += MAX(part, 1);
	}
	return length;
}

/* A printed name may bring its own module or version, as in puts@libc.so.6@depth=1. */
static char *copy_suffix(const char *text, size_t length)
{
	char *suffix = xstrndup(text, length);
	char *end = suffix + (*suffix == '@');

	end += strcspn(end, "@,=:");
	if (*end == '@')
		*end = ',';
	return suffix;
}

bool pattern_list_add_with(pattern_list *list, const char *text, pattern_maker *make,
			   enum pattern_syntax syntax, struct error *error)
{
	do {
		size_t length = pattern_length(text), rest = strcspn(text + length, ";");
		char *own = xstrndup(text, length);
		struct pattern_item item = { make(own, syntax, error), NULL };

		free(own);
		if (!item.pattern)
			return false;
		if (rest)
			item.suffix = copy_suffix(text + length + 1, rest - 1);
		vector_push(list, item);
		text += length + rest;
		text += strspn(text, ";");
	} while (*text);
	return true;
}

bool pattern_list_add(pattern_list *list, const char *text, enum pattern_syntax syntax,
		      struct error *error)
{
	return pattern_list_add_with(list, text, pattern_create, syntax, error);
}

void pattern_item_free(struct pattern_item *item)
{
	pattern_free(item->pattern);
	free(item->suffix);
}

void pattern_list_free(pattern_list *list)
{
	vector_for_each(item, list)
		pattern_item_free(item);
	vector_free(list);
}

bool pattern_item_selects(const struct pattern_item *item, const struct function_info *function)
{
	return module_holds(item->suffix, function) && pattern_selects(item->pattern, function);
}

const struct pattern_item *pattern_list_find(const pattern_list *list,
					     const struct function_info *function)
{
	for (size_t index = list->count; index--;)
		if (pattern_item_selects(&list->items[index], function))
			return &list->items[index];
	return NULL;
}
