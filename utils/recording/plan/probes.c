/* Places the probes of one module in one process: entries, exits, and calls out of traced code. */
#include "utils/recording/plan/probes.h"

#include "utils/program/go/runtime.h"
#include "utils/program/go/runtime_names.h"
#include "utils/protocol/records.h"
#include "utils/recording/plan/gates.h"
#include "utils/recording/plan/gauges.h"
#include "utils/recording/plan/hooks.h"
#include "utils/recording/plan/objections.h"
#include "utils/recording/plan/rules.h"

struct placing {
	struct planner *planner;
	const struct module_job *job;
	struct plan_file *file;
	struct patcher *patcher;
	const struct code_function *function;
	const struct function_plan *plan;
};

static struct probe probe_of(enum record_kind kind, uint32_t site, const struct callee *callee)
{
	const struct value_plan *values = callee ? callee->values : NULL;
	struct probe probe = { .word = site_word(kind, site),
			       .gauges = callee ? callee->gauges : 0,
			       .gate = callee ? callee->gate : GATE_INSIDE };

	if (values)
		probe.values = kind == RECORD_EXIT ? values->exit : values->entry;
	return probe;
}

/* Names an import as its own module does, and notices if that module traces it. */
static void resolve_import(const struct placing *placing, struct callee *callee)
{
	bool is_go = strchr(callee->symbol, '.');

	vector_for_each(module, placing->job->modules) {
		struct plan_file *file = module->file;
		struct binary_symbol symbol;

		if (!(file->traced_count || (is_go && file_holds_go_runtime(file))) ||
		    !binary_find_export(file->binary, callee->symbol, &symbol))
			continue;
		callee->file = file;
		if (file->traced_count) {
			const struct function_plan *plan =
				plan_of(file, binary_function_at(file->binary, symbol.address));

			callee->traced_site = plan ? plan->site : 0;
		}
		return;
	}
}

static void plan_library_values(const struct placing *placing, struct callee *callee)
{
	struct value_planner *values = placing->planner->values;
	struct value_modules modules = modules_for_values(placing->job->modules);

	callee->values =
		callee->function
			? value_plan_function(values, placing->file->binary, callee->function, true)
			: value_plan_import(values, placing->file->binary, callee->symbol, modules);
	free((void *)modules.items);
}

/* cgo's glue stands for the C function. It follows a calling convention of its own. */
static bool is_call_into_c(const struct plan_file *file, const struct code_function *callee)
{
	return callee && binary_info(file->binary)->runtime == RUNTIME_GC &&
	       go_c_function_of(callee->symbol);
}

/* One for each function that the file calls as a library. */
static struct callee *library_callee(const struct placing *placing, const struct transfer *transfer)
{
	struct plan_file *file = placing->file;
	uint64_t key = transfer->callee ? (uintptr_t)transfer->callee : (uintptr_t)transfer->import;
	struct callee *callee = map_get_pointer(&file->callee_of_target, key);

	if (callee)
		return callee;
	callee = xcalloc(1, sizeof(*callee));
	*callee = (struct callee){ .file = file,
				   .function = transfer->callee,
				   .symbol = transfer->callee ? transfer->callee->symbol
							      : transfer->import,
				   .flags = FUNCTION_LIBRARY };
	vector_push(&placing->planner->callees, callee);
	map_put_pointer(&file->callee_of_target, key, callee);
	if (call_is_ignored(callee->symbol))
		return callee;
	if (!transfer->callee)
		resolve_import(placing, callee);

	const char *name = binary_display_name(callee->file->binary, callee->symbol);

	if (go_call_is_noise(name, transfer->callee ? transfer->callee->flags
						    : binary_symbol_flags(callee->file->binary,
									  callee->symbol)))
		callee->flags |= FUNCTION_NOISE;

	struct function_info info = callee_describe_briefly(callee);

	callee->is_wanted = !callee->traced_site && callee_is_wanted(placing->planner, callee) &&
			    !pattern_list_find(&placing->planner->unpatch, &info);
	callee->gauges = callee_gauges(placing->planner, callee);
	if (callee->is_wanted && placing->planner->values &&
	    !is_call_into_c(file, callee->function))
		plan_library_values(placing, callee);
	callee->gate = gate_of_callee(placing->planner, callee);
	return callee;
}

