/* Looks through a whole file: where its code is, and what its data holds. */
#include <ctype.h>

#include "utils/program/internal.h"

#define WORD sizeof(uint64_t)

static void add_range(const struct binary *binary, uint64_t start, uint64_t size,
		      address_ranges *ranges)
{
	size = MIN(size, binary_cursor(binary, start).left);
	if (size && binary_is_code(binary, start))
		vector_push(ranges, (struct address_range){ start, start + size });
}

uint64_t binary_text_size(const struct binary *binary)
{
	return elf_file_section(&binary->file, ".text").left;
}

void binary_code_ranges(const struct binary *binary, address_ranges *ranges)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->file.elf, section));)
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
			add_range(binary, header.sh_addr, header.sh_size, ranges);
	if (!ranges->count)
		vector_for_each(segment, &binary->segments)
			add_range(binary, segment->bytes.address, segment->bytes.left, ranges);
	vector_sort(ranges, compare_first_words);
}

static void add_within(struct address_range range, uint64_t address, address_list *list)
{
	if (address - range.start < range.end - range.start)
		vector_push(list, address);
}

static void add_relocated(const struct binary *binary, const struct relocation_table *table,
			  struct address_range range, address_list *held)
{
	const struct symbol_table *symbols = &binary->dynamic.symbols;

	for (const Elf64_Rela *entry = table->entries;
	     entry && entry < table->entries + table->count; entry++) {
		size_t symbol = ELF64_R_SYM(entry->r_info);
		uint32_t type = ELF64_R_TYPE(entry->r_info);

		if (type == RELOCATION_RELATIVE || type == RELOCATION_RESOLVED)
			add_within(range, entry->r_addend, held);
		else if (type == RELOCATION_ABSOLUTE && symbol < symbols->count &&
			 symbols->symbols[symbol].st_shndx != SHN_UNDEF)
			add_within(range, symbols->symbols[symbol].st_value + entry->r_addend,
				   held);
	}
}

/* An even entry is a word's address. An odd one has a bit for each of the 63 words that follow. */
static void add_packed_words(const struct binary *binary, struct address_range range,
			     address_list *words)
{
	uint64_t next = 0;

	for (struct cursor table = binary->dynamic.packed_relocations; table.left >= WORD;) {
		uint64_t entry = cursor_number(&table, WORD);
		bool is_bitmap = entry & 1;
		uint64_t word = is_bitmap ? next : entry;

		next = word + (is_bitmap ? 63 : 1) * WORD;
		for (uint64_t bits = is_bitmap ? entry >> 1 : 1; bits; bits >>= 1, word += WORD)
			if (bits & 1)
				add_within(range, word, words);
	}
}

static void add_packed(const struct binary *binary, struct address_range range, address_list *held)
{
	address_list words = { 0 };

	add_packed_words(binary, (struct address_range){ 0, UINT64_MAX }, &words);
	vector_for_each(word, &words)
		add_within(range, cursor_number_at(binary_cursor(binary, *word), 0, WORD), held);
	vector_free(&words);
}

void binary_relocated_words(const struct binary *binary, struct address_range range,
			    address_list *words)
{
	for (int i = 0; i < RELOCATION_TABLES; i++)
		for (size_t n = 0; n < binary->dynamic.relocations[i].count; n++)
			add_within(range, binary->dynamic.relocations[i].entries[n].r_offset,
				   words);
	add_packed_words(binary, range, words);
}

static void add_words(struct cursor bytes, struct address_range range, address_list *held)
{
	for (size_t at = -bytes.address % WORD; at + WORD <= bytes.left; at += WORD) {
		uint64_t word;

		memcpy(&word, bytes.next + at, WORD);
		add_within(range, word, held);
	}
}

void binary_held_addresses(struct binary *binary, struct address_range range, address_list *held)
{
	for (int i = 0; i < RELOCATION_TABLES; i++)
		add_relocated(binary, &binary->dynamic.relocations[i], range, held);
	add_packed(binary, range, held);
	if (!binary->info.position_independent)
		vector_for_each(segment, &binary->segments)
			add_words(segment->bytes, range, held);
}

void binary_exported_addresses(const struct binary *binary, struct address_range range,
			       address_list *exported)
{
	const struct symbol_table *table = &binary->dynamic.symbols;

	for (size_t i = 1; i < table->count; i++)
		if (table->symbols[i].st_shndx != SHN_UNDEF &&
		    ELF64_ST_TYPE(table->symbols[i].st_info) != STT_TLS)
			add_within(range, table->symbols[i].st_value, exported);
}

static bool holds_text(struct cursor bytes, const char *text, size_t length)
{
	const uint8_t *start = bytes.next;

	for (const uint8_t *found;
	     bytes.left && (found = memmem(bytes.next, bytes.left, text, length));) {
		bool starts_text = found == start || !isprint(found[-1]);

		cursor_take(&bytes, (size_t)(found - bytes.next) + length);
		if (starts_text && bytes.left && !*bytes.next)
			return true;
	}
	return false;
}

bool binary_holds_text(const struct binary *binary, const char *text, size_t length)
{
	struct cursor constants = elf_file_section(&binary->file, ".rodata");

	return holds_text(constants.failed ? binary->file.image : constants, text, length);
}
