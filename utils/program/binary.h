/*
 * An ELF program or library as the planner sees it. Addresses are those of the file, before any
 * load bias. Opening is cheap: each table is read when first asked for. One thread at a time uses
 * a binary, but binary_bytes() and the function array may be read from any.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "utils/base/error.h"
#include "utils/base/vector.h"
#include "utils/program/code_shapes.h"
#include "utils/protocol/runtime.h"

struct binary;

struct binary_info {
	const char *path, *base_name;
	const char *build_id;	 /* hexadecimal, or "" */
	const char *interpreter; /* NULL in a static program or a library */
	/* gc: which packages were guessed to be its own, once the functions are listed; or NULL */
	const char *own_code_guess;
	enum runtime runtime; /* gccgo's if it holds libgo, is libgo, or needs it */
	bool position_independent;
	bool relocates_code; /* the loader changes some of its instructions */
	bool instrumented;   /* built with -pg or -finstrument-functions, at least in part */
	uint64_t entry;
	uint64_t start, end;	      /* of all loaded segments */
	uint64_t tls_size, tls_align; /* of PT_TLS */
};

enum code_flag {
	CODE_COLD_PART = 1 << 0, /* f.cold: a piece of another function */
	CODE_CONTINUED = 1 << 1, /* gccgo's f..r: the body of f, to the user the same call */
	CODE_GENERATED = 1 << 2, /* a thunk, wrapper, type function or start-up code */
	CODE_RUNTIME = 1 << 3,	 /* Go's runtime, and the internal packages it is built from */
	CODE_ASSEMBLY = 1 << 4,	 /* gc: not compiled Go under the binary's own calling convention */
	CODE_MAIN_MODULE = 1 << 5, /* gc: in package main, or a package of the main module */
	CODE_UNNAMED = 1 << 6,	   /* known only from unwind data */
	CODE_GO_BODY = 1 << 7, /* gc: a go statement's wrapper, with its function inlined in it */
	CODE_FIPS = 1 << 8,    /* gc: in the cryptographic module, which can check its own bytes */
	CODE_METHOD_BODY =
		1 << 9, /* gc: a wrapper with its method inlined in it, and shown as that */
};

/* In gc, `size` reaches to the next function, so it includes the padding. */
struct code_function {
	uint64_t address;
	uint32_t size, flags;
	const char *symbol;
};

struct source_line {
	const char *file; /* "" where unknown */
	uint32_t line;
};

typedef VECTOR(uint64_t) address_list;

/* Refuses what is not a 64-bit ELF file of this architecture. */
struct binary *binary_open(const char *path, struct error *error);
void binary_close(struct binary *binary);
const struct binary_info *binary_info(const struct binary *binary);

/* For a file that was opened through a link, such as /proc/PID/exe. */
void binary_set_base_name(struct binary *binary, const char *name);

bool binary_needs_library(struct binary *binary, const char *name_prefix);

/* The file's bytes at `address`, with how many follow in that segment; NULL if not loaded. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t *available);

/* The same, but no more than `size` of them. */
struct machine_code binary_code(const struct binary *binary, uint64_t address, uint64_t size);

/* The executable segments, counted from 0. False past the last. */
bool binary_code_segment(const struct binary *binary, size_t index, struct machine_code *code);

/* Whether an executable segment's addresses lie this far above its offsets in the file. */
bool binary_loads_code_at(const struct binary *binary, uint64_t distance);

/* The pointer stored at `address` once relocated. False if it points into another file. */
bool binary_pointer(struct binary *binary, uint64_t address, uint64_t *pointer);

/* By address, one for each (aliases folded). From the pclntab in gc, else symbols and FDEs. */
const struct code_function *binary_functions(struct binary *binary, size_t *count);

/* Points into that array once it has been asked for. Until then a library is searched directly. */
const struct code_function *binary_function_at(struct binary *binary, uint64_t address);

/* In a gc program that uses cgo, a function that is not in that array; or NULL. */
const struct code_function *binary_c_function_at(struct binary *binary, uint64_t address);

/* Assembly may leave a function's size out. This one reaches to the next, or has size 0. */
struct code_function binary_sizeless_function_at(struct binary *binary, uint64_t address);

struct binary_symbol {
	uint64_t address, size; /* for a thread-local symbol, its offset in PT_TLS */
};

/*
 * A defined symbol, quickly even in libgo. In gc it also finds the pclntab's functions, and of a
 * function and its ABI wrapper, which share a name, gives the function. It does not find an
 * indirect function, whose symbol is that of a resolver, nor the private data of gccgo.
 */
bool binary_find_symbol(struct binary *binary, const char *symbol, struct binary_symbol *found);

