/* Works out what probes cost: by samples where there are any, and else by the records' own gaps. */
#include "utils/recording/calls/probe_meter.h"

#include <math.h>

#define CALIBRATION_READS 256
#define CALIBRATION_ROUNDS 5

/* With fewer, the average of a probe's gaps is not used. */
#define LEAST_GAPS 256

/* Even the least function does something between its probes. */
#define PROBES_SHARE_OF_LEAST_GAP 0.94

static const struct {
	double clock_reads; /* what it takes in a tight loop, as so many readings of the clock */
	double most;	    /* times that; a larger least gap is taken to hold work */
	double samples;	    /* that a function needs before its own cost outweighs its kind's */
} kinds[PROBE_KINDS] = {
	[PROBE_PLAIN] = { 1.5, 2, 25 },
	[PROBE_REGISTERS] = { 2, 2, 25 },
	[PROBE_CAPTURE] = { 5, 4, 2 },
	[PROBE_HOOK] = { 3, 0, 0 },
};

/* Likewise, before a kind's samples outweigh its calibration. */
#define SAMPLES_FOR_A_KIND 3

/* A function may have done this many samples' worth of work that none of them happened to hit. */
#define UNSEEN_WORK 2

/* More excess than this is a call's own work, where samples would not have shown that. */
#define LONGEST_UNSAMPLED_EXCESS (50 * NS_PER_US)

static double measure_clock(const struct timeline *timeline)
{
	uint64_t least = UINT64_MAX;

	for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
		uint64_t start = monotonic_time();

		for (int i = 0; i < CALIBRATION_READS; i++)
			timeline_stamp_as_probes_do(timeline);
		least = MIN(least, monotonic_time() - start);
	}
	return (double)least / CALIBRATION_READS;
}

void meter_start(struct probe_meter *meter, struct site_table *sites,
		 const struct timeline *timeline, bool is_timed)
{
	*meter = (struct probe_meter){ .tallies.sites = sites,
				       .clock_cost = fmax(measure_clock(timeline), 1),
				       .is_timed = is_timed };
}

/* What was expected counts as much as so many samples would. */
static double blend(double expected, double samples, uint64_t sampled, uint64_t probes)
{
	return ((double)sampled + samples) / ((double)probes / SAMPLE_PERIOD + samples / expected);
}

/* 0 if it is not known. */
static double average_gap(const struct probe_tally *side)
{
	return side->gaps < LEAST_GAPS ? 0 : (double)side->gap_time / (double)side->gaps;
}

/*
 * Where a gap is nearly all probe, the little that is left would drown in the chance of how many
 * samples it gets. Its length is then a better guide to its part of them. Otherwise this is 0.
 */
static double probe_part_of_gap(const struct probe_tally *side)
{
	const uint64_t least_samples = 30;

	if (side->in_probe < least_samples || side->in_probe < 4 * side->in_program)
		return 0;
	return average_gap(side) * (double)side->in_probe /
	       (double)(side->in_probe + side->in_program);
}

struct kind_tally {
	uint64_t probes, sampled;
	double least_gap;
	double dense_probes, dense_samples,
		dense_time; /* of those whose gaps are nearly all probe */
};

static void add_to_kind(struct kind_tally *all, const struct probe_tally *side, uint64_t calls)
{
	struct kind_tally *kind = &all[side->kind];
	double gap = average_gap(side);

	kind->probes += calls;
	kind->sampled += side->in_probe;
	if (gap >= 1 && (!kind->least_gap || gap < kind->least_gap))
		kind->least_gap = gap;
	if (probe_part_of_gap(side) > 0) {
		kind->dense_probes += (double)calls;
		kind->dense_samples += (double)side->in_probe;
		kind->dense_time += probe_part_of_gap(side) * (double)calls;
	}
}

static void update_kinds(struct probe_meter *meter, struct kind_tally all[PROBE_KINDS])
{
	const struct probe_tallies *tallies = &meter->tallies;

	all[PROBE_PLAIN].sampled = tallies->in_other_probes;
	all[PROBE_PLAIN].probes = tallies->sites->watch_records;
	all[PROBE_HOOK].sampled = tallies->in_hooks;
	all[PROBE_HOOK].probes = tallies->hooks;
	vector_for_each(function, &tallies->functions) {
		add_to_kind(all, &function->entry, function->calls);
		add_to_kind(all, &function->exit, function->calls);
	}
	for (size_t kind = 0; kind < PROBE_KINDS; kind++) {
		double cost = (kinds[kind].clock_reads - !meter->is_timed) * meter->clock_cost;

		if (all[kind].least_gap && all[kind].least_gap < cost * kinds[kind].most)
			cost = all[kind].least_gap * PROBES_SHARE_OF_LEAST_GAP;
		if (meter->is_sampled)
			cost = blend(cost, SAMPLES_FOR_A_KIND, all[kind].sampled, all[kind].probes);
		meter->kind_costs[kind] = cost;
		meter->kind_counts[kind] = all[kind].probes;
	}
}

static uint32_t picoseconds(double nanoseconds)
{
	return (uint32_t)fmin(nanoseconds * PS_PER_NS, INT32_MAX);
}

