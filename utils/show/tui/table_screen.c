/* The screens that are sortable tables: the report, and the list of goroutines or threads. */
#include <inttypes.h>

#include "utils/show/text/survivors.h"
#include "utils/show/tui/screen.h"

/* A longer table is sorted in the background, by loading it again. */
#define MAX_ROWS_SORTED_AT_ONCE 50000

struct table_screen {
	struct screen screen;
	void (*build)(struct screen *screen);
	struct table table;
	struct report_options options;
	struct profile profile;
};

enum {
	NUMBER,
	CALLS,
	LIFE,
	RUNNING,
	WAITING,
	TASK_ID,
	IS_ALIVE,
	NAME
};

static const struct column task_columns[] = {
	[NUMBER] = { .heading = "ID", .unit = UNIT_ID },
	[CALLS] = { .heading = "Calls", .unit = UNIT_COUNT },
	[LIFE] = { .heading = "Lifetime", .unit = UNIT_TIME },
	[RUNNING] = { .heading = "Running", .unit = UNIT_TIME },
	[WAITING] = { .heading = "Waiting", .unit = UNIT_TIME },
	[TASK_ID] = { .unit = UNIT_ID },
	[IS_ALIVE] = { .unit = UNIT_ID },
	[NAME] = { .heading = "Runs", .unit = UNIT_NAME },
};

void add_figure(struct buffer *figures, enum column_unit unit, uint64_t value)
{
	char text[MAX_NUMBER_SIZE];

	buffer_add_text(figures, "  ");
	if (unit == UNIT_TIME)
		buffer_add(figures, text, (size_t)(put_duration(text, value, false) - text));
	else if (unit == UNIT_PERCENT)
		buffer_printf(figures, "%*.2f%%", DURATION_WIDTH - 1, (double)value / 100);
	else
		buffer_printf(figures, "%*" PRIu64, DURATION_WIDTH, value);
}

void add_heading(struct buffer *heading, const char *text, bool is_sort_key)
{
	buffer_printf(heading, "%*s%s", DURATION_WIDTH + 2 - (int)strlen(text),
		      is_sort_key ? "*" : "", text);
}

static bool is_task_list(const struct table *table)
{
	return table->columns == task_columns;
}

static void describe(const struct screen *screen, struct buffer *title, struct buffer *heading)
{
	const struct table *table = &((const struct table_screen *)screen)->table;
	size_t name = table->column_count - 1;

	if (!is_task_list(table))
		buffer_add_text(title, "Report");
	else if (trace_summary(screen->view->trace)->has_goroutines)
		buffer_add_text(title, "Goroutines");
	else
		buffer_add_text(title, "Threads");
	for (size_t i = 0; i < name; i++)
		if (table_shows(table, i))
			add_heading(heading, table->columns[i].heading, i == table->sort_keys[0]);
	buffer_printf(heading, " %c%s", name == table->sort_keys[0] ? '*' : ' ',
		      table->columns[name].heading);
}

static void fill_task_row(const struct screen *screen, const struct table_row *from,
			  struct row *row)
{
	struct trace *trace = screen->view->trace;
	const struct task_info *info = &trace_task(trace, from->values[TASK_ID])->info;
	const struct location_info *start =
		trace_location(trace, info->created_at ? info->created_at : info->start_function);

	row->task = (uint32_t)from->values[TASK_ID];
	row->file = start->file;
	row->line = start->line;
	if (info->parent)
		buffer_printf(&row->label, ", from %s", task_label(trace, info->parent).text);
	if (from->values[IS_ALIVE])
		buffer_add_text(&row->label, ", alive at the end");
}

static void fill_row(const struct screen *screen, size_t index, struct row *row)
{
	const struct table *table = &((const struct table_screen *)screen)->table;
	const struct table_row *from = &table->rows[index];

	for (size_t i = 0; i < table->column_count; i++)
		if (table_shows(table, i))
			add_figure(&row->figures, table->columns[i].unit, from->values[i]);
	buffer_add_text(&row->figures, "  ");
	buffer_add_text(&row->label, from->name);
	row->function = from->name;
	if (is_task_list(table)) {
		fill_task_row(screen, from, row);
	} else {
		row->file = from->function->file;
		row->line = from->function->line;
	}
}

