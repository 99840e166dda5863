/* Finds gc's pclntab, verifies it against the runtime's moduledata, and decodes its records. */
#include "utils/program/go/pclntab.h"

#define PC_DATA_INLINED 2
#define NO_FUNCTION_DATA UINT32_MAX

/* Offsets within moduledata. adopt_module() verifies them; the later ones move between versions. */
#define MODULE_MIN_PC 160
#define MODULE_TEXT 176

/* Go has changed these records without changing the magic, so pclntab_verify() tries them out. */
static const struct pclntab_format {
	uint32_t magic;
	bool relative;	 /* code and data are named by 4-byte offsets, not by addresses */
	bool start_line; /* a function's record states it */
	uint8_t inlined_size, inlined_id, inlined_name, inlined_call;
} formats[] = {
	{ 0xfffffffa, false, false, 20, 2, 12, 16 }, /* Go 1.16 and 1.17 */
	{ 0xfffffff0, true, false, 20, 2, 12, 16 },  /* 1.18 and 1.19 */
	{ 0xfffffff1, true, true, 16, 0, 4, 8 },     /* 1.20 and later */
};

/* A run of addresses over which a table of values holds one value. */
struct value_run {
	struct cursor steps;
	uint64_t end;
	uint32_t value;
	bool started;
};

static size_t word_size(const struct pclntab *table)
{
	return table->format->relative ? 4 : 8;
}

/* Some linkers leave a relocated word empty. */
static uint64_t read_address(const struct pclntab *table, struct cursor at, uint64_t base)
{
	uint64_t word = cursor_number_at(at, 0, word_size(table));

	if (table->format->relative)
		return base + word;
	return word || at.failed ? word : pointer_at(table->binary, at.address);
}

/* `index` is at most the number of functions, for which read_header() has found room. */
static inline uint64_t entry_of(const struct pclntab *table, size_t index)
{
	uint32_t offset;

	if (!table->format->relative)
		return read_address(table,
				    cursor_skipped(table->index, index * 2 * sizeof(uint64_t)), 0);
	memcpy(&offset, table->index.next + index * 2 * sizeof(offset), sizeof(offset));
	return table->text + offset;
}

static const struct pclntab_format *format_of(struct cursor header)
{
	const uint64_t quantum_and_wide_pointers = 0x08000000 | INSTRUCTION_UNIT << 16;
	uint64_t word = cursor_number(&header, 8);

	if (word >> 32 != quantum_and_wide_pointers)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (formats[i].magic == (uint32_t)word)
			return &formats[i];
	return NULL;
}

static bool read_header(struct pclntab *table, struct cursor start)
{
	struct cursor header = cursor_skipped(start, 8), texts = cursor_of_texts(start);

	table->function_count = cursor_number(&header, 8);
	if (table->function_count >= start.left / 16)
		return false;
	/* The number of files, and the start of text, which later versions leave empty. */
	cursor_take(&header, table->format->relative ? 16 : 8);
	table->names = cursor_skipped(texts, cursor_number(&header, 8));
	table->units = cursor_skipped(start, cursor_number(&header, 8));
	table->file_names = cursor_skipped(texts, cursor_number(&header, 8));
	table->values = cursor_skipped(start, cursor_number(&header, 8));
	table->index = table->records = cursor_skipped(start, cursor_number(&header, 8));
	return !header.failed && !table->names.failed &&
	       table->index.left >= (table->function_count * 2 + 1) * word_size(table);
}

/* The first and last address that moduledata states must be those of the table. */
static bool adopt_module(struct pclntab *table, uint64_t module)
{
	struct binary *binary = table->binary;
	uint64_t bounds = module + MODULE_MIN_PC;
	uint64_t first = pointer_at(binary, bounds), end = pointer_at(binary, bounds + 8);

	table->module = module;
	table->text = table->format->relative ? pointer_at(binary, module + MODULE_TEXT) : 0;
	return first == entry_of(table, 0) && end == entry_of(table, table->function_count) &&
	       first < end && binary_is_code(binary, first);
}

/* moduledata starts with the table's address, and lies near the start of the last data. */
static bool find_module(struct pclntab *table, uint64_t address)
{
	const struct binary *binary = table->binary;

	for (size_t i = binary->segments.count; i--;) {
		struct cursor words = binary->segments.items[i].bytes;

		cursor_take(&words, -words.address % 8);
		while (binary->segments.items[i].writable && words.left >= 8)
			if (cursor_number(&words, 8) == address &&
			    adopt_module(table, words.address - 8))
				return true;
	}
	return adopt_module(table, relocation_pointing_to(binary, address));
}

