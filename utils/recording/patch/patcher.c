/* Takes probes for one function at a time, and accepts each only once it has room. */
#include "utils/program/go/runtime_names.h"
#include "utils/recording/patch/emitter.h"

/* Where one function's patches and fixups end among all. */
struct commit {
	uint64_t function;
	size_t patches, fixups;
};

struct patcher {
	struct patcher_options options;
	struct body body;
	struct windows windows;
	struct emitter emitter;
	VECTOR(struct commit) commits;
};

const char *patch_verdict_text(enum patch_verdict verdict)
{
	static const char *const texts[] = {
		[PATCH_OK] = "",
		[PATCH_NO_SIZE] = "its symbol does not say where it ends",
		[PATCH_UNDECODABLE] = "it holds bytes that cannot be decoded",
		[PATCH_UNKNOWN_JUMP] = "it jumps to addresses that cannot be known",
		[PATCH_FALLS_OFF] = "it ends in another function's code",
		[PATCH_SHARES_CODE] = "it shares code with another function",
		[PATCH_CALLS_ITS_MIDDLE] = "it calls into its own middle, as a retpoline does",
		[PATCH_THUNK] = "it only stands for a return or an indirect jump",
		[PATCH_READ_AS_DATA] = "the program reads its bytes as data",
		[PATCH_OWN_CONVENTION] = ("it passes values in the flags or below the stack "
					  "pointer, or shares its caller's frame"),
		[PATCH_UNKNOWN_CHECK] = "its stack check has an unknown form",
		[PATCH_NO_ROOM_AT_ENTRY] = "there is no room for a jump at its entry",
		[PATCH_NO_ROOM_AT_RETURN] = "there is no room for a jump at one of its returns",
	};

	return texts[verdict];
}

const char *objection_text(enum objection objection)
{
	static const char *const texts[] = {
		[OBJECTION_NONE] = "",
		[OBJECTION_OVERLAP] = "the final check found two patches on the same bytes",
		[OBJECTION_SPLIT_INSTRUCTION] =
			"the final check found a patch that splits an instruction",
		[OBJECTION_BRANCH] = "the final check found a branch into a patch",
		[OBJECTION_TABLE] = "the final check found a table that leads into a patch",
		[OBJECTION_LANDING_PAD] = "the final check found a landing pad inside a patch",
		[OBJECTION_ADDRESS] =
			"the final check found that an address inside a patch is held",
		[OBJECTION_RELOCATED] =
			"the final check found a patch on bytes that the loader changes",
		[OBJECTION_DATA] = "the final check found a patch on a constant among the code",
		[OBJECTION_RESTART] =
			"the final check found a way into steps that Go's runtime may repeat",
	};

	return texts[objection];
}

bool patch_verdict_allows_entry(enum patch_verdict verdict)
{
	return verdict == PATCH_OK || verdict == PATCH_UNKNOWN_JUMP ||
	       verdict == PATCH_SHARES_CODE || verdict == PATCH_CALLS_ITS_MIDDLE;
}

struct patcher *patcher_create(const struct patcher_options *options, struct error *error)
{
	struct decoder *decoder = decoder_get(error);

	if (!decoder)
		return NULL;

	struct patcher *patcher = xcalloc(1, sizeof(*patcher));
	struct binary_symbol unused;

	patcher->options = *options;
	patcher->body.binary = options->binary;
	patcher->body.decoder = decoder;
	patcher->body.map = options->map;
	patcher->body.is_gc = binary_info(options->binary)->runtime == RUNTIME_GC;
	/* jmpdefer makes deferreturn return to its own call, which it looks for five bytes back. */
	patcher->body.repeats_deferreturn =
		patcher->body.is_gc &&
		binary_find_symbol(options->binary, GO_JUMPS_TO_DEFERRED, &unused);
	patcher->body.is_running = options->is_running;
	patcher->windows.fixes_faults = options->settings->scheduler != RUNTIME_C;
	patcher->windows.is_far = options->is_far;
	patcher->emitter.options = &patcher->options;
	routines_begin(&patcher->emitter.routines, &patcher->options,
		       &patcher->emitter.module.trampolines);
	return patcher;
}

