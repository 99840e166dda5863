/*
 * Damages the file "subject" and asks utils/program everything about it. A whole binary is too
 * large to mutate blindly, so an input is a list of edits, each of which starts at a table that is
 * parsed and may follow its pointers. An input that starts with text is decoded as a symbol
 * instead.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "utils/program/go/named_types.h"
#include "utils/program/go/pclntab.h"
#include "utils/program/go/runtime.h"
#include "utils/program/internal.h"
#include "utils/recording/capture/program.h"
#include "utils/recording/capture/stripped_function.h"
#include "utils/recording/patch/patcher.h"

#define MOST_EDITS 32
#define FUNCTIONS_ASKED 8

struct edit {
	uint64_t offset;
	size_t size;
};

static struct binary *intact;
static VECTOR(struct cursor) anchors;
static int copy;
static char *copy_path;

static void add_anchor(struct cursor bytes, size_t size)
{
	bytes.left = MIN(bytes.left, size);
	if (bytes.left)
		vector_push(&anchors, bytes);
}

static void add_data_named_by(const char *function)
{
	struct binary_symbol found;

	if (!binary_find_symbol(intact, function, &found))
		return;

	struct machine_code code = binary_code(intact, found.address, found.size);
	uint64_t data = next_data_reference(&code, ACCESS_ADDRESS);

	add_anchor(binary_cursor(intact, found.address), found.size);
	add_anchor(binary_cursor(intact, data), 128);
}

/* What gives values without DWARF: descriptors with their methods, and argument layouts. */
static void add_signature_anchors(void)
{
	static const char *const methods[] = { "runtime.(*TypeAssertionError).Error",
					       "runtime.boundsError.Error" };
	struct binary_symbol found;
	struct gc_function function;
	struct gc_method method;

	for (size_t i = 0; i < COUNT_OF(methods); i++) {
		if (!binary_find_symbol(intact, methods[i], &found) ||
		    !pclntab_function_at(intact->pclntab, found.address, &function) ||
		    !gc_method_of(intact, binary_function_at(intact, found.address), &method))
			abort();
		add_anchor(binary_cursor(intact, method.receiver), 256);
		add_anchor(binary_cursor(intact, method.parameters - 56), 80);
		add_anchor(binary_cursor(intact, found.address), found.size);
		add_anchor(binary_cursor(intact, pclntab_function_data(intact->pclntab, &function,
								       GC_ARGUMENT_SHAPES)),
			   24);
	}
}

static void find_anchors(void)
{
	static const char *const sections[] = {
		".gopclntab",	     ".go.buildinfo", ".go.module", ".eh_frame", ".eh_frame_hdr",
		".gcc_except_table", ".dynamic",      ".dynsym",    ".gnu.hash", ".symtab",
		".strtab",	     ".rela.dyn",     ".rela.plt",  ".plt",	 ".text",
		".rodata",
	};
	static const char *const symbols[] = { "runtime.firstmoduledata", "runtime.g..d",
					       "runtime.waitReasonStrings", "main.Point..d" };
	struct binary_symbol found;

	add_anchor(intact->file.image, 1024);
	add_anchor(cursor_skipped(intact->file.image, intact->file.header.e_shoff), 4096);
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		add_anchor(elf_file_section(&intact->file, sections[i]), 128);
		add_anchor(elf_file_section(&intact->file, sections[i]), SIZE_MAX);
	}
	for (size_t i = 0; i < COUNT_OF(symbols); i++)
		if (binary_find_symbol(intact, symbols[i], &found))
			add_anchor(binary_cursor(intact, found.address), found.size);
	add_data_named_by("runtime.malg");
	add_data_named_by("runtime.allgadd");
	if (intact->pclntab)
		add_signature_anchors();
}

static void write_copy(uint64_t offset, const void *bytes, size_t size)
{
	if (pwrite(copy, bytes, size, offset) != (ssize_t)size)
		abort();
}

static void set_up(void)
{
	struct error error;

	intact = binary_open("subject", &error);
	if (!intact)
		abort();
	copy = memfd_create("subject", 0);
	copy_path = xasprintf("/proc/self/fd/%d", copy);
	write_copy(0, intact->file.image.next, intact->file.image.left);
	find_anchors();
}

static struct edit apply_edit(struct cursor *input)
{
	struct cursor place = anchors.items[cursor_number(input, 1) % anchors.count];
	uint8_t shape = cursor_number(input, 1);

	for (int hops = shape & 3; hops; hops--) {
		uint64_t word = place.address + cursor_number(input, 1) % 32 * 8;
		struct cursor target = binary_cursor(intact, pointer_at(intact, word));

		if (target.address) {
			place = target;
			place.left = MIN(place.left, 16U << (shape >> 5) * 2);
		}
	}
	cursor_take(&place, cursor_number(input, 3) % place.left);

	size_t wanted = 1U << (shape >> 2 & 3);
	struct edit edit = { place.next - intact->file.image.next, MIN(wanted, place.left) };
	uint64_t value = cursor_number(input, edit.size);

	write_copy(edit.offset, &value, edit.size);
	return edit;
}

static void read_text(const char *text)
{
	volatile size_t length = strlen(text);

	(void)length;
}

