/* Has each finished plan verified, and leaves alone the functions that the check objects to. */
#include "utils/recording/plan/objections.h"

#include "utils/recording/plan/hooks.h"

/* A jump to the function now leads to untraced code. */
static void forget_site(struct planner *planner, uint32_t id)
{
	vector_for_each(site, &planner->sites)
		if (site->to == id)
			site->to = 0;
	vector_for_each(callee, &planner->callees)
		if ((*callee)->traced_site == id)
			(*callee)->traced_site = 0;
}

static void refuse(struct planner *planner, struct plan_file *file, struct function_plan *plan,
		   const char *reason)
{
	if (plan->site) {
		forget_site(planner, plan->site);
		file->traced_count--;
		file->refused_count++;
	}
	*plan = (struct function_plan){ .refusal = reason, .is_selected = plan->is_selected };
}

static const char *name_at(const struct plan_file *file, uint64_t address)
{
	const struct code_function *function = binary_function_at(file->binary, address);

	return function ? binary_display_name(file->binary, function->symbol) : "a function";
}

static bool leave_alone(struct planner *planner, struct plan_file *file,
			const struct withdrawal *withdrawal, const struct map *hooked,
			struct error *error)
{
	const struct code_function *function =
		binary_function_at(file->binary, withdrawal->function);
	const char *name = name_at(file, withdrawal->function);
	const char *reason = objection_text(withdrawal->objection);

	if (!map_get(hooked, withdrawal->function)) {
		if (function && file->plans)
			refuse(planner, file, &file->plans[function - file->functions], reason);
		return true;
	}
	if (file_holds_go_runtime(file))
		return fail(error, "cannot watch %s in %s: %s; build it with another compiler",
			    name, file->path, reason);
	file->lacks_hook = true;
	planner_add_caveat(
		planner,
		"%s in %s could not be watched, so the jumps and programs through it are "
		"missing: %s",
		name, file->name, reason);
	return true;
}

static void note_withdrawals(struct planner *planner, const struct plan_file *file,
			     const withdrawal_list *withdrawals)
{
	text_list symbols = { 0 };

	vector_for_each(withdrawal, withdrawals) {
		const struct code_function *function =
			binary_function_at(file->binary, withdrawal->function);

		if (function)
			vector_push(&symbols, function->symbol);
	}
	planner_add_gap(planner, file, &symbols,
			"the probes of %zu functions in %s are left out, such as %s: %s",
			withdrawals->count, file->name,
			name_at(file, withdrawals->items[0].function),
			objection_text(withdrawals->items[0].objection));
	vector_free(&symbols);
}

bool heed_objections(struct planner *planner, struct plan_file *file, struct patcher *patcher,
		     struct error *error)
{
	withdrawal_list withdrawals = { 0 };
	struct map hooked = { 0 };
	bool is_done = true;

	patcher_verify(patcher, &withdrawals);
	if (!withdrawals.count)
		return true;
	find_hooked_functions(file, &hooked);
	vector_for_each(withdrawal, &withdrawals)
		is_done = is_done && leave_alone(planner, file, withdrawal, &hooked, error);
	if (is_done)
		note_withdrawals(planner, file, &withdrawals);
	map_free(&hooked);
	vector_free(&withdrawals);
	return is_done;
}
