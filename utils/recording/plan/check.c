/* Says, before a program is touched, what -P names in vain, and if nothing would be traced. */
#include "utils/base/near.h"
#include "utils/program/go/runtime.h"
#include "utils/recording/plan/gates.h"
#include "utils/recording/plan/hooks.h"
#include "utils/recording/plan/rules.h"

void suggest_functions(const struct plan_file *file, const struct pattern *pattern,
		       struct buffer *text)
{
	struct near_names near = { .wanted = pattern_text(pattern) };

	for (size_t i = 0; i < file->function_count; i++)
		near_names_offer(&near,
				 binary_display_name(file->binary, file->functions[i].symbol));
	near_names_suggest(&near, "", text);
}

/* True if the pattern matches a function that can be traced. */
static bool check_pattern(const struct plan_file *file, const struct pattern *pattern,
			  struct error *error)
{
	const struct code_function *functions = file->functions;
	size_t refused = file->function_count;

	for (size_t i = 0; i < file->function_count; i++) {
		struct function_info info = function_as_named(file, functions[i].symbol);

		if (!pattern_selects(pattern, &info))
			continue;
		if (!file->plans[i].refusal)
			return true;
		refused = MIN(refused, i);
	}
	if (refused < file->function_count)
		return fail(error, "%s cannot be traced: %s; `tracer functions %s` lists what can",
			    binary_display_name(file->binary, functions[refused].symbol),
			    file->plans[refused].refusal, file->path);

	struct buffer advice = { 0 };

	suggest_functions(file, pattern, &advice);
	error_set(error,
		  "no function of %s matches %s; it may have been inlined or stripped, and "
		  "`tracer functions %s` lists what can be traced%s",
		  file->path, pattern_text(pattern), file->path, buffer_text(&advice));
	buffer_free(&advice);
	return false;
}

static bool explain_nothing_selected(const struct planner *planner, const struct plan_file *file,
				     struct error *error)
{
	return check_pattern(file, planner->patch.items[0].pattern, error) &&
	       fail(error,
		    "all that %s matches in %s is left out, by -U or a filter or as made by the "
		    "compiler or unsafe to patch; `tracer functions %s` lists what can be traced",
		    pattern_text(planner->patch.items[0].pattern), file->path, file->path);
}

static bool names_another_module(const struct pattern_item *item, const struct plan_file *program)
{
	return item->suffix && strcmp(item->suffix, program->name) != 0;
}

static bool names_a_module(const struct planner *planner, const struct plan_file *program)
{
	vector_for_each(item, &planner->patch)
		if (names_another_module(item, program))
			return true;
	return false;
}

static bool may_name_a_library(const struct pattern_item *item, const struct plan_file *file)
{
	if (item->suffix)
		return names_another_module(item, file);
	return binary_info(file->binary)->runtime == RUNTIME_GCCGO &&
	       !file_holds_go_runtime(file) && pattern_may_mean_libgo(item->pattern);
}

static bool names_a_library(const struct planner *planner, const struct plan_file *file)
{
	vector_for_each(item, &planner->patch)
		if (may_name_a_library(item, file))
			return true;
	return false;
}

static void note_idle_patterns(struct planner *planner, const struct plan_file *file)
{
	struct error reason;

	vector_for_each(item, &planner->patch)
		if (!may_name_a_library(item, file) && !check_pattern(file, item->pattern, &reason))
			planner_add_caveat(planner, "%s", reason.message);
}

bool planner_check_modules(struct planner *planner, const module_list *modules, struct error *error)
{
	vector_for_each(file, &planner->files)
		if ((*file)->traced_count)
			return true;
	return !planner->options.only_patched || names_a_module(planner, modules->items[0].file) ||
	       explain_nothing_selected(planner, modules->items[0].file, error);
}

static bool check_selection(const struct planner *planner, const struct plan_file *file,
			    struct error *error)
{
	const struct binary_info *info = binary_info(file->binary);

	vector_for_each(item, &planner->patch)
		if (planner->options.only_patched && module_is_plt(item->suffix))
			return fail(
				error,
				"@plt means library calls, which only record and live see; name "
				"the library instead, as in %s@libc",
				pattern_text(item->pattern));
	if (file->traced_count ||
	    (!planner->options.only_patched && (info->instrumented || info->runtime == RUNTIME_GC)))
		return true;
	if (planner->patch.count)
		return names_a_library(planner, file) ||
		       (planner->options.filter && !planner->options.only_patched) ||
		       explain_nothing_selected(planner, file, error);
	return fail(error,
		    "%s has no instrumentation; build it with -pg, choose functions with -P "
		    "(-P . for all), or add --force to trace its library calls",
		    file->path);
}

bool planner_check_program(struct planner *planner, struct plan_file *file, struct error *error)
{
	if ((file_holds_go_runtime(file) && !go_runtime_read(file->binary, error)) ||
	    !planner_survey(planner, file, error) || !gates_check(planner, file, error))
		return false;
	/* It may only be the launcher of the program that is meant. */
	if (planner->options.force)
		return true;
	if (!check_selection(planner, file, error))
		return false;
	note_idle_patterns(planner, file);
	return true;
}
