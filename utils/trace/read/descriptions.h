/* What a store says besides calls and tasks: functions, texts, facts and the like. */
#pragma once

#include "utils/trace/read/reader.h"
#include "utils/trace/read/store.h"

#define ATTACHMENT_KINDS 16

/* Tables are indexed by id. Their texts point into `kept`. */
struct descriptions {
	VECTOR(struct process_info) processes;
	VECTOR(struct function_info) functions;
	VECTOR(struct location_info) locations;
	text_list texts;
	bool *called;
	VECTOR(struct bytes) attachments;
	struct map attachment_numbers[ATTACHMENT_KINDS];
	VECTOR(struct trace_fact) facts;
	struct map fact_numbers; /* by the key's hash */
	text_list caveats;
	VECTOR(struct catalogue_entry) catalogue;
	bool has_catalogue;
	struct package_names *packages;
	VECTOR(void *) kept;
	uint64_t kept_size;
};

#define item_or_blank(table, id) (&(table).items[(id) < (table).count ? (id) : 0])

void descriptions_load(struct descriptions *all, struct store *store);
void descriptions_load_catalogue(struct descriptions *all, struct store *store);
void descriptions_free(struct descriptions *all);

/* As trace_module_build_id(). */
const char *descriptions_build_id(const struct descriptions *all, const char *module);

/* Empty if there is none. */
struct bytes descriptions_attachment(const struct descriptions *all, enum attachment_kind kind,
				     uint64_t key);
