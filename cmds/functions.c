/* tracer functions */
#include <inttypes.h>

#include "cmds/common_options.h"
#include "cmds/recording.h"
#include "utils/program/names/go_spelling.h"
#include "utils/recording/install/launch.h"
#include "utils/recording/plan/inlined.h"
#include "utils/recording/plan/rules.h"
#include "utils/show/text/output.h"

struct functions_options {
	const char *match;
};

static const struct option_spec options[] = {
	{ OPTION("match", 0, "regex|glob", store_text, struct functions_options, match),
	  "how to read a pattern (default: regex)" },
};

static const struct option_group functions_group = {
	OPTION_GROUP("Patterns", options, struct functions_options),
};

struct listing {
	struct output out;
	pattern_list patterns; /* none for all */
	struct short_names names;
	inlined_list inlined_functions;
	size_t traced, available, refused, inlined;
};

static bool is_listed(const struct listing *listing, const struct plan_file *file, const char *name,
		      const char *symbol)
{
	struct function_info info = function_as_named(file, symbol);

	info.name = name;
	return !listing->patterns.count || pattern_list_find(&listing->patterns, &info);
}

static void gather_names(struct listing *listing, const struct plan_file *file)
{
	if (listing->patterns.count)
		find_inlined(file->binary, &listing->inlined_functions);
	for (size_t i = 0; i < file->function_count; i++)
		short_names_add(&listing->names,
				binary_display_name(file->binary, file->functions[i].symbol));
	vector_for_each(function, &listing->inlined_functions)
		short_names_add(&listing->names, function->name);
}

static void list_functions(struct listing *listing, const struct plan_file *file)
{
	for (size_t i = 0; i < file->function_count && !listing->out.is_closed; i++) {
		const struct code_function *function = &file->functions[i];
		const struct function_plan *plan = &file->plans[i];
		const char *name = binary_display_name(file->binary, function->symbol);

		if ((function->flags & CODE_COLD_PART) || plan->is_continued ||
		    !is_listed(listing, file, name, function->symbol))
			continue;
		name = short_names_text(&listing->names, name);
		if (plan->refusal)
			output_printf(&listing->out, "skipped    %s: %s\n", name, plan->refusal);
		else
			output_printf(&listing->out, "%-10s %s\n",
				      plan->site ? "traced" : "available", name);
		listing->refused += !!plan->refusal;
		listing->traced += !plan->refusal && plan->site;
		listing->available += !plan->refusal && !plan->site;
	}
}

static void list_inlined(struct listing *listing, const struct plan_file *file)
{
	vector_for_each(function, &listing->inlined_functions) {
		if (!is_listed(listing, file, function->name, function->name))
			continue;
		output_printf(&listing->out, "inlined    %s: into %s\n",
			      short_names_text(&listing->names, function->name),
			      buffer_text(&function->into));
		listing->inlined++;
	}
}

static bool explain_empty(const struct invocation *invocation, const struct listing *listing,
			  const struct plan_file *file, struct error *error)
{
	if (!listing->patterns.count)
		return fail(error, "%s has no symbols; build it without stripping them",
			    file->path);

	const struct pattern_item *first = listing->patterns.items;
	struct buffer advice = { 0 };

	if (module_is_plt(first->suffix))
		return fail(error, "@plt means library calls, and only a file's own functions are "
				   "listed; give the library's path as the program");
	if (!module_matches(first->suffix, file->name))
		return fail(error,
			    "%s is not the module '%s'; to list a library, give its path as the "
			    "program",
			    file->path, first->suffix);
	suggest_functions(file, first->pattern, &advice);
	error_set(error, "no function of %s matches %s; it may have been inlined or stripped%s",
		  file->path, invocation->operands[1],
		  advice.size ? buffer_text(&advice) : "; leave the pattern out to list them all");
	buffer_free(&advice);
	return false;
}

static bool list(const struct invocation *invocation, struct listing *listing,
		 const struct plan_file *file, struct error *error)
{
	output_begin(&listing->out, common_options(invocation)->color,
		     !common_options(invocation)->no_pager);
	gather_names(listing, file);
	list_functions(listing, file);
	list_inlined(listing, file);
	if (!output_end(&listing->out, error))
		return false;
	if (listing->out.is_closed)
		return true;
	if (listing->traced + listing->available + listing->refused + listing->inlined == 0)
		return explain_empty(invocation, listing, file, error);
	command_say("%zu traced, %zu available with -P, %zu skipped", listing->traced,
		    listing->available, listing->refused);
	if (binary_info(file->binary)->own_code_guess)
		command_say("%s names no Go module, so %s", file->name,
			    binary_info(file->binary)->own_code_guess);
	if (listing->inlined)
		command_say("inlined calls cannot be traced; to see them, build with %s",
			    binary_info(file->binary)->runtime == RUNTIME_GC
				    ? "-gcflags=all=-l or tracer --go, or mark the function "
				      "//go:noinline"
				    : "-fno-inline");
	return true;
}

static struct plan_file *survey(struct planner *planner, const char *program, struct error *error)
{
	char *path = find_program(program, error);
	struct plan_file *file = path ? planner_open(planner, path, path, true, error) : NULL;

	free(path);
	return file && planner_survey(planner, file, error) ? file : NULL;
}

static int run_functions(const struct invocation *invocation)
{
	const struct functions_options *given = invocation_options(invocation, &functions_group);
	struct plan_options plan = given_patches(invocation);
	struct listing listing = { 0 };
	enum pattern_syntax syntax = PATTERN_REGEX;
	struct error error;

	plan.match = given->match;
	plan.surveys_all = true;

	bool is_valid =
		pattern_syntax_parse(given->match, &syntax, &error) &&
		(invocation->operand_count < 2 ||
		 pattern_list_add(&listing.patterns, invocation->operands[1], syntax, &error));
	struct planner *planner = is_valid ? planner_create(&plan, &error) : NULL;
	const struct plan_file *file =
		planner ? survey(planner, invocation->operands[0], &error) : NULL;
	bool is_done = file && list(invocation, &listing, file, &error);

	planner_free(planner);
	pattern_list_free(&listing.patterns);
	short_names_free(&listing.names);
	inlined_list_free(&listing.inlined_functions);
	return is_done ? EXIT_SUCCESS : command_fail(&error);
}

const struct command functions_command = {
	.name = "functions",
	.summary = "list what can be traced in a program, and why the rest cannot",
	.operands = "PROGRAM [PATTERN]",
	.description = "Prints each function as traced (by record with the same -P and -U), available "
		       "(with -P) or skipped, with the reason. With a pattern it also names the "
		       "matching functions that were inlined. The program is not run.",
	.min_operands = 1,
	.max_operands = 2,
	.groups = { &patch_group, &functions_group },
	.examples = {
		{ "tracer functions ./server", "every function" },
		{ "tracer functions ./server net/http.", "one package" },
	},
	.run = run_functions,
};
