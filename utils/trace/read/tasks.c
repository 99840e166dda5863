/* The tasks of a store, read from disk a part at a time, as they are asked for. */
#include "utils/trace/read/tasks.h"

#include <stdatomic.h>

#include "utils/base/sorted.h"
#include "utils/trace/layout/fields.h"

#define PAGE_TASKS 4096

struct task_page {
	struct task_entry *entries;
	atomic_bool is_whole; /* publishes its entries, which then never change */
};

typedef void task_handler(struct task_table *table, const struct description *task, void *context);

static void read_chunk(struct task_table *table, const struct chunk_header *chunk,
		       task_handler *handle, void *context)
{
	struct stream_reader reader = { 0 };
	struct buffer bytes = { 0 };
	struct description last = { 0 }, next;

	stream_reader_start(&reader, table->store, chunk);
	if (stream_read(&reader, &bytes))
		for (struct byte_reader from = byte_reader_over(buffer_bytes(&bytes));
		     description_take(&from, &last, &next);)
			if (next.kind == DESCRIBE_TASK)
				handle(table, &next, context);
	buffer_free(&bytes);
	stream_reader_free(&reader);
}

static struct task_entry *entry_of(struct task_table *table, uint32_t id)
{
	struct task_page *page = &table->pages[id / PAGE_TASKS];
	uint32_t first = ALIGN_DOWN(id, PAGE_TASKS);

	if (!page->entries) {
		size_t count = MIN(PAGE_TASKS, table->count - first + 1);

		page->entries = xmalloc(count * sizeof(*page->entries));
		for (size_t i = 0; i < count; i++) {
			page->entries[i] = table->blank;
			page->entries[i].task.id = first + i;
		}
	}
	return &page->entries[id - first];
}

static void keep_task(struct task_table *table, const struct description *description, void *unused)
{
	const struct task_description *stored = &description->task;
	const struct store *store = table->store;
	uint32_t id = tasks_id(table, description->id);
	struct task_entry *entry = entry_of(table, id);
	struct trace_task *task = &entry->task;

	(void)unused;
	if (!id || entry->ended)
		return;
	task->info = stored->info;
	task->info.parent = tasks_id(table, stored->info.parent);
	if (task->info.parent >= id)
		task->info.parent = 0;
	task->pid = item_or_blank(table->descriptions->processes, stored->info.process)->pid;
	task->missing = false;
	entry->first_block = stored->first_block;
	entry->ended = stored->ended;
	if (stored->ended) {
		task->end = MIN(MAX(stored->end, store->start), store->end);
		task->finished = stored->finished;
		entry->last_block = stored->last_block;
	}
	if (stored->ended || store->is_complete)
		task->calls = stored->calls;
	task->info.start = MIN(MAX(task->info.start, store->start), task->end);
	if (store->flags & CHUNK_UNTIMED)
		task->info.start = task->end = 0;
}

static void load_chunk(struct task_table *table, const struct chunk_header *chunk)
{
	bool *is_loaded = &table->chunk_is_loaded[chunk - table->store->others.items];

	if (chunk->kind == CHUNK_TASKS && !*is_loaded)
		read_chunk(table, chunk, keep_task, NULL);
	*is_loaded = true;
}

typedef VECTOR(uint64_t) id_list;

static void list_task(struct task_table *table, const struct description *task, void *list)
{
	if (((id_list *)list)->count < table->store->id_limit)
		vector_push((id_list *)list, task->id);
}

static void renumber(struct task_table *table)
{
	id_list ids = { 0 };

	vector_for_each(chunk, &table->store->others)
		if (chunk->kind == CHUNK_TASKS)
			read_chunk(table, chunk, list_task, &ids);
	vector_sort(&ids, compare_first_words);
	vector_for_each(id, &ids)
		if (*id && !map_get(&table->renumbered, *id))
			map_put(&table->renumbered, *id, table->renumbered.count + 1);
	table->count = table->renumbered.count;
	vector_free(&ids);
}

void tasks_open(struct task_table *table, struct store *store,
		const struct descriptions *descriptions)
{
	bool timed = !(store->flags & CHUNK_UNTIMED);

	*table = (struct task_table){
		.store = store,
		.descriptions = descriptions,
		.loading = PTHREAD_MUTEX_INITIALIZER,
		.count = MIN(store->tasks, store->id_limit),
		.chunk_is_loaded = xcalloc(store->others.count + 1, sizeof(bool)),
		.blank.task = { .info.start = timed ? store->start : 0,
				.end = timed ? store->end : 0,
				.missing = true },
		.blank.last_block = UINT32_MAX,
	};
	if (store->flags & CHUNK_EXCERPT)
		renumber(table);
	table->pages = xcalloc(table->count / PAGE_TASKS + 1, sizeof(*table->pages));
	if (store->flags & CHUNK_EXCERPT)
		vector_for_each(chunk, &store->others)
			load_chunk(table, chunk);
}

void tasks_close(struct task_table *table)
{
	for (size_t page = 0; page <= table->count / PAGE_TASKS; page++)
		free(table->pages[page].entries);
	free(table->pages);
	free(table->chunk_is_loaded);
	map_free(&table->renumbered);
	map_free(&table->last_segments);
}

const struct task_entry *tasks_get(struct task_table *table, uint32_t id)
{
	if (!id || id > table->count)
		return &table->blank;

	struct task_page *page = &table->pages[id / PAGE_TASKS];
	uint64_t first = ALIGN_DOWN(id, PAGE_TASKS);

	if (unlikely(!page->is_whole)) {
		pthread_mutex_lock(&table->loading);
		vector_for_each(chunk, &table->store->others)
			if (chunk->low < first + PAGE_TASKS && chunk->high >= first)
				load_chunk(table, chunk);
		entry_of(table, id);
		page->is_whole = true;
		pthread_mutex_unlock(&table->loading);
	}
	return &page->entries[id - first];
}

struct goid_search {
	const struct map *goids;
	struct map *ids;
};

static void match_goid(struct task_table *table, const struct description *task, void *context)
{
	const struct goid_search *search = context;
	uint32_t id = tasks_id(table, task->id);

	if (id && task->task.info.kind != TASK_THREAD &&
	    map_get(search->goids, task->task.info.goid))
		map_put(search->ids, id, true);
}

void tasks_find_goids(struct task_table *table, const struct map *goids, struct map *ids)
{
	uint32_t low = UINT32_MAX, high = 0;

	map_for_each(goid, goids) {
		low = MIN(low, goid->key);
		high = MAX(high, MIN(goid->key, UINT32_MAX));
	}
	vector_for_each(chunk, &table->store->others)
		if (chunk->kind == CHUNK_TASKS && chunk->low_goid <= high &&
		    chunk->high_goid >= low)
			read_chunk(table, chunk, match_goid, &(struct goid_search){ goids, ids });
}
