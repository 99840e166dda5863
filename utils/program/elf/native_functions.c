/* The functions that ELF symbols and unwind data describe. */
#include <inttypes.h>

#include "machine/elf.h"
#include "utils/program/internal.h"
#include "utils/program/names/symbol_folder.h"

#define INDEXED_PAGE 4096

/* A name or an extent for the code at an address. Of those at one address the best is kept. */
struct candidate {
	uint64_t address, size;
	const char *symbol;
	unsigned demerit;
};

typedef VECTOR(struct candidate) candidate_list;

/* clang gives no type to the blocks that it splits off a function. */
static bool names_block(const struct symbol_table *table, const Elf64_Sym *symbol)
{
	if (ELF64_ST_TYPE(symbol->st_info) != STT_NOTYPE || !symbol->st_size)
		return false;

	const char *name = cursor_text_at(table->names, symbol->st_name);

	return strstr(name, ".__part.") || ends_with(name, ".cold");
}

/* mold gives the stubs of the PLT symbols too. */
static bool is_function(const struct binary *binary, const struct symbol_table *table,
			const Elf64_Sym *symbol)
{
	return (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC || names_block(table, symbol)) &&
	       symbol->st_shndx != SHN_UNDEF && symbol->st_name &&
	       binary_is_code(binary, symbol->st_value) &&
	       !binary_is_in_plt(binary, symbol->st_value) &&
	       !names_veneer(cursor_text_at(table->names, symbol->st_name));
}

static void add_candidate(candidate_list *candidates, const struct symbol_table *table,
			  size_t number)
{
	const Elf64_Sym *symbol = &table->symbols[number];
	const char *name = cursor_text_at(table->names, symbol->st_name);

	vector_push(candidates, (struct candidate){ symbol->st_value, symbol->st_size, name,
						    alias_demerit(symbol, name) });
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
	} else {
		function.symbol = binary_own(binary, xasprintf("<%" PRIx64 ">", function.address));
		function.flags = CODE_UNNAMED;
	}
	vector_push(functions, function);
}

/* Such names come unchecked, so only unwind data says where a function lies. */
static const char *given_name(struct binary *binary, uint64_t address)
{
	const struct binary_info *info = &binary->info;

	if (!binary->given_names_sought)
		binary->given_names = symbol_folder_module(info->base_name, info->build_id);
	binary->given_names_sought = true;

	const char *symbol =
		binary->given_names
			? given_symbol_at(binary->given_names,
					  ALIGN_DOWN(info->start, INDEXED_PAGE), address)
			: NULL;

	if (symbol)
		symbol_folder_note_use();
	return symbol ? symbol : "";
}

static void add_unnamed(struct binary *binary, const struct fde_place *place,
			function_list *functions)
{
	const struct code_function *last = functions->count ? vector_last(functions) : NULL;

	if ((last && place->start - last->address < last->size) ||
	    !binary_is_code(binary, place->start) || binary_is_in_plt(binary, place->start))
		return;

	struct candidate extent = { place->start, unwind_code_size(binary, place),
				    given_name(binary, place->start), 0 };

	if (extent.size)
		add_function(binary, &extent, functions);
}

/* Frees `named`. */
static void merge(struct binary *binary, candidate_list *named, const struct fde_place *places,
		  size_t place_count, function_list *functions)
{
	size_t next = 0;

	vector_sort(named, compare_candidates);
	vector_reserve(functions, MAX(named->count, place_count));
	for (size_t i = 0; i < place_count; i++) {
		while (next < named->count && named->items[next].address <= places[i].start)
			add_function(binary, &named->items[next++], functions);
		add_unnamed(binary, &places[i], functions);
	}
	while (next < named->count)
		add_function(binary, &named->items[next++], functions);
	vector_free(named);
}

void native_list_functions(struct binary *binary, function_list *functions)
{
	const struct symbol_table *table = best_symbol_table(binary);
	size_t place_count;
	const struct fde_place *places = unwind_places(binary, &place_count);
	candidate_list named = { 0 };

	for (size_t i = 1; i < table->count; i++)
		if (is_function(binary, table, &table->symbols[i]))
			add_candidate(&named, table, i);
	merge(binary, &named, places, place_count, functions);
}

static void index_by_page(struct binary *binary, const struct symbol_table *table)
{
	struct record_index *index = &binary->symbols_by_page;

	record_index_init(index, table->count);
	for (size_t i = 1; i < index->capacity; i++) {
		const Elf64_Sym *symbol = &table->symbols[i];

		if (!is_function(binary, table, symbol))
			continue;
		record_index_add(index, symbol->st_value / INDEXED_PAGE, i);
		binary->largest_function = MAX(binary->largest_function,
					       MIN(symbol->st_size, binary->file.image.left));
	}
}

/* Adds the symbols that start last at or below `address`, unless that is below `lowest`. */
static void add_nearest(struct binary *binary, uint64_t address, uint64_t lowest,
			candidate_list *named)
{
	const struct symbol_table *table = best_symbol_table(binary);

	for (uint64_t page = address / INDEXED_PAGE + 1;
	     !named->count && page-- > lowest / INDEXED_PAGE;) {
		record_index_for_each(i, &binary->symbols_by_page, page) {
			uint64_t start = table->symbols[i].st_value;

			if (start / INDEXED_PAGE != page || start < lowest || start > address)
				continue;
			if (start > lowest)
				named->count = 0;
			lowest = start;
			add_candidate(named, table, i);
		}
	}
}

const struct code_function *native_function_below(struct binary *binary, uint64_t address)
{
	size_t place_count;
	const struct fde_place *places = unwind_places(binary, &place_count);
	size_t place = last_at_or_below(places, place_count, sizeof(*places), address);
	bool has_place = place < place_count;
	candidate_list named = { 0 };
	function_list found = { 0 };
	struct code_function *function = NULL;

	if (!binary->symbols_by_page.buckets)
		index_by_page(binary, best_symbol_table(binary));

	uint64_t lowest = address - MIN(address, binary->largest_function);

	add_nearest(binary, address, has_place ? MIN(lowest, places[place].start) : lowest, &named);
	merge(binary, &named, has_place ? &places[place] : NULL, has_place, &found);
	if (found.count)
		function = map_get_pointer(&binary->lone_functions, vector_last(&found)->address);
	if (found.count && !function) {
		function = binary_own(binary, xmemdup(vector_last(&found), sizeof(*function)));
		map_put_pointer(&binary->lone_functions, function->address, function);
	}
	vector_free(&found);
	return function;
}
