/* Places the agent's hooks, and tells it what each needs. */
#include "utils/recording/plan/hooks.h"

#include <link.h>

#include "machine/elf.h"
#include "utils/program/go/runtime.h"
#include "utils/program/go/runtime_names.h"
#include "utils/protocol/records.h"
#include "utils/recording/plan/hook_rules.h"

/* Where a static program has its thread storage, but has run none of its own code. */
static const char *const start_symbols[] = { "_dl_debug_state", "__libc_init_first",
					     "__libc_start_init" };

/* In a gc program, the kernel or the C library calls these with no g to rely on. */
static bool is_called_as_c(enum hook hook)
{
	return hook == HOOK_SIGNAL || (hook >= FIRST_SYSTEM_HOOK && hook < HOOK_GO_LISTEN);
}

static bool is_at_place(const struct transfer *transfer, enum hook_place place)
{
	if (place == PLACE_GOGO)
		return transfer->callee && !strcmp(transfer->callee->symbol, GO_RESUMES_GOROUTINE);
	return place == PLACE_RETURN && transfer->kind == TRANSFER_RETURN;
}

static bool add_probes(struct patcher *patcher, enum hook hook, enum hook_place place)
{
	struct probe probe = { .word = site_word(RECORD_NOTE, hook),
			       .in_c_convention = is_called_as_c(hook) };
	size_t count = 0, placed = 0;
	const struct transfer *transfers = patcher_transfers(patcher, &count);

	if (place == PLACE_ENTRY)
		return patcher_probe_entry(patcher, probe);
	for (const struct transfer *transfer = transfers; transfer < transfers + count;
	     transfer++) {
		if (!is_at_place(transfer, place))
			continue;
		if (!patcher_probe_before(patcher, transfer, probe))
			return false;
		placed++;
	}
	return placed;
}

static bool place_hook(struct patcher *patcher, const struct code_function *function,
		       const struct hook_rule *rule)
{
	enum patch_verdict verdict = patcher_load(patcher, function);
	bool is_at_entry_only = rule->place == PLACE_ENTRY && !rule->second_hook;
	bool is_placed =
		(is_at_entry_only ? patch_verdict_allows_entry(verdict) : verdict == PATCH_OK) &&
		add_probes(patcher, rule->hook, rule->place) &&
		(!rule->second_hook || add_probes(patcher, rule->second_hook, rule->second_place));

	if (is_placed)
		patcher_commit(patcher);
	return is_placed;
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
		if (!find_function(file, &setters[i], 1, &function))
			continue;

		struct machine_code code =
			binary_code(file->binary, function.address, function.size);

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
		settings->ready_start = address_of(job, GO_WAKES_ONE, &size);
		settings->ready_end = settings->ready_start + size;
		settings->park_start = address_of(
			job, job->module->runtime == RUNTIME_GC ? GO_PARKS : GCCGO_PARKS, &size);
		settings->park_end = settings->park_start + size;
		settings->timer_start = address_of(job, GO_TIMER_STARTS, &size);
		settings->timer_end = settings->timer_start + size;
	} else if (hook >= HOOK_CHANGE_TIMER && hook <= HOOK_RUN_OLDER_TIMER) {
		return settings->timer_start;
	}
	return true;
}

static uint32_t circumstances_of(const struct planner *planner, const struct module_job *job)
{
	return (job->settings->scheduler == RUNTIME_C ? WITH_THREADS : 0) |
	       (planner->options.events ? WITH_EVENTS : 0) | (planner->values ? WITH_VALUES : 0) |
	       (planner->options.trigger_signals ? WITH_TRIGGERS : 0) |
	       (job->is_attached ? WITH_ATTACH : WITH_FOLLOWING);
}

/* False unless all of them are. */
static bool hook_go_system_calls(const struct planner *planner, const struct module_job *job,
				 struct patcher *patcher)
{
	struct go_system_calls found = find_go_system_calls(job->module->file);
	bool are_hooked = found.are_all_known;
	uint64_t size = 0;

	if (found.count && found.hook == HOOK_GO_SYSTEM_CALL && planner->options.events &&
	    !planner->options.ignores_sockets &&
	    (address_of(job, GO_READS_SOCKET, &size) || address_of(job, GO_WRITES_SOCKET, &size)) &&
	    place_hook(patcher, found.functions,
		       &(struct hook_rule){ .hook = found.hook,
					    .second_hook = HOOK_SYSTEM_CALL_RESULT,
					    .second_place = PLACE_RETURN })) {
		job->settings->watches_sockets = true;
		return true;
	}
	for (size_t i = 0; i < found.count; i++)
		are_hooked &= place_hook(patcher, &found.functions[i],
					 &(struct hook_rule){ .hook = found.hook });
	return are_hooked;
}

/* Workers size an allocation without knowing its process, so all must have the same classes. */
static bool take_size_classes(struct planner *planner, struct binary *binary)
{
	struct go_size_classes classes;

	if (!go_size_classes_read(binary, &classes))
		return false;
	if (!planner->size_classes.sizes[1])
		planner->size_classes = classes;
	return !memcmp(&classes, &planner->size_classes, sizeof(classes));
}

