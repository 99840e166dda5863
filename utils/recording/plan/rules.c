/* What a function's name and kind say about tracing it. */
#include "utils/recording/plan/rules.h"

#include "utils/program/go/runtime.h"
#include "utils/program/go/runtime_names.h"
#include "utils/program/names/package_names.h"

/* These change stacks or threads, return twice, or run where a thread has no storage of its own. */
static const char *const c_system_functions[] = {
	"_start",
	"__restore_rt",
	"__libc_start_*",
	"__libc_setup_tls",
	"__libc_init_first",
	"clone",
	"clone3",
	"__clone*",
	"start_thread",
	"__spawni*",
	"setjmp",
	"_setjmp",
	"__sigsetjmp",
	"__sigjmp_save",
	"__longjmp*",
	"____longjmp_chk",
	"getcontext",
	"__getcontext",
	"__start_context",
	"_Unwind_*",
	"uw_*",
	"__morestack*",
	"__generic_*",
	"__splitstack_*",
	"__stack_split_*",
	"_dl_runtime_*",
	"_dl_tlsdesc_*",
	"mcount",
	"_mcount",
	"__fentry__",
	"__mcount_internal",
	"__cyg_profile_func_*",
};

static const char *const ignored_calls[] = { "__morestack*",   "__cyg_profile_func_*",
					     "__tls_get_addr", "__stack_chk_fail",
					     "_Unwind_Resume", "__monstartup",
					     "__cxa_finalize", "__libc_start_main",
					     "__gcov_*",       "__asan_*",
					     "__tsan_*",       "__ubsan_*" };

const char *refusal_by_rule(const struct plan_file *file, const struct code_function *function)
{
	const char *symbol = function->symbol;
	enum runtime runtime = binary_info(file->binary)->runtime;
	enum go_tie tie = go_tie_of(file->binary, function);

	if (tie == GO_TIE_DEFINED)
		return "it is part of Go's runtime";
	if (function->flags & CODE_ASSEMBLY)
		return "it is assembly, C, or an adapter to them";
	if (function->flags & CODE_FIPS)
		return "it is in Go's FIPS 140 module, which can check its own code";
	if (tie == GO_TIE_CALLED)
		return "Go's runtime calls it, even where no goroutine runs";
	if (tie == GO_TIE_FORK || (runtime != RUNTIME_C && go_runs_in_system_call(symbol)))
		return "it runs inside a system call or a fork";
	return NULL;
}

void note_refusal_by_rule(struct planner *planner, const struct plan_file *file,
			  const struct code_function *function)
{
	if ((function->flags & (CODE_FIPS | CODE_ASSEMBLY)) == CODE_FIPS)
		planner_add_gap(planner, NULL, NULL,
				"Go's FIPS 140 module in %s can check its own code, so it is "
				"left alone; calls into it show as library calls",
				file->name);
}

const char *refusal_as_libc(const struct plan_file *file, const struct code_function *function)
{
	if (binary_info(file->binary)->runtime != RUNTIME_GC &&
	    IS_LISTED(function->symbol, c_system_functions))
		return "it does not return as other functions do";
	return NULL;
}

bool call_is_ignored(const char *symbol)
{
	return IS_LISTED(symbol, ignored_calls) || go_call_is_ignored(symbol);
}

struct function_info function_as_named(const struct plan_file *file, const char *symbol)
{
	return (struct function_info){ .name = binary_display_name(file->binary, symbol),
				       .symbol = symbol,
				       .module = file->name,
				       .file = "",
				       .packages = binary_package_names(file->binary) };
}

bool pattern_means_whole_program(const struct pattern *pattern)
{
	return strcmp(pattern_text(pattern), ".") == 0 || strcmp(pattern_text(pattern), "*") == 0;
}

bool pattern_may_mean_libgo(const struct pattern *pattern)
{
	static const char *const own[] = { "main.*", "^main.*", "^main\\.*" };

	return !pattern_means_whole_program(pattern) &&
	       (strchr(pattern_text(pattern), '|') || !IS_LISTED(pattern_text(pattern), own));
}

static bool is_named_by_a_filter(const struct filter *filter, const struct function_info *info)
{
	for (size_t i = 0; i < filter_pattern_count(filter); i++)
		if (pattern_names(filter_pattern_at(filter, i)->pattern, info) &&
		    filter_pattern_matches(filter, i, info))
			return true;
	return false;
}

bool callee_is_wanted(const struct planner *planner, const struct callee *callee)
{
	const struct filter *filter = planner->options.filter;
	bool is_unasked_noise = (callee->flags & FUNCTION_NOISE) && !planner->options.noise;

	if (!filter || (callee->file->filters_by_inlined && !is_unasked_noise))
		return !is_unasked_noise;

	/* Finding each function's source line is too slow to do for nothing. */
	struct function_info info = filter_reads_locations(filter)
					    ? callee_describe(callee)
					    : callee_describe_briefly(callee);

	return (!is_unasked_noise || is_named_by_a_filter(filter, &info)) &&
	       filter_needs_function(filter, &info);
}
