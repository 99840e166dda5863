/*
 * Lists the fields of a Go struct that hold pointers. Reading descriptors would be most of what an
 * interface costs to capture, so the lists are kept, in slots that are written only once.
 */
#include "libmcount/struct_fields.h"

#include <stdatomic.h>

#include "libmcount/read.h"
#include "utils/base/compiler.h"

#define MAX_FIELDS 256
#define SLOTS_TRIED 4
#define BEING_FILLED 1

struct field_cursor first_field(const struct go_descriptor_layout *layout, uint64_t type)
{
	struct field_cursor cursor;

	if (!agent_read(&cursor, type + layout->fields, sizeof(cursor)))
		cursor.count = 0;
	cursor.count = MIN(cursor.count, MAX_FIELDS);
	return cursor;
}

bool next_pointer_field(const struct go_descriptor_layout *layout, struct field_cursor *cursor,
			uint32_t end, struct pointer_field *field)
{
	struct go_descriptor type;
	uint64_t offset;

	while (cursor->count) {
		uint64_t record = cursor->record;

		cursor->count--;
		cursor->record += layout->field_size;
		if (!agent_read(&offset, record + layout->field_offset, sizeof(offset)) ||
		    (offset >>= layout->field_offset_shift) >= end)
			break;
		if (agent_read(&field->type, record + layout->field_type, sizeof(field->type)) &&
		    agent_read(&type, field->type, sizeof(type)) && type.pointer_bytes) {
			field->offset = offset;
			field->pointer_bytes = MIN(type.pointer_bytes, UINT16_MAX);
			field->kind = type.kind & GO_KIND_MASK;
			return true;
		}
	}
	cursor->count = 0;
	return false;
}

static void fill(const struct go_descriptor_layout *layout, struct known_struct *known,
		 uint64_t type)
{
	known->rest = first_field(layout, type);
	while (known->count < COUNT_OF(known->fields) &&
	       next_pointer_field(layout, &known->rest, UINT16_MAX, &known->fields[known->count]))
		known->count++;
	/* Pairs with the load in find_struct(). */
	atomic_store_explicit(&known->type, type, memory_order_release);
}

const struct known_struct *find_struct(const struct go_descriptor_layout *layout, uint64_t type)
{
	struct known_struct *table = type > BEING_FILLED ? known_structs_for(type) : NULL;
	uint64_t hash = type * UINT64_C(0x9e3779b97f4a7c15) >> 32;

	for (unsigned i = 0; table && i < SLOTS_TRIED; i++) {
		struct known_struct *known = &table[(hash + i) % KNOWN_STRUCTS];
		uint64_t owner = atomic_load_explicit(&known->type, memory_order_acquire);

		if (likely(owner == type))
			return known;
		if (!owner && atomic_compare_exchange_strong(&known->type, &owner, BEING_FILLED)) {
			fill(layout, known, type);
			return known;
		}
	}
	return NULL;
}
