/* One task's calls in order. It holds a window of lines, which moves with the cursor. */
#include <inttypes.h>

#include "utils/base/units.h"
#include "utils/show/tui/job.h"
#include "utils/show/tui/replay_lines.h"
#include "utils/show/tui/screen.h"

/* Lines are fetched until this many lie on each side of the cursor, and kept up to the second. */
#define MARGIN 200
#define KEPT_MARGIN (2 * (size_t)BATCH_LINES)
#define FIRST_SPAN (50 * NS_PER_US)
#define CONTEXT_LINES 8
#define UNFOLDED UINT32_MAX

struct screen_position {
	uint32_t task;
	struct position position;
	size_t cursor_line;
	bool is_before; /* the line meant is the last before the position, not the first from it */
};

struct replay_screen {
	struct screen screen;
	uint32_t task;
	struct folds folds;
	line_list lines;
	struct position start, end; /* of the window */
	bool lands_before;
	VECTOR(struct screen_position) history;
	struct line_batch batch; /* the job's own while that runs, but for is_cancelled */
	struct background_job job;
};

/* ---- The window ---- */

static void go_to(struct replay_screen *self, struct screen_position place)
{
	struct screen *screen = &self->screen;

	if (place.task != self->task) {
		map_free(&self->folds.toggled);
		self->folds.depth = UNFOLDED;
	}
	self->batch.is_cancelled = true;
	lines_remove(&self->lines, 0, self->lines.count);
	self->task = place.task;
	self->start = self->end = place.position;
	self->lands_before = place.is_before;
	screen->count = screen->cursor = 0;
	screen->cursor_line = place.cursor_line;
	screen->has_more_after = place.task;
	screen->has_more_before = place.task && (place.position.time || place.position.ordinal);
}

static void take_later_lines(struct replay_screen *self)
{
	struct screen *screen = &self->screen;

	vector_for_each(line, &self->batch.lines)
		lines_append(&self->lines, *line);
	self->end = self->batch.edge;
	screen->has_more_after = self->batch.has_more;
	if (screen->cursor <= KEPT_MARGIN)
		return;
	lines_remove(&self->lines, 0, screen->cursor - KEPT_MARGIN);
	screen->cursor = KEPT_MARGIN;
	self->start = self->lines.items[0].position;
	screen->has_more_before = true;
}

static void take_earlier_lines(struct replay_screen *self)
{
	struct screen *screen = &self->screen;
	line_list joined = self->batch.lines;
	size_t added = joined.count, had = self->lines.count;

	vector_for_each(line, &self->lines)
		lines_append(&joined, *line);
	self->batch.lines = self->lines;
	self->lines = joined;
	self->start = self->batch.edge;
	screen->has_more_before = self->batch.has_more;
	screen->cursor = had ? screen->cursor + joined.count - had : MAX(added, 1) - 1;

	size_t kept = screen->cursor + KEPT_MARGIN;

	if (joined.count <= kept)
		return;
	self->end = joined.items[kept].position;
	lines_remove(&self->lines, kept, joined.count - kept);
	screen->has_more_after = true;
}

static void take_batch(struct replay_screen *self)
{
	struct line_batch *batch = &self->batch;

	if (batch->is_cancelled)
		lines_remove(&batch->lines, 0, batch->lines.count);
	else if (batch->is_backward)
		take_earlier_lines(self);
	else
		take_later_lines(self);
	batch->lines.count = 0;
	map_free(&batch->folds.toggled);
	self->screen.count = self->lines.count;
}

static void read_batch(void *batch)
{
	line_batch_read(batch);
}

static void start_batch(struct replay_screen *self, bool is_backward)
{
	struct line_batch *batch = &self->batch;

	if (batch->is_cancelled)
		batch->span = FIRST_SPAN;
	batch->task = self->task;
	batch->is_backward = is_backward;
	batch->is_cancelled = false;
	batch->edge = is_backward ? self->start : self->end;
	batch->folds.depth = self->folds.depth;
	map_for_each(entry, &self->folds.toggled)
		map_put(&batch->folds.toggled, entry->key, entry->value);
	job_start(&self->job);
}

