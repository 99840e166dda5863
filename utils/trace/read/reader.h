/*
 * The one reader: every view and export gets its filtered calls and events here.
 * Damage never fails a walk: what is intact is delivered, and trace_damage() says what is not.
 * Pointers last until trace_close(), unless said otherwise. In an untimed trace all times are 0.
 */
#pragma once

#include "utils/base/error.h"
#include "utils/base/vector.h"
#include "utils/trace/model/model.h"

struct filter;
struct trace;

/* trace_open() is in utils/trace/open.h. */
void trace_close(struct trace *trace);

/* Called now and then during long work, on the thread that asked for the work. */
typedef void trace_progress(void *context, uint64_t done, uint64_t total);
void trace_set_progress(struct trace *trace, trace_progress *progress, void *context);

/* Before any walk or visit: leaves tracer's own cost in the times of calls. */
void trace_keep_clocked_times(struct trace *trace);

/* Whether that cost is known and is taken out. */
bool trace_corrects_times(const struct trace *trace);

/* ---- What the trace describes ---- */

struct trace_summary {
	uint32_t version;
	bool untimed;
	bool complete;	     /* the recorder finished it */
	bool has_goroutines; /* some process is a Go program */
	uint64_t start, end;
	uint64_t calls;			      /* stored, whatever the filter */
	uint64_t size;			      /* bytes on disk; 0 for uftrace.data */
	uint32_t processes, functions, tasks; /* the highest id of each */
};

const struct trace_summary *trace_summary(const struct trace *trace);

/* The period that the filter selects, within the trace's own. */
void trace_selected_period(const struct trace *trace, uint64_t *from, uint64_t *to);

struct trace_task {
	struct task_info info;
	uint32_t id, pid;
	uint64_t end;	/* the trace's end, if the task's is not known */
	uint64_t calls; /* stored, whatever the filter; 0 if its end is not known */
	bool finished;	/* false: alive when its process or the recording ended */
	bool missing;	/* not in this trace: damaged, or gone from the ring */
};

/* Never NULL: id 0, or one that is unknown, gives a blank whose texts are "" or "?". */
const struct process_info *trace_process(const struct trace *trace, uint32_t id);
const struct function_info *trace_function(const struct trace *trace, uint32_t id);
const struct location_info *trace_location(const struct trace *trace, uint32_t id);
const char *trace_text(const struct trace *trace, uint32_t id);
const struct trace_task *trace_task(struct trace *trace, uint32_t id);

/* "" if it is not known. */
const char *trace_module_build_id(const struct trace *trace, const char *module);

/* Whether the task passes --tid and --goid. */
bool trace_task_is_selected(struct trace *trace, uint32_t id);

/* Why no call can pass --goid, --tid or -r, as a sentence; NULL if some may. */
const char *trace_selection_fault(const struct trace *trace);

/* Whether any call of it is stored, whatever the filter. */
bool trace_function_was_called(const struct trace *trace, uint32_t id);

/* Empty if there is none. */
struct bytes trace_attachment(const struct trace *trace, enum attachment_kind kind, uint64_t key);

struct trace_fact {
	const char *key, *value;
};

/* In the order they were first set. */
const struct trace_fact *trace_facts(const struct trace *trace, size_t *count);
const char *trace_fact(const struct trace *trace, const char *key); /* or NULL */

/* Sentences for every view to repeat. Walks find more damage, so ask for it last. */
const text_list *trace_caveats(const struct trace *trace);
const text_list *trace_damage(struct trace *trace);

/* Whether a caveat is only about code that was left untraced. If so, lists it in any `names`. */
bool trace_caveat_is_gap(const struct trace *trace, const char *sentence, text_list *names);

struct catalogue_entry {
	const char *name, *detail;
	enum catalogue_status status;
};

/* Every function of the program, called or not. Read from disk when first asked for. */
const struct catalogue_entry *trace_catalogue(struct trace *trace, size_t *count);

/* ---- Calls ---- */

/* Work that task `from` asked for at `time`, and that task `to` did without being started by it. */
struct branch {
	uint32_t from, to;
	uint64_t time;
	uint64_t begin, last_start, end; /* bound the calls that do it */
};

static inline bool branch_holds(const struct branch *branch, uint64_t start, uint64_t end)
{
	return start >= branch->begin && start <= branch->last_start && end <= branch->end;
}

/* Has --follow go along these too. Before any filtered walk or visit; it keeps a copy. */
void trace_follow_branch(struct trace *trace, struct branch branch);

/* The rest of a duration is running time. */
struct idle_time {
	uint64_t waiting, runnable;
};

