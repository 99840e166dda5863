/*
 * Decides which functions and calls of a program get probes, and gives each probe a site id.
 * One planner serves every process of a recording, so that ids mean the same in all of them.
 */
#pragma once

#include <sys/stat.h>

#include "utils/base/map.h"
#include "utils/program/go/allocator.h"
#include "utils/recording/capture/plan.h"
#include "utils/recording/patch/patcher.h"
#include "utils/trace/filter/filter.h"

/* Enough for binary_frames_at(). */
#define MAX_INLINE_DEPTH 16

/* Which calls of the -F functions are traced. */
struct call_choice {
	bool is_asked;	    /* by --sample or --where */
	bool may_pass_over; /* by those, or for a budget */
	uint64_t share;	    /* that --sample asks for, in parts of SAMPLE_ALL */
};

struct plan_options {
	text_list patch, unpatch; /* -P, -U */
	const char *match;
	const struct filter *filter; /* may be NULL */
	struct value_options values;
	struct call_choice choice;
	uint64_t trigger_signals; /* that the agent is to catch */
	bool only_patched;	  /* nothing but what -P names */
	bool library_calls, events, noise;
	bool counts_allocations, ignores_sockets;
	bool nests_library_calls;   /* libraries' own library calls too */
	bool hides_inlined_callers; /* of calls to traced functions, which need a probe to tell */
	bool surveys_all;	    /* judge also the functions that are not selected */
	bool force;		    /* trace the library calls of a program that has nothing else */
};

struct function_plan {
	uint32_t site;	     /* not 0 if it is traced */
	const char *refusal; /* why it cannot be traced, where that is known */
	bool is_selected;
	bool shows_library_calls;
	bool shows_waits; /* gccgo: its calls that may wait are watched, to tell the line */
	bool is_instrumented;
	bool is_continued; /* its body is another function, which is traced in its stead */
	bool jumps_out;	   /* it has a tail call, so its callers watch for its return */
	uint8_t exit_gauges, watch_gauges; /* the sets read at its exits, and by those callers */
};

static inline bool function_gets_patches(const struct function_plan *plan)
{
	return plan && (plan->site || plan->shows_library_calls || plan->shows_waits ||
			plan->is_instrumented);
}

/* A program or library, as planned once for all the processes that load it. */
struct plan_file {
	const struct plan_options *options; /* the planner's */
	struct binary *binary;
	char *path, *open_path; /* as the process names it, and as tracer can open it */
	const char *name;
	struct stat identity;
	bool is_program;
	bool is_surveyed;
	bool filters_by_inlined; /* a -F names no real function, so any call may be one that it
				    keeps */
	bool is_in_trace;	 /* left to the recorder */
	bool lacks_hook;	 /* the final check took one out */
	const struct code_function *functions;
	struct own_names *own_names; /* of a gc program, once inlined code was looked at */
	struct code_map *map;	     /* of native code that was surveyed */
	struct function_plan *plans; /* one for each function; NULL if none is of interest */
	size_t function_count, traced_count, refused_count;
	text_list untraced_calls; /* the symbol of each library call with no room for probes */
	size_t unmarked_calls;	  /* from inlined code, likewise */
	struct map site_of_transfer, callee_of_target;
	struct map entry_hooks; /* by address: those that go in with their function's own probes */
};

/* NULL if nothing was planned for it. */
static inline const struct function_plan *plan_of(const struct plan_file *file,
						  const struct code_function *function)
{
	return function && file->plans ? &file->plans[function - file->functions] : NULL;
}

struct loaded_module {
	struct plan_file *file;
	enum runtime runtime; /* whose stacks its code runs on, and so which probes it gets */
	uint64_t bias;
	uint64_t start, inode;	    /* of its first mapping */
	struct agent_region region; /* all zeros if it was not patched */
	bool lacks_room, is_far;    /* for that, within reach; see struct patcher_options */
	struct detours *detours;    /* into that, or NULL; the installer owns them */
};

typedef VECTOR(struct loaded_module) module_list;

/* A function as the trace will name it. */
struct callee {
	struct plan_file *file;
	const struct code_function *function; /* NULL for an import */
	const char *symbol;
	uint32_t flags; /* enum function_flag */
	bool is_wanted;
	uint32_t traced_site; /* of an import that another module's probes already see */
	const struct value_plan *values;
	uint8_t gauges; /* the set that is read at its calls */
	enum gate_role gate;
	uint32_t trace_id; /* left to the recorder */
};

