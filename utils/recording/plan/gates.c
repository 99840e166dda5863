/* Gives each probe its role at the gates. */
#include "utils/recording/plan/gates.h"

#include <xxhash.h>

#include "utils/base/clock.h"
#include "utils/recording/plan/rules.h"

static enum gate_role role_by_name(const struct planner *planner, const struct function_info *info)
{
	enum gate_role role = filter_gate_role(planner->options.filter, info);

	return role == GATE_INSIDE && pattern_list_find(&planner->observed, info) ? GATE_ALWAYS
										  : role;
}

enum gate_role gate_of_callee(const struct planner *planner, const struct callee *callee)
{
	if (!planner->has_gates)
		return GATE_INSIDE;

	struct function_info info = callee_describe_briefly(callee);
	enum gate_role role = role_by_name(planner, &info);
	bool can_match =
		callee->values && callee->values->entry && callee->values->entry->condition;

	return role == GATE_OPENER && planner->options.values.condition && !can_match ? GATE_INSIDE
										      : role;
}

/* The call that it jumps to ends where this one's caller sees it return. */
static bool jumps_to_opener(const struct planner *planner, const struct plan_file *file,
			    const struct transfer *transfer)
{
	const char *symbol = transfer->callee ? transfer->callee->symbol : transfer->import;

	if (transfer->kind != TRANSFER_TAIL_JUMP || !symbol)
		return false;

	struct function_info info = function_as_named(file, symbol);

	info.flags = transfer->import ? FUNCTION_LIBRARY : 0;
	return role_by_name(planner, &info) == GATE_OPENER;
}

enum gate_role gate_of_function(const struct planner *planner, const struct callee *callee,
				const struct patcher *patcher)
{
	enum gate_role role = gate_of_callee(planner, callee);
	size_t count = 0;
	const struct transfer *transfers = patcher_transfers(patcher, &count);

	for (size_t i = 0; planner->has_gates && role == GATE_INSIDE && i < count; i++)
		if (jumps_to_opener(planner, callee->file, &transfers[i]))
			role = GATE_ALWAYS;
	return role;
}

static enum gate_role gate_of_site(const struct planner *planner, uint32_t id)
{
	return id ? planner->sites.items[id].callee->gate : GATE_INSIDE;
}

/* Whether -F or -N names an inlined function that the call is made from. That is no whole call. */
static bool is_named_by_inlined(struct planner *planner, const struct site *site)
{
	struct buffer callers = { 0 };

	if (planner->options.choice.is_asked)
		return false;
	planner_inlined_callers(site->file, site->address, site->kind != SITE_WATCH, &callers);
	if (!callers.size)
		return false;

	uint64_t key = XXH3_64bits_withSeed(callers.bytes, callers.size, (uintptr_t)site->file);

	if (!map_get(&planner->inlined_gates, key)) {
		struct function_info info = { .name = "",
					      .symbol = "",
					      .module = site->file->name,
					      .file = "",
					      .flags = site->callee ? FUNCTION_BEHIND_INLINED : 0,
					      .packages =
						      function_as_named(site->file, "").packages,
					      .inlined_callers = buffer_text(&callers) };

		map_put(&planner->inlined_gates, key,
			1 + filter_gate_role(planner->options.filter, &info));
	}
	buffer_free(&callers);
	return map_get(&planner->inlined_gates, key) != 1 + GATE_INSIDE;
}

struct call_gates gates_of_call(struct planner *planner, const struct site *site, bool may_wait)
{
	enum gate_role role = site->callee ? site->callee->gate : GATE_INSIDE;

	if (!planner->has_gates)
		return (struct call_gates){ GATE_INSIDE, GATE_INSIDE };
	/* A callee with probes of its own has closed the gate before the library call ends. */
	if (role == GATE_OPENER ||
	    ((site->callee || site->marks) && is_named_by_inlined(planner, site)))
		return (struct call_gates){ GATE_OPENER, GATE_ALWAYS };
	/* An announcement of a call that is then passed over would be taken for the next one's. */
	if (may_wait || (gate_of_site(planner, site->to) != GATE_INSIDE &&
			 !(site->marks && planner->options.choice.may_pass_over)))
		role = GATE_ALWAYS;
	return (struct call_gates){ role, role };
}

enum gate_role gate_of_tail_jump(const struct planner *planner, const struct site *jump)
{
	enum gate_role from = gate_of_site(planner, jump->from);
	enum gate_role library = jump->callee ? jump->callee->gate : GATE_INSIDE;

	if (library == GATE_OPENER)
		return GATE_JUMP_OPENER;
	/* One call goes on in both, and is chosen or passed over once. */
	if (from == GATE_OPENER && gate_of_site(planner, jump->to) == GATE_OPENER)
		return GATE_INSIDE;
	return from == GATE_INSIDE ? library : from;
}

static bool is_opener(const struct planner *planner, const struct plan_file *file, size_t index)
{
	return gate_of_site(planner, file->plans[index].site) == GATE_OPENER;
}

struct inlined_search {
	struct planner *planner;
	const struct plan_file *file;
	const char *found;
};

static void find_inlined_opener(void *context, const char *inlined, const char *into UNUSED)
{
	struct inlined_search *search = context;
	struct function_info info = function_as_named(search->file, "");

	info.name = info.symbol = inlined;
	if (!search->found &&
	    filter_gate_role(search->planner->options.filter, &info) == GATE_OPENER)
		search->found = inlined;
}

static void note_inlined_opener(struct planner *planner, const struct plan_file *program)
{
	struct inlined_search search = { planner, program, NULL };

	if (binary_info(program->binary)->runtime == RUNTIME_GC)
		binary_visit_inlined(program->binary, find_inlined_opener, &search);
	if (search.found)
		planner_add_caveat(planner,
				   "some calls of %s are inlined, and are neither chosen nor "
				   "counted; tracer --go builds without inlining",
				   search.found);
}

bool gates_check(struct planner *planner, const struct plan_file *program, struct error *error)
{
	if (planner->options.values.condition &&
	    !value_planner_check_condition(planner->values, error))
		return false;
	if (planner->options.choice.is_asked)
		note_inlined_opener(planner, program);
	if (!planner->options.choice.is_asked || !program->filters_by_inlined)
		return true;
	for (size_t i = 0; i < program->function_count; i++)
		if (is_opener(planner, program, i))
			return true;
	return fail(error,
		    "--sample and --where choose among calls, but -F names no function of %s; if "
		    "it is inlined, build with tracer --go, and see `tracer functions %s`",
		    program->path, program->path);
}

static void list_openers(const struct planner *planner, const struct loaded_module *program,
			 struct gate_settings *settings)
{
	const struct plan_file *file = program->file;

	for (size_t i = 0; file->plans && i < file->function_count; i++) {
		uint64_t start = program->bias + file->functions[i].address;

		if (is_opener(planner, file, i) && settings->opener_count++ < MAX_OPENERS)
			settings->openers[settings->opener_count - 1] =
				(struct code_range){ start, start + file->functions[i].size };
	}
}

void gates_describe(const struct planner *planner, const struct loaded_module *program,
		    bool is_attached, struct gate_settings *settings)
{
	if (!planner->has_gates)
		return;
	*settings = (struct gate_settings){
		.mark = gate_mark_from(monotonic_time() / NS_PER_US),
		.follows = filter_follows(planner->options.filter),
		.may_pass_over = planner->options.choice.may_pass_over,
		.takes_calls_under_way = is_attached && !planner->options.choice.is_asked,
	};
	if (settings->takes_calls_under_way)
		list_openers(planner, program, settings);
}
