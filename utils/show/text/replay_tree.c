/* Spells the lines in the order of time, and has a spool put them in the order of the tree. */
#include "utils/show/text/replay_tree.h"

#include "utils/show/analysis/strands.h"
#include "utils/show/text/events.h"
#include "utils/show/text/spool.h"

struct tree {
	struct view *view;
	struct replay *replay;
	struct trace_walk *walk;
	struct spool *spool;
	struct output side; /* takes each line first */
	struct buffer lines;
	bool shows_all_events, is_flattened, waits_for_network;
};

struct strand {
	struct spool_place *place;
	inlined_stack inlined;
	const char *prefix; /* of its outermost calls */
	uint32_t task, nesting;
	uint32_t indent, depth; /* the levels above it, and those that are open in it */
};

static struct replay_place place_of(const struct tree *tree, struct strand *strand)
{
	return (struct replay_place){ tree->walk, &strand->inlined, NULL };
}

static void pass_on_lines(struct tree *tree, struct spool_place *place)
{
	output_flush(&tree->side);
	spool_add(tree->spool, place, buffer_bytes(&tree->lines));
	tree->lines.size = 0;
}

static void print_message(struct tree *tree, struct strand *strand, const struct message *message)
{
	struct trace *trace = tree->view->trace;
	struct buffer text = { 0 };

	buffer_printf(&text, "-> %s", trace_text(trace, message->peer));
	if (message->process)
		buffer_printf(&text, ", process %s",
			      file_base_name(trace_process(trace, message->process)->executable));
	if (join_doubt(message->state))
		buffer_printf(&text, "; not followed, since %s", join_doubt(message->state));
	replay_print_line(tree->replay, place_of(tree, strand),
			  &(struct step){ .task = message->task,
					  .tid = trace_task(trace, message->task)->info.tid,
					  .depth = strand->indent,
					  .time = message->time },
			  buffer_text(&text));
	pass_on_lines(tree, strand->place);
	strand->depth = 1;
	buffer_free(&text);
}

static void *open_strand(void *context, void *parent_strand, const struct strand_start *start)
{
	struct tree *tree = context;
	const struct strand *parent = parent_strand;
	struct strand *strand = xcalloc(1, sizeof(*strand));

	strand->place = spool_open(tree->spool, parent ? parent->place : NULL);
	strand->task = start->task;
	if (parent) {
		strand->nesting = parent->nesting + 1;
		strand->indent = parent->indent;
	}
	if (parent && strand->nesting <= MAX_STRAND_NESTING)
		strand->indent += parent->depth + (uint32_t)parent->inlined.count;
	tree->is_flattened |= strand->nesting > MAX_STRAND_NESTING;
	if (start->kind == STRAND_TASK) {
		const struct task_info *info = &trace_task(tree->view->trace, start->task)->info;

		strand->prefix = info->kind != TASK_GOROUTINE ? "start "
				 : info->is_from_timer	      ? "timer: go "
							      : "go ";
	}
	if (start->kind == STRAND_MESSAGE)
		print_message(tree, strand, start->message);
	tree->view->came_out_empty = false;
	return strand;
}

static void print_step(void *context, void *given, struct step *step)
{
	struct tree *tree = context;
	struct strand *strand = given;
	struct replay_place place = place_of(tree, strand);

	if (step->kind == STEP_EVENT && event_is_clutter(tree->view, step, tree->shows_all_events))
		return;
	tree->waits_for_network |= step->kind == STEP_EVENT && step->event.kind == EVENT_WAIT &&
				   step->event.wait.cause == WAKE_NETWORK;
	if (step->kind != STEP_EVENT)
		strand->depth = step->depth + (step->kind == STEP_ENTRY);
	if (step->kind == STEP_ENTRY && !step->depth)
		place.prefix = strand->prefix;
	step->call.depth = step->depth += strand->indent;
	replay_print_step(tree->replay, place, step);
	pass_on_lines(tree, strand->place);
}

static void close_strand(void *context, void *given)
{
	struct tree *tree = context;
	struct strand *strand = given;

	replay_close_inlined(tree->replay, place_of(tree, strand), strand->task);
	pass_on_lines(tree, strand->place);
	spool_close(tree->spool, strand->place);
	vector_free(&strand->inlined);
	free(strand);
}

static bool print_tree(struct tree *tree, struct output *out, struct error *error)
{
	struct trace *trace = tree->view->trace;
	struct joins joins;

	output_flush(&tree->side);
	if (tree->lines.size)
		output_bytes(out, tree->lines.bytes, tree->lines.size);
	tree->lines.size = 0;
	joins_find(&joins, trace);
	view_note_and_free(tree->view, joins_describe_limit(&joins));

	struct strands *strands = strands_create(
		trace, &joins,
		(struct strand_handler){ tree, open_strand, print_step, close_strand });

	tree->spool = spool_create(out);
	tree->walk = trace_walk_begin(trace, &(struct walk_options){ 0 });
	tree->view->came_out_empty = true;
	for (const struct step *step; !out->is_closed && (step = trace_walk_next(tree->walk));)
		strands_take(strands, step);
	strands_free(strands);
	trace_walk_end(tree->walk);
	joins_free(&joins);
	if (tree->is_flattened)
		view_note(tree->view,
			  "beyond %d goroutines within each other, they are indented no further",
			  MAX_STRAND_NESTING);
	if (tree->waits_for_network && !trace_fact(trace, SOCKETS_FACT))
		view_note(tree->view, "no request is joined to its handler, since the trace has no "
				      "sockets; those are recorded in gc programs from Go 1.19 on");
	return spool_finish(tree->spool, error);
}

bool replay_print_tree(struct view *view, const struct replay_options *options, struct error *error)
{
	struct output *out = view->out;
	char room[2 * OUTPUT_MAX_ROOM];
	struct tree tree = { .view = view, .shows_all_events = options->event_full };

	if (options->by_task || options->column_view || options->flat || options->task_newline)
		return fail(error, "--tree has an order of its own; leave out --by-goroutine, "
				   "--column-view, --task-newline and --flat");
	if (!view_needs_times(view, "--tree", error))
		return false;
	tree.side = (struct output){ room,
				     room + sizeof(room),
				     .start = room,
				     .color = out->color,
				     .width = out->width,
				     .diversion = &tree.lines };
	view->out = &tree.side;
	tree.replay = replay_begin(view, options, error);

	bool is_whole = tree.replay && print_tree(&tree, out, error);

	if (tree.replay)
		replay_end(tree.replay);
	view->out = out;
	buffer_free(&tree.side.scratch);
	buffer_free(&tree.lines);
	return is_whole;
}
