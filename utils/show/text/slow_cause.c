/* Tells whom a slow call waited for, and names the call in which its time was really spent. */
#include "utils/show/text/slow_cause.h"

#include <inttypes.h>

#include "utils/show/analysis/critical_path.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/text/events.h"
#include "utils/show/text/samples.h"

enum {
	LONG_PART = 20,	      /* a wait or pause of a twentieth of the call is worth telling */
	SOLE_CAUSE = 5,	      /* less than a fifth explains little */
	MAX_TOLD_WAITS = 3,   /* the longest of them */
	HOPS_AT_EACH_END = 2, /* of a long chain */
	MAX_TOLD_FRAMES = 8,
	FRAMES_IN_PASSING = 2, /* of a task that only passed something on */
	MAX_RIVALS = 64,       /* tasks that are examined for using the CPUs */
};

struct inquiry {
	struct view *view;
	const struct wait_index *waits;
	const struct call *call;
	struct critical_path path;
	struct buffer line;
	const struct cause_listener *listener;
};

/* ---- Words ---- */

static void describe_calls(struct view *view, const struct time_node *node, struct buffer *text)
{
	describe_call(view, &node->call, text);
	if (node->calls > 1)
		buffer_printf(text, " [%s%s calls]",
			      view_arguments(view, &node->call) ? "the longest of " : "",
			      view_count(view, node->calls).text);
}

static void describe_wait(const struct view *view, const struct wait *wait, struct buffer *text)
{
	buffer_add_text(text, trace_text(view->trace, wait->reason));
	describe_peer(view->trace, wait->peer, text);
	describe_location(view->trace, wait->location, text);
	if (wake_cause_words(wait->cause))
		buffer_printf(text, ", woken by %s", wake_cause_words(wait->cause));
	if (join_doubt(wait->join))
		buffer_printf(text, "; not followed, since %s", join_doubt(wait->join));
}

/* With its process, if that is not the slow call's. */
static void describe_task(struct inquiry *inquiry, uint32_t task)
{
	struct trace *trace = inquiry->view->trace;

	buffer_add_text(&inquiry->line, task_label(trace, task).text);
	if (trace_task(trace, task)->info.process !=
	    trace_task(trace, inquiry->call->task)->info.process)
		buffer_printf(&inquiry->line, " of process %s", task_program(trace, task));
}

static void describe_idling(const struct view *view, const struct time_node *node,
			    struct buffer *text)
{
	if (node->state == STATE_ASSISTING) {
		buffer_add_text(text, "assisting the collector, to pay for its allocations");
		return;
	}
	if (node->state == STATE_RUNNABLE) {
		buffer_add_text(text, "runnable, waiting for a CPU");
		if (node->wait->hold == HOLD_KERNEL)
			buffer_add_text(text, " on a busy machine");
		if (node->wait->hold == HOLD_QUOTA)
			buffer_add_text(text, " since its cgroup's CPU quota was used up");
		return;
	}
	if (node->wait->hold == HOLD_TRACER) {
		buffer_add_text(text, "held by tracer");
		return;
	}
	buffer_add_text(text, "waiting: ");
	describe_wait(view, node->wait, text);
}

void describe_time_node(struct view *view, const struct time_node *node, struct buffer *text)
{
	if (!node->wait) {
		describe_calls(view, node, text);
		return;
	}
	describe_idling(view, node, text);
	if (node->calls > 1)
		buffer_printf(text, ", %s times", view_count(view, node->calls).text);
}

static void describe_state(const struct view *view, const struct time_node *node,
			   struct buffer *text)
{
	if (node->wait)
		describe_idling(view, node, text);
	else if (node->running >= node->total - node->total / 10)
		buffer_add_text(text, "running");
	else
		buffer_printf(text, "running for %s of it", brief_time(node->running).text);
}

static void print_line(struct inquiry *inquiry, int indent)
{
	output_printf(inquiry->view->out, "%*s%s\n", indent, "", buffer_text(&inquiry->line));
	inquiry->line.size = 0;
}

static void announce(const struct inquiry *inquiry, const struct call *call, bool is_verdict)
{
	if (inquiry->listener)
		inquiry->listener->line(inquiry->listener->context, call, is_verdict);
}

