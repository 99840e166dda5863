/* What a store says besides calls and tasks: functions, texts, facts and the like. */
#include "utils/trace/read/descriptions.h"

#include <xxhash.h>

#include "utils/program/names/package_names.h"
#include "utils/trace/layout/fields.h"

#define MAX_DESCRIPTIONS_SIZE (UINT64_C(1) << 29)

/* Ids that were skipped get the blank, which is item 0. */
#define put_by_id(table, id, item)                                                                 \
	do {                                                                                       \
		vector_reserve(table, (id) + 1);                                                   \
		while ((table)->count <= (id))                                                     \
			(table)->items[(table)->count++] = (table)->items[0];                      \
		(table)->items[id] = (item);                                                       \
	} while (0)

static void put_fact(struct descriptions *all, struct trace_fact fact)
{
	uint64_t hash = XXH3_64bits(fact.key, strlen(fact.key));
	uint64_t number = map_get(&all->fact_numbers, hash);

	if (number) {
		all->facts.items[number - 1] = fact;
		return;
	}
	vector_push(&all->facts, fact);
	map_put(&all->fact_numbers, hash, all->facts.count);
}

static void put_numbered(struct descriptions *all, const struct store *store,
			 struct description *item)
{
	uint64_t id = item->id;

	if (!id || id > MIN(store->id_limit, MAX_FUNCTIONS))
		return;
	if (item->kind == DESCRIBE_PROCESS) {
		item->process.start = MIN(MAX(item->process.start, store->start), store->end);
		if (store->flags & CHUNK_UNTIMED)
			item->process.start = 0;
		put_by_id(&all->processes, id, item->process);
	} else if (item->kind == DESCRIBE_LOCATION) {
		item->location.caller = item->location.caller < id ? item->location.caller : 0;
		put_by_id(&all->locations, id, item->location);
	} else if (item->kind == DESCRIBE_TEXT) {
		put_by_id(&all->texts, id, item->text);
	} else if (item->kind == DESCRIBE_FUNCTION && id <= store->functions) {
		put_by_id(&all->functions, id, item->function);
	} else if (item->kind == DESCRIBE_CALLED && id <= store->functions) {
		all->called[id] = true;
	}
}

static void put(struct descriptions *all, const struct store *store, struct description *item)
{
	switch (item->kind) {
	case DESCRIBE_ATTACHMENT:
		if ((unsigned)item->attachment.kind >= ATTACHMENT_KINDS)
			break;
		vector_push(&all->attachments, item->attachment.bytes);
		map_put(&all->attachment_numbers[item->attachment.kind], item->id,
			all->attachments.count);
		break;
	case DESCRIBE_FACT:
		put_fact(all, (struct trace_fact){ item->fact.key, item->fact.value });
		break;
	case DESCRIBE_CAVEAT:
		vector_push(&all->caveats, item->text);
		break;
	case DESCRIBE_CATALOGUE_ENTRY:
		vector_push(&all->catalogue,
			    (struct catalogue_entry){ item->entry.name, item->entry.detail,
						      item->entry.status });
		break;
	default:
		put_numbered(all, store, item);
	}
}

static void load_chunks(struct descriptions *all, struct store *store, enum chunk_kind kind)
{
	struct stream_reader reader = { 0 };

	vector_for_each(chunk, &store->others) {
		struct description last = { 0 }, next;
		struct buffer bytes = { 0 };

		if (chunk->kind != kind)
			continue;
		if (all->kept_size > MAX_DESCRIPTIONS_SIZE) {
			store_note(store,
				   "the trace has over 512 MiB of names; the rest are not read");
			break;
		}
		stream_reader_start(&reader, store, chunk);
		if (!stream_read(&reader, &bytes)) {
			buffer_free(&bytes);
			continue;
		}
		vector_push(&all->kept, bytes.bytes);
		all->kept_size += bytes.size;

		struct byte_reader from = byte_reader_over(buffer_bytes(&bytes));

		while (description_take(&from, &last, &next))
			if ((next.kind == DESCRIBE_CATALOGUE_ENTRY) == (kind == CHUNK_CATALOGUE))
				put(all, store, &next);
		if (from.overrun)
			store_note_chunk(store, chunk);
	}
	stream_reader_free(&reader);
}

/* Functions whose names were lost must not be taken for one function. */
static void name_unknown_functions(struct descriptions *all, uint32_t count)
{
	const struct function_info blank = all->functions.items[0];

	if (all->functions.count <= count)
		put_by_id(&all->functions, count, blank);
	for (uint32_t id = 1; id <= count; id++)
		if (all->functions.items[id].name == blank.name) {
			vector_push(&all->kept, xasprintf("<function %u>", id));
			all->functions.items[id].name = *vector_last(&all->kept);
		}
}

struct bytes descriptions_attachment(const struct descriptions *all, enum attachment_kind kind,
				     uint64_t key)
{
	uint64_t number = map_get(&all->attachment_numbers[kind], key);

	return number ? all->attachments.items[number - 1] : (struct bytes){ 0 };
}

static void name_packages(struct descriptions *all)
{
	struct bytes names = descriptions_attachment(all, ATTACHMENT_PACKAGES, 0);

	all->packages = xcalloc(1, sizeof(*all->packages));
	if (names.size)
		package_names_decode(all->packages, names);
	vector_for_each(function, &all->functions)
		function->packages = all->packages;
}

void descriptions_load(struct descriptions *all, struct store *store)
{
	*all = (struct descriptions){ .called = xcalloc(store->functions + 1, sizeof(bool)) };
	vector_push(&all->processes, (struct process_info){ .executable = "?", .build_id = "" });
	vector_push(&all->functions,
		    (struct function_info){ .name = "?", .symbol = "", .module = "", .file = "" });
	vector_push(&all->locations, (struct location_info){ .function = "", .file = "" });
	vector_push(&all->texts, "");
	load_chunks(all, store, CHUNK_DESCRIPTIONS);
	name_unknown_functions(all, store->functions);
	name_packages(all);
	if (store->flags & CHUNK_EXCERPT)
		vector_push(&all->caveats,
			    "the ring kept only the latest calls; those under way at its "
			    "start are timed from there");
}

void descriptions_load_catalogue(struct descriptions *all, struct store *store)
{
	if (!all->has_catalogue)
		load_chunks(all, store, CHUNK_CATALOGUE);
	all->has_catalogue = true;
}

const char *descriptions_build_id(const struct descriptions *all, const char *module)
{
	vector_for_each(process, &all->processes)
		if (!strcmp(basename(process->executable), module))
			return process->build_id;

	struct bytes id = descriptions_attachment(all, ATTACHMENT_BUILD_ID,
						  XXH3_64bits(module, strlen(module)));

	return id.size && !id.data[id.size - 1] ? (const char *)id.data : "";
}

void descriptions_free(struct descriptions *all)
{
	vector_free(&all->processes);
	vector_free(&all->functions);
	vector_free(&all->locations);
	vector_free(&all->texts);
	free(all->called);
	package_names_free(all->packages);
	free(all->packages);
	vector_free(&all->attachments);
	for (size_t kind = 0; kind < ATTACHMENT_KINDS; kind++)
		map_free(&all->attachment_numbers[kind]);
	vector_free(&all->facts);
	map_free(&all->fact_numbers);
	vector_free(&all->caveats);
	vector_free(&all->catalogue);
	vector_for_each(bytes, &all->kept)
		free(*bytes);
	vector_free(&all->kept);
}