static bool read_table_at(struct pclntab *table, struct cursor start)
{
	table->format = format_of(start);
	return table->format && read_header(table, start) && find_module(table, start.address);
}

/* An external linker may merge the section into others. The program may also embed Go programs. */
static bool search_segments(struct pclntab *table)
{
	int tries_left = 64;

	for (size_t i = table->binary->segments.count; i--;) {
		struct cursor at = table->binary->segments.items[i].bytes;

		for (cursor_take(&at, -at.address % 8); at.left && tries_left;
		     cursor_take(&at, 8)) {
			if (!format_of(at))
				continue;
			if (read_table_at(table, at))
				return true;
			tries_left--;
		}
	}
	return false;
}

struct pclntab *pclntab_find(struct binary *binary)
{
	struct pclntab table = { .binary = binary };

	if (read_table_at(&table, elf_file_section(&binary->file, ".gopclntab")) ||
	    read_table_at(&table, elf_file_section(&binary->file, ".data.rel.ro.gopclntab")) ||
	    search_segments(&table))
		return binary_own(binary, xmemdup(&table, sizeof(table)));
	return NULL;
}

static struct cursor record_of(const struct pclntab *table, size_t index)
{
	size_t word = word_size(table);

	return cursor_skipped(table->records,
			      cursor_number_at(table->index, (index * 2 + 1) * word, word));
}

size_t pclntab_index_of(const struct pclntab *table, const char *name)
{
	for (size_t i = 0; i < table->function_count; i++) {
		uint32_t offset = cursor_number_at(record_of(table, i), word_size(table), 4);

		if (!strcmp(cursor_text_at(table->names, offset), name))
			return i;
	}
	return table->function_count;
}

bool pclntab_function(const struct pclntab *table, size_t index, struct gc_function *function)
{
	if (index >= table->function_count)
		return false;

	struct cursor record = cursor_skipped(record_of(table, index), word_size(table));

	function->entry = entry_of(table, index);
	function->end = entry_of(table, index + 1);
	function->name = cursor_text_at(table->names, cursor_number(&record, 4));
	function->argument_area = cursor_number(&record, 4);
	function->defer_return = cursor_number(&record, 4);
	function->frame_sizes = cursor_number(&record, 4);
	function->files = cursor_number(&record, 4);
	function->lines = cursor_number(&record, 4);
	function->pc_data_count = cursor_number(&record, 4);
	function->unit = cursor_number(&record, 4);
	function->start_line = table->format->start_line ? cursor_number(&record, 4) : 0;
	function->id = cursor_number(&record, 1);
	function->flags = cursor_number(&record, 1);
	cursor_take(&record, 1);
	function->function_data_count = cursor_number(&record, 1);
	function->data = record;
	return !record.failed && function->entry < function->end &&
	       function->end - function->entry <= UINT32_MAX;
}

/* Where the function's funcdata starts, after its pcdata. */
static struct cursor function_data_of(const struct pclntab *table,
				      const struct gc_function *function)
{
	struct cursor data = cursor_skipped(function->data, function->pc_data_count * 4ULL);

	cursor_take(&data, -data.address % word_size(table));
	return data;
}

bool pclntab_record_is_whole(const struct pclntab *table, size_t index)
{
	struct gc_function function;

	if (index + 1 >= table->function_count || !pclntab_function(table, index, &function))
		return false;

	uint64_t end = function_data_of(table, &function).address +
		       function.function_data_count * word_size(table);

	return read_address(table, record_of(table, index), table->text) == function.entry &&
	       record_of(table, index + 1).address - end < sizeof(uint64_t);
}

uint64_t pclntab_function_data(const struct pclntab *table, const struct gc_function *function,
			       enum gc_function_data number)
{
	struct cursor data =
		cursor_skipped(function_data_of(table, function), number * word_size(table));

	if (number >= function->function_data_count || data.failed ||
	    (table->format->relative && cursor_number_at(data, 0, 4) == NO_FUNCTION_DATA))
		return 0;
	return read_address(table, data, table->function_data);
}

