/* Prints calls totalled by function. */
#include "utils/show/text/report.h"

#include <math.h>

#include "utils/show/analysis/visit.h"
#include "utils/show/text/report_diff.h"
#include "utils/show/text/samples.h"

/* Runs of columns that total time and self time both have. */
enum {
	OF_TIME,
	OF_AVERAGE,
	OF_MIN,
	OF_MAX,
	OF_DEVIATION,
	TIME_COLUMNS
};
enum {
	OF_RUNNING,
	OF_WAITING,
	OF_RUNNABLE,
	STATE_COLUMNS
};

enum {
	TOTAL,
	SELF = TOTAL + TIME_COLUMNS,
	CALLS = SELF + TIME_COLUMNS,
	SIZE,
	TOTAL_STATES,
	SELF_STATES = TOTAL_STATES + STATE_COLUMNS,
	P50 = SELF_STATES + STATE_COLUMNS,
	P90,
	P99,
	LONGEST,
	UNWOUND,
	OPEN,
	OVERHEAD,
	SELF_OVERHEAD,
	ALLOCATED,
	OBJECTS,
	SELF_ALLOCATED,
	SELF_OBJECTS,
	NAME,
};

static const struct column columns[] = {
	[TOTAL] = { "total", "Total time", "total", UNIT_TIME },
	{ "total-avg", "Total avg", "total_avg", UNIT_TIME },
	{ "total-min", "Total min", "total_min", UNIT_TIME },
	{ "total-max", "Total max", "total_max", UNIT_TIME },
	{ "total-stdv", "Total stdv", "total_stdv", UNIT_PERCENT },
	[SELF] = { "self", "Self time", "self", UNIT_TIME },
	{ "self-avg", "Self avg", "self_avg", UNIT_TIME },
	{ "self-min", "Self min", "self_min", UNIT_TIME },
	{ "self-max", "Self max", "self_max", UNIT_TIME },
	{ "self-stdv", "Self stdv", "self_stdv", UNIT_PERCENT },
	[CALLS] = { "call", "Calls", "calls", UNIT_COUNT },
	[SIZE] = { "size", "Size", "size", UNIT_COUNT },
	[TOTAL_STATES] = { "running", "Running", "running", UNIT_TIME },
	{ "waiting", "Waiting", "waiting", UNIT_TIME },
	{ "runnable", "Runnable", "runnable", UNIT_TIME },
	[SELF_STATES] = { "self-running", "Self run", "self_running", UNIT_TIME },
	{ "self-waiting", "Self wait", "self_waiting", UNIT_TIME },
	{ "self-runnable", "Self ready", "self_runnable", UNIT_TIME },
	[P50] = { "p50", "p50", "p50", UNIT_TIME },
	[P90] = { "p90", "p90", "p90", UNIT_TIME },
	[P99] = { "p99", "p99", "p99", UNIT_TIME },
	[LONGEST] = { "max", "Max", "max", UNIT_TIME },
	[UNWOUND] = { "unwound", "Unwound", "unwound", UNIT_COUNT },
	[OPEN] = { "open", "Open", "open", UNIT_COUNT },
	[OVERHEAD] = { "overhead", "Overhead", "overhead", UNIT_TIME },
	{ "self-overhead", "Self overh", "self_overhead", UNIT_TIME },
	[ALLOCATED] = { "alloc", "Allocated", "alloc", UNIT_BYTES },
	{ "objects", "Objects", "objects", UNIT_COUNT },
	{ "self-alloc", "Self alloc", "self_alloc", UNIT_BYTES },
	{ "self-objects", "Self objs", "self_objects", UNIT_COUNT },
	[NAME] = { "func", "Function", "name", UNIT_NAME },
};

#define RUN_OF(first, count) ((FIELD_BIT(count) - 1) << (first))
#define ALL_FIELDS RUN_OF(0, NAME)
#define OVERHEAD_FIELDS RUN_OF(OVERHEAD, 2)
#define ALLOCATION_FIELDS RUN_OF(ALLOCATED, 4)
#define STATE_FIELDS RUN_OF(TOTAL_STATES, 2 * STATE_COLUMNS)
#define SPREAD_FIELDS                                                                              \
	(RUN_OF(P50, 3) | FIELD_BIT(TOTAL + OF_DEVIATION) | FIELD_BIT(SELF + OF_DEVIATION))

/* Below this a terminal has no room for names beside the percentiles. */
enum {
	WIDE_TERMINAL = 140
};

static void measure_time(uint64_t *values, uint64_t *states, const struct time_stats *stats,
			 uint64_t calls)
{
	values[OF_TIME] = stats->time;
	states[OF_RUNNING] = running_time(stats->time, stats->idle);
	states[OF_WAITING] = stats->idle.waiting;
	states[OF_RUNNABLE] = stats->idle.runnable;
	if (!calls || !stats->sum)
		return;

	double mean = (double)stats->sum / (double)calls;
	double variance = stats->squares / (double)calls - mean * mean;

	values[OF_AVERAGE] = stats->sum / calls;
	values[OF_MIN] = stats->min;
	values[OF_MAX] = stats->max;
	values[OF_DEVIATION] = variance > 0 ? (uint64_t)llround(10000 * sqrt(variance) / mean) : 0;
}

