/* Which functions of libc, libgcc, the loader and Go's runtime get hooks. */
#include "utils/recording/plan/hook_rules.h"

#include "utils/program/go/hook_rules.h"
#include "utils/program/go/runtime.h"
#include "utils/program/go/runtime_names.h"
#include "utils/recording/plan/hooks.h"
#include "utils/recording/plan/rules.h"

static const struct hook_rule c_hook_rules[] = {
	{ HOOK_RULE(HOOK_MODULES_CHANGED, IN_LOADER | WITH_FOLLOWING, "_dl_debug_state") },
	{ HOOK_RULE(HOOK_EXEC, IN_LIBC | WITH_FOLLOWING, "execve") },
	{ HOOK_RULE(HOOK_EXEC, IN_LIBC | WITH_FOLLOWING, "execveat") },
	{ HOOK_RULE(HOOK_EXEC, IN_LIBC | WITH_FOLLOWING, "fexecve") },
	{ HOOK_RULE(HOOK_FORK, IN_LIBC, "_Fork", "fork") },
	{ HOOK_RULE(HOOK_VFORK, IN_LIBC, "vfork") },
	{ HOOK_RULE(HOOK_THREAD_EXIT, IN_LIBC | WITH_THREADS, "pthread_exit") },
	{ HOOK_RULE(HOOK_LONG_JUMP, IN_LIBC, "longjmp", "siglongjmp") },
	{ HOOK_RULE(HOOK_LONG_JUMP, IN_LIBC, "__longjmp_chk") },
	{ HOOK_RULE(HOOK_MAKE_CONTEXT, IN_LIBC | WITH_THREADS, "makecontext") },
	{ HOOK_RULE(HOOK_SET_CONTEXT, IN_LIBC | WITH_THREADS, "setcontext") },
	{ HOOK_RULE(HOOK_SWAP_CONTEXT, IN_LIBC | WITH_THREADS, "swapcontext") },
	{ HOOK_RULE(HOOK_LANDING, IN_UNWINDER, "_Unwind_SetIP") },
	{ HOOK_RULE(HOOK_PRCTL, IN_LIBC | IN_CGO_LIBC, "prctl") },
	{ HOOK_RULE(HOOK_SYSTEM_CALL, IN_LIBC | IN_CGO_LIBC, "syscall") },
	{ HOOK_RULE(HOOK_PROTECT, IN_CGO_LIBC | WITH_VALUES, "mprotect") },
	{ HOOK_RULE(HOOK_LOCK_ALL, IN_LIBC | IN_CGO_LIBC | WITH_FOLLOWING, "mlockall") },
	{ HOOK_RULE(HOOK_GET_LIMIT, IN_LIBC | WITH_FOLLOWING, "getrlimit") },
	{ HOOK_RULE(HOOK_SET_LIMIT, IN_LIBC | WITH_FOLLOWING, "setrlimit") },
	{ HOOK_RULE(HOOK_SWAP_LIMIT, IN_LIBC | WITH_FOLLOWING, "prlimit") },
	{ HOOK_RULE(HOOK_SIGNAL_ACTION, IN_LIBC | IN_CGO_LIBC | WITH_TRIGGERS, "sigaction") },
	{ 0 },
};

/* -pg's start-up code would start a timer, and its clean-up would write gmon.out. */
static const char *const profiler_functions[PROFILER_FUNCTIONS] = { "__monstartup", "_mcleanup" };

static bool is_named(const struct plan_file *file, const char *first, const char *second)
{
	const char *const globs[] = { first, second };

	return IS_LISTED(file->name, globs);
}

bool file_holds_go_runtime(const struct plan_file *file)
{
	enum runtime runtime = binary_info(file->binary)->runtime;

	if (runtime == RUNTIME_GCCGO)
		return !binary_needs_library(file->binary, "libgo.");
	return runtime == RUNTIME_GC && file->is_program;
}

bool file_uses_cgo(const struct plan_file *file)
{
	struct binary_symbol unused;

	return binary_find_symbol(file->binary, GO_CALLED_FROM_C, &unused);
}

