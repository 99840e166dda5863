/* The names that views show for a trace's functions. */
#include "utils/show/analysis/names.h"

#include "utils/base/text_set.h"
#include "utils/program/binary.h"
#include "utils/program/names/go_spelling.h"

struct names {
	const struct trace *trace;
	enum name_style style;
	struct text_set texts, inlined;
	struct short_names short_names;
	bool has_short_names, is_for_programs, keeps_to_real_calls;
	uint32_t *numbers;		  /* by function; 0 until asked for */
	VECTOR(uint32_t) representatives; /* by number, less one */
};

struct names *names_create(const struct trace *trace, enum name_style style)
{
	struct names *names = xcalloc(1, sizeof(*names));

	names->trace = trace;
	names->style = style;
	names->numbers = xcalloc((size_t)trace_summary(trace)->functions + 1, sizeof(uint32_t));
	return names;
}

void names_free(struct names *names)
{
	if (!names)
		return;
	text_set_free(&names->texts);
	text_set_free(&names->inlined);
	short_names_free(&names->short_names);
	vector_free(&names->representatives);
	free(names->numbers);
	free(names);
}

void names_spell_for_programs(struct names *names)
{
	names->is_for_programs = names->keeps_to_real_calls = true;
}

void names_keep_to_real_calls(struct names *names)
{
	names->keeps_to_real_calls = true;
}

void names_keep_apart_from(struct names *names, const struct trace *trace)
{
	for (uint32_t id = 1; id <= trace_summary(trace)->functions; id++)
		short_names_add(&names->short_names, trace_function(trace, id)->name);
}

static const char *shown_name(struct names *names, const char *name)
{
	if (names->is_for_programs || names->style != NAME_SIMPLE || !strpbrk(name, "[%"))
		return name;
	if (!names->has_short_names)
		names_keep_apart_from(names, names->trace);
	names->has_short_names = true;
	return short_names_text(&names->short_names, name);
}

const char *names_of_location(struct names *names, uint32_t location)
{
	return shown_name(names, trace_location(names->trace, location)->function);
}

bool names_is_as_source_calls(const struct names *names, uint32_t function)
{
	const struct function_info *info = trace_function(names->trace, function);

	/* Values are those of the real call, and so need its name. */
	return (info->flags & FUNCTION_BEHIND_INLINED) && has_inlined_callers(info) &&
	       !names->keeps_to_real_calls && names->style == NAME_SIMPLE &&
	       !trace_attachment(names->trace, ATTACHMENT_SIGNATURE, function).size;
}

void names_of_inlined_callers(struct names *names, uint32_t function, text_list *callers)
{
	const struct function_info *info = trace_function(names->trace, function);
	char *all = xstrdup(info->inlined_callers ? info->inlined_callers : "");

	for (char *rest = all; rest && *rest;) {
		const char *name = text_set_text(
			&names->inlined, text_set_add(&names->inlined, strsep(&rest, "\n")));

		vector_push(callers, shown_name(names, name));
	}
	free(all);
}

static uint32_t add_name(struct names *names, uint32_t id)
{
	const struct function_info *function = trace_function(names->trace, id);
	char *full = NULL;
	const char *name = shown_name(names, function->name);
	text_list callers = { 0 };

	if (names_is_as_source_calls(names, id))
		names_of_inlined_callers(names, id, &callers);
	if (callers.count)
		full = xasprintf("%s" INLINED_SUFFIX, *vector_last(&callers));
	else if (names->style == NAME_FULL)
		full = cxx_full_name(function->symbol);
	else if (names->style == NAME_SYMBOL && *function->symbol)
		name = function->symbol;

	uint32_t number = text_set_add(&names->texts, full ? full : name);

	free(full);
	vector_free(&callers);
	return number;
}

static uint32_t name_number(struct names *names, uint32_t function)
{
	if (!names->numbers[function]) {
		names->numbers[function] = add_name(names, function);
		if (names->numbers[function] > names->representatives.count)
			vector_push(&names->representatives, function);
	}
	return names->numbers[function];
}

static uint32_t known_function(const struct names *names, uint32_t function)
{
	return function <= trace_summary(names->trace)->functions ? function : 0;
}

const char *names_text(struct names *names, uint32_t function)
{
	return text_set_text(&names->texts, name_number(names, known_function(names, function)));
}

bool names_has_brackets(struct names *names, uint32_t function)
{
	const char *text = names_text(names, function);
	const struct function_info *info = trace_function(names->trace, function);

	return (*text && text[strlen(text) - 1] == ')') ||
	       (names->style == NAME_FULL && strcmp(text, info->name) != 0 && strchr(text, '('));
}

uint32_t names_representative(struct names *names, uint32_t function)
{
	uint32_t number = name_number(names, known_function(names, function));

	return names->representatives.items[number - 1];
}
