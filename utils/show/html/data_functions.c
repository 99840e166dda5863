/* Writes the page's totals: by function, by caller and by stack. */
#include "utils/show/analysis/visit.h"
#include "utils/show/html/data_writer.h"

static bool has_column(const struct table *table, size_t column)
{
	return table_shows(table, column) && !(table->unknown & FIELD_BIT(column));
}

static void write_columns(struct data_writer *writer)
{
	const struct table *table = &writer->contents->table;
	struct rows *rows = &writer->rows;

	rows_open_table(rows, "columns", "key$ heading$ isTime isSize");
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];

		if (has_column(table, i))
			ADD_ROW(rows, rows_text(rows, column->key),
				rows_text(rows, column->heading), column->unit == UNIT_TIME,
				column->unit == UNIT_BYTES);
	}
	rows_close_table(rows);
}

/* Each has a field for every column, and bit n of `uncertain` is for the nth of those. */
static void write_figures(struct data_writer *writer, size_t count)
{
	const struct table *table = &writer->contents->table;
	struct rows *rows = &writer->rows;

	buffer_add_text(&rows->scratch, "name$ short$ file$ line isLibrary ");
	for (size_t i = 0; i < table->column_count; i++)
		if (has_column(table, i))
			buffer_printf(&rows->scratch, "%s ", table->columns[i].key);
	buffer_add_text(&rows->scratch, "uncertain");
	rows_open_table(rows, "functions", buffer_text(&rows->scratch));
	rows->scratch.size = 0;
	for (const struct table_row *row = table->rows; row < table->rows + count; row++) {
		const char *name = view_inlined_name(writer->view, row->name);
		uint32_t short_name = name == row->name ? 0 : rows_text(rows, name);
		int64_t uncertain = 0;

		ADD_ROW(rows, rows_text(rows, row->name), short_name,
			rows_text(rows, row->function->file), row->function->line,
			!!(row->function->flags & FUNCTION_LIBRARY));
		for (size_t i = 0, shown = 0; i < table->column_count; i++) {
			if (!has_column(table, i))
				continue;
			ADD_ROW(rows, row->values[i]);
			uncertain |= (int64_t)!!(row->uncertain & FIELD_BIT(i)) << shown++;
		}
		ADD_ROW(rows, uncertain);
	}
	rows_close_table(rows);
}

static void write_histograms(struct data_writer *writer, size_t count)
{
	const struct page_contents *contents = writer->contents;

	rows_open_table(&writer->rows, "buckets", "function power count");
	for (size_t i = 0; i < count; i++) {
		const struct histogram *durations =
			&profile_find(&contents->profile, contents->table.rows[i].name)
				 ->stats.durations;

		if (!durations->count)
			continue;
		for (unsigned row = histogram_row_of(durations->min);
		     row <= histogram_row_of(durations->max); row++)
			if (histogram_row_count(durations, row))
				ADD_ROW(&writer->rows, i, row, histogram_row_count(durations, row));
	}
	rows_close_table(&writer->rows);
}

/* Of each function, the longest first, for as long as they are on the page. */
static void write_leaders(struct data_writer *writer)
{
	const struct leaders *leaders = &writer->contents->leaders;

	rows_open_table(&writer->rows, "leaders", "call");
	for (size_t id = 0; id < leaders->slots; id++)
		for (size_t i = 0; leaders->of[id] && i < leaders->of[id]->slowest_count; i++) {
			struct call call = call_of_brief(&leaders->of[id]->slowest[i]);
			int64_t row = call_row(writer, call_key(&call));

			if (row == NO_ROW)
				break;
			ADD_ROW(&writer->rows, row);
		}
	rows_close_table(&writer->rows);
}

static void write_samples(struct data_writer *writer)
{
	const struct findings *findings = &writer->contents->findings;
	size_t count = MIN(findings->samples.count, writer->limits->findings);

	rows_open_table(&writer->rows, "samples", "name$ firstLine lineCount");
	for (size_t i = 0; i < count; i++) {
		const struct sampled_function *function = &findings->samples.items[i];
		uint32_t first = add_passage(writer, function->passage);

		ADD_ROW(&writer->rows, rows_text(&writer->rows, function->name), first,
			function->passage.count);
	}
	rows_close_table(&writer->rows);
}

static void write_edges(struct data_writer *writer)
{
	const struct stacks *stacks = &writer->contents->stacks;
	size_t count = MIN(stacks->edges.count, writer->limits->edges);

	rows_open_table(&writer->rows, "edges", "caller$ callee$ calls total running");
	for (size_t i = 0; i < count; i++) {
		const struct call_edge *edge = &stacks->edges.items[i];

		ADD_ROW(&writer->rows, name_number(writer, edge->caller),
			name_number(writer, edge->callee), edge->calls, edge->total, edge->running);
	}
	rows_close_table(&writer->rows);
	note_omission(writer, "edges", count, stacks->edges.count);
}

static void write_flame(struct data_writer *writer)
{
	const struct stacks *stacks = &writer->contents->stacks;
	size_t count = MIN(stacks->flame.count, writer->limits->flame_nodes + 1);
	uint32_t *rows = xcalloc(stacks->flame.count, sizeof(*rows)); /* by node */

	rows_open_table(&writer->rows, "stacks",
			"caller name$ calls allCalls total running self selfRunning");
	for (uint32_t i = 0; i < count; i++) {
		const struct flame_node *flame = &stacks->flame.items[i];
		const struct tree_node *node = &stacks->tree.nodes.items[flame->node];

		rows[flame->node] = i;
		ADD_ROW(&writer->rows, i ? (int64_t)rows[node->parent] : NO_ROW,
			name_number(writer, node->function), node->calls, flame->calls, node->total,
			flame->running, node->self, running_time(node->self, node->self_idle));
	}
	rows_close_table(&writer->rows);
	free(rows);
	note_omission(writer, "stacks", count - 1, stacks->flame.count - 1);
}

void write_functions(struct data_writer *writer)
{
	size_t count = MIN(writer->contents->table.row_count, writer->limits->functions);

	write_columns(writer);
	write_figures(writer, count);
	write_histograms(writer, count);
	note_omission(writer, "functions", count, writer->contents->table.row_count);
	write_leaders(writer);
	write_samples(writer);
	write_edges(writer);
	write_flame(writer);
}
