/* Where the agent's hooks go in libc, libgcc, the loader and Go's runtime. */
#include "utils/plan/hooks.h"

#include <link.h>

#include "machine/elf.h"
#include "utils/base/sorted.h"
#include "utils/binary/go_runtime.h"
#include "utils/format/records.h"
#include "utils/plan/rules.h"

enum hook_place {
	PLACE_ENTRY,
	PLACE_RETURN,
	PLACE_GOGO, /* before the call by which gc's scheduler resumes a goroutine */
};

enum hook_condition {
	IN_LIBC = 1 << 0,
	IN_LOADER = 1 << 1,
	IN_UNWINDER = 1 << 2,
	IN_GCCGO = 1 << 3,
	IN_GC = 1 << 4,
	IN_GO = IN_GCCGO | IN_GC,
	IN_CGO_PROGRAM = 1 << 10, /* a gc program that loads the C library */
	IN_CGO_LIBC = 1 << 11,	  /* which knows nothing of its threads */

	/* Each of these must hold too. */
	WITH_THREADS = 1 << 5, /* not where contexts are goroutines */
	WITH_EVENTS = 1 << 6,
	WITH_FOLLOWING = 1 << 7,
	WITH_ATTACH = 1 << 8,

	WITH_VALUES = 1 << 9,

	WITH_ANY = WITH_THREADS | WITH_EVENTS | WITH_FOLLOWING | WITH_ATTACH | WITH_VALUES,
};

struct hook_rule {
	enum hook hook;
	uint32_t conditions;
	const char *symbols[3]; /* the first that exists */
	enum hook_place place;
	bool is_required;
};

#define RULE(which, when, ...) .hook = (which), .conditions = (when), .symbols = { __VA_ARGS__ }

