/* Decides where blocks and sections end, and starts each section with a checkpoint. */
#include "utils/trace/write/state.h"

/* A section is worth starting after this many records or blocks... */
#define SECTION_RECORDS (4 * MAX_BLOCK_RECORDS)
#define SECTION_BLOCKS 16
/* ...once its checkpoint would be no more than this fraction of the records since the last. */
#define RECORDS_PER_CHECKPOINTED_CALL 16

static void store_draft(struct trace_writer *writer, enum chunk_kind kind)
{
	struct block_draft *draft = &writer->draft;

	draft->header.kind = kind;
	draft->header.block = ++writer->blocks;
	draft->header.functions = writer_function_count(writer);
	draft->header.tasks = writer->task_count;
	writer_store_draft(writer);
}

/* From here on the task's open calls belong to an earlier block. */
static void settle(struct task_writer *task, uint32_t block)
{
	task->writer->open_calls += task->depth - task->settled;
	for (; task->settled < task->depth; task->settled++)
		task->calls[task->settled].block = block;
	task->segment = 0;
}

void section_store_block(struct trace_writer *writer)
{
	describe_store(writer);
	if (!writer->draft.columns.count)
		return;
	vector_for_each(segment, &writer->draft.segments)
		if (segment->owner)
			settle(segment->owner, writer->blocks + 1);
	writer->current = NULL;
	writer->latest = MAX(writer->latest, writer->draft.header.high);
	writer->section_records += writer->draft.columns.count;
	writer->section_blocks++;
	store_draft(writer, CHUNK_CALLS);
}

static void checkpoint_task(struct trace_writer *writer, const struct task_writer *task)
{
	struct block_draft *draft = &writer->draft;
	size_t next_detail = 0, next_value = 0;

	for (uint32_t depth = 0; depth < task->depth; depth++) {
		const struct open_call *call = &task->calls[depth];
		struct call_detail detail = { .origin = ORIGIN_ENTERED };
		struct bytes values = { 0 };
		uint8_t fields[5 * MAX_VARINT_SIZE], *at = fields;

		if (draft_is_full(draft))
			store_draft(writer, CHUNK_CHECKPOINT);
		if (!depth || !draft->columns.count)
			draft_add_segment(draft, (struct draft_segment){ .task = task->id,
									 .tid = task->tid,
									 .time = task->time });
		if (task->details && next_detail < task->details->list.count &&
		    task->details->list.items[next_detail].depth == depth)
			detail = task->details->list.items[next_detail++];
		if (detail.size)
			values = (struct bytes){ task->details->values.bytes + next_value,
						 detail.size };
		next_value += detail.size;
		at = put_varint(at, call->function);
		at = put_varint(at, detail.origin);
		at = put_varint(at, task->time - call->start);
		at = put_varint(at, call->block);
		at = put_varint(at, call->tid);
		draft_add_record(draft, CODE_RESUME, 0);
		draft_add_payload(draft, fields, at, values);
		draft->header.high = MAX(draft->header.high, task->time);
	}
}

static bool is_section_due(const struct trace_writer *writer)
{
	uint64_t cost = writer->live_tasks + writer->open_calls + writer->open_values / 8;

	if (!writer->blocks)
		return true;
	return (writer->section_records >= SECTION_RECORDS ||
		writer->section_blocks >= SECTION_BLOCKS) &&
	       writer->section_records >= cost * RECORDS_PER_CHECKPOINTED_CALL;
}

static void begin_section(struct trace_writer *writer)
{
	writer->draft.header.flags = CHUNK_SECTION;
	for (const struct task_writer *task = writer->first_task; task; task = task->next)
		checkpoint_task(writer, task);
	store_draft(writer, CHUNK_CHECKPOINT);
	writer->section_records = writer->section_blocks = 0;
}

/* Makes room for at least one record of the task, whose time is `time`. */
void section_turn_to(struct task_writer *task, uint64_t time)
{
	struct trace_writer *writer = task->writer;
	struct block_draft *draft = &writer->draft;

	if (draft_is_full(draft))
		section_store_block(writer);
	if (!draft->columns.count && is_section_due(writer))
		begin_section(writer);
	writer->current = task;
	if (task->segment) {
		draft_continue_segment(draft, task->segment);
		return;
	}
	task->time = time;
	task->segment = draft_add_segment(
		draft, (struct draft_segment){
			       .owner = task, .task = task->id, .tid = task->tid, .time = time });
	task->description.last_block = writer->blocks + 1;
	if (!task->description.first_block)
		task->description.first_block = writer->blocks + 1;
}
