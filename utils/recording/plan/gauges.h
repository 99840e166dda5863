/* Decides which probes read the gauges that -T FUNC@read= asks for. */
#pragma once

#include "utils/recording/plan/planner.h"

/* From a traced function to a traced one of the same file, or else to a library's. */
struct tail_jump {
	struct function_plan *from, *to;
	const struct callee *library;
};

typedef VECTOR(struct tail_jump) tail_jump_list;

/* The set that the triggers ask of any function. */
uint8_t planner_gauges(const struct planner *planner);

uint8_t callee_gauges(const struct planner *planner, const struct callee *callee);

/* Sets the gauges of each traced function, and of the probes at which its calls may end. */
void plan_gauges(const struct planner *planner, struct plan_file *file,
		 const tail_jump_list *jumps);