/* Where Go code is linked into one file, a library is another package that is not traced. */
static bool leaves_package(const struct placing *placing, const struct code_function *callee)
{
	const struct function_plan *plan = plan_of(placing->file, callee);
	const char *caller = placing->function->symbol;

	if (is_call_into_c(placing->file, callee))
		return true;
	if (binary_info(placing->file->binary)->runtime == RUNTIME_C || plan->is_selected ||
	    plan->is_instrumented ||
	    (callee->flags & (CODE_ASSEMBLY | CODE_MAIN_MODULE | CODE_CONTINUED)))
		return false;

	size_t package = go_package_length(caller);

	return package != go_package_length(callee->symbol) ||
	       strncmp(caller, callee->symbol, package) != 0;
}

/* Describes where a call or tail jump leads: `to` a traced function, or to a library's `callee`. */
static struct site site_of(const struct placing *placing, const struct transfer *transfer)
{
	struct site site = { .file = placing->file, .address = transfer->address };
	const struct function_plan *plan = plan_of(placing->file, transfer->callee);

	if (plan && plan->site) {
		site.to = plan->site;
	} else if (transfer->import || (plan && placing->plan->shows_library_calls &&
					leaves_package(placing, transfer->callee))) {
		struct callee *callee = library_callee(placing, transfer);

		site.to = callee->traced_site;
		site.callee =
			callee->is_wanted && placing->plan->shows_library_calls ? callee : NULL;
	}
	return site;
}

/* The same id in every process that loads the file. */
static uint32_t site_id(const struct placing *placing, struct site site)
{
	uint32_t id = (uint32_t)map_get(&placing->file->site_of_transfer, site.address);

	if (!id) {
		id = planner_add_site(placing->planner, site);
		map_put(&placing->file->site_of_transfer, site.address, id);
	}
	return id;
}

static struct probe probe_of_jump(const struct placing *placing, struct site jump)
{
	struct probe probe = probe_of(RECORD_TAIL, site_id(placing, jump), jump.callee);

	probe.gate = gate_of_tail_jump(placing->planner, &jump);
	probe.leaves = !jump.to;
	return probe;
}

/* Without a `placing`, only tries whether the probes would fit. */
static enum patch_verdict probe_function(struct patcher *patcher, const struct placing *placing)
{
	uint32_t id = placing ? placing->plan->site : 0;
	const struct callee *callee = placing ? placing->planner->sites.items[id].callee : NULL;
	size_t count = 0;
	const struct transfer *transfers = patcher_transfers(patcher, &count);

	if (!patcher_knows_exits(patcher))
		return PATCH_FALLS_OFF;
	if (!patcher_probe_entry(patcher, probe_of(RECORD_ENTER, id, callee)))
		return PATCH_NO_ROOM_AT_ENTRY;
	for (const struct transfer *transfer = transfers; transfer < transfers + count;
	     transfer++) {
		struct probe probe = probe_of(RECORD_EXIT, id, callee);

		if (transfer->kind == TRANSFER_CALL)
			continue;
		probe.gauges = placing ? placing->plan->exit_gauges : 0;
		if (transfer->kind == TRANSFER_TAIL_JUMP && placing) {
			struct site jump = site_of(placing, transfer);

			jump.kind = SITE_TAIL_JUMP;
			jump.from = id;
			probe = probe_of_jump(placing, jump);
		}
		if (!patcher_probe_before(patcher, transfer, probe))
			return PATCH_NO_ROOM_AT_RETURN;
	}
	return PATCH_OK;
}

enum patch_verdict probes_fit(struct patcher *patcher)
{
	return probe_function(patcher, NULL);
}

static bool may_jump_out(const struct planner *planner, uint32_t id)
{
	const struct site *site = &planner->sites.items[id];

	return id && plan_of(site->file, site->callee->function)->jumps_out;
}

static struct probe probe_after(const struct planner *planner, struct site site, uint32_t id)
{
	struct probe probe = probe_of(RECORD_EXIT, id, site.callee);
	const struct site *watched = &planner->sites.items[site.to];

	if (site.kind == SITE_WATCH && site.to)
		probe.gauges = plan_of(watched->file, watched->callee->function)->watch_gauges;
	return probe;
}

static bool probe_around(const struct placing *placing, const struct transfer *call,
			 struct site site, bool may_wait)
{
	uint32_t id = site_id(placing, site);
	struct call_gates gates = gates_of_call(placing->planner, &site, may_wait);
	struct probe before = probe_of(RECORD_ENTER, id, site.callee);
	struct probe after = probe_after(placing->planner, site, id);

	before.gate = gates.before;
	before.needs_no_time = site.marks;
	after.gate = gates.after;
	return site.marks == 1 ? patcher_probe_call(placing->patcher, call, before)
			       : patcher_probe_around(placing->patcher, call, before, after);
}

