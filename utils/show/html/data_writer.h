/* What the files that write the page's data share. Times count from the start of the trace. */
#pragma once

#include "utils/show/html/contents.h"
#include "utils/show/html/rows.h"

struct omission {
	const char *what;
	uint64_t shown, all;
};

struct data_writer {
	const struct page_contents *contents;
	const struct page_limits *limits;
	struct view *view;
	struct rows rows;
	VECTOR(struct omission) omissions;
	struct map lane_numbers, call_numbers; /* by task, and by key: 1 + a row */
	VECTOR(struct passage) passages;       /* that rows refer to */
	uint32_t line_count;		       /* in those */
};

/* In this order: each refers to the rows of those before. */
void write_timeline(struct data_writer *writer);
void write_functions(struct data_writer *writer);

static inline void note_omission(struct data_writer *writer, const char *what, uint64_t shown,
				 uint64_t all)
{
	if (shown < all)
		vector_push(&writer->omissions, (struct omission){ what, shown, all });
}

/* The row that the passage's first line will have. */
static inline uint32_t add_passage(struct data_writer *writer, struct passage passage)
{
	vector_push(&writer->passages, passage);
	writer->line_count += passage.count;
	return writer->line_count - passage.count;
}

static inline uint32_t name_number(struct data_writer *writer, uint32_t function)
{
	return rows_text(&writer->rows, function ? names_text(writer->view->names, function) : "");
}

static inline int64_t since_start(const struct data_writer *writer, uint64_t time)
{
	return (int64_t)(time - trace_summary(writer->view->trace)->start);
}

static inline int64_t lane_row(const struct data_writer *writer, uint32_t task)
{
	return (int64_t)map_get(&writer->lane_numbers, task) - 1;
}

static inline int64_t call_row(const struct data_writer *writer, uint64_t key)
{
	return (int64_t)map_get(&writer->call_numbers, key) - 1;
}