void patcher_free(struct patcher *patcher)
{
	if (!patcher)
		return;
	body_free(&patcher->body);
	windows_free(&patcher->windows);
	emitter_free(&patcher->emitter);
	vector_free(&patcher->commits);
	free(patcher);
}

struct code_map *patcher_map_module(struct patcher *patcher)
{
	struct code_map *map = code_map_create(patcher->body.binary, patcher->body.decoder);

	patcher->body.map = map;
	return map;
}

bool patcher_is_part(const struct patcher *patcher, const struct code_function *function)
{
	const struct code_map *map = patcher->body.map;

	return map && (map->regions[function - map->functions].flags & REGION_IS_PART);
}

void patcher_forget_probes(struct patcher *patcher)
{
	windows_reset(&patcher->windows, &patcher->body);
	patcher->emitter.probes.count = 0;
}

enum patch_verdict patcher_load(struct patcher *patcher, const struct code_function *function)
{
	enum patch_verdict verdict = body_load(&patcher->body, function);

	patcher_forget_probes(patcher);
	return verdict;
}

const struct transfer *patcher_transfers(const struct patcher *patcher, size_t *count)
{
	*count = patcher->body.transfers.count;
	return patcher->body.transfers.items;
}

bool patcher_is_instrumented(const struct patcher *patcher)
{
	return patcher->body.is_instrumented;
}

bool patcher_knows_exits(const struct patcher *patcher)
{
	return patcher->body.knows_exits;
}

static void place(struct patcher *patcher, uint32_t instruction, enum probe_moment moment,
		  struct probe probe)
{
	vector_push(&patcher->emitter.probes, (struct placed_probe){ .instruction = instruction,
								     .moment = moment,
								     .probe = probe });
}

/* In gc the loop must pass through the program's own code, or it could never be preempted. */
static bool cover_loop(struct patcher *patcher, uint32_t branch)
{
	const uint32_t *start_of = patcher->windows.start_of.items;

	return windows_cover(&patcher->windows, branch) &&
	       !(patcher->body.is_gc && start_of[branch] == start_of[patcher->body.entry]);
}

bool patcher_probe_entry(struct patcher *patcher, struct probe probe)
{
	const struct body *body = &patcher->body;
	struct windows_mark mark = windows_mark(&patcher->windows);
	bool has_room = windows_cover(&patcher->windows, body->entry);

	for (uint32_t source = body->code.items[body->entry].first_source;
	     has_room && source != NONE; source = body->code.items[source].next_source)
		if (loops_to_entry(body, &body->code.items[source]))
			has_room = cover_loop(patcher, source);
	if (has_room)
		place(patcher, body->entry, ON_ENTRY, probe);
	else
		windows_roll_back(&patcher->windows, mark);
	return has_room;
}

bool patcher_probe_before(struct patcher *patcher, const struct transfer *transfer,
			  struct probe probe)
{
	if (!windows_cover(&patcher->windows, transfer->instruction))
		return false;
	place(patcher, transfer->instruction, ON_EXECUTE, probe);
	return true;
}

bool patcher_probe_call(struct patcher *patcher, const struct transfer *call, struct probe before)
{
	if (!windows_cover(&patcher->windows, call->instruction))
		return false;
	place(patcher, call->instruction, ON_CALL, before);
	return true;
}

/* After a call that never returns come a trap, the path that grows the stack, or nothing. */
static bool may_return(const struct body *body, uint32_t call)
{
	const struct instruction *code = body->code.items;
	uint32_t next = call + 1;

	for (; next < body->code.count; next++) {
		if (code[next].address != code[next - 1].address + code[next - 1].shape.size ||
		    (code[next].marks & IN_PROLOGUE))
			return false;
		if (code[next].shape.operation != OP_NOP)
			return code[next].shape.operation != OP_BREAKPOINT &&
			       code[next].shape.operation != OP_STOP;
	}
	return false;
}