static const struct hook_rule rules[] = {
	{ RULE(HOOK_MODULES_CHANGED, IN_LOADER | WITH_FOLLOWING, "_dl_debug_state") },
	{ RULE(HOOK_MODULES_CHANGED, IN_CGO_PROGRAM | WITH_FOLLOWING, "runtime.schedinit") },
	{ RULE(HOOK_EXEC, IN_LIBC | WITH_FOLLOWING, "execve") },
	{ RULE(HOOK_EXEC, IN_LIBC | WITH_FOLLOWING, "execveat") },
	{ RULE(HOOK_EXEC, IN_LIBC | WITH_FOLLOWING, "fexecve") },
	{ RULE(HOOK_FORK, IN_LIBC, "_Fork", "fork") },
	{ RULE(HOOK_VFORK, IN_LIBC, "vfork") },
	{ RULE(HOOK_THREAD_EXIT, IN_LIBC | WITH_THREADS, "pthread_exit") },
	{ RULE(HOOK_LONG_JUMP, IN_LIBC, "longjmp", "siglongjmp") },
	{ RULE(HOOK_LONG_JUMP, IN_LIBC, "__longjmp_chk") },
	{ RULE(HOOK_MAKE_CONTEXT, IN_LIBC | WITH_THREADS, "makecontext") },
	{ RULE(HOOK_SET_CONTEXT, IN_LIBC | WITH_THREADS, "setcontext") },
	{ RULE(HOOK_SWAP_CONTEXT, IN_LIBC | WITH_THREADS, "swapcontext") },
	{ RULE(HOOK_LANDING, IN_UNWINDER, "_Unwind_SetIP") },
	{ RULE(HOOK_PRCTL, IN_LIBC | IN_CGO_LIBC, "prctl") },
	{ RULE(HOOK_SYSTEM_CALL, IN_LIBC | IN_CGO_LIBC, "syscall") },
	{ RULE(HOOK_PROTECT, IN_CGO_LIBC | WITH_VALUES, "mprotect") },
	{ RULE(HOOK_LOCK_ALL, IN_LIBC | IN_CGO_LIBC | WITH_FOLLOWING, "mlockall") },
	{ RULE(HOOK_GET_LIMIT, IN_LIBC | WITH_FOLLOWING, "getrlimit") },
	{ RULE(HOOK_SET_LIMIT, IN_LIBC | WITH_FOLLOWING, "setrlimit") },
	{ RULE(HOOK_SWAP_LIMIT, IN_LIBC | WITH_FOLLOWING, "prlimit") },

	{ RULE(HOOK_SIGNAL, IN_GO, "runtime.sigtramp"), .is_required = true },
	{ RULE(HOOK_EXECUTE, IN_GO, "runtime.execute"), .is_required = true },
	{ RULE(HOOK_GOROUTINE_END, IN_GO, "runtime.gdestroy", "runtime.goexit0", "runtime.goexit1"),
	  .is_required = true },
	{ RULE(HOOK_RECOVERY, IN_GC, "runtime.recovery"), .place = PLACE_GOGO,
	  .is_required = true },
	{ RULE(HOOK_BEFORE_FORK, IN_GC, "syscall.runtime_BeforeFork") },
	{ RULE(HOOK_EXEC, IN_GC | WITH_FOLLOWING, "syscall.runtime_AfterForkInChild") },
	{ RULE(HOOK_EXEC, IN_GC | WITH_FOLLOWING, "syscall.runtime_BeforeExec"),
	  .place = PLACE_RETURN },
	{ RULE(HOOK_PREEMPT_RETURN, IN_GC | WITH_ATTACH, "runtime.asyncPreempt2"),
	  .place = PLACE_RETURN },

	{ RULE(HOOK_HEAP_GROWTH, IN_GO | WITH_VALUES, "runtime.sysMapOS", "runtime.sysMap") },

	{ RULE(HOOK_STATUS, IN_GO | WITH_EVENTS, "runtime.casgstatus") },
	{ RULE(HOOK_CREATED, IN_GC | WITH_EVENTS, "runtime.newproc1"), .place = PLACE_RETURN },
	{ RULE(HOOK_CREATED, IN_GCCGO | WITH_EVENTS, "runtime.makeGContext") },
	{ RULE(HOOK_COROUTINE_SWITCH, IN_GC | WITH_EVENTS, "runtime.coroswitch_m") },
	{ RULE(HOOK_SEMAPHORE, IN_GO | WITH_EVENTS, "runtime.semacquire1") },
	{ RULE(HOOK_SEMAPHORE, IN_GO | WITH_EVENTS, "sync.runtime_notifyListWait",
	       "sync.runtime__notifyListWait") },
	{ RULE(HOOK_SYSCALL_ENTER, IN_GO | WITH_EVENTS, "runtime.reentersyscall") },
	{ RULE(HOOK_SYSCALL_ENTER, IN_GO | WITH_EVENTS, "runtime.entersyscallblock") },
	{ RULE(HOOK_SYSCALL_EXIT, IN_GO | WITH_EVENTS, "runtime.exitsyscall") },
	{ RULE(HOOK_STOP_WORLD, IN_GO | WITH_EVENTS, "runtime.stopTheWorldWithSema") },
	{ RULE(HOOK_START_WORLD, IN_GO | WITH_EVENTS, "runtime.startTheWorldWithSema"),
	  .place = PLACE_RETURN },
};

/* A gc program's own system calls pass through one of these, or up to Go 1.18 one of the next. */
static const char *const go_system_calls[] = {
	"internal/runtime/syscall/linux.Syscall6",
	"internal/runtime/syscall.Syscall6",
	"runtime/internal/syscall.Syscall6",
};
static const char *const older_go_system_calls[] = { "syscall.Syscall", "syscall.Syscall6",
						     "syscall.RawSyscall", "syscall.RawSyscall6",
						     "runtime/internal/syscall.Syscall6" };

/* -pg's start-up code would start a timer, and its clean-up would write gmon.out. */
static const char *const profiler_functions[] = { "__monstartup", "_mcleanup" };

/* Where a static program has its thread storage, but has run none of its own code. */
static const char *const start_symbols[] = { "_dl_debug_state", "__libc_init_first",
					     "__libc_start_init" };

