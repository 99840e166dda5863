/* Prints what utils/program knows of a file, for the tests to compare with other tools. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "utils/program/dwarf/debug_info.h"
#include "utils/program/go/runtime.h"

static struct binary *binary;
static struct error error;

static void print_flags(uint32_t flags)
{
	static const char *const names[] = { "cold",	 "continued", "generated", "runtime",
					     "assembly", "main",      "unnamed" };

	for (size_t bit = 0; bit < COUNT_OF(names); bit++)
		if (flags >> bit & 1)
			printf("%s ", names[bit]);
}

static void print_info(void)
{
	static const char *const toolchains[] = { "c", "gccgo", "gc" };
	const struct binary_info *info = binary_info(binary);

	printf("toolchain\t%s\nbuild_id\t%s\n", toolchains[info->runtime], info->build_id);
	printf("interpreter\t%s\n", info->interpreter ? info->interpreter : "");
	printf("pie\t%d\ninstrumented\t%d\n", info->position_independent, info->instrumented);
}

static void print_function(const struct code_function *function)
{
	printf("%" PRIx64 "\t%x\t%s\t%s\t", function->address, function->size, function->symbol,
	       binary_display_name(binary, function->symbol));
	print_flags(function->flags);
}

static void print_functions(void)
{
	size_t count;
	const struct code_function *functions = binary_functions(binary, &count);

	for (size_t i = 0; i < count; i++) {
		print_function(&functions[i]);
		putchar('\n');
	}
}

static void print_landing_sites(void)
{
	address_list sites = { 0 };
	size_t count;
	const struct code_function *functions = binary_functions(binary, &count);

	for (size_t i = 0; i < count; i++)
		binary_landing_sites(binary, &functions[i], &sites);
	vector_for_each(site, &sites)
		printf("%" PRIx64 "\n", *site);
	vector_free(&sites);
}

static void print_inlined_pair(void *context, const char *inlined, const char *into)
{
	fprintf(context, "%s\t%s\n", inlined, into);
}

static void print_inlined(void)
{
	binary_visit_inlined(binary, print_inlined_pair, stdout);
}

static void print_runtime(void)
{
	const struct go_runtime *runtime = go_runtime_read(binary, &error);

	if (!runtime)
		return;
	printf("layout\t");
	for (size_t i = 0; i < sizeof(runtime->layout) / sizeof(int32_t); i++)
		printf("%d ", ((const int32_t *)&runtime->layout)[i]);
	printf("\nversion\t%s\nregister_abi\t%d\n", runtime->version, runtime->register_abi);
	printf("tls\t%d\nallgs\t%" PRIx64 "\n", runtime->g_place, runtime->all_goroutines);
	printf("reasons\t");
	vector_for_each(reason, &runtime->wait_reasons)
		printf("%s|", *reason);
	putchar('\n');
}

static uint64_t address_in(const char *line)
{
	return strtoull(line, NULL, 16);
}

static void answer_symbol(const char *line)
{
	struct binary_symbol found;

	if (binary_find_symbol(binary, line, &found))
		printf("%" PRIx64 "\t%" PRIx64, found.address, found.size);
}

static void answer_name(const char *line)
{
	printf("%s\t", binary_display_name(binary, line));
	print_flags(binary_symbol_flags(binary, line));
}

static void answer_die(const char *line)
{
	struct binary_symbol found;
	Dwarf_Die die;

	if (binary_find_symbol(binary, line, &found) &&
	    binary_function_die(binary, found.address, &die))
		printf("%s", dwarf_diename(&die));
}

static void answer_import(const char *line)
{
	const char *symbol = binary_import_at(binary, address_in(line));

	printf("%s", symbol ? symbol : "");
}

static void answer_function(const char *line)
{
	const struct code_function *function = binary_function_at(binary, address_in(line));

	if (function)
		print_function(function);
}

static void answer_source(const char *line)
{
	const struct code_function *function = binary_function_at(binary, address_in(line));

	if (!function)
		return;

	struct source_line source = binary_function_source(binary, function);

	printf("%s:%u", source.file, source.line);
}

static void answer_frames(const char *line)
{
	struct source_frame frames[64];
	size_t count = binary_frames_at(binary, address_in(line), frames, COUNT_OF(frames));

	for (size_t i = 0; i < count; i++)
		printf("%s%s\t%s:%u", i ? "\t" : "", frames[i].function, frames[i].source.file,
		       frames[i].source.line);
}

static void answer_frame_state(const char *line)
{
	static const char *const states[] = { "unknown", "empty", "used" };

	printf("%s", states[binary_frame_state(binary, address_in(line))]);
}

/* A query prints a table, or answers each line of the input with one of its own. */
static const struct query {
	const char *name;
	void (*print)(void);
	void (*answer)(const char *line);
} queries[] = {
	{ "info", .print = print_info },
	{ "functions", .print = print_functions },
	{ "landing", .print = print_landing_sites },
	{ "inlined", .print = print_inlined },
	{ "runtime", .print = print_runtime },
	{ "symbol", .answer = answer_symbol },
	{ "name", .answer = answer_name },
	{ "die", .answer = answer_die },
	{ "import", .answer = answer_import },
	{ "at", .answer = answer_function },
	{ "source", .answer = answer_source },
	{ "frames", .answer = answer_frames },
	{ "state", .answer = answer_frame_state },
};

static void run(const struct query *query)
{
	char line[4096];

	if (query->print)
		query->print();
	while (query->answer && fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		query->answer(line);
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	const struct query *query = NULL;

	for (size_t i = 0; argc == 3 && i < COUNT_OF(queries); i++)
		if (!strcmp(argv[1], queries[i].name))
			query = &queries[i];
	if (!query)
		error_set(&error, "usage: binary_dump QUERY FILE");
	else if ((binary = binary_open(argv[2], &error)))
		run(query);
	binary_close(binary);
	if (error.message[0])
		fprintf(stderr, "%s\n", error.message);
	return error.message[0] != '\0';
}