/* The call that a node is, or that a wait is in. */
static uint32_t call_at(const struct time_tree *tree, uint32_t node)
{
	return tree->nodes.items[node].wait ? tree->nodes.items[node].parent : node;
}

/* The same, but of the program's own code if there is any. */
static uint32_t own_call_at(const struct view *view, const struct time_tree *tree, uint32_t node)
{
	const struct time_node *nodes = tree->nodes.items;

	for (uint32_t own = call_at(tree, node); own; own = nodes[own].parent)
		if (!(trace_function(view->trace, nodes[own].subject)->flags & FUNCTION_LIBRARY))
			return own;
	return call_at(tree, node);
}

/* Innermost first, as a traceback reads. */
static void print_stack(struct inquiry *inquiry, const struct time_tree *tree, uint32_t node,
			size_t frames)
{
	const struct time_node *nodes = tree->nodes.items;

	for (size_t told = 0; node && told < frames; node = nodes[node].parent, told++) {
		buffer_add_text(&inquiry->line, told ? "from " : "in ");
		describe_calls(inquiry->view, &nodes[node], &inquiry->line);
		announce(inquiry, &nodes[node].call, false);
		print_line(inquiry, 8);
	}
}

/* Returns the heaviest node. */
static uint32_t grow_tree(struct time_tree *tree, struct trace *trace,
			  const stretch_list *stretches)
{
	time_tree_start(tree);
	time_tree_add(tree, trace, stretches, NULL);
	time_tree_finish(tree);
	return time_tree_heaviest(tree);
}

/* ---- The chain behind a wait ---- */

/* One that only passed something on is described over the whole wait, the last by its own part. */
static void print_hop(struct inquiry *inquiry, const struct hop *hop, bool is_last)
{
	static const char *const relations[] = {
		[HOP_WAKER] = "woken by",
		[HOP_AHEAD] = "in the queue behind",
		[HOP_SENDER] = "the data came from",
		[HOP_STARTER] = "started by",
	};
	struct view *view = inquiry->view;
	struct period period = hop->period;
	stretch_list stretches = { 0 };
	struct time_tree tree;

	if (!is_last)
		period.from = hop->since;
	period.from = MAX(period.from, trace_task(view->trace, period.task)->info.start);
	wait_index_split(inquiry->waits, period, &stretches);

	uint32_t node = grow_tree(&tree, view->trace, &stretches);

	buffer_printf(&inquiry->line, "%s ", relations[hop->kind]);
	describe_task(inquiry, period.task);
	buffer_printf(&inquiry->line, ", which spent %s ",
		      brief_time(tree.nodes.items[node].total).text);
	describe_state(view, &tree.nodes.items[node], &inquiry->line);
	print_line(inquiry, 4);
	if (is_last)
		print_stack(inquiry, &tree, call_at(&tree, node), MAX_TOLD_FRAMES);
	else
		print_stack(inquiry, &tree, own_call_at(view, &tree, node), FRAMES_IN_PASSING);
	time_tree_free(&tree);
	vector_free(&stretches);
}

static void print_chain(struct inquiry *inquiry, const struct stretch *blocked)
{
	const struct hop *hops = inquiry->path.hops.items;
	VECTOR(uint32_t) chain = { 0 };

	output_char(inquiry->view->out, '\n');
	buffer_printf(&inquiry->line,
		      "It waited %s: ", brief_time(blocked->to - blocked->from).text);
	describe_wait(inquiry->view, blocked->wait, &inquiry->line);
	print_line(inquiry, 2);
	for (uint32_t hop = critical_path_heaviest_hop(&inquiry->path, blocked->wait); hop;
	     hop = hops[hop].before)
		vector_push(&chain, hop);
	for (size_t left = chain.count; left--;) {
		if (left == chain.count - 1 - HOPS_AT_EACH_END && left > HOPS_AT_EACH_END) {
			buffer_printf(&inquiry->line, "... through %zu more ...",
				      left + 1 - HOPS_AT_EACH_END);
			print_line(inquiry, 4);
			left = HOPS_AT_EACH_END - 1;
		}
		print_hop(inquiry, &hops[chain.items[left]], !left);
	}
	vector_free(&chain);
}

static int compare_lengths(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return COMPARE(b->to - b->from, a->to - a->from);
}

