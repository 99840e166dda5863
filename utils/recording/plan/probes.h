/* What the survey of a file and the planning of its probes must agree on. */
#pragma once

#include "utils/recording/plan/planner.h"

/* Tries the loaded function's entry and exits, as planner_plan_module() will. */
enum patch_verdict probes_fit(struct patcher *patcher);
