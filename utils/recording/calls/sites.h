/* What is known of each probe's site. Its function enters the trace when it is first called. */
#pragma once

#include "utils/base/workers.h"
#include "utils/protocol/records.h"
#include "utils/recording/plan/planner.h"
#include "utils/trace/model/observer.h"
#include "utils/trace/write/writer.h"

struct site_state {
	uint32_t function;		/* the trace's id; 0 if its records need the general path */
	uint32_t last_callee, last_way; /* of a watch on inlined code: a site, and its function */
};

/*
 * What runs need of a site is in one word, which workers read while it changes. Its low 16 bits are
 * its function, or 0. For a watch on inlined code it has the last function that was announced, and
 * the site word of that entry.
 */
#define QUICK_WAY_SHIFT 16
#define QUICK_NEEDS_NAMES ((uint64_t)1 << 32)	 /* its values need annotation */
#define QUICK_HAS_IDLE_EXITS ((uint64_t)1 << 33) /* one that matches no call means nothing */
#define QUICK_ENTRY_SHIFT 36

/* A worker's own. */
struct site_count {
	uint32_t calls;	   /* modulo 2^32 */
	uint16_t function; /* copied from the word above, when first needed */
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
	struct call_cost stated;
};

struct site_table {
	struct planner *planner;
	struct trace_writer *writer;
	const struct call_observer *observer; /* or NULL */
	const time_limit_list *time_limits;
	VECTOR(struct site_state) states; /* by the planner's id */
	/* Relaxed: a word holds all that a worker needs, and an old one only leads to the general
	 * path. */
	VECTOR(_Atomic uint64_t) quick;		       /* likewise */
	VECTOR(struct site_count) counts[MAX_WORKERS]; /* likewise */
	VECTOR(struct traced_function) functions;      /* by the trace's id */
	struct map dropped;			       /* by the budget */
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

static inline uint64_t quick_site(const struct site_table *sites, uint32_t id)
{
	return atomic_load_explicit(&sites->quick.items[id], memory_order_relaxed);
}

/* While no worker reads them: makes room for the planner's sites, and for so many workers. */
void sites_grow(struct site_table *sites, unsigned workers);
void sites_free(struct site_table *sites);

/* After the general path has taken one of the site's records: lets runs take the next. */
void site_offer_to_runs(struct site_table *sites, uint32_t id);

/* These two are for between rounds. */
void site_drop(struct site_table *sites, uint32_t id);

/* How often it was entered so far, modulo 2^32. */
uint32_t site_calls(const struct site_table *sites, uint32_t id);

uint32_t function_of_site(struct site_table *sites, uint32_t id);

/* The same for a call that was announced by the watch `from`. */
uint32_t function_called_from(struct site_table *sites, uint32_t id, uint32_t from);

/* The values of a record as the trace keeps them. They last until the next call. */
struct bytes annotated_values(struct site_table *sites, struct value_modules modules, uint64_t word,
			      struct bytes payload);

/* The same in place. */
void annotate_values(struct site_table *sites, struct value_modules modules, uint64_t word,
		     uint8_t *payload, size_t size);
