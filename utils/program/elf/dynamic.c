/* The dynamic section: needed libraries, and exported symbols through the GNU hash table. */
#include "utils/program/internal.h"

struct gnu_hash {
	uint32_t bucket_count, first_symbol;
	struct cursor buckets, chains;
};

static uint64_t dynamic_value(const struct dynamic *dynamic, int64_t tag)
{
	for (size_t i = 0; i < dynamic->count; i++)
		if (dynamic->entries[i].d_tag == tag)
			return dynamic->entries[i].d_un.d_val;
	return 0;
}

/* From the table's address to the end of its segment. */
static struct cursor table_start(const struct binary *binary, int64_t tag)
{
	uint64_t address = dynamic_value(&binary->dynamic, tag);

	return address ? binary_cursor(binary, address) : (struct cursor){ .failed = true };
}

static struct cursor sized_table(const struct binary *binary, int64_t tag, int64_t size_tag)
{
	struct cursor start = table_start(binary, tag);

	return cursor_split(&start, dynamic_value(&binary->dynamic, size_tag));
}

static void set_relocations(struct relocation_table *table, struct cursor bytes)
{
	table->entries = elf_records(bytes, sizeof(Elf64_Rela), &table->count);
}

static void read_relocations(struct binary *binary)
{
	struct relocation_table *tables = binary->dynamic.relocations;
	struct cursor all = sized_table(binary, DT_RELA, DT_RELASZ);
	uint64_t relative = dynamic_value(&binary->dynamic, DT_RELACOUNT);

	relative = MIN(relative, all.left / sizeof(Elf64_Rela));
	set_relocations(&tables[RELOCATIONS_RELATIVE],
			cursor_split(&all, relative * sizeof(Elf64_Rela)));
	set_relocations(&tables[RELOCATIONS_OTHER], all);
	set_relocations(&tables[RELOCATIONS_PLT], sized_table(binary, DT_JMPREL, DT_PLTRELSZ));
	binary->dynamic.packed_relocations = sized_table(binary, DT_RELR, DT_RELRSZ);
}

void dynamic_read(struct binary *binary, struct cursor section)
{
	struct dynamic *dynamic = &binary->dynamic;
	size_t room;

	dynamic->entries = elf_records(section, sizeof(Elf64_Dyn), &room);
	while (dynamic->count < room && dynamic->entries[dynamic->count].d_tag != DT_NULL)
		dynamic->count++;
	dynamic->symbols = elf_file_symbols(&binary->file, SHT_DYNSYM);
	dynamic->gnu_hash = table_start(binary, DT_GNU_HASH);
	read_relocations(binary);
	binary->info.relocates_code = dynamic_value(dynamic, DT_FLAGS) & DF_TEXTREL;
	for (size_t i = 0; i < dynamic->count; i++)
		binary->info.relocates_code |= dynamic->entries[i].d_tag == DT_TEXTREL;
	binary->is_library = binary->info.position_independent &&
			     !(dynamic_value(dynamic, DT_FLAGS_1) & DF_1_PIE) &&
			     (dynamic_value(dynamic, DT_SONAME) || !binary->info.interpreter);
}

bool binary_needs_library(struct binary *binary, const char *name_prefix)
{
	const struct dynamic *dynamic = &binary->dynamic;
	struct cursor names = cursor_of_texts(sized_table(binary, DT_STRTAB, DT_STRSZ));

	for (size_t i = 0; i < dynamic->count; i++)
		if (dynamic->entries[i].d_tag == DT_NEEDED &&
		    starts_with(cursor_text_at(names, dynamic->entries[i].d_un.d_val), name_prefix))
			return true;
	return false;
}

/* Without a table there are no buckets, and no symbol is hashed. */
static struct gnu_hash read_gnu_hash(const struct dynamic *dynamic)
{
	struct cursor bytes = dynamic->gnu_hash;
	struct gnu_hash table;

	table.bucket_count = cursor_number(&bytes, 4);
	table.first_symbol = cursor_number(&bytes, 4);

	uint64_t filter_words = cursor_number(&bytes, 4);

	cursor_take(&bytes, 4 + filter_words * 8);
	table.buckets = cursor_split(&bytes, table.bucket_count * 4ULL);
	table.chains = bytes;
	/* An empty table has one bucket, and does not say how many imports precede it. */
	if (bytes.failed || table.bucket_count <= 1)
		return (struct gnu_hash){ .first_symbol = UINT32_MAX };
	return table;
}

static unsigned version_of(const struct binary *binary, size_t symbol)
{
	return cursor_number_at(table_start(binary, DT_VERSYM), symbol * 2, 2);
}

static bool is_match(const struct binary *binary, size_t index, const char *name, bool defined)
{
	const struct symbol_table *table = &binary->dynamic.symbols;
	const Elf64_Sym *symbol = &table->symbols[index];
	const unsigned old_version = 0x8000;

	return (symbol->st_shndx != SHN_UNDEF) == defined &&
	       !strcmp(cursor_text_at(table->names, symbol->st_name), name) &&
	       !(version_of(binary, index) & old_version);
}

static const Elf64_Sym *find(const struct binary *binary, const char *name, bool defined)
{
	const struct symbol_table *symbols = &binary->dynamic.symbols;
	struct gnu_hash table = read_gnu_hash(&binary->dynamic);
	uint32_t hash = 5381;

	/* Imports come before the hashed symbols, unless the program takes their address. */
	if (!defined || !table.bucket_count)
		for (size_t i = 1; i < MIN(table.first_symbol, symbols->count); i++)
			if (is_match(binary, i, name, defined))
				return &symbols->symbols[i];
	if (!table.bucket_count)
		return NULL;
	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (uint8_t)*letter;
	for (size_t i = cursor_number_at(table.buckets, hash % table.bucket_count * 4ULL, 4);
	     i && i >= table.first_symbol && i < symbols->count; i++) {
		uint32_t link = cursor_number_at(table.chains, (i - table.first_symbol) * 4, 4);

		if ((link | 1) == (hash | 1) && is_match(binary, i, name, defined))
			return &symbols->symbols[i];
		if (link & 1)
			break;
	}
	return NULL;
}

const Elf64_Sym *dynamic_find_symbol(const struct binary *binary, const char *name)
{
	return find(binary, name, true);
}

bool binary_exports(const struct binary *binary, const char *symbol)
{
	return find(binary, symbol, true);
}

bool dynamic_imports(const struct binary *binary, const char *name)
{
	return find(binary, name, false);
}

bool binary_import_has_version(const struct binary *binary, const char *symbol)
{
	const Elf64_Sym *import = find(binary, symbol, false);

	return import &&
	       version_of(binary, import - binary->dynamic.symbols.symbols) > VER_NDX_GLOBAL;
}
