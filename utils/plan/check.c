/* Refuses, before it runs or is touched, a program of which nothing would be traced. */
#include "utils/binary/go_runtime.h"
#include "utils/plan/hooks.h"

static bool explain_nothing_selected(const struct planner *planner, const struct plan_file *file,
				     struct error *error)
{
	for (size_t i = 0; file->plans && i < file->function_count; i++) {
		const char *name = binary_display_name(file->binary, file->functions[i].symbol);

		if (file->plans[i].refusal && pattern_list_find(&planner->patch, name, file->name))
			return fail(error,
				    "%s cannot be traced: %s; `tracer functions %s` lists what can",
				    name, file->plans[i].refusal, file->path);
	}
	return fail(error,
		    "no function of %s matches %s; it may have been inlined or stripped, and "
		    "`tracer functions %s` lists what can be traced",
		    file->path, pattern_text(planner->patch.items[0].pattern), file->path);
}

static bool names_a_module(const struct planner *planner)
{
	vector_for_each(item, &planner->patch)
		if (item->suffix)
			return true;
	return false;
}

static bool names_a_library(const struct planner *planner, const struct plan_file *file)
{
	return names_a_module(planner) ||
	       (binary_info(file->binary)->toolchain == TOOLCHAIN_GCCGO &&
		!file_holds_go_runtime(file));
}

bool planner_check_modules(const struct planner *planner, const module_list *modules,
			   struct error *error)
{
	vector_for_each(file, &planner->files)
		if ((*file)->traced_count)
			return true;
	return !planner->options.only_patched || names_a_module(planner) ||
	       explain_nothing_selected(planner, modules->items[0].file, error);
}

bool planner_check_program(struct planner *planner, struct plan_file *file, struct error *error)
{
	const struct binary_info *info = binary_info(file->binary);

	if ((file_holds_go_runtime(file) && !go_runtime_read(file->binary, error)) ||
	    !planner_survey(planner, file, error))
		return false;
	if (file->traced_count || planner->options.force)
		return true;
	if (!planner->options.only_patched &&
	    (info->instrumented || info->toolchain == TOOLCHAIN_GC))
		return true;
	if (planner->patch.count)
		return names_a_library(planner, file) || planner->options.filter ||
		       explain_nothing_selected(planner, file, error);
	return fail(error,
		    "%s has no instrumentation; build it with -pg, choose functions with -P "
		    "(-P . for all), or add --force to trace its library calls",
		    file->path);
}
