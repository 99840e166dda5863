/* Has each finished plan verified, and leaves alone the functions that the check objects to. */
#pragma once

#include "utils/recording/plan/planner.h"

/* Withdraws their patches, and counts them as refused. Fails if tracing cannot do without one. */
bool heed_objections(struct planner *planner, struct plan_file *file, struct patcher *patcher,
		     struct error *error);