static bool is_named(const struct plan_file *file, const char *first, const char *second)
{
	const char *const globs[] = { first, second };

	return name_is_listed(file->name, globs, COUNT_OF(globs));
}

bool file_holds_go_runtime(const struct plan_file *file)
{
	enum toolchain toolchain = binary_info(file->binary)->toolchain;

	if (toolchain == TOOLCHAIN_GCCGO)
		return !binary_needs_library(file->binary, "libgo.");
	return toolchain == TOOLCHAIN_GC && file->is_program;
}

bool file_uses_cgo(const struct plan_file *file)
{
	struct binary_symbol unused;

	return binary_find_symbol(file->binary, "crosscall2", &unused);
}

static uint32_t roles_of(const struct plan_file *file)
{
	const struct binary_info *info = binary_info(file->binary);
	struct binary_symbol unused;
	uint32_t roles = 0;

	if (info->toolchain == TOOLCHAIN_GC && !file->is_program)
		return 0;
	if (info->toolchain == TOOLCHAIN_GC)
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

static uint32_t roles_in_process(const struct plan_file *file, enum runtime_kind runtime)
{
	uint32_t roles = roles_of(file);

	if (runtime == RUNTIME_GC && !file->is_program)
		return roles & IN_LIBC ? IN_CGO_LIBC : 0;
	return runtime == RUNTIME_THREADS ? roles & ~(uint32_t)IN_GO : roles;
}

bool module_may_have_hooks(const struct plan_file *file)
{
	return roles_of(file);
}

/* Assembly may leave its size out. It then reaches to the next function. */
static uint64_t size_up_to_next(struct binary *binary, uint64_t address)
{
	size_t count = 0;
	const struct code_function *functions = binary_functions(binary, &count);
	size_t index = last_at_or_below(functions, count, sizeof(*functions), address);

	return index < count - 1 ? functions[index + 1].address - address : 0;
}

/* Made from the symbol alone, since listing all of libgo's functions takes too long. */
static bool find_function(const struct plan_file *file, const char *const *symbols, size_t count,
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
			found.size ? found.size : size_up_to_next(file->binary, found.address);

		*function = (struct code_function){ found.address, (uint32_t)size, 0, symbols[i] };
		if (size)
			return true;
	}
	return false;
}

void find_hooked_functions(const struct plan_file *file, struct map *addresses)
{
	uint32_t roles = roles_of(file);
	struct code_function function;

	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if ((rules[i].conditions & roles) &&
		    find_function(file, rules[i].symbols, COUNT_OF(rules[i].symbols), &function))
			map_put(addresses, function.address, 1);
	for (size_t i = 0; (roles & IN_LIBC) && i < COUNT_OF(profiler_functions); i++)
		if (find_function(file, &profiler_functions[i], 1, &function))
			map_put(addresses, function.address, 1);
}

static bool place_hook(struct patcher *patcher, const struct code_function *function,
		       enum hook hook, enum hook_place place)
{
	struct probe probe = { .word = site_word(RECORD_NOTE, hook),
			       .in_c_convention =
				       hook == HOOK_SIGNAL ||
				       (hook >= HOOK_PRCTL && hook <= HOOK_SYSTEM_CALL) };
	size_t count = 0;
	size_t placed = 0;

	enum patch_verdict verdict = patcher_load(patcher, function);

	if (place == PLACE_ENTRY ? !patch_verdict_allows_entry(verdict) : verdict != PATCH_OK)
		return false;
	if (place == PLACE_ENTRY)
		placed = patcher_probe_entry(patcher, probe);

	const struct transfer *transfers = patcher_transfers(patcher, &count);

	for (const struct transfer *transfer = transfers; transfer < transfers + count;
	     transfer++) {
		bool is_gogo =
			transfer->callee && strcmp(transfer->callee->symbol, "runtime.gogo") == 0;

		if (place == PLACE_GOGO
			    ? !is_gogo
			    : place != PLACE_RETURN || transfer->kind != TRANSFER_RETURN)
			continue;
		if (!patcher_probe_before(patcher, transfer, probe))
			return false;
		placed++;
	}
	if (placed)
		patcher_commit(patcher);
	return placed;
}