static bool update(struct screen *screen)
{
	struct replay_screen *self = (struct replay_screen *)screen;

	if (job_collect(&self->job))
		take_batch(self);
	if (self->job.is_running)
		return true;

	size_t before = screen->has_more_before ? screen->cursor : SIZE_MAX;
	size_t after = screen->has_more_after ? screen->count - screen->cursor : SIZE_MAX;

	if (MIN(before, after) < MARGIN)
		start_batch(self, before < after || (before == after && self->lands_before));
	return self->job.is_running;
}

/* ---- Rows ---- */

static void describe(const struct screen *screen, struct buffer *title, struct buffer *heading)
{
	const struct replay_screen *self = (const struct replay_screen *)screen;
	struct trace *trace = screen->view->trace;
	uint32_t runs = trace_task(trace, self->task)->info.start_function;

	buffer_add_text(title, "Replay");
	if (self->task)
		buffer_printf(title, " of %s", task_label(trace, self->task).text);
	if (runs)
		buffer_printf(title, " (%s)", names_of_location(screen->view->names, runs));
	if (!trace_summary(trace)->untimed)
		buffer_printf(heading, "%15s%*s", "Elapsed", DURATION_WIDTH + 2, "Duration");
	buffer_add_text(heading, "  Function");
}

static void add_label(const struct replay_line *line, struct buffer *label)
{
	const char *ending = line->ending ? line->ending : ";";

	if (line->kind == LINE_OF_EVENT) {
		buffer_printf(label, "/* %s */", line->text);
		return;
	}
	if (line->kind == LINE_EXIT) {
		buffer_printf(label, "}%s /* %s */", line->ending ? ending : "", line->function);
		return;
	}
	buffer_add_text(label, line->function);
	if (line->text || !line->has_brackets)
		buffer_printf(label, "(%s)", line->text ? line->text : "");
	buffer_printf(label, "%s%s", line->kind == LINE_FOLDED ? " {...}" : "",
		      line->kind == LINE_ENTRY ? " {" : ending);
}

static void fill_row(const struct screen *screen, size_t index, struct row *row)
{
	const struct replay_line *line =
		&((const struct replay_screen *)screen)->lines.items[index];
	const struct trace_summary *summary = trace_summary(screen->view->trace);
	uint64_t elapsed = line->position.time - MIN(line->position.time, summary->start);
	char text[MAX_NUMBER_SIZE];

	if (!summary->untimed) {
		buffer_add_text(&row->figures, " "); /* for the cursor's mark */
		buffer_add(&row->figures, text, (size_t)(put_timestamp(text, elapsed, 14) - text));
		if (line->kind == LINE_OF_EVENT && !line->duration)
			buffer_printf(&row->figures, "%*s", DURATION_WIDTH + 2, "");
		else
			add_figure(&row->figures, UNIT_TIME, line->duration);
	}
	buffer_add_text(&row->figures, "  ");
	add_label(line, &row->label);
	row->depth = line->depth;
	row->function = line->function;
	row->file = line->file;
	row->line = line->line;
	row->is_event = line->kind == LINE_OF_EVENT;
	row->is_closing = line->kind == LINE_EXIT;
}

/* ---- Actions ---- */

static struct screen_position present_place(const struct replay_screen *self)
{
	const struct screen *screen = &self->screen;

	return (struct screen_position){ self->task,
					 screen_has_cursor(screen)
						 ? self->lines.items[screen->cursor].position
						 : self->start,
					 screen->cursor_line, false };
}

static void remember(struct screen *screen)
{
	struct replay_screen *self = (struct replay_screen *)screen;

	vector_push(&self->history, present_place(self));
}

void replay_screen_show_task(struct screen *screen, uint32_t task)
{
	remember(screen);
	go_to((struct replay_screen *)screen, (struct screen_position){ .task = task });
}

/* The nearest task from `id` on that has calls, or may have; 0 if none has. */
static uint32_t task_with_calls(struct trace *trace, int64_t id, int direction)
{
	for (; id >= 1 && id <= trace_summary(trace)->tasks; id += direction) {
		const struct trace_task *task = trace_task(trace, (uint32_t)id);

		if (trace_task_is_selected(trace, (uint32_t)id) &&
		    (task->calls || !trace_summary(trace)->complete))
			return (uint32_t)id;
	}
	return 0;
}

