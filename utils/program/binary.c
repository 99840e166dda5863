/* Opens a binary: its segments, its toolchain, and the bytes at an address. */
#include <string.h>

#include "utils/program/go/runtime_names.h"
#include "utils/program/internal.h"

static const struct code_reader native_reader = {
	.list_functions = native_list_functions,
	.find_symbol = symbols_find,
	.function_source = debug_function_source,
	.frames_at = debug_frames_at,
	.visit_inlined = debug_visit_inlined,
	.landing_sites = unwind_landing_sites,
	.frame_state = unwind_frame_state,
};

void *binary_own(struct binary *binary, void *memory)
{
	vector_push(&binary->owned, memory);
	return memory;
}

static void add_segment(struct binary *binary, const GElf_Phdr *header, struct cursor bytes)
{
	struct binary_info *info = &binary->info;

	info->start = binary->segments.count ? MIN(info->start, header->p_vaddr) : header->p_vaddr;
	info->end = MAX(info->end, header->p_vaddr + header->p_memsz);
	vector_push(&binary->segments,
		    (struct load_segment){ bytes, header->p_flags & PF_W, header->p_flags & PF_X });
}

static bool read_program_headers(struct binary *binary, struct error *error)
{
	const int most_headers = 256;
	struct cursor dynamic = { 0 };
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(binary->file.elf, i, &header); i++) {
		struct cursor rest = cursor_skipped(binary->file.image, header.p_offset);

		rest.address = header.p_vaddr;

		struct cursor bytes = cursor_split(&rest, header.p_filesz);

		if (i == most_headers)
			return fail(error, "%s has more than %d segments; link it with fewer",
				    binary->info.path, most_headers);
		if (header.p_type == PT_LOAD && header.p_filesz && bytes.failed)
			return fail(error, "%s is cut short; copy or build it again",
				    binary->info.path);
		if (header.p_type == PT_LOAD) {
			add_segment(binary, &header, bytes);
		} else if (header.p_type == PT_DYNAMIC) {
			dynamic = bytes;
		} else if (header.p_type == PT_GNU_EH_FRAME) {
			binary->unwind_header = bytes;
		} else if (header.p_type == PT_INTERP) {
			binary->info.interpreter = cursor_text_at(cursor_of_texts(bytes), 0);
		} else if (header.p_type == PT_TLS) {
			binary->info.tls_size = header.p_memsz;
			binary->info.tls_align = header.p_align;
		}
	}
	if (!binary->segments.count)
		return fail(error, "%s has nothing to load; copy or build it again",
			    binary->info.path);
	dynamic_read(binary, dynamic);
	return true;
}

static bool has_section(const struct binary *binary, const char *name)
{
	return !elf_file_section(&binary->file, name).failed;
}

static enum runtime find_runtime(struct binary *binary)
{
	if (binary_needs_library(binary, "libgo.so") || has_section(binary, ".go_export") ||
	    dynamic_find_symbol(binary, GCCGO_STARTS_GOROUTINE))
		return RUNTIME_GCCGO;
	if (has_section(binary, ".go.buildinfo") || has_section(binary, ".gopclntab") ||
	    has_section(binary, ".note.go.buildid"))
		return RUNTIME_GC;
	return RUNTIME_C;
}

static bool is_instrumented(struct binary *binary)
{
	static const char *const hooks[] = { "mcount", "_mcount", "__fentry__",
					     "__cyg_profile_func_enter" };
	/* A program may hold the hook itself; a library that does is the C library. */
	bool may_define = !binary->is_library && binary->info.runtime != RUNTIME_GC;

	for (size_t i = 0; i < COUNT_OF(hooks); i++)
		if (dynamic_imports(binary, hooks[i]) ||
		    (may_define && symbols_define(binary, hooks[i])))
			return true;
	return false;
}