static uint32_t roles_of(const struct plan_file *file)
{
	const struct binary_info *info = binary_info(file->binary);
	struct binary_symbol unused;
	uint32_t roles = 0;

	if (info->runtime == RUNTIME_GC && !file->is_program)
		return 0;
	if (info->runtime == RUNTIME_GC)
		return info->interpreter && file_uses_cgo(file) ? IN_GC | IN_CGO_PROGRAM : IN_GC;
	if (file_holds_go_runtime(file))
		roles |= IN_GCCGO;
	if (is_named(file, "libc.so*", "libc-*") || (file->is_program && !info->interpreter))
		roles |= IN_LIBC;
	if (is_named(file, "ld-*", "ld.so*"))
		roles |= IN_LOADER;
	/* musl is both in one file. */
	if (!file->is_program && (roles & (IN_LIBC | IN_LOADER)) &&
	    binary_find_export(file->binary, "_dl_debug_addr", &unused))
		roles |= IN_LIBC | IN_LOADER;
	if (is_named(file, "libgcc_s.*", "libgcc_s-*") ||
	    (file->is_program && !binary_needs_library(file->binary, "libgcc_s.")))
		roles |= IN_UNWINDER;
	return roles;
}

uint32_t roles_in_process(const struct plan_file *file, enum runtime runtime)
{
	uint32_t roles = roles_of(file);

	if (runtime == RUNTIME_GC && !file->is_program)
		return roles & IN_LIBC ? IN_CGO_LIBC : 0;
	return runtime == RUNTIME_C ? roles & ~(uint32_t)IN_GO : roles;
}

bool module_may_have_hooks(const struct plan_file *file)
{
	return roles_of(file);
}

/* Made from the symbol alone, since listing all of libgo's functions takes too long. */
bool find_function(const struct plan_file *file, const char *const *symbols, size_t count,
		   struct code_function *function)
{
	struct binary_symbol found;

	for (size_t i = 0; i < count && symbols[i]; i++) {
		if (i + 1 < count && symbols[i + 1] &&
		    go_hook_is_bypassed(file->binary, symbols[i]))
			continue;
		if (!binary_find_symbol(file->binary, symbols[i], &found))
			continue;

		uint64_t size =
			found.size ? found.size
				   : binary_sizeless_function_at(file->binary, found.address).size;

		*function = (struct code_function){ found.address, (uint32_t)size, 0, symbols[i] };
		if (size)
			return true;
	}
	return false;
}

const struct hook_rule *next_hook_rule(const struct hook_rule *rule)
{
	rule = rule ? rule + 1 : c_hook_rules;
	if (rule == &c_hook_rules[COUNT_OF(c_hook_rules) - 1])
		return go_hook_rules;
	return rule->conditions ? rule : NULL;
}

size_t find_profiler_functions(const struct plan_file *file,
			       struct code_function found[PROFILER_FUNCTIONS])
{
	size_t count = 0;

	for (size_t i = 0; (roles_of(file) & IN_LIBC) && i < PROFILER_FUNCTIONS; i++)
		count += find_function(file, &profiler_functions[i], 1, &found[count]);
	return count;
}

struct go_system_calls find_go_system_calls(const struct plan_file *file)
{
	struct go_system_calls found = { .hook = HOOK_GO_STACK_SYSTEM_CALL, .are_all_known = true };
	bool are_older = false;

	if (!(roles_of(file) & IN_GC))
		return found;
	for (size_t i = 0; i < COUNT_OF(older_go_system_calls); i++) {
		struct code_function *function = &found.functions[found.count];

		if (!find_function(file, &older_go_system_calls[i], 1, function))
			continue;
		found.count++;

		const struct code_function *listed =
			binary_function_at(file->binary, function->address);

		are_older |= starts_with(function->symbol, OLDER_SYSTEM_CALL_PREFIX) && listed &&
			     (listed->flags & CODE_ASSEMBLY);
	}
	/* Up to Go 1.17, a program without package syscall has none. */
	found.are_all_known = are_older || !found.count;
	if (are_older)
		return found;
	found.hook = HOOK_GO_SYSTEM_CALL;
	found.count =
		find_function(file, go_system_calls, COUNT_OF(go_system_calls), found.functions);
	found.are_all_known |= found.count;
	return found;
}

void find_hooked_functions(const struct plan_file *file, struct map *addresses)
{
	uint32_t roles = roles_of(file);
	struct go_system_calls system_calls = find_go_system_calls(file);
	struct code_function found[PROFILER_FUNCTIONS];

	for (const struct hook_rule *rule = NULL; (rule = next_hook_rule(rule));)
		if ((rule->conditions & roles) && !rule->may_be_traced &&
		    (file->options->trigger_signals || !(rule->conditions & WITH_TRIGGERS)) &&
		    find_function(file, rule->symbols, COUNT_OF(rule->symbols), found))
			map_put(addresses, found[0].address, 1);
	for (size_t i = find_profiler_functions(file, found); i > 0; i--)
		map_put(addresses, found[i - 1].address, 1);
	for (size_t i = 0; i < system_calls.count; i++)
		map_put(addresses, system_calls.functions[i].address, 1);
}
