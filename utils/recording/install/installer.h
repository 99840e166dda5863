/* Brings a process's code in line with the plan: the agent, trampolines and patches. */
#pragma once

#include "utils/program/go/runtime.h"
#include "utils/recording/install/agent_file.h"
#include "utils/recording/plan/planner.h"
#include "utils/recording/process/channel.h"
#include "utils/recording/process/code_runs.h"

/* What a process has loaded. It never changes, so a forked child can share its parent's. */
struct image {
	uint32_t id;
	uint32_t lineage;	/* the id of the first image since the last exec */
	pid_t pid;		/* that it was made for */
	enum runtime scheduler; /* of its threads */
	module_list modules;	/* the program first, then the others by address */
	const struct go_runtime *go;
	uint64_t runtime_bias;
	uint64_t agent_start, agent_end; /* of its code */
};

/* Where a probe can be turned off while the program runs. */
struct live_probe {
	uint32_t word;
	uint64_t address;
};

struct seen_exec {
	pid_t pid;
	uint32_t last_image; /* the newest one that can be from before it */
	uint64_t time;
};

struct installer {
	struct planner *planner;
	struct channel *channel;
	struct agent_file agent_file;
	enum clock_kind clock;
	uint64_t clock_step; /* as in struct timeline, like the next */
	unsigned dropped_clock_bits;
	bool untimed, is_attached, keeps_live_probes;
	bool is_stranger;      /* the recorder is no ancestor of the program */
	bool clock_needs_call; /* the kernel's clock may not be readable from the vDSO alone */
	call_set inherited_forbidden_calls; /* by the sandbox that tracer itself runs in */
	pid_t program;			    /* the process that tracer started or attached to */
	bool is_starting;		    /* it has yet to ask for its plan */
	VECTOR(struct image *) images;	    /* by id, from 1 */
	VECTOR(struct live_probe) live_probes;
	VECTOR(struct detours *) detours;
	VECTOR(struct seen_exec) execs; /* for the recorder to take */
};

void installer_free(struct installer *installer);

/* NULL for an id that was never given out. */
const struct image *installer_image(const struct installer *installer, uint32_t id);
bool image_traces_something(const struct image *image);

/* The module whose file is loaded at the address, or NULL. */
const struct loaded_module *image_module_holding(const struct image *image, uint64_t address);

/* For an address in the process: where the code there came from, or 0 if it is tracer's own. */
uint64_t image_program_address(const struct image *image, uint64_t address);

/*
 * Plans every module that is new to the process, maps its trampolines and updates the agent at
 * `agent`. The program's own code is not touched: its patches are added to `runs`.
 */
bool installer_prepare(struct installer *installer, struct target *target, uint64_t agent,
		       struct code_runs *runs, struct error *error);

/* The same, and writes the patches. No thread may be running in a new module. */
bool installer_update(struct installer *installer, struct target *target, uint64_t agent,
		      struct error *error);

/* For a process that has just called exec, and has no agent. */
bool installer_start(struct installer *installer, struct target *target, struct error *error);

/* In inject.c. The agent, its table of threads and the session lie in one block, in that order. */
uint64_t agent_block_session(const struct agent_file *file, uint64_t block);
bool inject_agent(struct installer *installer, struct target *target, uint64_t *agent,
		  struct error *error);
bool map_thread_table(struct target *target, uint64_t *address, struct error *error);

/* In modules.c: the loaded files that can be opened or were in `earlier`, the program first. */
bool list_modules(struct planner *planner, pid_t pid, const struct maps *maps,
		  const struct image *earlier, module_list *modules, struct error *error);
/* NULL if no module starts there, or there is no image. */
const struct loaded_module *image_module_at(const struct image *image, uint64_t start);

/* In settings.c: what the agent must know of the process's runtime. */
bool describe_runtime(const struct installer *installer, struct target *target,
		      const struct maps *maps, struct image *image, struct agent_settings *settings,
		      struct error *error);

/* In readable_memory.c: what the agent can read without asking the kernel. */
void describe_readable_memory(const struct installer *installer, const struct maps *maps,
			      const struct image *image, struct agent_settings *settings);

/* In signal_triggers.c. */
bool install_signal_triggers(const struct installer *installer, struct target *target,
			     uint64_t agent, const struct agent_settings *settings,
			     struct error *error);

/* In regions.c. */
bool install_region(struct installer *installer, struct target *target,
		    struct loaded_module *module, struct patcher *patcher, struct code_runs *runs,
		    struct error *error);