static bool read_binary(struct binary *binary, const char *path, struct error *error)
{
	static const char *const plt_names[] = { ".plt", ".plt.sec", ".plt.got" };
	struct binary_info *info = &binary->info;

	if (!elf_file_open(&binary->file, path, error))
		return false;
	info->path = binary_own(binary, xstrdup(path));
	info->base_name = basename(info->path);
	info->build_id = binary_own(binary, elf_file_build_id(&binary->file));
	info->position_independent = binary->file.header.e_type == ET_DYN;
	info->entry = binary->file.header.e_entry;
	if (!read_program_headers(binary, error))
		return false;
	if (binary->is_library)
		info->interpreter = NULL;
	for (size_t i = 0; i < COUNT_OF(plt_names); i++)
		binary->plt_sections[i] = elf_file_section(&binary->file, plt_names[i]);
	info->runtime = find_runtime(binary);
	info->instrumented = is_instrumented(binary);
	if (info->runtime == RUNTIME_GC)
		return gc_reader_open(binary, error);
	binary->reader = &native_reader;
	return true;
}

struct binary *binary_open(const char *path, struct error *error)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));

	if (read_binary(binary, path, error))
		return binary;
	binary_close(binary);
	return NULL;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	debug_info_free(binary->debug_info);
	unwind_free(binary->unwind);
	relocations_free(binary);
	elf_file_close(&binary->debug_file);
	elf_file_close(&binary->file);
	record_index_free(&binary->symbols_by_name);
	record_index_free(&binary->symbols_by_page);
	record_index_free(&binary->functions_by_name);
	map_free(&binary->lone_functions);
	map_free(&binary->display_names);
	map_free(&binary->wrapped_methods);
	package_names_free(&binary->package_names);
	vector_free(&binary->functions);
	vector_free(&binary->variables);
	vector_free(&binary->segments);
	vector_for_each(memory, &binary->owned)
		free(*memory);
	vector_free(&binary->owned);
	free(binary);
}

void binary_set_base_name(struct binary *binary, const char *name)
{
	binary->info.base_name = binary_own(binary, xstrdup(name));
}

const struct binary_info *binary_info(const struct binary *binary)
{
	return &binary->info;
}

static const struct load_segment *segment_at(const struct binary *binary, uint64_t address)
{
	vector_for_each(segment, &binary->segments)
		if (address - segment->bytes.address < segment->bytes.left)
			return segment;
	return NULL;
}

struct cursor binary_whole_segment(const struct binary *binary, uint64_t address)
{
	const struct load_segment *segment = segment_at(binary, address);

	return segment ? segment->bytes : (struct cursor){ .failed = true };
}

struct cursor binary_cursor(const struct binary *binary, uint64_t address)
{
	struct cursor whole = binary_whole_segment(binary, address);

	return cursor_skipped(whole, address - whole.address);
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t *available)
{
	struct cursor bytes = binary_cursor(binary, address);

	*available = bytes.left;
	return bytes.next;
}

struct machine_code binary_code(const struct binary *binary, uint64_t address, uint64_t size)
{
	struct cursor bytes = binary_cursor(binary, address);

	return (struct machine_code){ bytes.next, MIN(size, bytes.left), address };
}

bool binary_code_segment(const struct binary *binary, size_t index, struct machine_code *code)
{
	vector_for_each(segment, &binary->segments) {
		*code = (struct machine_code){ segment->bytes.next, segment->bytes.left,
					       segment->bytes.address };
		if (segment->executable && code->size && !index--)
			return true;
	}
	return false;
}

bool binary_loads_code_at(const struct binary *binary, uint64_t distance)
{
	vector_for_each(segment, &binary->segments)
		if (segment->executable &&
		    segment->bytes.address -
				    (uint64_t)(segment->bytes.next - binary->file.image.next) ==
			    distance)
			return true;
	return false;
}

bool binary_is_code(const struct binary *binary, uint64_t address)
{
	const struct load_segment *segment = segment_at(binary, address);

	return segment && segment->executable;
}