/* The symbol of the variable that holds `address`, and where that starts; or NULL. */
const char *binary_variable_at(struct binary *binary, uint64_t address, uint64_t *start);

/* Only a symbol that an import can be bound to: never a private function of the same name. */
bool binary_find_export(struct binary *binary, const char *symbol, struct binary_symbol *found);

/* Also true of a function whose code the loader picks, and which so has no address here. */
bool binary_exports(const struct binary *binary, const char *symbol);

/* Whether the file imports the symbol in a certain version, as it does all of the C library's. */
bool binary_import_has_version(const struct binary *binary, const char *symbol);

/* The symbol reached through the PLT stub or GOT slot at `address`, or NULL. */
const char *binary_import_at(struct binary *binary, uint64_t address);

/* The variable of another file that the loader copies to `address`, or points to there; or NULL. */
const char *binary_foreign_data_at(struct binary *binary, uint64_t address, bool copied);

/*
 * The name users see: main.(*T).M on both Go toolchains, ns::f in C++. Lives as long as binary.
 * Only the binary that defines a gccgo method knows whether its receiver is a pointer.
 */
const char *binary_display_name(struct binary *binary, const char *symbol);

/* CODE_* flags that follow from a name alone, for an imported symbol. */
uint32_t binary_symbol_flags(struct binary *binary, const char *symbol);

/* Where the function is declared. */
struct source_line binary_function_source(struct binary *binary,
					  const struct code_function *function);

struct source_frame {
	const char *function; /* display name */
	struct source_line source;
};

/* The functions running at `address`, innermost inlined one first. Returns how many. */
size_t binary_frames_at(struct binary *binary, uint64_t address, struct source_frame *frames,
			size_t capacity);

/*
 * Visits each pair of an inlined function and a function that holds a copy, by display name.
 * The names live as long as the binary.
 */
void binary_visit_inlined(struct binary *binary,
			  void (*visit)(void *context, const char *inlined, const char *into),
			  void *context);

/* Adds where unwinding may resume in the function: landing pads, or gc's deferreturn call. */
void binary_landing_sites(struct binary *binary, const struct code_function *function,
			  address_list *sites);

enum frame_state {
	FRAME_UNKNOWN,
	FRAME_EMPTY, /* the stack pointer is at the return address */
	FRAME_IN_USE,
};

/* From unwind data, or gc's pcsp table. */
enum frame_state binary_frame_state(struct binary *binary, uint64_t address);

/*
 * Whether unwind data shows that a jump to another function's start takes a frame along. Where that
 * data may lack epilogues, only the target's is believed.
 */
bool binary_jump_takes_frame(struct binary *binary, uint64_t source, uint64_t target);

/* The stack pointer of the function's caller is so far above a register, as DWARF numbers it. */
struct frame_base {
	uint64_t holder; /* UINT64_MAX if it takes an expression */
	int64_t offset;
};

/* From unwind data. False if there is none. */
bool binary_frame_base(struct binary *binary, uint64_t address, struct frame_base *base);

/* True if the unwind record of the code at `next` comes right after that of the code at `first`. */
bool binary_unwind_follows(struct binary *binary, uint64_t first, uint64_t next);

struct address_range {
	uint64_t start, end;
};

typedef VECTOR(struct address_range) address_ranges;

/* Of the .text section; 0 if there is none. */
uint64_t binary_text_size(const struct binary *binary);

/* Adds the sections that hold code, by address; without section headers, the segments. */
void binary_code_ranges(const struct binary *binary, address_ranges *ranges);

/*
 * Adds the addresses within `range` that the file's data holds: by a relocation or, where the file
 * is not position-independent, in any aligned word. Some of the latter only look like addresses.
 */
void binary_held_addresses(struct binary *binary, struct address_range range, address_list *held);

/* Adds where, within `range`, the loader overwrites a word. */
void binary_relocated_words(const struct binary *binary, struct address_range range,
			    address_list *words);

/* Adds the addresses within `range` that other files can bind to. */
void binary_exported_addresses(const struct binary *binary, struct address_range range,
			       address_list *exported);

/* Whether the file's constants hold this text whole, and not as a part of a longer one. */
bool binary_holds_text(const struct binary *binary, const char *text, size_t length);

/* A C++ symbol as it is shown, for the caller to free; or NULL. */
char *cxx_short_name(const char *symbol);

/* A C++ symbol with its parameters and template arguments, for the caller to free; or NULL. */
char *cxx_full_name(const char *symbol);

/* Whether the text is the symbol with its parameters or template arguments. `name` is as shown. */
bool cxx_is_spelled_as(const char *symbol, const char *name, const char *text);

/* How many parameters a C++ symbol names, `this` aside; 0 where that cannot be told. */
size_t cxx_parameter_count(const char *symbol);
