/* Where the agent's hooks go in libc, libgcc, the loader and Go's runtime. */
#pragma once

#include "utils/recording/plan/planner.h"

/* True if the file holds the runtime of the process's Go code. */
bool file_holds_go_runtime(const struct plan_file *file);

/* For a gc program. */
bool file_uses_cgo(const struct plan_file *file);

/* Adds the address of each function that may get a hook, and so no probes. */
void find_hooked_functions(const struct plan_file *file, struct map *addresses);

/* True if the module may need hooks at all. */
bool module_may_have_hooks(const struct plan_file *file);

/* Commits the module's hooks. Fails only if one is missing without which a trace would be wrong. */
bool plan_hooks(struct planner *planner, const struct module_job *job, struct patcher *patcher,
		struct error *error);
bool plan_start_hook(const struct module_job *job, struct patcher *patcher, struct error *error);
