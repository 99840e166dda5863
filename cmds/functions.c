/* tracer functions */
#include <inttypes.h>

#include "cmds/common_options.h"
#include "cmds/recording.h"
#include "utils/plan/inlined.h"
#include "utils/target/launch.h"
#include "utils/view/output.h"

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
	struct pattern *pattern; /* NULL for all */
	size_t traced, available, refused, inlined;
};

static bool is_listed(const struct listing *listing, const char *name)
{
	return !listing->pattern || pattern_matches(listing->pattern, name);
}

static void list_functions(struct listing *listing, const struct plan_file *file)
{
	for (size_t i = 0; i < file->function_count && !listing->out.is_closed; i++) {
		const struct code_function *function = &file->functions[i];
		const struct function_plan *plan = &file->plans[i];
		const char *name = binary_display_name(file->binary, function->symbol);

		if ((function->flags & CODE_COLD_PART) || plan->is_continued ||
		    !is_listed(listing, name))
			continue;
		if (plan->refusal)
			output_printf(&listing->out, "skipped    %s: %s\n", name, plan->refusal);
		else
			output_printf(&listing->out, "%-10s %s\n",
				      plan->site ? "traced" : "available", name);
		++*(plan->refusal ? &listing->refused
		    : plan->site  ? &listing->traced
				  : &listing->available);
	}
}

static void list_inlined(struct listing *listing, struct binary *binary)
{
	inlined_list inlined = { 0 };

	find_inlined(binary, &inlined);
	vector_for_each(function, &inlined) {
		if (!is_listed(listing, function->name))
			continue;
		output_printf(&listing->out, "inlined    %s: into %s\n", function->name,
			      buffer_text(&function->into));
		listing->inlined++;
	}
	inlined_list_free(&inlined);
}

static bool list(const struct invocation *invocation, struct listing *listing,
		 const struct plan_file *file, struct error *error)
{
	output_begin(&listing->out, common_options(invocation)->color,
		     !common_options(invocation)->no_pager);
	list_functions(listing, file);
	if (listing->pattern)
		list_inlined(listing, file->binary);
	if (!output_end(&listing->out, error))
		return false;
	if (listing->out.is_closed)
		return true;
	if (listing->traced + listing->available + listing->refused + listing->inlined == 0)
		return listing->pattern
			       ? fail(error,
				      "no function of %s matches %s; leave the pattern out to list "
				      "them all",
				      file->path, pattern_text(listing->pattern))
			       : fail(error, "%s has no symbols; build it without stripping them",
				      file->path);
	command_say("%zu traced, %zu available with -P, %zu skipped", listing->traced,
		    listing->available, listing->refused);
	if (listing->inlined)
		command_say("inlined calls cannot be traced; to see them, build with %s",
			    binary_info(file->binary)->toolchain == TOOLCHAIN_GC
				    ? "-gcflags=all=-l, or mark the function //go:noinline"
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
	if (!pattern_syntax_parse(given->match, &syntax, &error))
		return command_fail(&error);
	if (invocation->operand_count > 1) {
		listing.pattern = pattern_create(invocation->operands[1], syntax, &error);
		if (!listing.pattern)
			return command_fail(&error);
	}

	struct planner *planner = planner_create(&plan, &error);
	const struct plan_file *file =
		planner ? survey(planner, invocation->operands[0], &error) : NULL;
	bool is_done = file && list(invocation, &listing, file, &error);

	planner_free(planner);
	pattern_free(listing.pattern);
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