/* A call that is shown. The time of hidden callees belongs to the caller that is shown. */
struct call {
	uint32_t task, function;
	uint32_t parent; /* the function of the nearest shown caller, or 0 */
	uint32_t depth;	 /* shown callers */
	uint32_t tid;	 /* the thread that entered it */
	enum call_origin origin;
	enum call_exit exit;
	bool is_outermost; /* no shown caller is the same function; for visitors only */
	uint64_t start, end;
	struct bytes args, results;
	/* Known at the exit. Under a time range they count only what lies within it. */
	uint64_t total, self;
	struct idle_time total_idle, self_idle;
	uint64_t total_cost, self_cost; /* tracer's own time, which was taken out of those */
	struct allocations total_allocated, self_allocated;
	uint64_t place; /* see call_visitor and trace_walk_set_place(); at an entry, the caller's */
};

/* Of a finished call, whatever the time range. */
static inline uint64_t call_duration(const struct call *call)
{
	return call->end - call->start - call->total_cost;
}

/* ---- Walking step by step ---- */

enum step_kind {
	STEP_ENTRY,
	STEP_EXIT, /* every entry gets one, whatever call.exit says */
	STEP_EVENT,
};

struct step {
	enum step_kind kind;
	uint32_t task;
	uint32_t tid;	/* the thread that the task is on */
	uint32_t depth; /* of the call; for an event, the number of shown calls open */
	uint64_t time;
	uint64_t position; /* of an entry or event in the trace; within a task it only grows */
	/* An entry: the task's next step is its exit. May be false for a very long call. */
	bool is_leaf;
	/* The entry is before the time range, or the exit after it; `time` is the edge. */
	bool is_outside_range;
	/* An event that the filter hides; see walk_options.hidden_events. */
	bool is_hidden;
	/* At an entry, end, exit and results are already known. For an event: only `function`,
	 * `start` and `place` of the innermost shown call, or zeros. */
	struct call call;
	struct task_event event; /* never EVENT_THREAD: see `tid` */
};

enum walk_order {
	WALK_BY_TIME,
	WALK_BY_TASK,	/* one task after another, by id */
	WALK_AS_STORED, /* quicker: only each task's own steps are in order, and no leaf is told */
};

/* All zeros walks everything that the filter shows, by time. */
struct walk_options {
	enum walk_order order;
	uint32_t task;	    /* if not 0, this task alone, whatever --tid and --goid say */
	uint64_t from, to;  /* if `to` is not 0, what overlaps this time, in place of -r */
	bool unfiltered;    /* ignore the filter, but for hiding noise */
	bool hidden_events; /* deliver the events that the filter hides too */
	bool samples;	    /* deliver those too, hidden or not */
	bool causes;	    /* and assists and transfers, likewise */
	bool as_clocked;    /* leave tracer's own cost in the times of calls */
};

struct trace_walk;

/* Several walks may be open at once, on one thread. */
struct trace_walk *trace_walk_begin(struct trace *trace, const struct walk_options *options);

/* NULL at the end. The step and its values last until the next call. */
const struct step *trace_walk_next(struct trace_walk *walk);

/* After an entry: keeps a number with that call, which its events and its exit bring back. */
void trace_walk_set_place(struct trace_walk *walk, uint64_t place);

typedef VECTOR(uint32_t) function_ids;

/*
 * After the entry of a function with a backtrace trigger: sets the list to its callers, outermost
 * first, with those that the filter hides but without noise.
 */
void trace_walk_callers(const struct trace_walk *walk, function_ids *callers);

void trace_walk_end(struct trace_walk *walk);

/* The records, and words of values, that all walks have unpacked: the same on any machine. */
uint64_t trace_walk_effort(const struct trace *trace);

/* ---- Visiting finished calls, in no order, as fast as the machine can ---- */

struct call_visitor {
	/* A state for each worker, which its callbacks get. A lone worker starts no thread. */
	void *const *states;
	size_t workers;
	/* The call and its values last until it returns. */
	void (*call)(void *state, const struct call *call);
	/*
	 * Optional, for views by call stack: the place of `function` under the caller's place (0 at
	 * the root), such as a node of the worker's own tree. It comes back as call.place. It may
	 * be asked for more than once for a call, and for calls that then turn out to be hidden.
	 */
	uint64_t (*place)(void *state, uint64_t caller_place, uint32_t function);
	/* Optional: every event that a walk would deliver, hidden or not, but no sample. */
	void (*event)(void *state, uint32_t task, const struct task_event *event);
	/* Optional, with `event`: each wait within a shown call, as far as it lies within -r. */
	void (*wait_in_call)(void *state, const struct wait_info *wait, struct idle_time idle);
	/* Optional: every sample, with the function of the innermost shown call, or 0. */
	void (*sample)(void *state, uint32_t task, uint32_t function,
		       const struct sample_info *sample);
	bool wants_causes; /* `event` gets assists and transfers too */
	/* Optional, by function: the one function that stands for it in call.is_outermost. */
	const uint32_t *namesakes;
};

/* How many workers are worth having for this trace on this machine; at least 1. */
size_t trace_worker_count(const struct trace *trace);

/* Callbacks may use the functions that describe the trace, but not its catalogue or damage. */
void trace_visit_calls(struct trace *trace, const struct call_visitor *visitor);