/* `run` and `states` are the first columns of the total time, or of the self time. */
static field_set uncertain_fields(const struct time_stats *stats, size_t run, size_t states)
{
	field_set fields = RUN_OF(run, OF_DEVIATION) | (run == TOTAL ? RUN_OF(P50, 4) : 0);

	if (!is_mostly_correction(running_time(stats->time, stats->idle), stats->cost))
		return 0;
	return FIELD_BIT(states + OF_RUNNING) |
	       (is_mostly_correction(stats->time, stats->cost) ? fields : 0);
}

static void fill_table(struct table *table, const struct profile *profile)
{
	table_reserve(table, profile->rows.count);
	vector_for_each(row, &profile->rows) {
		const struct call_stats *stats = &row->stats;
		uint64_t *values = table_add_row(table, row->name, row->function);

		measure_time(values + TOTAL, values + TOTAL_STATES, &stats->total, stats->calls);
		measure_time(values + SELF, values + SELF_STATES, &stats->self, stats->calls);
		values[CALLS] = stats->calls;
		values[SIZE] = row->function->size;
		values[P50] = histogram_percentile(&stats->durations, 500);
		values[P90] = histogram_percentile(&stats->durations, 900);
		values[P99] = histogram_percentile(&stats->durations, 990);
		values[LONGEST] = values[TOTAL + OF_MAX];
		values[UNWOUND] = stats->unwound;
		values[OPEN] = stats->open;
		values[OVERHEAD] = stats->total.cost;
		values[SELF_OVERHEAD] = stats->self.cost;
		values[ALLOCATED] = stats->total.allocated.bytes;
		values[OBJECTS] = stats->total.allocated.objects;
		values[SELF_ALLOCATED] = stats->self.allocated.bytes;
		values[SELF_OBJECTS] = stats->self.allocated.objects;
		table->rows[table->row_count - 1].uncertain =
			uncertain_fields(&stats->total, TOTAL, TOTAL_STATES) |
			uncertain_fields(&stats->self, SELF, SELF_STATES);
	}
}

/* What decides the default columns and order. */
struct circumstances {
	bool is_go, is_untimed, is_corrected, has_waits, is_diff, is_narrow;
	bool has_allocations, lacks_allocations; /* of some of the traces */
};

static size_t averaged_run(const struct report_options *options)
{
	return options->average == AVERAGE_SELF ? SELF : TOTAL;
}

static field_set default_fields(const struct report_options *options, struct circumstances given)
{
	field_set fields = FIELD_BIT(TOTAL) | FIELD_BIT(SELF) | FIELD_BIT(CALLS);

	if (options->average)
		return RUN_OF(averaged_run(options) + OF_AVERAGE, 3);
	if (options->format != TABLE_TEXT && !options->fields)
		return ALL_FIELDS;
	if (given.is_untimed)
		return FIELD_BIT(CALLS) | ALLOCATION_FIELDS;
	if (!given.is_go || given.is_diff)
		return fields | (given.is_go ? ALLOCATION_FIELDS : 0);
	fields |= ALLOCATION_FIELDS;
	if (given.has_waits)
		fields |= RUN_OF(TOTAL_STATES, STATE_COLUMNS);
	if (!given.is_narrow && (!given.has_allocations || options->measures_all))
		fields |= FIELD_BIT(P50) | FIELD_BIT(P99) | FIELD_BIT(LONGEST);
	return fields;
}

/* A bare avg, min, max or stdv is of the time that is being averaged. */
static bool set_sort_keys(struct table *table, const char *keys,
			  const struct report_options *options, struct error *error)
{
	static const char *const bare[] = { "avg", "min", "max", "stdv" };
	struct buffer spelled = { 0 };

	for (const char *key = keys; *key;) {
		size_t length = strcspn(key, ",");

		for (size_t i = 0; i < COUNT_OF(bare); i++)
			if (strlen(bare[i]) == length && !strncmp(key, bare[i], length))
				buffer_printf(&spelled, "%s-", columns[averaged_run(options)].name);
		length += key[length] == ',';
		buffer_add(&spelled, key, length);
		key += length;
	}

	bool ok = table_set_sort_keys(table, buffer_text(&spelled), error);

	buffer_free(&spelled);
	return ok;
}

static bool lay_out(struct table *table, const struct report_options *options,
		    struct circumstances given, struct error *error)
{
	const char *keys = "total,call";

