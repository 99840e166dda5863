/*
 * Decides which probes read the gauges that -T FUNC@read= asks for. A call that leaves by a tail
 * jump ends at the exit of the function that it jumped to, or where a caller watches for that.
 */
#include "utils/recording/plan/gauges.h"

uint8_t planner_gauges(const struct planner *planner)
{
	return planner->options.filter ? filter_gauges(planner->options.filter) : 0;
}

uint8_t callee_gauges(const struct planner *planner, const struct callee *callee)
{
	const struct filter *filter = planner->options.filter;

	if (!planner_gauges(planner))
		return 0;

	struct function_info info = filter_reads_locations(filter)
					    ? callee_describe(callee)
					    : callee_describe_briefly(callee);

	return filter_marks(filter, &info).gauges;
}

static bool add_gauges(uint8_t *set, uint8_t added)
{
	bool is_new = added & ~*set;

	*set |= added;
	return is_new;
}

void plan_gauges(const struct planner *planner, struct plan_file *file, const tail_jump_list *jumps)
{
	for (struct function_plan *plan = file->plans; plan < file->plans + file->function_count;
	     plan++) {
		struct callee *callee = planner->sites.items[plan->site].callee;

		if (plan->site)
			plan->exit_gauges = plan->watch_gauges = callee->gauges =
				callee_gauges(planner, callee);
	}
	for (bool has_grown = true; has_grown;) {
		has_grown = false;
		vector_for_each(jump, jumps) {
			has_grown |= add_gauges(&jump->from->watch_gauges,
						jump->to ? jump->to->watch_gauges
							 : jump->library->gauges);
			if (jump->to)
				has_grown |=
					add_gauges(&jump->to->exit_gauges, jump->from->exit_gauges);
		}
	}
}
