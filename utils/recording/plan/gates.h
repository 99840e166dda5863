/* Gives each probe its role at the gates of protocol/gates.h. Without gates, all are GATE_INSIDE.
 */
#pragma once

#include "utils/recording/plan/planner.h"

/* Once its values are planned. */
enum gate_role gate_of_callee(const struct planner *planner, const struct callee *callee);

/* The same for the function that the patcher has loaded, whose tail jumps bear on it. */
enum gate_role gate_of_function(const struct planner *planner, const struct callee *callee,
				const struct patcher *patcher);

/* For a library call or a watch: before the call, and after it. */
struct call_gates {
	enum gate_role before, after;
};

struct call_gates gates_of_call(struct planner *planner, const struct site *site, bool may_wait);
enum gate_role gate_of_tail_jump(const struct planner *planner, const struct site *jump);

/* Refuses --sample and --where where the program has no call that they could choose. */
bool gates_check(struct planner *planner, const struct plan_file *program, struct error *error);

/* Once the process's modules are surveyed. */
void gates_describe(const struct planner *planner, const struct loaded_module *program,
		    bool is_attached, struct gate_settings *settings);
