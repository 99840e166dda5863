/* Writes the page's data: here what it says in words, and what it says of itself. */
#include "utils/show/html/data.h"

#include "utils/show/html/data_writer.h"

static void write_explanations(struct data_writer *writer)
{
	const struct explanations *all = &writer->contents->explanations;
	size_t count = MIN(all->items.count, writer->limits->explanations);
	struct rows *rows = &writer->rows;

	rows_open_table(rows, "explanations",
			"call isHeadline hasSoleCause firstLine lineCount verdict typicalCalls");
	for (size_t i = 0; i < count; i++) {
		const struct explanation *one = &all->items.items[i];
		uint32_t first = add_passage(writer, one->cause);

		ADD_ROW(rows, call_row(writer, call_key(&one->call)), one->is_headline,
			one->has_sole_cause, first, one->cause.count, one->verdict,
			one->typical_calls);
	}
	rows_close_table(rows);
	rows_open_table(rows, "parts", "explanation parent text$ time typical call isUncertain");
	for (size_t i = 0; i < count; i++)
		vector_for_each(part, &all->items.items[i].parts)
			ADD_ROW(rows, i, part->parent, rows_text(rows, part->text), part->time,
				part->typical, call_row(writer, part->call), part->is_uncertain);
	rows_close_table(rows);
}

static void write_findings(struct data_writer *writer, const char *table,
			   const struct finding *findings, size_t all)
{
	size_t count = MIN(all, writer->limits->findings);
	struct rows *rows = &writer->rows;

	rows_open_table(rows, table, "type$ count firstLine lineCount lane name$ time");
	for (size_t i = 0; i < count; i++) {
		const struct finding *one = &findings[i];
		uint32_t first = add_passage(writer, one->passage);

		ADD_ROW(rows, rows_text(rows, one->kind), one->count, first, one->passage.count,
			lane_row(writer, one->task), name_number(writer, one->function),
			one->task ? since_start(writer, one->time) : 0);
	}
	rows_close_table(rows);
	note_omission(writer, table, count, all);
}

static void write_lines(struct data_writer *writer)
{
	const struct passage_line *lines = writer->contents->transcript.lines.items;

	rows_open_table(&writer->rows, "lines", "text$ indent call");
	vector_for_each(passage, &writer->passages)
		for (size_t i = passage->first; i < passage->first + passage->count; i++)
			ADD_ROW(&writer->rows, rows_text(&writer->rows, lines[i].text),
				lines[i].indent, call_row(writer, lines[i].call));
	rows_close_table(&writer->rows);
}

static void write_sentences(struct data_writer *writer, const char *table,
			    const char *const *sentences, size_t all)
{
	size_t count = MIN(all, writer->limits->sentences);

	rows_open_table(&writer->rows, table, "text$");
	for (size_t i = 0; i < count; i++)
		ADD_ROW(&writer->rows, rows_text(&writer->rows, sentences[i]));
	rows_close_table(&writer->rows);
	note_omission(writer, table, count, all);
}

static void write_heading(struct data_writer *writer)
{
	const struct page_contents *contents = writer->contents;
	struct trace *trace = writer->view->trace;
	struct rows *rows = &writer->rows;
	char *switches = describe_unseen_switches(trace);
	uint32_t unseen = add_passage(writer, contents->findings.unseen_time);

	rows_open_table(rows, "heading",
			"program$ recordedOn$ filter$ recordingFilter$ switches$ from to length "
			"isTimed hasWaits "
			"hasGoroutines isCorrected knowsErrors hidesErrors firstLine lineCount");
	ADD_ROW(rows, rows_text(rows, program_name(trace)),
		rows_text(rows, trace_fact(trace, "recorded on")),
		rows_text(rows, contents->source->filter),
		rows_text(rows, trace_fact(trace, "filter")), rows_text(rows, switches),
		since_start(writer, contents->tasks.from), since_start(writer, contents->tasks.to),
		since_start(writer, trace_summary(trace)->end), !trace_summary(trace)->untimed,
		contents->profile.has_waits, trace_summary(trace)->has_goroutines,
		trace_corrects_times(trace), contents->findings.knows_errors,
		contents->findings.hides_errors, unseen, contents->findings.unseen_time.count);
	rows_close_table(rows);
	free(switches);
	write_sentences(writer, "damage", trace_damage(trace)->items, trace_damage(trace)->count);
	write_sentences(writer, "caveats", trace_caveats(trace)->items,
			trace_caveats(trace)->count);
	write_sentences(writer, "notes", (const char *const *)writer->view->notes.items,
			writer->view->notes.count);
}

bool page_data_write(const struct page_contents *contents, const struct page_limits *limits,
		     struct buffer *json)
{
	struct data_writer writer = { .contents = contents,
				      .limits = limits,
				      .view = contents->source->view };
	const struct findings *findings = &contents->findings;

	rows_begin(&writer.rows, json);
	write_timeline(&writer);
	write_functions(&writer);
	write_explanations(&writer);
	write_findings(&writer, "errors", findings->errors.items, findings->errors.count);
	write_findings(&writer, "leaks", findings->leaks.items, findings->leaks.count);
	write_heading(&writer);
	write_lines(&writer);
	rows_open_table(&writer.rows, "omissions", "what$ shown all");
	vector_for_each(omission, &writer.omissions)
		ADD_ROW(&writer.rows, rows_text(&writer.rows, omission->what), omission->shown,
			omission->all);
	rows_close_table(&writer.rows);
	rows_end(&writer.rows);

	bool is_summary = writer.omissions.count;

	vector_free(&writer.omissions);
	vector_free(&writer.passages);
	map_free(&writer.lane_numbers);
	map_free(&writer.call_numbers);
	return is_summary;
}