static void read_pair(void *context, const char *inlined, const char *into)
{
	(void)context;
	read_text(inlined);
	read_text(into);
}

static void ask_about(struct binary *binary, const struct code_function *function)
{
	uint64_t middle = function->address + function->size / 2;
	struct source_frame frames[8];
	size_t count = binary_frames_at(binary, middle, frames, COUNT_OF(frames)), available;

	while (count--)
		read_pair(NULL, frames[count].function, frames[count].source.file);
	read_text(binary_display_name(binary, function->symbol));
	read_text(binary_function_source(binary, function).file);
	binary_frame_state(binary, middle);
	if (!binary_bytes(binary, function->address, &available) || available < function->size)
		abort();
}

/* Maps the module, patches every entry, and has the result checked. */
static void plan_everything(struct binary *binary)
{
	struct agent_settings settings = { .scheduler = RUNTIME_C };
	struct error error;
	struct patcher *patcher = patcher_create(
		&(struct patcher_options){ .binary = binary, .settings = &settings }, &error);
	struct code_map *map = patcher_map_module(patcher);
	withdrawal_list withdrawals = { 0 };
	size_t count;
	const struct code_function *functions = binary_functions(binary, &count);

	for (size_t i = 0; i < count; i++)
		if (patcher_load(patcher, &functions[i]) == PATCH_OK &&
		    patcher_probe_entry(patcher, (struct probe){ .word = 1 }))
			patcher_commit(patcher);
	patcher_verify(patcher, &withdrawals);
	vector_free(&withdrawals);
	patcher_free(patcher);
	code_map_free(map);
}

static void plan_values(struct binary *binary, enum convention convention, uint8_t choice)
{
	struct type_pool pool = { 0 };
	struct descriptor_types descriptors = { 0 };
	struct dwarf_types types = { .pool = &pool, .descriptors = &descriptors };
	struct program_settings settings = { .limits = { 128, 16, 256 } };
	struct parameter_list parameters;
	size_t count;
	const struct code_function *functions = binary_functions(binary, &count);

	descriptors.shared = &types;
	descriptor_type_named(&descriptors, binary, "[]*runtime.g.m");
	for (size_t i = 0; i < count; i++) {
		struct prototype prototype = { 0 };

		if ((i + choice) % 16 && !ends_with(functions[i].symbol, ".Error"))
			continue;
		stripped_function_read(&descriptors, binary, &functions[i], convention, &prototype);
		program_build(&prototype.arguments, &settings, &pool, &parameters);
		program_build(&prototype.results, &settings, &pool, &parameters);
		prototype_free(&prototype);
	}
	descriptor_types_free(&descriptors);
	type_pool_free(&pool);
}

static void ask_everything(struct binary *binary, uint8_t choice)
{
	address_list sites = { 0 };
	struct error error;
	size_t count;

	native_function_below(binary, intact->info.entry + choice * 16);

	const struct code_function *functions = binary_functions(binary, &count);

	for (size_t i = 0; i < count; i++) {
		if (i && functions[i - 1].address >= functions[i].address)
			abort();
		binary_landing_sites(binary, &functions[i], &sites);
		if (count < 64 || (i + choice) % (count / FUNCTIONS_ASKED) == 0)
			ask_about(binary, &functions[i]);
	}
	vector_free(&sites);
	if (binary->info.runtime == RUNTIME_C && count < 256 && choice % 4 == 1)
		plan_everything(binary);
	for (uint64_t offset = 0; offset < 256; offset += 16)
		binary_import_at(binary, intact->plt_sections[0].address + offset);
	binary_display_name(binary, "main.Point.Move");
	binary_needs_library(binary, "libc");

	const struct go_runtime *runtime = go_runtime_read(binary, &error);

	if (runtime && binary->pclntab)
		plan_values(binary,
			    runtime->register_abi ? CONVENTION_GO_REGISTERS : CONVENTION_GO_STACK,
			    choice);
	if (choice % 4 == 0)
		binary_visit_inlined(binary, read_pair, NULL);
}

static void decode_as_symbol(struct binary *binary, const uint8_t *data, size_t size)
{
	char *symbol = xstrndup((const char *)data, size);
	const char *name = binary_display_name(binary, symbol);

	binary_symbol_flags(binary, symbol);
	if (go_package_length(name) > strlen(name))
		abort();
	free(symbol);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = { .next = data, .left = size };
	struct edit edits[MOST_EDITS];
	struct error error;
	size_t count = 0;

	if (!intact)
		set_up();

	uint8_t choice = cursor_number(&input, 1);
	/* Text is a symbol for the intact file, which is much quicker to ask. */
	bool is_symbol = choice >= ' ' && choice <= '~';

	while (!is_symbol && input.left && count < MOST_EDITS)
		edits[count++] = apply_edit(&input);

	struct binary *binary = is_symbol ? NULL : binary_open(copy_path, &error);

	if (is_symbol)
		decode_as_symbol(intact, data, size);
	else if (binary)
		ask_everything(binary, choice);
	binary_close(binary);
	while (count--)
		write_copy(edits[count].offset, intact->file.image.next + edits[count].offset,
			   edits[count].size);
	return 0;
}
