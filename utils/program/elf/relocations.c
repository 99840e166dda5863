/* What the dynamic loader would store at an address: a pointer, or an imported function. */
#include "utils/program/internal.h"

/* Neighbours share a bucket, which keeps indexing libgo's 170,000 entries within the cache. */
#define BYTES_A_BUCKET 256

static const Elf64_Rela *search_index(struct relocation_table *table, uint64_t address)
{
	struct record_index *index = &table->by_address;

	if (!index->buckets) {
		record_index_init(index, table->count);
		for (size_t i = 0; i < index->capacity; i++)
			record_index_add(index, table->entries[i].r_offset / BYTES_A_BUCKET, i);
	}
	record_index_for_each(i, index, address / BYTES_A_BUCKET)
		if (table->entries[i].r_offset == address)
			return &table->entries[i];
	return NULL;
}

static const Elf64_Rela *search_as_sorted(const struct relocation_table *table, uint64_t address)
{
	size_t index = last_at_or_below(table->entries, table->count, sizeof(Elf64_Rela), address);

	if (index == table->count || table->entries[index].r_offset != address)
		return NULL;
	return &table->entries[index];
}

/* Most are found without an index; only the index can prove that there is none. */
static const Elf64_Rela *relocation_at(struct binary *binary, uint64_t address)
{
	struct relocation_table *tables = binary->dynamic.relocations;
	const Elf64_Rela *found = NULL;

	for (int i = 0; !found && i < RELOCATIONS_OTHER; i++)
		found = search_as_sorted(&tables[i], address);
	for (int i = RELOCATIONS_OTHER; !found && i >= 0; i--)
		found = search_index(&tables[i], address);
	return found;
}

static const Elf64_Sym *symbol_of(const struct binary *binary, const Elf64_Rela *relocation)
{
	const struct symbol_table *table = &binary->dynamic.symbols;
	size_t index = ELF64_R_SYM(relocation->r_info);

	return index && index < table->count ? &table->symbols[index] : NULL;
}

static bool is_slot(const Elf64_Rela *relocation)
{
	uint32_t type = ELF64_R_TYPE(relocation->r_info);

	return type == RELOCATION_GOT_SLOT || type == RELOCATION_PLT_SLOT;
}

bool binary_pointer(struct binary *binary, uint64_t address, uint64_t *pointer)
{
	struct cursor bytes = binary_cursor(binary, address);

	*pointer = cursor_number(&bytes, sizeof(*pointer));
	if (bytes.failed)
		return false;

	const Elf64_Rela *relocation = relocation_at(binary, address);

	if (!relocation)
		return true;
	*pointer = relocation->r_addend;
	if (ELF64_R_TYPE(relocation->r_info) == RELOCATION_RELATIVE)
		return true;

	const Elf64_Sym *symbol = symbol_of(binary, relocation);

	if (!symbol || symbol->st_shndx == SHN_UNDEF)
		return false;
	*pointer += symbol->st_value;
	return is_slot(relocation) || ELF64_R_TYPE(relocation->r_info) == RELOCATION_ABSOLUTE;
}

uint64_t pointer_at(struct binary *binary, uint64_t address)
{
	uint64_t pointer;

	return binary_pointer(binary, address, &pointer) ? pointer : 0;
}

uint64_t relocation_pointing_to(const struct binary *binary, uint64_t target)
{
	for (int i = 0; i < RELOCATION_TABLES; i++) {
		const struct relocation_table *table = &binary->dynamic.relocations[i];

		for (size_t n = 0; n < table->count; n++)
			if ((uint64_t)table->entries[n].r_addend == target)
				return table->entries[n].r_offset;
	}
	return 0;
}

bool binary_is_in_plt(const struct binary *binary, uint64_t address)
{
	for (size_t i = 0; i < COUNT_OF(binary->plt_sections); i++)
		if (address - binary->plt_sections[i].address < binary->plt_sections[i].left)
			return true;
	return false;
}

/* Outside the PLT, a function that only jumps to an import looks like a stub, but is none. */
const char *binary_import_at(struct binary *binary, uint64_t address)
{
	if (binary_is_in_plt(binary, address))
		address = plt_stub_slot(binary_code(binary, address, SIZE_MAX));
	else if (binary_is_code(binary, address))
		return NULL;

	const Elf64_Rela *relocation = relocation_at(binary, address);
	const Elf64_Sym *symbol = relocation ? symbol_of(binary, relocation) : NULL;

	if (!symbol || !is_slot(relocation) || ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT)
		return NULL;
	return cursor_text_at(binary->dynamic.symbols.names, symbol->st_name);
}

const char *binary_foreign_data_at(struct binary *binary, uint64_t address, bool copied)
{
	const Elf64_Rela *relocation = relocation_at(binary, address);
	const Elf64_Sym *symbol = relocation ? symbol_of(binary, relocation) : NULL;

	if (!symbol ||
	    ELF64_R_TYPE(relocation->r_info) != (copied ? RELOCATION_COPY : RELOCATION_ABSOLUTE))
		return NULL;
	return cursor_text_at(binary->dynamic.symbols.names, symbol->st_name);
}

void relocations_free(struct binary *binary)
{
	for (int i = 0; i < RELOCATION_TABLES; i++)
		record_index_free(&binary->dynamic.relocations[i].by_address);
}
