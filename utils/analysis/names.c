/* The names that views show for a trace's functions. */
#include "utils/analysis/names.h"

#include "utils/base/text_set.h"
#include "utils/binary/binary.h"

struct names {
	const struct trace *trace;
	enum name_style style;
	struct text_set texts;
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
	vector_free(&names->representatives);
	free(names->numbers);
	free(names);
}

static uint32_t add_name(struct names *names, const struct function_info *function)
{
	char *full = NULL;
	const char *name = function->name;

	if (names->style == NAME_FULL)
		full = cxx_full_name(function->symbol);
	else if (names->style == NAME_SYMBOL && *function->symbol)
		name = function->symbol;

	uint32_t number = text_set_add(&names->texts, full ? full : name);

	free(full);
	return number;
}

static uint32_t name_number(struct names *names, uint32_t function)
{
	if (!names->numbers[function]) {
		names->numbers[function] = add_name(names, trace_function(names->trace, function));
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

uint32_t names_representative(struct names *names, uint32_t function)
{
	uint32_t number = name_number(names, known_function(names, function));

	return names->representatives.items[number - 1];
}
