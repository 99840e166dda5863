/* Merges the strands of a walk into a call tree. */
#include "utils/show/analysis/nested_tree.h"

#include "utils/program/go/runtime_names.h"
#include "utils/show/analysis/strands.h"
#include "utils/show/analysis/visit.h"

struct nesting {
	struct call_tree *tree;
	struct trace *trace;
	struct names *names;
	bool folds_initialisation;
	uint32_t initialiser; /* the task whose last own root call initialised a package, or 0 */
};

struct strand {
	uint32_t base, node;	  /* where it lies, and how far it has come */
	uint32_t nesting, anchor; /* the base of the deepest strand that is nested in full */
	enum strand_kind kind;
	bool is_folded;
	bool is_answered; /* its message, whose node then has the time until that */
	bool is_endless;  /* so its waits are for work, and no part of any */
};

static void *open_strand(void *context, void *parent_strand, const struct strand_start *start)
{
	struct nesting *nesting = context;
	const struct strand *parent = parent_strand;
	struct strand strand = { .base = parent ? parent->node : TREE_ROOT,
				 .nesting = parent ? parent->nesting + 1 : 0,
				 .kind = start->kind,
				 .is_answered = start->message &&
						start->message->answered > start->message->time,
				 .is_folded = parent && parent->is_folded };

	if (parent && strand.nesting > MAX_STRAND_NESTING)
		strand.base = start->kind == STRAND_SERVICE ? parent->node : parent->anchor;
	strand.anchor =
		parent && strand.nesting > MAX_STRAND_NESTING ? parent->anchor : strand.base;
	if (start->message && start->kind == STRAND_MESSAGE && !strand.is_folded) {
		uint64_t time = strand.is_answered ? start->message->answered - start->time : 0;

		strand.base =
			call_tree_child(nesting->tree, strand.base,
					NODE_IS_MESSAGE | start->message->peer % NODE_STARTS_TASK);
		call_tree_add_call(nesting->tree, strand.base,
				   &(struct call){ .start = start->time,
						   .end = start->time + time,
						   .total = time });
	}
	/* A goroutine that initialisation leaves behind is no part of it. */
	if (strand.is_folded && start->kind == STRAND_TASK)
		strand = (struct strand){ .kind = STRAND_TASK };
	strand.node = strand.base;
	return xmemdup(&strand, sizeof(strand));
}

/* A package's variables are set by a function that is hidden, but its library calls are not. */
static bool initialises(struct nesting *nesting, const struct step *step)
{
	const struct function_info *function = trace_function(nesting->trace, step->call.function);

	if (go_initialises_package(function->name))
		nesting->initialiser = step->task;
	else if (!(function->flags & FUNCTION_LIBRARY) && nesting->initialiser == step->task)
		nesting->initialiser = 0;
	return nesting->initialiser == step->task;
}

static void enter(struct nesting *nesting, struct strand *strand, const struct step *step)
{
	uint32_t function = names_representative(nesting->names, step->call.function);

	if (strand->is_folded)
		return;
	if (!step->depth) {
		strand->is_endless = step->call.exit == EXIT_OPEN &&
				     trace_task(nesting->trace, step->task)->info.goid != 1;
		strand->is_folded = nesting->folds_initialisation && strand->kind == STRAND_ROOT &&
				    initialises(nesting, step);
		function |= strand->kind == STRAND_TASK ? NODE_STARTS_TASK : 0;
	}
	strand->node = call_tree_child(nesting->tree, strand->node,
				       strand->is_folded ? NODE_IS_INITIALISATION : function);
}

static void leave(struct nesting *nesting, struct strand *strand, const struct step *step)
{
	struct call call = step->call;

	if (strand->is_folded && (step->depth || strand->kind != STRAND_ROOT))
		return;
	if (strand->is_folded) {
		call.self = call.total;
		call.self_idle = call.total_idle;
		call.self_cost = call.total_cost;
		call.self_allocated = call.total_allocated;
	}
	call_tree_add_call(nesting->tree, strand->node, &call);
	if (!step->depth && strand->kind == STRAND_SERVICE && !strand->is_answered)
		nesting->tree->nodes.items[strand->base].total += call.total;
	strand->node = nesting->tree->nodes.items[strand->node].parent;
}

static void take_step(void *context, void *given, struct step *step)
{
	struct nesting *nesting = context;
	struct strand *strand = given;
	const struct wait_info *wait = &step->event.wait;

	if (step->kind == STEP_ENTRY)
		enter(nesting, strand, step);
	else if (step->kind == STEP_EXIT)
		leave(nesting, strand, step);
	else if (step->depth && is_programs_wait(&step->event) && !strand->is_endless &&
		 !wait->unfinished && wait->cause != WAKE_TASK && wait->cause != WAKE_RUNTIME)
		nesting->tree->details.items[strand->node].outside_waits += wait->blocked;
}

static void close_strand(void *context UNUSED, void *strand)
{
	free(strand);
}

void nested_tree_build(struct call_tree *tree, struct trace *trace, struct names *names,
		       const struct joins *joins, bool folds_initialisation)
{
	struct nesting nesting = { tree, trace, names, folds_initialisation, 0 };
	struct strands *strands = strands_create(
		trace, joins,
		(struct strand_handler){ &nesting, open_strand, take_step, close_strand });
	struct trace_walk *walk =
		trace_walk_begin(trace, &(struct walk_options){ .hidden_events = true });

	call_tree_begin(tree);
	for (const struct step *step; (step = trace_walk_next(walk));)
		strands_take(strands, step);
	strands_free(strands);
	trace_walk_end(walk);
	call_tree_finish(tree);
}