bool pclntab_function_at(const struct pclntab *table, uint64_t address,
			 struct gc_function *function)
{
	size_t low = 0, high = table->function_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (entry_of(table, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && pclntab_function(table, low - 1, function) && address < function->end;
}

static struct value_run first_run(const struct pclntab *table, const struct gc_function *function,
				  uint32_t offset)
{
	return (struct value_run){
		.steps = offset ? cursor_skipped(table->values, offset) : (struct cursor){ 0 },
		.end = function->entry,
		.value = -1,
	};
}

/* A step is a change of value in zigzag form, then the length of the run. */
static bool next_run(struct value_run *run)
{
	uint32_t change = cursor_varint(&run->steps);

	if (!change && run->started)
		return false;

	uint32_t length = cursor_varint(&run->steps);

	run->started = true;
	run->value += -(change & 1) ^ change >> 1;
	run->end += (uint64_t)length * INSTRUCTION_UNIT;
	return !run->steps.failed;
}

static int32_t value_at(const struct pclntab *table, const struct gc_function *function,
			uint32_t offset, uint64_t address)
{
	/* A step takes up no code only at the start, so that bounds a damaged table. */
	uint64_t most = address - function->entry + 2;

	for (struct value_run run = first_run(table, function, offset); most-- && next_run(&run);)
		if (address < run.end)
			return run.value;
	return -1;
}

int32_t pclntab_frame_size(const struct pclntab *table, const struct gc_function *function,
			   uint64_t address)
{
	return value_at(table, function, function->frame_sizes, address);
}

const char *pclntab_file(const struct pclntab *table, const struct gc_function *function,
			 uint64_t address)
{
	int32_t number = value_at(table, function, function->files, address);
	struct cursor entry = cursor_skipped(table->units, ((uint64_t)function->unit + number) * 4);

	if (number < 0 || entry.left < 4)
		return "";
	return cursor_text_at(table->file_names, cursor_number(&entry, 4));
}

struct source_line pclntab_source(const struct pclntab *table, const struct gc_function *function,
				  uint64_t address)
{
	int32_t line = value_at(table, function, function->lines, address);

	return (struct source_line){ pclntab_file(table, function, address), MAX(line, 0) };
}

void pclntab_restartable_runs(const struct pclntab *table, const struct gc_function *function,
			      address_ranges *runs)
{
	/* The first table tells where it may be preempted. Neighbouring runs take turns with these.
	 */
	const uint32_t restarts[] = { -3U, -4U };
	struct value_run run =
		first_run(table, function,
			  function->pc_data_count ? cursor_number_at(function->data, 0, 4) : 0);

	for (uint64_t start = run.end; start < function->end && next_run(&run); start = run.end)
		if (run.value == restarts[0] || run.value == restarts[1])
			vector_push(runs, (struct address_range){ start, run.end });
}

static uint32_t inlined_values(const struct gc_function *function)
{
	if (function->pc_data_count <= PC_DATA_INLINED)
		return 0;
	return cursor_number_at(function->data, PC_DATA_INLINED * 4, 4);
}

int32_t pclntab_inlined_at(const struct pclntab *table, const struct gc_function *function,
			   uint64_t address)
{
	return value_at(table, function, inlined_values(function), address);
}

int64_t pclntab_inlined_count(const struct pclntab *table, const struct gc_function *function)
{
	struct value_run run = first_run(table, function, inlined_values(function));
	uint64_t size = function->end - function->entry;
	int64_t count = 0;

	for (uint64_t most = size + 1; most-- && next_run(&run);)
		count = MAX(count, (int32_t)run.value + 1LL);
	/* Each inlined call leaves an instruction, or a mark that is one. */
	return MIN(count, (int64_t)size);
}

bool pclntab_inlined_call(const struct pclntab *table, const struct gc_function *function,
			  int64_t number, struct gc_inlined_call *call)
{
	const struct pclntab_format *format = table->format;
	uint64_t calls = number < 0 ? 0 : pclntab_function_data(table, function, GC_INLINED_CALLS);

	if (!calls)
		return false;

	struct cursor rest = binary_cursor(table->binary, calls + number * format->inlined_size);
	struct cursor record = cursor_split(&rest, format->inlined_size);
	uint64_t name = cursor_number_at(record, format->inlined_name, 4);

	call->name = cursor_text_at(table->names, name);
	call->id = cursor_number_at(record, format->inlined_id, 1);
	call->call_address = function->entry + cursor_number_at(record, format->inlined_call, 4);
	return !record.failed && call->name[0] && call->call_address < function->end;
}
