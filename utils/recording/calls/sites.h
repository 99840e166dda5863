/* What is known of each probe's site. Its function enters the trace when it is first called. */
#pragma once

#include "utils/protocol/records.h"
#include "utils/recording/plan/planner.h"
#include "utils/trace/model/observer.h"
#include "utils/trace/write/writer.h"

/* What the hot loop needs of a site. */
struct site_state {
	uint32_t function;		/* the trace's id; 0 if its records need the general path */
	uint32_t calls;			/* so far, modulo 2^32 */
	uint32_t last_callee, last_way; /* of a watch on inlined code: a site, and its function */
	bool has_plain_values;		/* they need no annotation */
};

struct traced_function {
	const char *observed_name; /* set if its calls go to the observer */
	uint64_t time_limit;	   /* a longer call is an incident */
	uint8_t gauges;
};

struct time_limit {
	struct pattern_item functions;
	uint64_t limit;
};

typedef VECTOR(struct time_limit) time_limit_list;

/* A function as called through certain inlined ones. */
struct inlined_way {
	uint32_t id, plain_id; /* in the trace */
	uint8_t marks;	       /* further probes that each such call costs */
	struct call_cost stated;
};

struct site_table {
	struct planner *planner;
	struct trace_writer *writer;
	const struct call_observer *observer; /* or NULL */
	const time_limit_list *time_limits;
	VECTOR(struct site_state) states;	  /* by the planner's id */
	VECTOR(struct traced_function) functions; /* by the trace's id */
	struct map dropped;			  /* by the budget */
	struct map sampled_lines; /* locations, by the function's text and the line */
	VECTOR(struct inlined_way) inlined_ways;
	struct map ways_by_name, ways_by_site; /* their ids */
	uint64_t watch_records;
	struct buffer values;
};

static inline const struct site *site_of_word(const struct site_table *sites, uint64_t word)
{
	return &sites->planner->sites.items[record_id(word)];
}

static inline bool site_is_dropped(const struct site_table *sites, uint64_t word)
{
	return map_get(&sites->dropped, record_id(word));
}

uint32_t function_of_site(struct site_table *sites, uint32_t id);

/* The same for a call that was announced by the watch `from`. */
uint32_t function_called_from(struct site_table *sites, uint32_t id, uint32_t from);

/* The values of a record as the trace keeps them. They last until the next call. */
struct bytes annotated_values(struct site_table *sites, struct value_modules modules, uint64_t word,
			      struct bytes payload);