static bool turn_to_neighbour(struct replay_screen *self, int direction)
{
	uint32_t task = task_with_calls(self->screen.view->trace, (int64_t)self->task + direction,
					direction);

	if (task)
		replay_screen_show_task(&self->screen, task);
	return task;
}

static bool follow_event(struct replay_screen *self, const struct replay_line *line)
{
	if (!line->target)
		return false;
	remember(&self->screen);
	go_to(self, (struct screen_position){ line->target,
					      { line->target_time, 0 },
					      CONTEXT_LINES,
					      line->target_time != 0 });
	return true;
}

static void set_folded(struct folds *folds, const struct replay_line *line, bool is_folded)
{
	map_put(&folds->toggled, line->fold_key, is_folded != (line->depth >= folds->depth));
}

static bool act_on_line(struct replay_screen *self, const struct replay_line *line,
			enum action action)
{
	bool has_callees = line->kind == LINE_ENTRY || line->kind == LINE_FOLDED;

	if (action == ACTION_CHOOSE && !has_callees)
		return follow_event(self, line);
	if (action == ACTION_CHOOSE) {
		set_folded(&self->folds, line, line->kind == LINE_ENTRY);
	} else if (action == ACTION_FOLD || action == ACTION_FOLD_ALL) {
		map_free(&self->folds.toggled);
		self->folds.depth = line->depth + (has_callees || line->kind == LINE_EXIT);
	} else if (action == ACTION_UNFOLD || action == ACTION_UNFOLD_ALL) {
		map_free(&self->folds.toggled);
		self->folds.depth = action == ACTION_UNFOLD ? line->depth + 2 : UNFOLDED;
	} else {
		return false;
	}
	go_to(self, present_place(self));
	return true;
}

static bool act(struct screen *screen, enum action action)
{
	struct replay_screen *self = (struct replay_screen *)screen;
	uint64_t end = trace_task(screen->view->trace, self->task)->end;

	switch (action) {
	case ACTION_FIRST:
		go_to(self, (struct screen_position){ .task = self->task });
		return true;
	case ACTION_LAST:
		go_to(self,
		      (struct screen_position){ self->task, { end, UINT64_MAX }, SIZE_MAX, true });
		return true;
	case ACTION_PREVIOUS_TASK:
	case ACTION_NEXT_TASK:
		return turn_to_neighbour(self, action == ACTION_NEXT_TASK ? 1 : -1);
	case ACTION_BACK:
		if (!self->history.count)
			return false;
		go_to(self, self->history.items[--self->history.count]);
		return true;
	default:
		return screen_has_cursor(screen) &&
		       act_on_line(self, &self->lines.items[screen->cursor], action);
	}
}

bool replay_screen_stop(struct screen *screen)
{
	struct replay_screen *self = (struct replay_screen *)screen;

	self->batch.is_cancelled = true;
	if (job_collect(&self->job))
		take_batch(self);
	return !self->job.is_running;
}

static void free_screen(struct screen *screen)
{
	struct replay_screen *self = (struct replay_screen *)screen;

	lines_remove(&self->lines, 0, self->lines.count);
	vector_free(&self->lines);
	vector_free(&self->batch.lines);
	vector_free(&self->history);
	map_free(&self->folds.toggled);
	free(self);
}

struct screen *replay_screen_create(struct view *view, int bell)
{
	static const struct screen_kind kind = {
		describe, fill_row, free_screen, .act = act, .update = update, .remember = remember
	};
	struct replay_screen *self = xcalloc(1, sizeof(*self));

	self->screen = (struct screen){ .kind = &kind, .view = view, .is_loaded = true };
	self->batch.view = view;
	self->job = (struct background_job){ .work = read_batch,
					     .context = &self->batch,
					     .bell = bell };
	go_to(self, (struct screen_position){ .task = task_with_calls(view->trace, 1, 1) });
	return &self->screen;
}