static uint64_t address_of(const struct module_job *job, const char *symbol, uint64_t *size)
{
	struct binary_symbol found = { 0 };
	bool exists = binary_find_symbol(job->module->file->binary, symbol, &found);

	*size = found.size;
	return exists ? job->module->bias + found.address : 0;
}

static bool describe_jump_buffer(const struct module_job *job)
{
	static const char *const setters[] = { "__sigsetjmp", "setjmp" };
	const struct plan_file *file = job->module->file;
	struct jump_buffer_layout *layout = &job->settings->jump_buffer;
	struct code_function function;

	for (size_t i = 0; i < COUNT_OF(setters); i++) {
		struct machine_code code = { 0 };

		if (!find_function(file, &setters[i], 1, &function))
			continue;
		code.bytes = binary_bytes(file->binary, function.address, &code.size);
		code.size = MIN(code.size, function.size);
		code.address = function.address;
		if (!code.bytes || !find_jump_buffer_layout(code, layout))
			continue;
		if (layout->guard_place != GUARD_IN_THREAD)
			layout->guard += job->module->bias;
		return true;
	}
	return false;
}

/* Tells the agent what the hook needs. False if the hook cannot work. */
static bool prepare_hook(const struct module_job *job, enum hook hook)
{
	/* The agent calls this, so it must be libgcc's, which is a single load. */
	enum {
		LARGEST_GETTER = 16
	};
	struct agent_settings *settings = job->settings;
	uint64_t size = 0;

	if (hook == HOOK_MODULES_CHANGED) {
		uint64_t debug = address_of(job, "_r_debug", &size);

		settings->loader_state = debug ? debug + offsetof(struct r_debug, r_state) : 0;
		settings->watches_loader = true;
	} else if (hook == HOOK_LONG_JUMP) {
		return describe_jump_buffer(job);
	} else if (hook == HOOK_LANDING) {
		uint64_t getter = address_of(job, "_Unwind_GetCFA", &size);

		if (!getter || size > LARGEST_GETTER)
			return false;
		settings->frame_of_context = getter;
	} else if (hook == HOOK_STATUS) {
		settings->ready_start = address_of(job, "runtime.ready", &size);
		settings->ready_end = settings->ready_start + size;
	}
	return true;
}

static uint32_t circumstances_of(const struct planner *planner, const struct module_job *job)
{
	return (job->settings->runtime == RUNTIME_THREADS ? WITH_THREADS : 0) |
	       (planner->options.events ? WITH_EVENTS : 0) | (planner->values ? WITH_VALUES : 0) |
	       (job->is_attached ? WITH_ATTACH : WITH_FOLLOWING);
}

/* False if one could not be hooked, or none was found. */
static bool hook_go_system_calls(const struct plan_file *file, struct patcher *patcher)
{
	struct code_function function;
	bool are_older = false;
	bool are_hooked = true;

	/* Later versions have functions of the same names, but not in assembly. */
	for (size_t i = 0; i < COUNT_OF(older_go_system_calls) - 1; i++) {
		const struct code_function *known =
			find_function(file, &older_go_system_calls[i], 1, &function)
				? binary_function_at(file->binary, function.address)
				: NULL;

		are_older |= known && (known->flags & CODE_ASSEMBLY);
	}
	for (size_t i = 0; are_older && i < COUNT_OF(older_go_system_calls); i++)
		if (find_function(file, &older_go_system_calls[i], 1, &function))
			are_hooked &= place_hook(patcher, &function, HOOK_GO_STACK_SYSTEM_CALL,
						 PLACE_ENTRY);
	if (are_older)
		return are_hooked;
	if (find_function(file, go_system_calls, COUNT_OF(go_system_calls), &function))
		return place_hook(patcher, &function, HOOK_GO_SYSTEM_CALL, PLACE_ENTRY);
	/* A program of Go 1.17 or older that does not use the package makes none. */
	return !find_function(file, older_go_system_calls, COUNT_OF(older_go_system_calls),
			      &function);
}