static void build_report(struct screen *screen)
{
	struct table_screen *self = (struct table_screen *)screen;
	struct error checked_before;

	report_table_build(&self->table, &self->profile, &screen->view, 1, NULL, &self->options,
			   &checked_before);
	self->table.shown &= ~self->table.unknown;
	screen->count = self->table.row_count;
}

static void build_tasks(struct screen *screen)
{
	struct table *table = &((struct table_screen *)screen)->table;
	struct view *view = screen->view;
	const struct trace_summary *summary = trace_summary(view->trace);
	struct task_stats_table tasks;

	task_table_build(&tasks, view->trace);
	*table = (struct table){ .columns = task_columns,
				 .column_count = COUNT_OF(task_columns),
				 .shown = FIELD_BIT(tasks.has_waits ? TASK_ID : RUNNING) - 1,
				 .sort_keys = { NUMBER },
				 .sort_key_count = 1 };
	if (summary->untimed)
		table->shown = FIELD_BIT(LIFE) - 1;
	table_reserve(table, summary->tasks);
	for (size_t id = 1; id <= summary->tasks; id++) {
		const struct trace_task *task = trace_task(view->trace, id);
		const struct task_stats *stats = &tasks.tasks[id];

		if (!task_is_listed(view, id, stats))
			continue;

		uint64_t *values = table_add_row(table, task_name(view, id, stats), NULL);

		values[NUMBER] = task_number(task);
		values[CALLS] = stats->calls;
		values[LIFE] = task_lifetime(task);
		values[RUNNING] = task_running_time(&tasks, task);
		values[WAITING] = stats->idle.waiting;
		values[TASK_ID] = id;
		values[IS_ALIVE] = task_is_alive(view, &tasks, id);
	}
	table_sort(table);
	task_table_free(&tasks);
	screen->count = table->row_count;
}

static void load(struct screen *screen)
{
	struct table_screen *self = (struct table_screen *)screen;

	if (self->table.rows)
		table_sort(&self->table);
	else
		self->build(screen);
}

static bool act(struct screen *screen, enum action action)
{
	struct table *table = &((struct table_screen *)screen)->table;
	size_t *key = &table->sort_keys[0];

	if (action != ACTION_SORT)
		return false;
	do
		*key = (*key + 1) % table->column_count;
	while (!table_shows(table, *key) && table->columns[*key].unit != UNIT_NAME);
	table->sort_key_count = 1;
	screen->is_loaded = table->row_count <= MAX_ROWS_SORTED_AT_ONCE;
	if (screen->is_loaded)
		table_sort(table);
	screen->cursor = 0;
	return true;
}

static bool focus(struct screen *screen, const char *function)
{
	const struct table *table = &((struct table_screen *)screen)->table;

	for (size_t i = 0; function && i < table->row_count; i++)
		if (!strcmp(table->rows[i].name, function)) {
			screen->cursor = screen->cursor_line = i;
			return true;
		}
	return !function;
}

static void free_screen(struct screen *screen)
{
	struct table_screen *self = (struct table_screen *)screen;

	table_free(&self->table);
	profile_free(&self->profile);
	free(self);
}

struct screen *report_screen_create(struct view *view, const struct report_options *options)
{
	static const struct screen_kind kind = { describe,     fill_row,   free_screen,
						 .load = load, .act = act, .focus = focus };
	struct table_screen self = { { .kind = &kind, .view = view },
				     build_report,
				     .options = *options };

	self.options.measures_all = true;
	return xmemdup(&self, sizeof(self));
}

struct table *report_screen_table(struct screen *screen)
{
	return &((struct table_screen *)screen)->table;
}

struct screen *tasks_screen_create(struct view *view)
{
	static const struct screen_kind kind = { describe, fill_row, free_screen, .load = load,
						 .act = act };
	struct table_screen self = { { .kind = &kind, .view = view }, .build = build_tasks };

	return xmemdup(&self, sizeof(self));
}
