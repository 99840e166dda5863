/* Opens DWARF and finds the entry of the function at an address, one compile unit at a time. */
#include "utils/program/dwarf/debug_info.h"

#include <dwarf.h>

#include "machine/elf.h"
#include "utils/program/internal.h"

struct die_range {
	uint64_t start, end;
	Dwarf_Die die;
};

typedef VECTOR(struct die_range) range_list;

struct debug_info {
	Dwarf *dwarf;
	range_list units; /* gc and clang write no .debug_aranges, so these come from the units */
	struct map functions; /* the address of a unit's entry -> range_list */
};

static bool has_dwarf(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info").left ||
	       elf_file_section(file, ".zdebug_info").left;
}

static int add_ranges(Dwarf_Die *die, void *list)
{
	Dwarf_Addr base, start, end;

	/* Code that the linker dropped is left at address 0. */
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (start && start < end)
			vector_push((range_list *)list, (struct die_range){ start, end, *die });
	return DWARF_CB_OK;
}

static struct debug_info *debug_info(struct binary *binary)
{
	if (binary->debug_info)
		return binary->debug_info;

	struct debug_info *info = binary->debug_info = xcalloc(1, sizeof(*info));
	const struct elf_file *file =
		has_dwarf(&binary->file) ? &binary->file : binary_debug_file(binary);
	Dwarf_Die unit_die;

	if (has_dwarf(file))
		info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &unit_die, NULL);)
		if (unit_die.addr)
			add_ranges(&unit_die, &info->units);
	vector_sort(&info->units, compare_first_words);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	map_for_each(entry, &info->functions) {
		vector_free((range_list *)entry->pointer);
		free(entry->pointer);
	}
	map_free(&info->functions);
	vector_free(&info->units);
	dwarf_end(info->dwarf);
	free(info);
}

Dwarf *binary_dwarf(struct binary *binary)
{
	return debug_info(binary)->dwarf;
}

static bool find_range(const range_list *ranges, uint64_t address, Dwarf_Die *die)
{
	size_t index =
		last_at_or_below(ranges->items, ranges->count, sizeof(*ranges->items), address);

	if (index == ranges->count || address >= ranges->items[index].end)
		return false;
	*die = ranges->items[index].die;
	return true;
}

/* -gsplit-dwarf leaves a skeleton in the binary, and the entries in a .dwo file. */
static void enter_split_unit(Dwarf_Die *unit)
{
	Dwarf_Die split;
	uint8_t type;

	if (!dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton && split.addr)
		*unit = split;
}

bool binary_function_die(struct binary *binary, uint64_t address, Dwarf_Die *die)
{
	struct debug_info *info = debug_info(binary);
	Dwarf_Die unit;

	if (!find_range(&info->units, address, &unit))
		return false;

	range_list *functions = map_get_pointer(&info->functions, (uintptr_t)unit.addr);

	if (!functions) {
		functions = xcalloc(1, sizeof(*functions));
		map_put_pointer(&info->functions, (uintptr_t)unit.addr, functions);
		enter_split_unit(&unit);
		dwarf_getfuncs(&unit, add_ranges, functions, 0);
		vector_sort(functions, compare_first_words);
	}
	return find_range(functions, address, die);
}

uint64_t binary_entry_die(struct binary *binary, uint64_t address, Dwarf_Die *die)
{
	if (binary_function_die(binary, address, die))
		return address;

	const struct code_function *function = binary_function_at(binary, address);
	size_t searched = function ? function->size - INSTRUCTION_UNIT : 0;
	uint64_t last = address + undescribed_entry_size(binary_code(binary, address, searched));

	while ((address += INSTRUCTION_UNIT) <= last)
		if (binary_function_die(binary, address, die))
			return address;
	return 0;
}
