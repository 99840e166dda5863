/* What a function's name and kind say about tracing it. */
#include "utils/recording/plan/rules.h"

#include "utils/program/go/runtime.h"
#include "utils/program/names/package_names.h"

/* These run in a child of fork before its exec, or within a system call that the runtime times. */
static const char *const go_system_functions[] = {
	"syscall.forkAndExecInChild*", "syscall.RawSyscall*",
	"syscall.rawSyscall*",	       "syscall.rawVforkSyscall",
	"syscall.runtime_*",	       "syscall.Entersyscall",
	"syscall.Exitsyscall",	       "syscall.(*allThreadsCaller).*",
};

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

static const char *const ignored_calls[] = {
	"__morestack*",
	"__cyg_profile_func_*",
	"__tls_get_addr",
	"__stack_chk_fail",
	"_Unwind_Resume",
	"__monstartup",
	"__cxa_finalize",
	"__libc_start_main",
	"__gcov_*",
	"__asan_*",
	"__tsan_*",
	"__ubsan_*",
	"runtime.race*",
	"runtime.morestack*",
	"runtime.defer*",
	"runtime.checkdefer",
	"runtime.canrecover",
	"runtime.gorecover",
	"runtime.setdeferretaddr",
	"runtime.entersyscall*",
	"runtime.exitsyscall*",
	"runtime.gcWriteBarrier*",
};

/* The runtime's side of statements that a Go programmer writes and may wait in. */
static const char *const go_statements[] = {
	"runtime.chansend1", "runtime.chanrecv1", "runtime.chanrecv2", "runtime.closechan",
	"runtime.selectgo",  "runtime.block",	  "runtime.gopanic",
};

/* A trailing star stands for any ending. */
bool name_is_listed(const char *name, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t same = 0;

		while (name[same] && name[same] == globs[i][same])
			same++;
		if (globs[i][same] == '*' || globs[i][same] == name[same])
			return true;
	}
	return false;
}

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
	if (tie == GO_TIE_FORK ||
	    (runtime != RUNTIME_C &&
	     name_is_listed(symbol, go_system_functions, COUNT_OF(go_system_functions))))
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
	    name_is_listed(function->symbol, c_system_functions, COUNT_OF(c_system_functions)))
		return "it does not return as other functions do";
	return NULL;
}

bool call_is_ignored(const char *symbol)
{
	return name_is_listed(symbol, ignored_calls, COUNT_OF(ignored_calls)) ||
	       name_is_listed(symbol, go_system_functions, COUNT_OF(go_system_functions));
}

bool call_may_wait(const char *symbol)
{
	static const char *const others[] = { "sync.Mutex.Lock",    "sync.RWMutex.Lock",
					      "sync.RWMutex.RLock", "sync.WaitGroup.Wait",
					      "sync.Cond.Wait",	    "time.Sleep" };

	return name_is_listed(symbol, go_statements, COUNT_OF(go_statements)) ||
	       name_is_listed(symbol, others, COUNT_OF(others));
}

bool call_is_noise(const char *name, uint32_t code_flags)
{
	static const char package[] = "runtime.";
	const char *member = name + sizeof(package) - 1;

	if (strncmp(name, package, sizeof(package) - 1) != 0)
		return (code_flags & CODE_GENERATED) || strncmp(name, "__go_", 5) == 0 ||
		       strncmp(name, "internal/runtime/", 17) == 0;
	return (*member < 'A' || *member > 'Z') && *member != '(' &&
	       !name_is_listed(name, go_statements, COUNT_OF(go_statements));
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
	       (strchr(pattern_text(pattern), '|') ||
		!name_is_listed(pattern_text(pattern), own, COUNT_OF(own)));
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

	if (!filter)
		return !is_unasked_noise;

	/* Finding each function's source line is too slow to do for nothing. */
	struct function_info info = filter_reads_locations(filter)
					    ? callee_describe(callee)
					    : callee_describe_briefly(callee);

	return (!is_unasked_noise || is_named_by_a_filter(filter, &info)) &&
	       filter_needs_function(filter, &info);
}
