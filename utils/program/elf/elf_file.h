/* One mapped ELF file, a binary or its debug file, and checked views of its parts. */
#pragma once

#include <gelf.h>

#include "utils/base/error.h"
#include "utils/program/elf/cursor.h"

struct elf_file {
	Elf *elf;
	struct cursor image;
	GElf_Ehdr header;
};

struct symbol_table {
	const Elf64_Sym *symbols;
	size_t count;
	struct cursor names;
};

/* On failure the file is left closed. */
bool elf_file_open(struct elf_file *file, const char *path, struct error *error);
void elf_file_close(struct elf_file *file);

/* The section's bytes as stored, at its address; a failed cursor if there is none. */
struct cursor elf_file_section(const struct elf_file *file, const char *name);

/* The table of this section type, SHT_SYMTAB or SHT_DYNSYM; empty if there is none. */
struct symbol_table elf_file_symbols(const struct elf_file *file, uint32_t type);

/* Hexadecimal, or ""; the caller frees it. */
char *elf_file_build_id(const struct elf_file *file);

/* The bytes as an array of ELF records, or NULL with a count of 0 if they are misaligned. */
const void *elf_records(struct cursor bytes, size_t record_size, size_t *count);