static void probe_call(const struct placing *placing, const struct transfer *transfer)
{
	struct site site = site_of(placing, transfer);
	bool is_jump = transfer->kind == TRANSFER_TAIL_JUMP;
	bool is_new = !map_get(&placing->file->site_of_transfer, site.address);

	const char *symbol = transfer->callee ? transfer->callee->symbol : transfer->import;
	bool may_wait =
		placing->plan->shows_waits && !site.to && symbol && go_call_may_wait(symbol);

	if (!site.callee && (is_jump || !(may_wait || may_jump_out(placing->planner, site.to))))
		return;
	site.kind = site.callee ? SITE_LIBRARY_CALL : SITE_WATCH;
	if (is_jump)
		site.kind = SITE_TAIL_JUMP;

	bool has_room = is_jump ? patcher_probe_before(placing->patcher, transfer,
						       probe_of_jump(placing, site))
				: probe_around(placing, transfer, site, may_wait);

	if (!has_room && site.callee && is_new)
		vector_push(&placing->file->untraced_calls, site.callee->symbol);
}

/* Under -l, untraced code may end in a jump to a library, whose return only its caller sees. */
static void watch_for_jump(const struct placing *placing, const struct transfer *call)
{
	const struct function_plan *plan = plan_of(placing->file, call->callee);
	struct site site = { .kind = SITE_WATCH, .file = placing->file, .address = call->address };

	if (call->import || (plan && (plan->site || !plan->jumps_out)))
		return;
	probe_around(placing, call, site, false);
}

/* A callee cannot tell who called it, so a call from inlined code announces itself. */
static void mark_if_inlined(const struct placing *placing, const struct transfer *call)
{
	const struct function_plan *plan = plan_of(placing->file, call->callee);
	struct site site = { .kind = SITE_WATCH, .file = placing->file, .address = call->address };
	struct buffer callers = { 0 };

	/* The runtime has routines that are entered in their middle, and keep every register. */
	if (!call->is_indirect && (!plan || !plan->site || plan->jumps_out))
		return;
	planner_inlined_callers(placing->file, call->address, false, &callers);
	/* An indirect call may lead to no traced function, so its end must be told too. */
	site.marks = callers.size ? 1 + !call->callee : 0;
	buffer_free(&callers);
	if (!site.marks)
		return;

	bool is_new = !map_get(&placing->file->site_of_transfer, site.address);

	site.to = plan ? plan->site : 0;
	placing->file->unmarked_calls += !probe_around(placing, call, site, false) && is_new;
}

static bool marks_inlined_calls(const struct placing *placing)
{
	const struct plan_options *options = &placing->planner->options;

	return binary_info(placing->file->binary)->runtime == RUNTIME_GC && placing->plan->site &&
	       !options->hides_inlined_callers && !options->only_patched;
}

static void probe_calls(const struct placing *placing)
{
	size_t count = 0;
	const struct transfer *transfers = patcher_transfers(placing->patcher, &count);

	/* A traced function's tail jumps are its exits, and have their probes. */
	for (const struct transfer *transfer = transfers; transfer < transfers + count; transfer++)
		if (transfer->kind == TRANSFER_CALL ||
		    (transfer->kind == TRANSFER_TAIL_JUMP && !placing->plan->site))
			probe_call(placing, transfer);
	for (size_t i = 0; i < count && marks_inlined_calls(placing); i++)
		if (transfers[i].kind == TRANSFER_CALL)
			mark_if_inlined(placing, &transfers[i]);
	if (!placing->planner->options.nests_library_calls || !placing->plan->shows_library_calls ||
	    binary_info(placing->file->binary)->runtime != RUNTIME_C)
		return;
	/* Last, so that they take no room from calls that are shown. */
	for (size_t i = 0; i < count; i++)
		if (transfers[i].kind == TRANSFER_CALL)
			watch_for_jump(placing, &transfers[i]);
}

static void plan_function(const struct placing *placing)
{
	const struct function_plan *plan = placing->plan;
	enum patch_verdict verdict = patcher_load(placing->patcher, placing->function);

	if (verdict == PATCH_OK && plan->site)
		verdict = probe_function(placing->patcher, placing);
	if (verdict != PATCH_OK)
		patcher_forget_probes(placing->patcher);
	else if (plan->site || plan->shows_library_calls || plan->shows_waits)
		probe_calls(placing);

	uint64_t hook = map_get(&placing->file->entry_hooks, placing->function->address);

	if (hook && verdict == PATCH_OK)
		patcher_probe_entry(
			placing->patcher,
			(struct probe){ .word = site_word(RECORD_NOTE, (uint32_t)hook) });
	/* The survey had found room, but for a process with another kind of runtime. */
	if (verdict != PATCH_OK && plan->site)
		planner_add_caveat(placing->planner, "%s is not traced: %s",
				   placing->function->symbol, patch_verdict_text(verdict));
	patcher_commit(placing->patcher);
}

