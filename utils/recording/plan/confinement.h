/* Finds programs that can enter a seccomp sandbox by a way on which there is no hook. */
#pragma once

#include "utils/recording/plan/planner.h"

bool file_may_confine_unseen(const struct plan_file *file);
