/*
 * Holds tracing to a share of the program's processor time, by turning off the probes that ran
 * most often. That takes one aligned write for each, which the kernel copies whole, so the program
 * need not stop. Under -F it has fewer calls chosen instead, so that those stay whole.
 */
#include "utils/recording/recorder/budget.h"

#include "utils/recording/process/tracee.h"

#define LOOK_INTERVAL (50 * NS_PER_MS)

/* Too little work has been seen to judge by. */
#define LEAST_PROCESSOR_TIME (10 * NS_PER_MS)

/* Scheduler notes cannot be turned off, but must not take all of the budget either. */
#define LEAST_SHARE_FOR_CALLS 0.25

/* Of the sums, at each look. */
#define KEPT_SHARE 0.9

/* What still costs so long after a call was chosen is no request, and no rate can save it. */
#define LONGEST_REQUEST NS_PER_SECOND

#define HINT_LEAST_COST (100 * NS_PER_MS)
#define HINT_LEAST_SHARE 0.25

/* A round with fewer records is mostly the recorder's fixed cost, which no budget can save. */
#define LEAST_RECORDS_TO_TIME 2048

struct hot_site {
	uint32_t id;
	double cost;
};

static int compare_hot_sites(const void *left, const void *right)
{
	const struct hot_site *a = left;
	const struct hot_site *b = right;

	return COMPARE(b->cost, a->cost);
}

static uint32_t site_served_by(const struct recording *recording, uint64_t word)
{
	const struct site *site = &recording->planner->sites.items[record_id(word)];

	return site->kind == SITE_TAIL_JUMP ? site->from : record_id(word);
}

/* False if none could be. A site that keeps some of its probes costs a little, but shows none. */
static bool turn_off_probes(struct recording *recording, const struct map *sites,
			    struct error *error)
{
	static const uint8_t off[] = PROBE_OFF_CODE;
	struct installer *installer = &recording->installer;
	struct tracee tracee;
	bool is_open = tracee_open(&tracee, (struct held_thread){ .pid = recording->pid }, error);
	bool has_failed = !is_open;
	size_t kept = 0;

	tracee.thread.restarts_waits = !(*vector_last(&installer->images))->go;
	vector_for_each(probe, &installer->live_probes) {
		bool is_wanted_off = !has_failed && record_kind(probe->word) != RECORD_NOTE &&
				     map_get(sites, site_served_by(recording, probe->word));

		if (is_wanted_off &&
		    !tracee.target.write_code(&tracee.target, probe->address, off, sizeof(off)))
			has_failed = true;
		if (!is_wanted_off || has_failed)
			installer->live_probes.items[kept++] = *probe;
	}
	if (is_open && has_failed)
		explain_refused_ptrace(recording->pid, error);
	tracee_close(&tracee);

	bool is_any_off = kept < installer->live_probes.count;

	installer->live_probes.count = kept;
	return is_any_off || !has_failed;
}

/* False if the process's code cannot be changed. */
static bool turn_off(struct recording *recording, const struct hot_site *sites, size_t count)
{
	struct map ids = { 0 };
	struct error error;

	for (size_t i = 0; i < count; i++)
		map_put(&ids, sites[i].id, 1);

	bool is_done = turn_off_probes(recording, &ids, &error);

	map_free(&ids);
	if (is_done)
		return true;
	/* A program that has just ended needs no budget. */
	if (status_number(recording->pid, "VmSize", 10))
		planner_add_caveat(recording->planner,
				   "--budget is not kept, since no probe could be turned off: %s",
				   error.message);
	return false;
}

static void drop(struct recording *recording, struct site_table *table,
		 const struct hot_site *sites, size_t count)
{
	struct buffer sentence = { 0 };

	buffer_printf(&sentence,
		      "after %.3f s, --budget stopped tracing these, whose time now counts as "
		      "their callers':",
		      (double)(recording->round_time - recording->start) / NS_PER_SECOND);
	for (size_t i = 0; i < count; i++) {
		const struct site *site = &recording->planner->sites.items[sites[i].id];
		const struct code_function *caller =
			binary_function_at(site->file->binary, site->address);

		site_drop(table, sites[i].id);
		buffer_printf(&sentence, "%s %s", i ? "," : "", callee_describe(site->callee).name);
		if (site->kind == SITE_LIBRARY_CALL && caller)
			buffer_printf(&sentence, " (a call in %s)",
				      binary_display_name(site->file->binary, caller->symbol));
	}
	trace_add_caveat(recording->writer, buffer_text(&sentence));
	recording->options->say("%s", buffer_text(&sentence));
	buffer_free(&sentence);
}

void budget_begin_round(struct budget *budget)
{
	budget->round_start = clock_time(CLOCK_PROCESS_CPUTIME_ID);
}

/* Returns the nanoseconds that the recorder spends on a record or a note. */
static double time_round(struct budget *budget, struct drain_counts counts)
{
	uint64_t read = counts.records + counts.notes;

	if (read - budget->read >= LEAST_RECORDS_TO_TIME) {
		budget->timed += read - budget->read;
		budget->timed_time += clock_time(CLOCK_PROCESS_CPUTIME_ID) - budget->round_start;
	}
	budget->read = read;
	return budget->timed ? (double)budget->timed_time / (double)budget->timed : 0;
}

typedef VECTOR(struct hot_site) hot_site_list;

