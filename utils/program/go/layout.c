/* Finds the fields of the runtime's g, m and sudog by name, and checks their sizes and kinds. */
#include "utils/program/go/types.h"
#include "utils/protocol/go_descriptor.h"

#define MOST_FIELDS 512
#define LARGEST_STRUCT (1 << 20)

enum field_class {
	INTEGER,
	POINTER,
};

enum field_need {
	REQUIRED,
	OPTIONAL,
	GC_ONLY,
};

/* Each path starts at g. */
static const struct wanted_field {
	const char *path;
	size_t place;
	enum field_class class;
	uint8_t size;
	enum field_need need;
} wanted_fields[] = {
#define AT(member) offsetof(struct go_layout, member)
	{ "atomicstatus", AT(g_status), INTEGER, 4, REQUIRED },
	{ "goid", AT(g_goid), INTEGER, 8, REQUIRED },
	{ "m", AT(g_m), POINTER, 8, REQUIRED },
	{ "waitreason", AT(g_wait_reason), INTEGER, 1, REQUIRED },
	{ "gopc", AT(g_go_pc), INTEGER, 8, REQUIRED },
	{ "startpc", AT(g_start_pc), INTEGER, 8, REQUIRED },
	{ "waiting", AT(g_waiting), POINTER, 8, REQUIRED },
	{ "parentGoid", AT(g_parent_goid), INTEGER, 8, OPTIONAL },
	{ "trackingSeq", AT(g_runs), INTEGER, 1, OPTIONAL },
	{ "stack.lo", AT(g_stack_low), INTEGER, 8, GC_ONLY },
	{ "stack.hi", AT(g_stack_high), INTEGER, 8, GC_ONLY },
	{ "stackguard1", AT(g_system_guard), INTEGER, 8, GC_ONLY },
	{ "sched.sp", AT(g_sched_sp), INTEGER, 8, GC_ONLY },
	{ "sched.pc", AT(g_sched_pc), INTEGER, 8, GC_ONLY },
	{ "sched.lr", AT(g_sched_link), INTEGER, 8, GC_ONLY },
	{ "sched.bp", AT(g_sched_bp), INTEGER, 8, GC_ONLY },
	{ "syscallpc", AT(g_syscall_pc), INTEGER, 8, GC_ONLY },
	{ "syscallsp", AT(g_syscall_sp), INTEGER, 8, GC_ONLY },
	{ "m:g0", AT(m_g0), POINTER, 8, REQUIRED },
	{ "m:gsignal", AT(m_signal_g), POINTER, 8, REQUIRED },
	{ "m:curg", AT(m_current_g), POINTER, 8, REQUIRED },
	{ "m:procid", AT(m_thread_id), INTEGER, 8, REQUIRED },
	{ "m:vdsoSP", AT(m_vdso_sp), INTEGER, 8, OPTIONAL },
	{ "m:vdsoPC", AT(m_vdso_pc), INTEGER, 8, OPTIONAL },
	/* Two spellings of one field: the first that is found holds. */
	{ "waiting:c.maybeTraceablePtr.vu", AT(sudog_channel), INTEGER, 8, OPTIONAL },
	{ "waiting:c", AT(sudog_channel), POINTER, 8, REQUIRED },
#undef AT
};

struct type_reader {
	struct binary *binary;
	const struct go_type_format *format;
	unsigned offset_shift; /* some runtimes keep a flag in an offset's lowest bit */
};

struct field_records {
	uint64_t address, count;
};

static uint64_t number_at(const struct type_reader *reader, uint64_t address, size_t size)
{
	return cursor_number_at(binary_cursor(reader->binary, address), 0, size);
}

static uint64_t type_size(const struct type_reader *reader, uint64_t type)
{
	return number_at(reader, type, 8);
}

unsigned go_type_kind(const struct binary *binary, uint64_t type)
{
	struct cursor descriptor = binary_cursor(binary, type);

	return type ? cursor_number_at(descriptor, offsetof(struct go_descriptor, kind), 1) &
			       GO_KIND_MASK
		    : 0;
}

static struct field_records fields_of(const struct type_reader *reader, uint64_t type)
{
	uint64_t slice = type + reader->format->parts;
	uint64_t count = number_at(reader, slice + 8, 8);

	if (go_type_kind(reader->binary, type) != GO_KIND_STRUCT ||
	    type_size(reader, type) > LARGEST_STRUCT || count > MOST_FIELDS ||
	    count != number_at(reader, slice + 16, 8))
		return (struct field_records){ 0 };
	return (struct field_records){ pointer_at(reader->binary, slice), count };
}

static uint64_t record_address(const struct type_reader *reader, struct field_records fields,
			       uint64_t index)
{
	return fields.address + index * reader->format->field_size;
}

static struct go_field field_at(const struct type_reader *reader, struct field_records fields,
				uint64_t index)
{
	uint64_t record = record_address(reader, fields, index);

	return (struct go_field){
		pointer_at(reader->binary, record + reader->format->field_type),
		number_at(reader, record + reader->format->field_offset, 8) >> reader->offset_shift,
	};
}

