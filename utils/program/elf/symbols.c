/* Finds an ELF symbol by name. */
#include <xxhash.h>

#include "utils/program/internal.h"

uint64_t name_hash(const char *name)
{
	return XXH3_64bits(name, strlen(name));
}

static const struct symbol_table *full_symbol_table(struct binary *binary)
{
	if (!binary->symbols.count)
		binary->symbols = elf_file_symbols(&binary->file, SHT_SYMTAB);
	if (!binary->symbols.count)
		binary->symbols = elf_file_symbols(binary_debug_file(binary), SHT_SYMTAB);
	return &binary->symbols;
}

/* Of aliases, people know the exported one, and malloc better than __libc_malloc. */
unsigned alias_demerit(const Elf64_Sym *symbol, const char *name)
{
	return 4 * (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL) + 2 * (name[0] == '_') +
	       (ELF64_ST_BIND(symbol->st_info) == STB_WEAK);
}

const struct symbol_table *best_symbol_table(struct binary *binary)
{
	const struct symbol_table *table = full_symbol_table(binary);

	return table->count ? table : &binary->dynamic.symbols;
}

/* An indirect function's symbol names its resolver, which must not pass for the function. */
static bool is_definition(const Elf64_Sym *symbol)
{
	unsigned type = ELF64_ST_TYPE(symbol->st_info);

	return symbol->st_shndx != SHN_UNDEF &&
	       (type == STT_FUNC || type == STT_OBJECT || type == STT_TLS || type == STT_NOTYPE);
}

/*
 * A library's global symbols are in its hash table. gccgo's private data, such as the 125,000
 * constants of libgo, is left out, but for what in a program may be the descriptor of a type.
 */
static bool needs_indexing(const struct binary *binary, const Elf64_Sym *symbol)
{
	const size_t smallest_descriptor = 64;
	bool local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
	bool data = ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT;

	if (local && data && binary->info.runtime == RUNTIME_GCCGO)
		return !binary->is_library && symbol->st_size >= smallest_descriptor;
	return is_definition(symbol) && (local || !binary->is_library);
}

static const char *name_of(const struct symbol_table *table, size_t number)
{
	return cursor_text_at(table->names, table->symbols[number].st_name);
}

static void index_symbols(struct binary *binary)
{
	const struct symbol_table *table = full_symbol_table(binary);
	struct record_index *index = &binary->symbols_by_name;

	record_index_init(index, table->count);
	/* Global symbols come last, and so win over local ones of the same name. */
	for (size_t i = 1; i < index->capacity; i++)
		if (needs_indexing(binary, &table->symbols[i]))
			record_index_add(index, name_hash(name_of(table, i)), i);
}

static const Elf64_Sym *find_in_full_table(struct binary *binary, const char *name)
{
	if (!binary->symbols_by_name.buckets)
		index_symbols(binary);
	record_index_for_each(i, &binary->symbols_by_name, name_hash(name))
		if (!strcmp(name_of(&binary->symbols, i), name))
			return &binary->symbols.symbols[i];
	return NULL;
}

static bool describe(const Elf64_Sym *entry, struct binary_symbol *found)
{
	if (!entry || !is_definition(entry))
		return false;
	*found = (struct binary_symbol){ entry->st_value, entry->st_size };
	return true;
}

bool symbols_find(struct binary *binary, const char *symbol, struct binary_symbol *found)
{
	const Elf64_Sym *entry = dynamic_find_symbol(binary, symbol);

	return describe(entry ? entry : find_in_full_table(binary, symbol), found);
}

bool binary_find_export(struct binary *binary, const char *symbol, struct binary_symbol *found)
{
	return describe(dynamic_find_symbol(binary, symbol), found);
}

bool symbols_define(struct binary *binary, const char *symbol)
{
	struct binary_symbol found;

	return symbols_find(binary, symbol, &found);
}
