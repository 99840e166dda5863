/* The writer's state, and what its parts ask of each other. */
#pragma once

#include <pthread.h>

#include "utils/base/map.h"
#include "utils/trace/layout/fields.h"
#include "utils/trace/write/block.h"
#include "utils/trace/write/call_run.h"
#include "utils/trace/write/packer.h"
#include "utils/trace/write/ring.h"

struct open_call {
	uint64_t start;
	uint32_t function, tid;
	uint32_t block; /* that it was entered in; set when that block is stored */
};

/* What only some open calls have. Their arguments lie in a row in `values`. */
struct call_detail {
	uint32_t depth, size;
	enum call_origin origin;
};

struct call_details {
	VECTOR(struct call_detail) list;
	struct buffer values;
};

struct task_writer {
	struct trace_writer *writer;
	struct task_writer *previous, *next;
	struct open_call *calls; /* always with room for one more */
	uint32_t depth, capacity;
	uint32_t settled; /* calls below this depth were entered in earlier blocks */
	uint32_t segment; /* in the block being drafted, or 0 */
	uint32_t id, tid;
	uint64_t time;
	struct call_details *details;
	struct filtered_task *filtered; /* NULL without a filter */
	struct task_description description;
};

struct catalogue_draft {
	pthread_mutex_t lock;
	struct description_stream entries;
	struct chunk_builder builder;
	struct buffer chunks;
};

struct trace_writer {
	struct sink sink;
	struct ring ring; /* in use if it has a capacity */
	struct chunk_builder chunk;
	struct packer packer;
	struct call_filter *filter; /* NULL without a filter */
	bool untimed;
	uint64_t latest; /* time; when untimed, the counter that stands for it */

	struct block_draft draft;
	struct task_writer *current; /* whose run of records the draft ends with */
	uint32_t blocks;	     /* stored so far */
	uint64_t section_records, section_blocks;
	uint64_t open_calls, open_values; /* how large a checkpoint would be */

	struct task_writer *first_task, *last_task; /* alive, oldest first */
	struct task_writer *first_undescribed;
	uint32_t task_count, live_tasks;
	struct description_stream tasks;
	struct chunk_header tasks_header; /* the ranges of what is in `tasks` */

	struct description_stream descriptions;
	uint32_t processes, locations;
	struct buffer called, described_as_called; /* a flag for each function id, and for 0 */
	text_list texts;
	struct map text_ids; /* by hash */
	struct map caveats;  /* hashes */
	struct catalogue_draft catalogue;
};

/* writer.c */
void writer_store(struct trace_writer *writer, struct bytes chunk);

/* Leaves the draft empty. */
void writer_store_draft(struct trace_writer *writer);

/* describe.c */
void describe_init(struct trace_writer *writer);
void describe_task(struct trace_writer *writer, const struct task_writer *task);
void describe_live_tasks(struct trace_writer *writer, struct sink *snapshot);
void describe_store(struct trace_writer *writer);
void describe_store_catalogue(struct trace_writer *writer);
void describe_free(struct trace_writer *writer);

/* encode.c: these store what they are given, with no filter. */
void encode_entry(struct task_writer *task, uint64_t time, uint32_t function,
		  enum call_origin origin, struct bytes values);
void encode_exit(struct task_writer *task, uint64_t time, enum call_exit how, struct bytes values);
void encode_event(struct task_writer *task, const struct task_event *event, bool hidden);
void encode_hidden_calls(struct task_writer *task, uint64_t time, uint64_t count);
void encode_run(struct task_writer *task, const struct call_run *run);

/* sections.c */
void section_store_block(struct trace_writer *writer);
void section_turn_to(struct task_writer *task, uint64_t time);

static inline uint32_t writer_function_count(const struct trace_writer *writer)
{
	return writer->called.size - 1;
}

static inline struct call_detail *task_last_detail(const struct task_writer *task)
{
	return task->details && task->details->list.count ? vector_last(&task->details->list)
							  : NULL;
}