static void note_missing_hook(struct planner *planner, const struct module_job *job,
			      const struct hook_rule *rule)
{
	if (rule->hook == HOOK_PRCTL || rule->hook == HOOK_SYSTEM_CALL ||
	    (rule->conditions & IN_CGO_PROGRAM))
		job->settings->may_confine_unseen = true;
	else if (rule->hook >= HOOK_LOCK_ALL && rule->hook <= HOOK_SWAP_LIMIT)
		planner_add_caveat(planner,
				   "%s in %s could not be watched, so it counts tracer's memory as "
				   "the program's",
				   rule->symbols[0], job->module->file->name);
	else if (rule->hook != HOOK_HEAP_GROWTH && rule->hook != HOOK_PROTECT)
		planner_add_caveat(
			planner, "%s in %s could not be watched, so the %s through it are missing",
			rule->symbols[0], job->module->file->name,
			rule->conditions & WITH_EVENTS ? "waits" : "jumps and programs");
}

bool plan_hooks(struct planner *planner, const struct module_job *job, struct patcher *patcher,
		struct error *error)
{
	const struct plan_file *file = job->module->file;
	uint32_t roles = roles_in_process(file, job->settings->runtime);
	uint32_t circumstances = circumstances_of(planner, job);
	struct code_function function;

	for (const struct hook_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
		if (!(rule->conditions & roles) || (rule->conditions & WITH_ANY & ~circumstances))
			continue;
		/* The hook that called for this plan is in place already. */
		if (rule->hook == HOOK_MODULES_CHANGED && job->settings->watches_loader)
			continue;

		bool exists =
			find_function(file, rule->symbols, COUNT_OF(rule->symbols), &function);
		bool is_placed = exists && prepare_hook(job, rule->hook) &&
				 place_hook(patcher, &function, rule->hook, rule->place);

		if (!is_placed && rule->is_required)
			return fail(
				error,
				"cannot follow the goroutines of %s: its %s is missing or "
				"cannot be patched; build it with a supported Go, with its symbols",
				file->path, rule->symbols[0]);
		if (!is_placed && (exists || rule->hook == HOOK_STATUS))
			note_missing_hook(planner, job, rule);
		if (go_hook_is_bypassed(file->binary, rule->symbols[0]))
			planner_add_caveat(
				planner,
				"%s is inlined in %s, so some of the scheduler's events are "
				"missing; build it with -pgo=off to have them all",
				rule->symbols[0], file->name);
	}
	if ((roles & IN_GC) && !hook_go_system_calls(file, patcher))
		job->settings->may_confine_unseen = true;
	for (size_t i = 0;
	     (roles & IN_LIBC) && !job->is_attached && i < COUNT_OF(profiler_functions); i++)
		if (find_function(file, &profiler_functions[i], 1, &function))
			patcher_disable(patcher, function.address);
	return true;
}

bool plan_start_hook(const struct module_job *job, struct patcher *patcher, struct error *error)
{
	const struct plan_file *file = job->module->file;
	size_t first = file->is_program;
	struct code_function function;

	if (!file->is_program && !find_function(file, start_symbols, 1, &function))
		return fail(error,
			    "%s is the loader of neither glibc nor musl, so the program cannot be "
			    "traced; link it with one of those",
			    file->path);
	if (!find_function(file, start_symbols + first, COUNT_OF(start_symbols) - first,
			   &function) ||
	    (!file->is_program && !prepare_hook(job, HOOK_MODULES_CHANGED)) ||
	    !place_hook(patcher, &function, HOOK_MODULES_CHANGED, PLACE_ENTRY))
		return fail(error,
			    "cannot tell when %s has started, since it has no symbols; "
			    "build it without stripping them",
			    file->path);
	return true;
}