static void print_long_waits(struct inquiry *inquiry)
{
	struct period period = inquiry->path.hops.items[0].period;
	stretch_list own = { 0 };
	size_t told = 0;

	wait_index_split(inquiry->waits, period, &own);
	stretches_drop_stalls(&own, period.task);
	vector_sort(&own, compare_lengths);
	vector_for_each(stretch, &own)
		if (stretch->state == STATE_BLOCKED &&
		    stretch->to - stretch->from >= call_duration(inquiry->call) / LONG_PART &&
		    told++ < MAX_TOLD_WAITS)
			print_chain(inquiry, stretch);
	vector_free(&own);
}

static void print_pauses(struct inquiry *inquiry)
{
	const struct call *call = inquiry->call;
	uint64_t paused = 0, longest = 0;
	uint32_t reason = 0;

	vector_for_each(pause, &inquiry->waits->pauses) {
		uint64_t time = overlap(call->start, call->end, pause->start, pause->end);

		paused += time;
		reason = time > longest ? pause->reason : reason;
		longest = MAX(longest, time);
	}
	if (paused <= (call->end - call->start) / LONG_PART)
		return;
	buffer_printf(&inquiry->line, "The world was stopped for %s of the call: %s",
		      brief_time(paused).text, trace_text(inquiry->view->trace, reason));
	print_line(inquiry, 2);
}

static void print_assists(struct inquiry *inquiry)
{
	uint64_t assisting = 0;

	vector_for_each(stretch, &inquiry->path.stretches)
		assisting += stretch->state == STATE_ASSISTING ? stretch->to - stretch->from : 0;
	if (assisting <= call_duration(inquiry->call) / LONG_PART)
		return;
	buffer_printf(&inquiry->line, "Assisting the collector took %s of the call",
		      brief_time(assisting).text);
	print_line(inquiry, 2);
}

/* The quota stops every thread, so it also lengthens waits that know nothing of it. */
static void print_throttling(struct inquiry *inquiry)
{
	const struct call *call = inquiry->call;
	uint64_t throttled = 0;

	vector_for_each(period, &inquiry->waits->throttled)
		throttled += overlap(call->start, call->end, period->from, period->to);
	if (throttled <= (call->end - call->start) / LONG_PART)
		return;
	buffer_printf(&inquiry->line,
		      "The cgroup's CPU quota stopped the process for %s of the call",
		      brief_time(throttled).text);
	print_line(inquiry, 2);
}

/* Takes them off the path, as they are out of the call's duration. */
static void print_own_stalls(struct inquiry *inquiry)
{
	if (!trace_corrects_times(inquiry->view->trace))
		return;

	uint64_t held = stretches_drop_stalls(&inquiry->path.stretches, inquiry->call->task);

	if (held <= call_duration(inquiry->call) / LONG_PART)
		return;
	buffer_printf(&inquiry->line,
		      "It was also held by tracer for %s, which is not counted above: the recorder "
		      "was behind, or had its CPU",
		      brief_time(held).text);
	print_line(inquiry, 2);
}

/* ---- The cause ---- */

/* When other tasks of the process ran during the call. Returns how many did. */
static size_t find_rivals(const struct inquiry *inquiry, uint32_t starved, stretch_list *running)
{
	struct trace *trace = inquiry->view->trace;
	const struct task_info *own = &trace_task(trace, starved)->info;
	stretch_list parts = { 0 };
	size_t rivals = 0;

	for (size_t id = 1; id <= trace_summary(trace)->tasks && rivals < MAX_RIVALS; id++) {
		const struct trace_task *task = trace_task(trace, id);
		size_t known = running->count;

		if (id == starved || task->missing || task->info.is_system ||
		    task->info.kind != own->kind || task->info.process != own->process)
			continue;
		parts.count = 0;
		wait_index_split(inquiry->waits,
				 (struct period){ MAX(inquiry->call->start, task->info.start),
						  MIN(inquiry->call->end, task->end),
						  (uint32_t)id },
				 &parts);
		vector_for_each(part, &parts)
			if (part->state == STATE_RUNNING || part->state == STATE_ASSISTING)
				vector_push(running, *part);
		rivals += running->count > known;
	}
	vector_free(&parts);
	return rivals;
}