	*table = (struct table){ .columns = columns, .column_count = COUNT_OF(columns) };
	table->shown = default_fields(options, given);
	if (!given.has_waits)
		table->unknown |= STATE_FIELDS;
	if (given.is_untimed)
		table->unknown |=
			table_columns_in(table, UNIT_TIME) | table_columns_in(table, UNIT_PERCENT);
	if (!fields_parse(table_fields(table), options->fields, &table->shown, error))
		return false;
	/* Scripts count columns, so these come only by name, or where fields have keys. */
	if (options->format != TABLE_JSON &&
	    !(options->fields && strstr(options->fields, "overhead")))
		table->shown &= ~OVERHEAD_FIELDS;
	if (!given.is_corrected)
		table->unknown |= OVERHEAD_FIELDS;
	if (!given.has_allocations || given.lacks_allocations)
		table->shown &= ~ALLOCATION_FIELDS;
	if (given.lacks_allocations &&
	    (fields_name_allocations(options->fields) || fields_name_allocations(options->sort)))
		return refuse_missing_allocations(error);
	if (given.is_untimed)
		keys = "call";
	else if (options->average)
		keys = "avg";
	else if (given.is_go && !given.is_diff && (table->shown & FIELD_BIT(TOTAL_STATES)))
		keys = "running,total";
	return set_sort_keys(table, options->sort ? options->sort : keys, options, error);
}

static bool needs_spread(const struct table *table)
{
	field_set used = table->shown;

	for (size_t i = 0; i < table->sort_key_count; i++)
		used |= FIELD_BIT(table->sort_keys[i]);
	return used & SPREAD_FIELDS;
}

static void consider_trace(struct circumstances *given, const struct view *view)
{
	given->is_go |= trace_summary(view->trace)->has_goroutines;
	given->is_corrected |= trace_corrects_times(view->trace);
	*(has_allocations(view->trace) ? &given->has_allocations : &given->lacks_allocations) =
		true;
	given->is_untimed |= trace_summary(view->trace)->untimed;
}

static void print_difference(struct view *const *views, size_t count, struct view *other,
			     struct table *base, const struct diff_policy *policy,
			     const char *by_value)
{
	struct profile profile = { .wants_spread = needs_spread(base), .by_value = by_value };
	struct table table = { .columns = columns, .column_count = COUNT_OF(columns) };

	profile_add_trace(&profile, other->trace, other->names);
	if (!profile.has_waits)
		base->unknown |= STATE_FIELDS;
	fill_table(&table, &profile);
	report_diff_print_sources(views, count, other);
	report_diff_print(base, &table, policy, other);
	table_free(&table);
	profile_free(&profile);
}

bool report_table_build(struct table *table, struct profile *profile, struct view *const *views,
			size_t count, const struct view *other,
			const struct report_options *options, struct error *error)
{
	unsigned width = views[0]->out->width;
	struct circumstances given = { .is_diff = other,
				       .is_narrow = width && width < WIDE_TERMINAL };

	for (size_t i = 0; i < count; i++)
		consider_trace(&given, views[i]);
	if (other)
		consider_trace(&given, other);
	/* Once to refuse bad options before the long part, and again when the waits are known. */
	if (!lay_out(table, options, given, error))
		return false;
	*profile = (struct profile){ .by_value = options->by_value,
				     .wants_spread = options->measures_all || needs_spread(table) };
	for (size_t i = 0; i < count; i++)
		profile_add_trace(profile, views[i]->trace, views[i]->names);
	sample_profile_finish(&profile->samples);
	given.has_waits = profile->has_waits;
	lay_out(table, options, given, error);
	fill_table(table, profile);
	table_sort(table);
	return true;
}

bool report_check_options(const struct report_options *options, struct error *error)
{
	struct table table;

	return lay_out(&table, options, (struct circumstances){ 0 }, error);
}

bool report_functions(struct view *const *views, size_t count, struct view *other,
		      const struct report_options *options, struct error *error)
{
	struct profile profile;
	struct diff_policy policy;
	struct table table;

	if (!diff_policy_parse(&policy, options->diff_policy, options->sort_column, error) ||
	    !report_table_build(&table, &profile, views, count, other, options, error))
		return false;
	if (other)
		print_difference(views, count, other, &table, &policy, options->by_value);
	else if (options->by_sample)
		samples_print_split(&profile, options->format, views[0]);
	else
		table_print(&table, options->format, views[0]);
	if (!other && !options->by_sample && options->format == TABLE_TEXT && !options->fields &&
	    !options->average && trace_summary(views[0]->trace)->has_goroutines)
		samples_print_unseen(&profile, views[0]);
	for (size_t i = 0; i < count && (table.shown & ~table.unknown & STATE_FIELDS); i++)
		view_note_and_free(views[i], describe_unseen_switches(views[i]->trace));
	views[0]->came_out_empty = !other && !table.row_count;
	table_free(&table);
	profile_free(&profile);
	return true;
}
