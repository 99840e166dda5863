/* ELF symbols: finding one by name, and the list of functions that they and the FDEs describe. */
#include <inttypes.h>
#include <xxhash.h>

#include "utils/binary/internal.h"

/* A name or an extent for the code at an address. Of those at one address the best is kept. */
struct candidate {
	uint64_t address, size;
	const char *symbol;
	unsigned demerit;
};

typedef VECTOR(struct candidate) candidate_list;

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

	if (local && data && binary->info.toolchain == TOOLCHAIN_GCCGO)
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

bool symbols_find(struct binary *binary, const char *symbol, struct binary_symbol *found)
{
	const Elf64_Sym *entry = dynamic_find_symbol(binary, symbol);

	if (!entry)
		entry = find_in_full_table(binary, symbol);
	if (!entry || !is_definition(entry))
		return false;
	*found = (struct binary_symbol){ entry->st_value, entry->st_size };
	return true;
}

bool symbols_define(struct binary *binary, const char *symbol)
{
	struct binary_symbol found;

	return symbols_find(binary, symbol, &found);
}

/* Of aliases, people know the exported one, and malloc better than __libc_malloc. */
static unsigned alias_demerit(const Elf64_Sym *symbol, const char *name)
{
	return 4 * (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL) + 2 * (name[0] == '_') +
	       (ELF64_ST_BIND(symbol->st_info) == STB_WEAK);
}

static void add_symbols(const struct binary *binary, const struct symbol_table *table,
			candidate_list *candidates)
{
	for (size_t i = 1; i < table->count; i++) {
		const Elf64_Sym *symbol = &table->symbols[i];

		if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
			continue;

		const char *name = name_of(table, i);

		if (name[0] && binary_is_code(binary, symbol->st_value))
			vector_push(candidates,
				    (struct candidate){ symbol->st_value, symbol->st_size, name,
							alias_demerit(symbol, name) });
	}
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->address != b->address)
		return compare_first_words(a, b);
	if (a->demerit != b->demerit)
		return a->demerit < b->demerit ? -1 : 1;

	size_t a_length = strlen(a->symbol), b_length = strlen(b->symbol);

	if (a_length != b_length)
		return a_length < b_length ? -1 : 1;
	return strcmp(a->symbol, b->symbol);
}

static void add_function(struct binary *binary, const struct candidate *candidate,
			 function_list *functions)
{
	struct code_function *last = functions->count ? vector_last(functions) : NULL;
	size_t room = binary_cursor(binary, candidate->address).left;
	struct code_function function = {
		.address = candidate->address,
		.size = MIN(MIN(candidate->size, room), UINT32_MAX),
		.symbol = candidate->symbol,
	};

	if (last && last->address >= function.address) {
		if (last->address == function.address && !last->size)
			last->size = function.size;
		return;
	}
	if (function.symbol[0]) {
		function.flags = binary_symbol_flags(binary, function.symbol);
	} else if (last && function.address - last->address < last->size) {
		return;
	} else {
		function.symbol = binary_own(binary, xasprintf("<%" PRIx64 ">", function.address));
		function.flags = CODE_UNNAMED;
	}
	vector_push(functions, function);
}

/* Merges the symbols with the extents that unwind data gives, which are in order already. */
void symbols_list_functions(struct binary *binary, function_list *functions)
{
	const struct symbol_table *table = full_symbol_table(binary);
	candidate_list named = { 0 };
	function_list extents = { 0 };
	size_t next = 0;

	add_symbols(binary, table->count ? table : &binary->dynamic.symbols, &named);
	vector_sort(&named, compare_candidates);
	unwind_list_functions(binary, &extents);
	vector_reserve(functions, MAX(named.count, extents.count));
	vector_for_each(extent, &extents) {
		while (next < named.count && named.items[next].address <= extent->address)
			add_function(binary, &named.items[next++], functions);
		if (binary_is_code(binary, extent->address) &&
		    !binary_is_in_plt(binary, extent->address))
			add_function(binary,
				     &(struct candidate){ extent->address, extent->size, "", 0 },
				     functions);
	}
	while (next < named.count)
		add_function(binary, &named.items[next++], functions);
	vector_free(&extents);
	vector_free(&named);
}