static void print_rivals(struct inquiry *inquiry, const struct time_node *starved)
{
	stretch_list running = { 0 };
	struct time_tree tree;
	size_t rivals = find_rivals(inquiry, starved->wait->task, &running);
	uint32_t node = grow_tree(&tree, inquiry->view->trace, &running);
	uint64_t ran = tree.nodes.items[0].total;

	if (ran < starved->total / 2 && rivals < MAX_RIVALS) {
		buffer_add_text(&inquiry->line,
				"Little of the program ran meanwhile: the CPUs went to "
				"the runtime or to other processes");
		print_line(inquiry, 2);
	}
	if (ran > starved->total / 20 || rivals == MAX_RIVALS) {
		buffer_printf(&inquiry->line, "Meanwhile %s%zu other%s ran, for %s",
			      rivals == MAX_RIVALS ? "at least " : "", rivals, plural(rivals),
			      brief_time(tree.nodes.items[node].total).text);
		print_line(inquiry, 2);
		print_stack(inquiry, &tree, node, MAX_TOLD_FRAMES);
	}
	time_tree_free(&tree);
	vector_free(&running);
}

static void print_samples(struct view *view, const struct time_tree *tree, uint32_t node)
{
	struct sample_counts counts = { 0 };
	struct sample_profile samples = { 0 };

	time_tree_samples(tree, node, &counts);
	sample_profile_add(&samples, &counts, view->trace, view->names);
	sample_profile_finish(&samples);
	samples_print_shares(&samples, 4, view);
	sample_profile_free(&samples);
	sample_counts_free(&counts);
}

/* Returns whether it explains much. */
static bool print_culprit(struct inquiry *inquiry)
{
	struct view *view = inquiry->view;
	struct time_tree tree;
	uint32_t heaviest = grow_tree(&tree, view->trace, &inquiry->path.stretches);
	const struct time_node *node = &tree.nodes.items[heaviest];
	uint32_t culprit = own_call_at(view, &tree, heaviest);
	uint32_t task = node->wait ? node->wait->task : node->call.task;

	/* Probes in the tasks that it waited for made the call longer too. */
	uint64_t duration = MAX(tree.nodes.items[0].total, 1);
	bool is_sole = node->total >= duration / SOLE_CAUSE;

	buffer_printf(&inquiry->line, "Cause: %s%s (%.0f%%) ",
		      view_mark(view, is_mostly_correction(node->total, node->cost)),
		      brief_time(node->total).text, 100.0 * (double)node->total / (double)duration);
	buffer_add_text(&inquiry->line, culprit ? "in " : "outside traced functions");
	if (culprit)
		describe_calls(view, &tree.nodes.items[culprit], &inquiry->line);
	if (task) {
		buffer_add_text(&inquiry->line, ", ");
		describe_task(inquiry, task);
	}
	buffer_add_text(&inquiry->line, ", ");
	describe_state(view, node, &inquiry->line);
	announce(inquiry, &tree.nodes.items[culprit].call, true);
	output_style(view->out, STYLE_BOLD);
	print_line(inquiry, 2);
	output_style(view->out, STYLE_PLAIN);
	if (node->state == STATE_RUNNABLE && node->wait->hold != HOLD_QUOTA)
		print_rivals(inquiry, node);
	if (node->state == STATE_RUNNING && heaviest)
		print_samples(view, &tree, heaviest);
	if (!is_sole) {
		buffer_add_text(&inquiry->line, "That is only the largest of many small parts");
		print_line(inquiry, 2);
	}
	time_tree_free(&tree);
	return is_sole;
}

bool slow_print_cause(struct view *view, const struct wait_index *waits, const struct call *call,
		      const struct cause_listener *listener)
{
	struct inquiry inquiry = {
		.view = view, .waits = waits, .call = call, .listener = listener
	};

	critical_path_find(&inquiry.path, view->trace, waits, call);
	vector_for_each(hop, &inquiry.path.hops)
		if (listener && hop->kind != HOP_SELF &&
		    hop->own_time >= call_duration(call) / LONG_PART)
			listener->hop(listener->context, hop->period);
	print_long_waits(&inquiry);
	output_char(view->out, '\n');
	print_pauses(&inquiry);
	print_assists(&inquiry);
	print_throttling(&inquiry);
	print_own_stalls(&inquiry);

	bool has_sole_cause = print_culprit(&inquiry);

	critical_path_free(&inquiry.path);
	buffer_free(&inquiry.line);
	return has_sole_cause;
}
