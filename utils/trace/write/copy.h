/* What a reader needs of the writer, to copy a trace through a filter or from another format. */
#pragma once

#include "utils/trace/layout/chunk.h"
#include "utils/trace/write/writer.h"

/* `memory` is whole once the writer has finished, which cannot fail. */
struct trace_writer *writer_create_in_memory(const struct trace_writer_options *options,
					     struct memory_trace *memory);

/* Like trace_begin_task(), with an id of the caller's choice. */
struct task_writer *writer_begin_task(struct trace_writer *writer, const struct task_info *info,
				      uint32_t id);

/* Like task_write_event(), for an event that an earlier filter may have hidden. */
void writer_add_event(struct task_writer *task, const struct task_event *event, bool hidden);