static double cost_of(const struct probe_meter *meter, const struct kind_tally *all,
		      const struct probe_tally *side, uint64_t calls)
{
	const struct kind_tally *kind = &all[side->kind];
	double usual = meter->kind_costs[side->kind];

	/* Samples also see what gaps do not, such as a change of chunk, which may fall to any
	 * probe. */
	if (probe_part_of_gap(side) > 0 && kind->dense_probes > 0)
		return fmax(probe_part_of_gap(side) +
				    (kind->dense_samples * SAMPLE_PERIOD - kind->dense_time) /
					    kind->dense_probes,
			    1);
	return meter->is_sampled ? blend(usual, kinds[side->kind].samples, side->in_probe, calls)
				 : usual;
}

/* What its quick calls fall short of their cost, as a share of its slow calls' excess. */
static uint32_t excess_share(const struct probe_meter *meter, const struct function_tally *function,
			     double cost)
{
	const struct probe_tallies *tallies = &meter->tallies;
	double scale = (double)tallies->records / (double)MAX(tallies->records_seen, 1);
	double unpaid = 0, excess = 0;

	for (size_t i = 0; function->gap_classes && i < GAP_CLASSES; i++) {
		const struct gap_class *class = &function->gap_classes[i];
		double left = ((double)class->time - cost * (double)class->gaps) * scale;

		*(left < 0 ? &unpaid : &excess) += fabs(left);
	}

	double work = meter->is_sampled ? (double)function->sampled_calls * SAMPLE_PERIOD
					: fmax(excess - unpaid, 0);

	return (uint32_t)(WHOLE_SHARE * unpaid / (unpaid + work + UNSEEN_WORK * SAMPLE_PERIOD));
}

void meter_update(struct probe_meter *meter)
{
	struct kind_tally all[PROBE_KINDS] = { 0 };

	tallies_count_calls(&meter->tallies);
	update_kinds(meter, all);

	double plain = meter->kind_costs[PROBE_PLAIN];
	double spent = 2 * plain, calls = 1;

	vector_for_each(function, &meter->tallies.functions) {
		double entry = cost_of(meter, all, &function->entry, function->calls);
		double exit = cost_of(meter, all, &function->exit, function->calls);

		function->cost = (struct call_cost){ picoseconds(entry), picoseconds(exit),
						     excess_share(meter, function, entry) };
		calls += (double)function->calls;
		spent += (double)function->calls * (entry + exit);
	}
	meter->usual = (struct usual_costs){
		.call = { picoseconds(plain), picoseconds(plain), 0 },
		.hidden_call = picoseconds(spent / calls),
		.hook = picoseconds(meter->kind_costs[PROBE_HOOK]),
		.longest_excess = meter->is_sampled && meter->samples_kernel
					  ? 2 * SAMPLE_PERIOD
					  : LONGEST_UNSAMPLED_EXCESS,
	};
}

static bool differs(uint32_t a, uint32_t b, uint32_t allowed)
{
	return MAX(a, b) - MIN(a, b) > allowed;
}

static bool call_differs(struct call_cost a, struct call_cost b, uint32_t tolerance)
{
	return differs(a.after_entry, b.after_entry, a.after_entry / tolerance) ||
	       differs(a.after_exit, b.after_exit, a.after_exit / tolerance) ||
	       differs(a.excess_share, b.excess_share, WHOLE_SHARE / tolerance);
}

static void state_cost(struct probe_meter *meter, uint32_t id, struct call_cost cost,
		       struct call_cost *stated, uint32_t tolerance)
{
	if (!call_differs(cost, stated->after_entry ? *stated : meter->stated.call, tolerance))
		return;
	*stated = cost;
	trace_add_attachment(meter->tallies.sites->writer, ATTACHMENT_COST, id,
			     (struct bytes){ (const uint8_t *)stated, sizeof(*stated) });
}

void meter_state_costs(struct probe_meter *meter, uint32_t tolerance)
{
	struct trace_writer *writer = meter->tallies.sites->writer;
	const struct usual_costs *usual = &meter->usual;
	struct usual_costs *stated = &meter->stated;

	if (!meter->is_timed)
		return;
	meter_update(meter);
	if (call_differs(usual->call, stated->call, tolerance) ||
	    differs(usual->hidden_call, stated->hidden_call, usual->hidden_call / tolerance) ||
	    differs(usual->hook, stated->hook, usual->hook / tolerance)) {
		*stated = *usual;
		trace_add_attachment(writer, ATTACHMENT_COST, 0,
				     (struct bytes){ (const uint8_t *)stated, sizeof(*stated) });
	}
	for (size_t id = 1; id < meter->tallies.functions.count; id++) {
		struct function_tally *function = &meter->tallies.functions.items[id];

		if (function->calls)
			state_cost(meter, (uint32_t)id, function->cost, &function->stated,
				   tolerance);
	}
	vector_for_each(way, &meter->tallies.sites->inlined_ways) {
		struct call_cost cost = way->plain_id < meter->tallies.functions.count
						? meter->tallies.functions.items[way->plain_id].cost
						: usual->call;

		state_cost(meter, way->id, cost, &way->stated, tolerance);
	}
}

double meter_cost_of_site(const struct probe_meter *meter, uint32_t site)
{
	const struct probe_tallies *tallies = &meter->tallies;
	const struct callee *callee = tallies->sites->planner->sites.items[site].callee;
	struct call_cost cost = callee && callee->trace_id < tallies->functions.count
					? tallies->functions.items[callee->trace_id].cost
					: meter->usual.call;

	return (double)(cost.after_entry + cost.after_exit) / PS_PER_NS;
}
