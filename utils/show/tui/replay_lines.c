/*
 * Reads a batch of one task's replay. A trace is read forwards only, so the lines before a place
 * are found by reading a span of time that ends there, widened or narrowed until it suits.
 */
#include "utils/show/tui/replay_lines.h"

#include "utils/base/clock.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/text/events.h"

/* Past this many steps within a folded call, starting afresh at its end is quicker. */
#define MAX_SKIPPED_STEPS 100000
#define BATCH_TIME (20 * NS_PER_MS)
#define FEW_LINES 32
#define SPAN_GROWTH 8
#define DEPTH_SHIFT 44

struct scan {
	struct line_batch *batch;
	struct trace_walk *walk;
	uint64_t first_time, last_time; /* of the period that the filter selects */
	uint64_t from;			/* where the walk began */
	struct position next;		/* that a step would have, were it of this time */
	bool is_timed, is_in_fold;
	struct call fold;
	uint64_t skipped;
	uint64_t hidden_since; /* the start of a folded call that `from` lies within, or 0 */
	uint64_t due;	       /* when the batch should end; 0 until it has a line */
	struct buffer text;
};

static bool is_before(struct position a, struct position b)
{
	return a.time != b.time ? a.time < b.time : a.ordinal < b.ordinal;
}

void lines_append(line_list *lines, struct replay_line line)
{
	if (line.kind == LINE_EXIT && lines->count && vector_last(lines)->kind == LINE_ENTRY) {
		vector_last(lines)->kind = LINE_LEAF;
		free(line.ending);
	} else {
		vector_push(lines, line);
	}
}

void lines_remove(line_list *lines, size_t first, size_t count)
{
	if (!count)
		return;
	for (size_t i = first; i < first + count; i++) {
		free(lines->items[i].text);
		free(lines->items[i].ending);
	}
	lines->count -= count;
	memmove(lines->items + first, lines->items + first + count,
		(lines->count - first) * sizeof(*lines->items));
}

/* ---- Steps ---- */

static void seek(struct scan *scan, uint64_t time)
{
	scan->from = MIN(MAX(time, scan->first_time), scan->last_time);
	scan->next = (struct position){ scan->from, 0 };
	scan->is_in_fold = false;
	trace_walk_end(scan->walk);
	scan->walk = trace_walk_begin(scan->batch->view->trace,
				      &(struct walk_options){ .task = scan->batch->task,
							      .from = scan->from,
							      .to = scan->last_time });
}

static uint64_t fold_key(const struct scan *scan, const struct call *call, struct position position)
{
	return scan->is_timed ? call->start ^ (uint64_t)call->depth << DEPTH_SHIFT
			      : position.ordinal;
}

static void begin_fold_if_due(struct scan *scan, const struct call *call, struct position position)
{
	const struct folds *folds = &scan->batch->folds;

	scan->is_in_fold = (call->depth >= folds->depth) !=
			   (map_get(&folds->toggled, fold_key(scan, call, position)) != 0);
	scan->fold = *call;
	scan->skipped = 0;
}

static void skip_in_fold(struct scan *scan, const struct step *step)
{
	if (step->kind == STEP_EXIT && step->depth == scan->fold.depth)
		scan->is_in_fold = false;
	else if (++scan->skipped > MAX_SKIPPED_STEPS &&
		 MIN(scan->fold.end, scan->last_time) > step->time)
		seek(scan, scan->fold.end);
}

/* The next step that gets a line, or NULL. */
static const struct step *next_step(struct scan *scan, struct position *position)
{
	const struct step *step;

	while (!scan->batch->is_cancelled && (step = trace_walk_next(scan->walk))) {
		/* Such a call has its line further up. */
		bool was_open = step->kind == STEP_ENTRY && step->is_outside_range &&
				scan->from > scan->first_time;

		if (step->time > scan->next.time)
			scan->next = (struct position){ step->time, 0 };
		*position = scan->next;
		scan->next.ordinal += !was_open;
		if (scan->is_in_fold) {
			skip_in_fold(scan, step);
			continue;
		}
		if (step->kind == STEP_ENTRY)
			begin_fold_if_due(scan, &step->call, *position);
		if (!was_open)
			return step;
		if (scan->is_in_fold && !scan->hidden_since)
			scan->hidden_since = step->call.start;
	}
	return NULL;
}

/* ---- Lines ---- */

static char *ending_of(struct scan *scan, const struct call *call)
{
	const char *results = view_results(scan->batch->view, call);
	bool is_marked = origin_marks[call->origin] || exit_marks[call->exit];

	if (!results && !is_marked)
		return NULL;
	scan->text.size = 0;
	buffer_printf(&scan->text, "%s%s;%s", results ? " = " : "", results ? results : "",
		      is_marked ? " /* " : "");
	describe_call_ends(call, &scan->text);
	buffer_add_text(&scan->text, is_marked ? " */" : "");
	return xstrdup(buffer_text(&scan->text));
}