bool patcher_probe_around(struct patcher *patcher, const struct transfer *call, struct probe before,
			  struct probe after)
{
	struct windows_mark mark = windows_mark(&patcher->windows);
	bool returns = may_return(&patcher->body, call->instruction);
	const struct instruction *instruction = &patcher->body.code.items[call->instruction];

	if (patcher->body.is_gc && !gc_call_outlasts_probe(instruction->shape, instruction->bytes))
		return false;
	/* Such a probe needs more stack than gc guarantees in a function without a check. */
	if (returns && patcher->body.is_gc && !patcher->body.entry &&
	    is_jumped_to(&patcher->body.code.items[call->instruction + 1]))
		return false;
	/* It saves the flags where hardened code looks for the call's return address. */
	if (returns && is_jumped_to(&patcher->body.code.items[call->instruction + 1]) &&
	    patcher->body.uses_red_zone)
		return false;
	if (!windows_cover(&patcher->windows, call->instruction) ||
	    (returns && !windows_cover(&patcher->windows, call->instruction + 1))) {
		windows_roll_back(&patcher->windows, mark);
		return false;
	}
	place(patcher, call->instruction, ON_CALL, before);
	if (returns)
		place(patcher, call->instruction + 1, ON_RETURN_HERE, after);
	return true;
}

static void note_commit(struct patcher *patcher, uint64_t function)
{
	const struct patched_module *module = &patcher->emitter.module;

	vector_push(&patcher->commits,
		    (struct commit){ function, module->patches.count, module->fixups.count });
}

void patcher_commit(struct patcher *patcher)
{
	if (!patcher->body.code.count)
		return;
	emit_function(&patcher->emitter, &patcher->windows);
	note_commit(patcher, patcher->body.code.items[0].address);
}

void patcher_disable(struct patcher *patcher, uint64_t address)
{
	emit_return_at(&patcher->emitter, address);
	note_commit(patcher, address);
}

/* The trampolines of a withdrawn function remain, but nothing leads to them. */
static void withdraw(struct patcher *patcher, const uint8_t *objections,
		     withdrawal_list *withdrawals)
{
	struct patched_module *module = &patcher->emitter.module;
	struct commit earlier = { 0 };

	module->patches.count = module->fixups.count = 0;
	vector_for_each(commit, &patcher->commits) {
		enum objection objection = OBJECTION_NONE;

		for (size_t i = earlier.patches; i < commit->patches && !objection; i++)
			objection = objections[i];
		if (objection)
			vector_push(withdrawals,
				    (struct withdrawal){ commit->function, objection });
		for (size_t i = earlier.patches; i < commit->patches && !objection; i++)
			module->patches.items[module->patches.count++] = module->patches.items[i];
		for (size_t i = earlier.fixups; i < commit->fixups && !objection; i++)
			module->fixups.items[module->fixups.count++] = module->fixups.items[i];
		earlier = *commit;
		commit->patches = module->patches.count;
		commit->fixups = module->fixups.count;
	}
}

void patcher_verify(struct patcher *patcher, withdrawal_list *withdrawals)
{
	const struct patched_module *module = &patcher->emitter.module;
	uint8_t *objections =
		verify_plan(&(struct finished_plan){ .binary = patcher->body.binary,
						     .patches = module->patches.items,
						     .patch_count = module->patches.count,
						     .exits = &patcher->emitter.exits,
						     .reads_whole_file = patcher->body.map });

	if (objections)
		withdraw(patcher, objections, withdrawals);
	free(objections);
}

struct patched_module *patcher_result(struct patcher *patcher)
{
	struct emitter *emitter = &patcher->emitter;

	/* Routines outlast a function that is withdrawn, so theirs were kept apart. */
	while (emitter->routines.faults.count)
		vector_push(&emitter->module.fixups,
			    emitter->routines.faults.items[--emitter->routines.faults.count]);
	return &emitter->module;
}

void patcher_place(struct patcher *patcher, uint64_t trampolines_address)
{
	emit_place(&patcher->emitter, trampolines_address);
}
