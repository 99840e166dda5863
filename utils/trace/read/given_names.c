/* Gives the functions of a stripped file the names that --with-syms has for them. */
#include "utils/trace/read/given_names.h"

#include <string.h>

#include "machine/elf.h"
#include "utils/base/text_set.h"
#include "utils/program/binary.h"
#include "utils/program/names/symbol_folder.h"

static bool is_unnamed_in(const struct function_info *function, const char *module)
{
	return function->symbol[0] == '<' && !strcmp(function->module, module);
}

static size_t count_named(const struct descriptions *all, const struct given_module *module,
			  uint64_t base)
{
	size_t count = 0;

	vector_for_each(function, &all->functions)
		count += is_unnamed_in(function, module->name) &&
			 given_symbol_at(module, base, function->address);
	return count;
}

static void name_module(struct descriptions *all, const struct given_module *module)
{
	/* The trace does not say where the file was linked to lie. */
	uint64_t base = count_named(all, module, USUAL_FIXED_BASE) > count_named(all, module, 0)
				? USUAL_FIXED_BASE
				: 0;

	vector_for_each(function, &all->functions) {
		const char *symbol = is_unnamed_in(function, module->name)
					     ? given_symbol_at(module, base, function->address)
					     : NULL;
		char *demangled = symbol ? cxx_short_name(symbol) : NULL;

		if (!symbol)
			continue;
		if (demangled)
			vector_push(&all->kept, demangled);
		function->symbol = symbol;
		function->name = demangled ? demangled : symbol;
		symbol_folder_note_use();
	}
}

void descriptions_take_given_names(struct descriptions *all)
{
	struct text_set done = { 0 };

	if (!symbol_folder_path())
		return;
	vector_for_each(function, &all->functions) {
		const char *name = function->module;

		if (!is_unnamed_in(function, name) || text_set_find(&done, name))
			continue;
		text_set_add(&done, name);

		const struct given_module *module =
			symbol_folder_module(name, descriptions_build_id(all, name));

		if (module)
			name_module(all, module);
	}
	text_set_free(&done);
}