static void fill_call_line(struct scan *scan, const struct step *step, struct replay_line *line)
{
	struct view *view = scan->batch->view;
	const struct call *call = &step->call;
	const struct function_info *function = trace_function(view->trace, call->function);
	const char *arguments = step->kind == STEP_ENTRY ? view_arguments(view, call) : NULL;

	line->kind = step->kind == STEP_ENTRY ? LINE_ENTRY : LINE_EXIT;
	if (step->kind == STEP_ENTRY && scan->is_in_fold)
		line->kind = step->is_leaf ? LINE_LEAF : LINE_FOLDED;
	line->duration = call->end - call->start;
	line->fold_key = fold_key(scan, call, line->position);
	line->function = names_text(view->names, call->function);
	line->has_brackets = names_has_brackets(view->names, call->function);
	line->file = function->file;
	line->line = function->line;
	line->text = arguments ? xstrdup(arguments) : NULL;
	line->ending = ending_of(scan, call);
}

static void fill_event_line(struct scan *scan, const struct step *step, struct replay_line *line)
{
	struct view *view = scan->batch->view;
	const struct task_event *event = &step->event;
	uint32_t location = 0;

	if (event->kind == EVENT_WAIT) {
		location = event->wait.location;
		line->target = event->wait.cause == WAKE_TASK ? event->wait.waker : 0;
		line->target_time = wait_woken(event);
	} else if (event->kind == EVENT_CREATE) {
		location = trace_task(view->trace, event->child)->info.created_at;
		line->target = event->child;
	}
	scan->text.size = 0;
	describe_event(view, step->task, event, &scan->text);
	line->kind = LINE_OF_EVENT;
	line->duration = event_duration(event);
	line->text = xstrdup(buffer_text(&scan->text));
	line->file = trace_location(view->trace, location)->file;
	line->line = trace_location(view->trace, location)->line;
}

static void add_line(struct scan *scan, const struct step *step, struct position position)
{
	struct replay_line line = { .position = position, .depth = step->depth };

	if (step->kind == STEP_EVENT)
		fill_event_line(scan, step, &line);
	else
		fill_call_line(scan, step, &line);
	lines_append(&scan->batch->lines, line);
	if (!scan->due)
		scan->due = monotonic_time() + BATCH_TIME;
}

/* ---- Batches ---- */

static bool is_late(const struct scan *scan)
{
	return scan->due && monotonic_time() > scan->due;
}

static void read_forwards(struct scan *scan)
{
	struct line_batch *batch = scan->batch;
	struct position position;
	const struct step *step;

	seek(scan, batch->edge.time);
	while ((step = next_step(scan, &position))) {
		if (is_before(position, batch->edge))
			continue;
		/* An exit may yet make a leaf of the last line. */
		if (step->kind != STEP_EXIT &&
		    (batch->lines.count >= BATCH_LINES || is_late(scan))) {
			batch->edge = position;
			break;
		}
		add_line(scan, step, position);
	}
	batch->has_more = step;
}

/* Reads the span before the edge. False if it holds too much, and has been narrowed. */
static bool read_span(struct scan *scan)
{
	struct line_batch *batch = scan->batch;
	line_list *lines = &batch->lines;
	uint64_t end = MIN(batch->edge.time, scan->last_time);
	struct position position, start = { end - MIN(end, batch->span), 0 };
	bool can_narrow = scan->is_timed && batch->span > 1;
	const struct step *step;

	scan->due = scan->hidden_since = 0;
	seek(scan, start.time);
	batch->has_more = start.time > scan->first_time;
	while ((step = next_step(scan, &position)) && is_before(position, batch->edge)) {
		bool is_full = lines->count >= 2 * (size_t)BATCH_LINES;

		if (can_narrow && (is_full || (lines->count > FEW_LINES && is_late(scan)))) {
			batch->span = MAX(MIN(batch->span / 2, position.time - start.time), 1);
			lines_remove(lines, 0, lines->count);
			return false;
		}
		if (is_full) {
			lines_remove(lines, 0, BATCH_LINES);
			start = lines->items[0].position;
			batch->has_more = true;
		}
		add_line(scan, step, position);
	}
	if (scan->hidden_since && scan->hidden_since < start.time && !lines->count)
		start.time = MAX(scan->hidden_since, scan->first_time) + 1;
	batch->edge = start;
	return true;
}

static void read_backwards(struct scan *scan)
{
	struct line_batch *batch = scan->batch;

	do {
		if (!read_span(scan))
			batch->has_more = true;
		else if (batch->lines.count < (is_late(scan) ? 1 : BATCH_LINES / SPAN_GROWTH))
			batch->span = MIN(batch->span, UINT64_MAX / SPAN_GROWTH) * SPAN_GROWTH;
	} while (!batch->lines.count && batch->has_more && !batch->is_cancelled);
}

void line_batch_read(struct line_batch *batch)
{
	struct trace *trace = batch->view->trace;
	struct scan scan = { .batch = batch, .is_timed = !trace_summary(trace)->untimed };

	trace_selected_period(trace, &scan.first_time, &scan.last_time);
	if (batch->is_backward)
		read_backwards(&scan);
	else
		read_forwards(&scan);
	trace_walk_end(scan.walk);
	buffer_free(&scan.text);
}
