/* Finds the variable at an address. */
#include "utils/program/internal.h"

/* Of those at one address the best comes last, where a search ends. */
static int compare_variables(const void *left, const void *right)
{
	const struct variable *a = left, *b = right;

	if (a->address != b->address)
		return compare_first_words(a, b);
	return a->demerit != b->demerit ? COMPARE(b->demerit, a->demerit)
					: strcmp(b->symbol, a->symbol);
}

static void list_variables(struct binary *binary)
{
	const struct symbol_table *table = best_symbol_table(binary);

	for (size_t i = 1; i < table->count; i++) {
		const Elf64_Sym *symbol = &table->symbols[i];
		const char *name = cursor_text_at(table->names, symbol->st_name);

		if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_shndx == SHN_UNDEF ||
		    !symbol->st_size || !*name)
			continue;
		/* A copy of a library's variable has its version after its name. */
		if (strchr(name, '@'))
			name = binary_own(binary, xstrndup(name, strcspn(name, "@")));
		vector_push(&binary->variables,
			    (struct variable){ symbol->st_value, symbol->st_size, name,
					       alias_demerit(symbol, name) });
	}
	vector_sort(&binary->variables, compare_variables);
	binary->variables_listed = true;
}

const char *binary_variable_at(struct binary *binary, uint64_t address, uint64_t *start)
{
	if (!binary->variables_listed)
		list_variables(binary);

	const struct variable *all = binary->variables.items;
	size_t index = last_at_or_below(all, binary->variables.count, sizeof(*all), address);

	if (index >= binary->variables.count || address - all[index].address >= all[index].size)
		return NULL;
	*start = all[index].address;
	return all[index].symbol;
}