static void hook_allocations(struct planner *planner, const struct module_job *job,
			     struct patcher *patcher)
{
	const struct plan_file *file = job->module->file;
	bool is_whole = take_size_classes(planner, file->binary);
	struct code_function function;
	text_list symbols = { 0 };

	job->settings->allocation_flags =
		ALLOCATION_HAS_POINTERS |
		(go_allocates_headers(file->binary) ? ALLOCATION_MAY_HAVE_HEADER : 0);
	if (is_whole)
		go_list_allocators(file->binary, &symbols);
	vector_for_each(symbol, &symbols)
		is_whole &= find_function(file, symbol, 1, &function) &&
			    place_hook(patcher, &function,
				       &(struct hook_rule){ .hook = HOOK_ALLOCATE });
	if (!is_whole)
		planner_add_caveat(planner,
				   "the allocator of %s could not be watched, so --allocs misses "
				   "its allocations",
				   file->name);
	vector_free(&symbols);
}

/* A function is patched once, so a hook in one that has probes is left to go in with those. */
static bool place_or_leave_hook(const struct module_job *job, struct patcher *patcher,
				const struct code_function *function, const struct hook_rule *rule)
{
	struct plan_file *file = job->module->file;

	if (!rule->may_be_traced ||
	    !function_gets_patches(
		    plan_of(file, binary_function_at(file->binary, function->address))))
		return place_hook(patcher, function, rule);
	map_put(&file->entry_hooks, function->address, rule->hook);
	return true;
}

static void disable_profiler(const struct plan_file *file, struct patcher *patcher)
{
	struct code_function found[PROFILER_FUNCTIONS];
	size_t count = find_profiler_functions(file, found);

	for (size_t i = 0; i < count; i++)
		patcher_disable(patcher, found[i].address);
}

static void note_missing_hook(struct planner *planner, const struct module_job *job,
			      const struct hook_rule *rule)
{
	if (rule->conditions & WITH_TRIGGERS)
		planner_add_caveat(
			planner,
			"%s in %s could not be watched, so the program's own handler and "
			"--signal may not both get a signal; send it to tracer",
			rule->symbols[0], job->module->file->name);
	else if (rule->hook == HOOK_PRCTL || rule->hook == HOOK_SYSTEM_CALL ||
		 (rule->conditions & IN_CGO_PROGRAM))
		job->settings->may_confine_unseen = true;
	else if (rule->hook >= HOOK_LOCK_ALL && rule->hook <= HOOK_SWAP_LIMIT)
		planner_add_caveat(planner,
				   "%s in %s could not be watched, so it counts tracer's memory as "
				   "the program's",
				   rule->symbols[0], job->module->file->name);
	else if (rule->hook != HOOK_HEAP_GROWTH && rule->hook != HOOK_PROTECT &&
		 rule->hook < HOOK_BEGIN_ASSIST)
		planner_add_caveat(
			planner, "%s in %s could not be watched, so the %s through it are missing",
			rule->symbols[0], job->module->file->name,
			rule->conditions & WITH_EVENTS ? "waits" : "jumps and programs");
}

bool plan_hooks(struct planner *planner, const struct module_job *job, struct patcher *patcher,
		struct error *error)
{
	const struct plan_file *file = job->module->file;
	uint32_t roles = roles_in_process(file, job->settings->scheduler);
	uint32_t circumstances = circumstances_of(planner, job);
	struct code_function function;

	for (const struct hook_rule *rule = NULL; (rule = next_hook_rule(rule));) {
		if (!(rule->conditions & roles) || (rule->conditions & WITH_ANY & ~circumstances))
			continue;
		/* The hook that called for this plan is in place already. */
		if (rule->hook == HOOK_MODULES_CHANGED && job->settings->watches_loader)
			continue;

		bool exists =
			find_function(file, rule->symbols, COUNT_OF(rule->symbols), &function);
		bool is_placed = exists && prepare_hook(job, rule->hook) &&
				 place_or_leave_hook(job, patcher, &function, rule);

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
	if (planner->options.counts_allocations && (roles & IN_GO))
		hook_allocations(planner, job, patcher);
	else if (planner->options.counts_allocations && file->is_program &&
		 job->settings->scheduler == RUNTIME_C)
		planner_add_caveat(planner, "--allocs counts only Go's heap, and so nothing in %s",
				   file->name);
	if (!hook_go_system_calls(planner, job, patcher))
		job->settings->may_confine_unseen = true;
	if ((roles & IN_LIBC) && !job->is_attached)
		disable_profiler(file, patcher);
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
	    !place_hook(patcher, &function, &(struct hook_rule){ .hook = HOOK_MODULES_CHANGED }))
		return fail(error,
			    "cannot tell when %s has started, since it has no symbols, or no C "
			    "library; build it without stripping them",
			    file->path);
	return true;
}