static void add_tail_jumps(const struct placing *placing, struct function_plan *from,
			   tail_jump_list *jumps)
{
	struct plan_file *file = placing->file;
	size_t count = 0;
	const struct transfer *transfers = patcher_transfers(placing->patcher, &count);

	for (const struct transfer *transfer = transfers; transfer < transfers + count;
	     transfer++) {
		if (transfer->kind != TRANSFER_TAIL_JUMP)
			continue;

		struct site site = site_of(placing, transfer);
		struct function_plan *to =
			site.to && transfer->callee
				? &file->plans[transfer->callee - file->functions]
				: NULL;

		if (to || site.callee)
			vector_push(jumps, (struct tail_jump){ from, to, site.callee });
	}
}

static void prepare_gauges(struct placing *placing)
{
	struct plan_file *file = placing->file;
	tail_jump_list jumps = { 0 };

	for (size_t i = 0; i < file->function_count; i++) {
		placing->function = &file->functions[i];
		placing->plan = &file->plans[i];
		if (placing->plan->site && placing->plan->jumps_out &&
		    patcher_load(placing->patcher, placing->function) == PATCH_OK)
			add_tail_jumps(placing, &file->plans[i], &jumps);
	}
	plan_gauges(placing->planner, file, &jumps);
	vector_free(&jumps);
}

static void plan_functions(struct placing *placing)
{
	struct plan_file *file = placing->file;

	if (planner_gauges(placing->planner))
		prepare_gauges(placing);
	for (size_t i = 0; i < file->function_count; i++) {
		placing->function = &file->functions[i];
		placing->plan = &file->plans[i];
		if (function_gets_patches(placing->plan))
			plan_function(placing);
	}
	if (file->untraced_calls.count)
		planner_add_gap(placing->planner, file, &file->untraced_calls,
				"library calls with no room for a probe are not traced: %zu in %s",
				file->untraced_calls.count, file->name);
	if (file->unmarked_calls)
		planner_add_gap(placing->planner, NULL, NULL,
				"calls with no room for a probe show without their inlined "
				"callers: %zu in %s",
				file->unmarked_calls, file->name);
}

static struct patcher *create_patcher(const struct module_job *job, struct error *error)
{
	return patcher_create(&(struct patcher_options){ .binary = job->module->file->binary,
							 .map = job->module->file->map,
							 .bias = job->module->bias,
							 .runtime = job->module->runtime,
							 .settings = job->settings,
							 .agent = job->agent,
							 .agent_entry = job->agent_entry,
							 .is_running = job->is_attached,
							 .is_far = job->module->is_far },
			      error);
}

bool planner_plan_module(struct planner *planner, const struct module_job *job,
			 struct patcher **patcher, struct error *error)
{
	struct plan_file *file = job->module->file;

	if (!file->plans && !module_may_have_hooks(file))
		return true;
	*patcher = create_patcher(job, error);
	if (!*patcher || !plan_hooks(planner, job, *patcher, error))
		return false;
	/* A task has one shadow stack, and so calls in only one runtime. */
	if (file->plans && job->module->runtime == job->settings->scheduler)
		plan_functions(&(struct placing){
			.planner = planner, .job = job, .file = file, .patcher = *patcher });
	if (!heed_objections(planner, file, *patcher, error))
		return false;
	if (!patcher_result(*patcher)->patches.count) {
		patcher_free(*patcher);
		*patcher = NULL;
	}
	return true;
}

bool planner_plan_start(const struct module_job *job, struct patcher **patcher, struct error *error)
{
	withdrawal_list withdrawals = { 0 };

	*patcher = create_patcher(job, error);
	if (!*patcher || !plan_start_hook(job, *patcher, error))
		return false;
	patcher_verify(*patcher, &withdrawals);
	if (!withdrawals.count)
		return true;
	error_set(error, "cannot tell when %s has started: %s; start it first, and attach",
		  job->module->file->path, objection_text(withdrawals.items[0].objection));
	vector_free(&withdrawals);
	return false;
}