/* Returns what all calls have cost since the last look, and lists the sites that may go. */
static double find_hot_sites(struct budget *budget, struct call_builder *builder,
			     double record_cost, hot_site_list *hot)
{
	const struct site_table *sites = builder_sites(builder);
	double all = 0;

	while (budget->calls.count < sites->states.count)
		vector_push(&budget->calls, 0);
	for (uint32_t id = 1; id < sites->states.count; id++) {
		const struct site_state *site = &sites->states.items[id];
		uint32_t calls = site_calls(sites, id) - budget->calls.items[id];

		if (!calls)
			continue;

		double cost =
			calls * (meter_cost_of_site(builder_meter(builder), id) + 2 * record_cost);

		all += cost;
		budget->calls.items[id] += calls;
		/* What is observed was asked for by name. */
		if (site->function && sites->planner->sites.items[id].callee->gate == GATE_INSIDE)
			vector_push(hot, (struct hot_site){ id, cost });
	}
	vector_sort(hot, compare_hot_sites);
	return all;
}

/* What has happened since the last look. */
struct look {
	uint64_t now, chosen, passed_over;
	double cost, allowed;
};

/* False if no choice among calls can keep the budget. */
static bool set_share(struct budget_sampling *sampling, struct recording *recording,
		      struct look look)
{
	uint64_t chosen = look.chosen - sampling->chosen;
	uint64_t requests = chosen + look.passed_over - sampling->passed_over;
	double fading = chosen ? KEPT_SHARE : 1;

	sampling->chosen = look.chosen;
	sampling->passed_over = look.passed_over;
	sampling->last_request = chosen ? look.now : sampling->last_request;
	sampling->allowed = sampling->allowed * KEPT_SHARE + look.allowed;
	sampling->requests = sampling->requests * KEPT_SHARE + (double)requests;
	sampling->cost = sampling->cost * fading + look.cost;
	sampling->traced_requests = sampling->traced_requests * fading + (double)chosen;
	if (sampling->allowed > 0 && sampling->cost > 0 && sampling->traced_requests > 0 &&
	    sampling->requests > 0) {
		double share = sampling->allowed * sampling->traced_requests / sampling->cost /
			       sampling->requests;

		recording->channel.session->sample_share = (uint64_t)MAX(
			MIN(share * SAMPLE_ALL, (double)recording->options->plan.choice.share), 1);
	}
	if (sampling->last_request && look.now < sampling->last_request + LONGEST_REQUEST)
		return true;
	/* Functions are about to be dropped, and requests will then cost less. */
	if (look.cost > look.allowed)
		sampling->cost = look.allowed;
	return false;
}

void budget_enforce(struct budget *budget, struct recording *recording,
		    struct call_builder *builder, struct drain_counts counts, uint64_t chosen,
		    uint64_t now)
{
	struct site_table *sites = builder_sites(builder);
	struct probe_meter *meter = builder_meter(builder);
	double record_cost = time_round(budget, counts);
	hot_site_list hot = { 0 };
	clockid_t clock = 0;
	size_t dropped = 0;

	if (now < budget->due || clock_getcpuclockid(recording->pid, &clock) != 0)
		return;

	uint64_t processor_time = clock_time(clock);
	double allowed =
		recording->options->budget * (double)(processor_time - budget->processor_time);
	bool is_first_look = !budget->due;

	budget->due = now + LOOK_INTERVAL;
	if (!is_first_look && processor_time < budget->processor_time + LEAST_PROCESSOR_TIME)
		return;
	meter_update(meter);

	double cost = find_hot_sites(budget, builder, record_cost, &hot);
	double cost_of_notes = (double)(counts.notes - budget->notes_read) *
			       (meter->kind_costs[PROBE_HOOK] + record_cost);

	allowed = MAX(allowed - cost_of_notes, allowed * LEAST_SHARE_FOR_CALLS);
	budget->processor_time = processor_time;
	budget->notes_read = counts.notes;
	if (recording->options->plan.choice.may_pass_over &&
	    set_share(&budget->sampling, recording,
		      (struct look){ now, chosen, counts.passed_over, cost,
				     is_first_look ? 0 : allowed }))
		hot.count = 0;
	for (; !is_first_look && dropped < hot.count && cost > allowed; dropped++)
		cost -= hot.items[dropped].cost;
	if (dropped && turn_off(recording, hot.items, dropped)) {
		drop(recording, sites, hot.items, dropped);
		builder_give_up_dropped_calls(builder);
	} else if (dropped) {
		budget->due = UINT64_MAX;
	}
	vector_free(&hot);
}

void budget_free(struct budget *budget)
{
	vector_free(&budget->calls);
}

void budget_hint(const struct recording *recording, struct call_builder *builder,
		 uint64_t processor_time)
{
	const struct site_table *sites = builder_sites(builder);
	uint64_t calls = 0;
	uint32_t hottest = 0;
	double cost = 0;

	meter_update(builder_meter(builder));
	for (uint32_t id = 1; id < sites->states.count; id++) {
		uint32_t own = site_calls(sites, id);

		calls += own;
		cost += own * meter_cost_of_site(builder_meter(builder), id);
		if (own > site_calls(sites, hottest))
			hottest = id;
	}
	if (cost < HINT_LEAST_COST || cost < (double)processor_time * HINT_LEAST_SHARE)
		return;
	recording->options->say(
		"tracing %llu calls took much of the program's time, most of all in %s; "
		"leave hot functions out with -U, or let --budget 5%% choose",
		(unsigned long long)calls,
		callee_describe(recording->planner->sites.items[hottest].callee).name);
}