/* Moves `field` to one of its members, which must lie within it. */
static bool enter(const struct type_reader *reader, struct go_field *field, struct go_field member)
{
	uint64_t size = type_size(reader, field->type);

	if (!member.type || member.offset > size ||
	    type_size(reader, member.type) > size - member.offset)
		return false;
	*field = (struct go_field){ member.type, field->offset + member.offset };
	return true;
}

static bool enter_named(const struct type_reader *reader, struct go_field *field, const char *name,
			size_t length)
{
	struct field_records fields = fields_of(reader, field->type);

	for (uint64_t i = 0; i < fields.count; i++) {
		uint64_t text = pointer_at(reader->binary, record_address(reader, fields, i));

		if (go_text_is(reader->format->name(reader->binary, text), name, length))
			return enter(reader, field, field_at(reader, fields, i));
	}
	return false;
}

static bool follow_path(const struct type_reader *reader, struct go_field *field, const char *path)
{
	for (;; path++) {
		size_t length = strcspn(path, ".:");

		if (!enter_named(reader, field, path, length))
			return false;
		path += length;
		if (!*path)
			return true;
		if (*path != ':')
			continue;
		if (go_type_kind(reader->binary, field->type) != GO_KIND_POINTER)
			return false;
		*field = (struct go_field){
			pointer_at(reader->binary, field->type + reader->format->header_size), 0
		};
	}
}

/* An atomic number is a struct that ends in the number and holds nothing else of any size. */
static bool is_as_wanted(const struct type_reader *reader, struct go_field field,
			 const struct wanted_field *wanted)
{
	struct field_records members = fields_of(reader, field.type);

	if (type_size(reader, field.type) != wanted->size || (field.offset & (wanted->size - 1)) ||
	    (members.count &&
	     !enter(reader, &field, field_at(reader, members, members.count - 1))) ||
	    type_size(reader, field.type) != wanted->size)
		return false;

	unsigned kind = go_type_kind(reader->binary, field.type);

	return wanted->class == POINTER ? kind == GO_KIND_POINTER
					: kind >= GO_KIND_INT && kind <= GO_KIND_UINTPTR;
}

/* The last field ends where the struct does, but for padding, under just one way of reading it. */
static bool find_offset_shift(struct type_reader *reader, uint64_t type)
{
	struct field_records fields = fields_of(reader, type);

	for (reader->offset_shift = 0; fields.count && reader->offset_shift <= 1;
	     reader->offset_shift++) {
		struct go_field last = field_at(reader, fields, fields.count - 1);
		uint64_t end = last.offset + type_size(reader, last.type);

		if (last.offset && type_size(reader, type) - end <= sizeof(uint64_t))
			return true;
	}
	return false;
}

static bool refuse(const struct binary *binary, const char *problem, const char *path,
		   struct error *error)
{
	return fail(error,
		    "%s has a Go runtime of unknown layout (%s runtime.g%s%s); "
		    "build it with " SUPPORTED_GO " or gccgo 11 or 12",
		    binary->info.path, problem, path[0] ? "." : "", path);
}

bool go_type_find_field(struct binary *binary, const struct go_type_format *format, uint64_t type,
			const char *path, struct go_field *field)
{
	struct type_reader reader = { .binary = binary, .format = format };

	*field = (struct go_field){ type, 0 };
	return find_offset_shift(&reader, type) && follow_path(&reader, field, path);
}

static int32_t *place_of(struct go_layout *layout, const struct wanted_field *wanted)
{
	return (int32_t *)((char *)layout + wanted->place);
}

bool go_layout_read(struct binary *binary, const struct go_type_format *format, uint64_t g_type,
		    struct go_layout *layout, struct error *error)
{
	struct type_reader reader = { .binary = binary, .format = format };

	for (size_t i = 0; i < COUNT_OF(wanted_fields); i++)
		*place_of(layout, &wanted_fields[i]) = GO_ABSENT;
	if (!find_offset_shift(&reader, g_type))
		return refuse(binary, "no description of", "", error);
	layout->field_offset_shift = (int32_t)reader.offset_shift;
	for (size_t i = 0; i < COUNT_OF(wanted_fields); i++) {
		const struct wanted_field *wanted = &wanted_fields[i];
		int32_t *offset = place_of(layout, wanted);
		struct go_field field = { g_type, 0 };

		if (*offset != GO_ABSENT ||
		    (wanted->need == GC_ONLY && binary->info.runtime != RUNTIME_GC))
			continue;
		if (!follow_path(&reader, &field, wanted->path)) {
			if (wanted->need == OPTIONAL)
				continue;
			return refuse(binary, "no field", wanted->path, error);
		}
		if (!is_as_wanted(&reader, field, wanted))
			return refuse(binary, "another type for", wanted->path, error);
		*offset = field.offset;
	}
	return true;
}
