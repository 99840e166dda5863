/*
 * paste_names PROGRAM ONE_IN: gives each way in which a function is printed back as a pattern, for
 * one function in so many. Prints each that misses its function or takes a neighbour, then a count.
 */
#include "tests/unit/check.h"
#include "utils/base/escape.h"
#include "utils/program/names/go_spelling.h"
#include "utils/program/names/package_names.h"
#include "utils/trace/filter/pattern.h"

#define NEIGHBOURS 4

struct program {
	struct binary *binary;
	const struct code_function *functions;
	size_t count;
	struct short_names names;
};

static struct function_info function_at(const struct program *program, size_t index)
{
	const char *symbol = program->functions[index].symbol;

	return (struct function_info){ .name = binary_display_name(program->binary, symbol),
				       .symbol = symbol,
				       .module = "program",
				       .packages = binary_package_names(program->binary) };
}

/* Overloads and clones share a name, and a wrapper shares its source with the instance it calls. */
static bool is_namesake(const char *one, const char *other)
{
	size_t length = strcspn(one, "["), other_length = strcspn(other, "[");

	return length <= other_length && !strncmp(one, other + other_length - length, length);
}

static void paste(const struct program *program, size_t index, const char *printed,
		  enum pattern_syntax syntax)
{
	struct function_info function = function_at(program, index);
	pattern_list list = { 0 };
	struct error error;

	if (!pattern_list_add(&list, printed, syntax, &error))
		printf("refused: %s: %s\n", printed, error.message);
	else if (list.count != 1 || !pattern_list_find(&list, &function) ||
		 !pattern_names(list.items[0].pattern, &function))
		printf("missed: %s\n", printed);

	/* The compiler's type:.eq.T is also a regular expression, and so takes type:.eq.Tree. */
	size_t reach = strncmp(printed, "type:.", strlen("type:.")) ? NEIGHBOURS : 0;

	for (size_t i = index - MIN(index, reach); i < MIN(index + reach, program->count); i++) {
		struct function_info other = function_at(program, i);

		if (!is_namesake(function.name, other.name) && pattern_list_find(&list, &other))
			printf("too much: %s takes %s\n", printed, other.name);
	}
	pattern_list_free(&list);
}

static void paste_all_spellings(struct program *program, size_t index)
{
	struct function_info function = function_at(program, index);

	CHECK(function.name);

	char *full = cxx_full_name(function.symbol), *tagged = go_short_name(function.name, true);
	const char *spellings[] = { function.name, function.symbol, full, tagged,
				    short_names_text(&program->names, function.name) };

	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		struct buffer printed = { 0 };

		if (!spellings[i] || (i && !strcmp(spellings[i], function.name)))
			continue;
		buffer_add_printable(&printed, spellings[i]);
		paste(program, index, buffer_text(&printed), PATTERN_REGEX);
		paste(program, index, buffer_text(&printed), PATTERN_GLOB);
		buffer_free(&printed);
	}
	free(full);
	free(tagged);
}

int main(int argc, char **argv)
{
	struct error error;
	size_t pasted = 0;

	CHECK(argc == 3);

	struct program program = { .binary = binary_open(argv[1], &error) };
	unsigned long one_in = strtoul(argv[2], NULL, 10);

	CHECK_THAT(program.binary, "%s", error.message);
	program.functions = binary_functions(program.binary, &program.count);
	for (size_t i = 0; i < program.count; i++)
		short_names_add(&program.names, function_at(&program, i).name);
	for (size_t i = 0; i < program.count; i++) {
		if (random_below(one_in))
			continue;
		paste_all_spellings(&program, i);
		pasted++;
	}
	printf("%zu\n", pasted);
	short_names_free(&program.names);
	binary_close(program.binary);
	return 0;
}