enum site_kind {
	SITE_FUNCTION,
	SITE_LIBRARY_CALL,
	SITE_WATCH, /* around a call that is not shown, but may end in a jump or wait */
	SITE_TAIL_JUMP,
};

struct site {
	enum site_kind kind;
	enum runtime runtime;  /* of its file */
	struct callee *callee; /* for a tail jump, the library function, or NULL */
	struct plan_file *file;
	uint64_t address;
	uint8_t marks; /* of a watch on a call in inlined code: how many probes it has for that */
	uint32_t from, to; /* the traced functions at the ends of a tail jump or a watch, or 0 */
};

struct caveat {
	char *sentence;
	bool is_gap;
	struct buffer names; /* of a gap: each ends in a zero byte */
};

struct planner {
	struct plan_options options;
	pattern_list patch, unpatch;
	bool has_gates;
	pattern_list observed;	  /* functions whose every call the recorder must see; borrowed */
	struct map inlined_gates; /* 1 + the role, by a hash of a call's inlined callers */
	struct value_planner *values;	     /* NULL if none are wanted */
	struct go_size_classes size_classes; /* of every process whose allocations are counted */
	VECTOR(struct plan_file *) files;
	VECTOR(struct callee *) callees;
	VECTOR(struct site) sites; /* by id; 0 is unused */
	VECTOR(struct caveat) caveats;
};

struct planner *planner_create(const struct plan_options *options, struct error *error);
void planner_free(struct planner *planner);

/* Opens a file, or finds it among those opened before. */
struct plan_file *planner_open(struct planner *planner, const char *open_path, const char *path,
			       bool is_program, struct error *error);

/* Notes something that is left untraced. A sentence said before is not repeated. */
void planner_add_caveat(struct planner *planner, const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * The same for code that a reader can do nothing about, and hears of only by asking for one of
 * the functions. `symbols` are those of `file`; both may be NULL.
 */
void planner_add_gap(struct planner *planner, const struct plan_file *file,
		     const text_list *symbols, const char *format, ...) PRINTF_LIKE(4, 5);

/* 0 once the ids are used up. */
uint32_t planner_add_site(struct planner *planner, struct site site);

/* The strings live as long as the planner. */
struct function_info callee_describe(const struct callee *callee);

/* The same without its source line. */
struct function_info callee_describe_briefly(const struct callee *callee);

/* The name of the one file that defines an import; NULL if none does, or several. */
const char *callee_library(const struct planner *planner, const struct callee *callee);

/* In survey.c: decides which of the file's functions are traced. It does so only once. */
bool planner_survey(struct planner *planner, struct plan_file *file, struct error *error);

/* Surveys a program, and refuses it if it would leave nothing to trace. */
bool planner_check_program(struct planner *planner, struct plan_file *file, struct error *error);

/* Once its libraries are surveyed too: refuses it if `only_patched` has found nothing in them. */
bool planner_check_modules(struct planner *planner, const module_list *modules,
			   struct error *error);

/* Adds "; did you mean ...?" if a surveyed file has functions whose names are near the pattern. */
void suggest_functions(const struct plan_file *file, const struct pattern *pattern,
		       struct buffer *text);

/* One module of one process. */
struct module_job {
	const module_list *modules;
	const struct loaded_module *module;
	struct agent_settings *settings; /* hooks add what they need */
	uint64_t agent, agent_entry;
	bool is_attached; /* the process is already running, and is not followed further */
};

/* In probes.c. The modules must have been surveyed. *patcher stays NULL if nothing is patched. */
bool planner_plan_module(struct planner *planner, const struct module_job *job,
			 struct patcher **patcher, struct error *error);

/* Plans only the hook by which a process that is still starting will call for the rest. */
bool planner_plan_start(const struct module_job *job, struct patcher **patcher,
			struct error *error);

/* In started.c: the function that a goroutine runs which starts at `address`, if it is known. */
struct source_frame planner_started_function(const struct plan_file *file, uint64_t address,
					     bool with_source);

/*
 * In inlined.c: adds the names of the inlined functions that a gc program's call at `address` is
 * made from, as in function_info.inlined_callers. For a call of a library, the last of them may be
 * the library's own function, as the source calls it: this then returns true.
 */
bool planner_inlined_callers(struct plan_file *file, uint64_t address, bool calls_library,
			     struct buffer *names);

/* The caller frees the items. */
struct value_modules modules_for_values(const module_list *modules);
