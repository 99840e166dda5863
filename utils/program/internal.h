/* The state of an open binary, and what the files of this stage ask of each other. */
#pragma once

#include "machine/elf.h"
#include "utils/base/buffer.h"
#include "utils/base/map.h"
#include "utils/base/sorted.h"
#include "utils/base/text.h"
#include "utils/program/binary.h"
#include "utils/program/elf/elf_file.h"
#include "utils/program/elf/record_index.h"
#include "utils/program/names/package_names.h"

#define SUPPORTED_GO "Go 1.16 to 1.27"
#define OLDEST_GO_MINOR 16
#define NEWEST_GO_MINOR 27

typedef VECTOR(struct code_function) function_list;
typedef void inlined_visitor(void *context, const char *inlined, const char *into);

/* Where knowledge of code comes from: symbols, DWARF and unwind data, or gc's own tables. */
struct code_reader {
	void (*list_functions)(struct binary *binary, function_list *functions);
	bool (*find_symbol)(struct binary *binary, const char *symbol, struct binary_symbol *found);
	struct source_line (*function_source)(struct binary *binary, uint64_t address);
	size_t (*frames_at)(struct binary *binary, uint64_t address, struct source_frame *frames,
			    size_t capacity);
	void (*visit_inlined)(struct binary *binary, inlined_visitor *visit, void *context);
	void (*landing_sites)(struct binary *binary, const struct code_function *function,
			      address_list *sites);
	enum frame_state (*frame_state)(struct binary *binary, uint64_t address);
};

struct load_segment {
	struct cursor bytes; /* those stored in the file */
	bool writable, executable;
};

struct variable {
	uint64_t address, size;
	const char *symbol;
	unsigned demerit;
};

struct relocation_table {
	const Elf64_Rela *entries;
	size_t count;
	struct record_index by_address; /* built when first needed */
};

/* The linker sorts the first two by address. */
enum {
	RELOCATIONS_RELATIVE,
	RELOCATIONS_PLT,
	RELOCATIONS_OTHER,
	RELOCATION_TABLES,
};

struct dynamic {
	const Elf64_Dyn *entries;
	size_t count;
	struct symbol_table symbols;
	struct cursor gnu_hash;
	struct relocation_table relocations[RELOCATION_TABLES];
	struct cursor packed_relocations; /* DT_RELR */
};

struct binary {
	struct binary_info info;
	struct elf_file file;
	VECTOR(struct load_segment) segments;
	struct cursor unwind_header, plt_sections[3];
	struct dynamic dynamic;
	bool is_library;
	const struct code_reader *reader;
	struct pclntab *pclntab; /* gc only */
	VECTOR(void *) owned;	 /* freed with the binary */

	/* The rest is read when first needed. */
	bool functions_listed, debug_file_sought;
	function_list functions;
	struct symbol_table symbols;
	struct record_index symbols_by_name, symbols_by_page, functions_by_name;
	uint64_t largest_function; /* of those in symbols_by_page */
	struct map lone_functions; /* by address: those found before all were listed */
	struct map display_names;
	struct map
		wrapped_methods; /* gc: the names of CODE_METHOD_BODY, by the address of a symbol */
	struct package_names package_names;
	VECTOR(struct variable) variables; /* by address */
	bool variables_listed, given_names_sought;
	const struct given_module *given_names;
	struct elf_file debug_file;
	struct unwind_data *unwind;
	struct debug_info *debug_info;
	struct go_runtime *go_runtime;
	uint8_t *go_ties;
};

/* binary.c */
void *binary_own(struct binary *binary, void *memory);
struct cursor binary_whole_segment(const struct binary *binary, uint64_t address);
struct cursor binary_cursor(const struct binary *binary, uint64_t address);
bool binary_is_code(const struct binary *binary, uint64_t address);

/* dynamic.c */
void dynamic_read(struct binary *binary, struct cursor section);
const Elf64_Sym *dynamic_find_symbol(const struct binary *binary, const char *name);
bool dynamic_imports(const struct binary *binary, const char *name);

/* relocations.c */
void relocations_free(struct binary *binary);
bool binary_is_in_plt(const struct binary *binary, uint64_t address);

/* The address of a word that is relocated to point at `target`, or 0. */
uint64_t relocation_pointing_to(const struct binary *binary, uint64_t target);

/* Zero where binary_pointer() fails. */
uint64_t pointer_at(struct binary *binary, uint64_t address);

/* symbols.c */
uint64_t name_hash(const char *name);
bool symbols_find(struct binary *binary, const char *symbol, struct binary_symbol *found);
bool symbols_define(struct binary *binary, const char *symbol);

/* The full table or, in a stripped file, the dynamic one. */
const struct symbol_table *best_symbol_table(struct binary *binary);

/* Of a thing's several names, the one with the least is shown. */
unsigned alias_demerit(const Elf64_Sym *symbol, const char *name);

/* native_functions.c */
void native_list_functions(struct binary *binary, function_list *functions);

/* The function that starts last at or below `address`, without listing all the others. */
const struct code_function *native_function_below(struct binary *binary, uint64_t address);

/* unwind.c */
struct fde_place {
	uint64_t start, record;
};

/* By start. */
const struct fde_place *unwind_places(struct binary *binary, size_t *count);
uint64_t unwind_code_size(const struct binary *binary, const struct fde_place *place);
void unwind_landing_sites(struct binary *binary, const struct code_function *function,
			  address_list *sites);
enum frame_state unwind_frame_state(struct binary *binary, uint64_t address);
void unwind_free(struct unwind_data *unwind);

/* debug_file.c: a closed file where there is none. */
const struct elf_file *binary_debug_file(struct binary *binary);

/* debug_info.c, debug_source.c */
void debug_info_free(struct debug_info *info);
struct source_line debug_function_source(struct binary *binary, uint64_t address);
size_t debug_frames_at(struct binary *binary, uint64_t address, struct source_frame *frames,
		       size_t capacity);
void debug_visit_inlined(struct binary *binary, inlined_visitor *visit, void *context);

/* gc_reader.c, gc_functions.c */
bool gc_reader_open(struct binary *binary, struct error *error);
void gc_list_functions(struct binary *binary, function_list *functions);
bool gc_find_symbol(struct binary *binary, const char *symbol, struct binary_symbol *found);

/* cxx_names.c: false, with nothing added, if it is no C++ symbol. */
bool cxx_add_name(struct buffer *name, const char *symbol);

/* gccgo_names.c: for a symbol with a dot and without clone suffixes. */
void gccgo_add_name(struct binary *binary, struct buffer *name, const char *symbol);
uint32_t gccgo_symbol_flags(const char *symbol);

/* go/names.c */
void go_add_package(struct buffer *name, const char *path);

/* CODE_* flags that follow from a name as gc spells it. */
uint32_t go_name_flags(const char *name);
