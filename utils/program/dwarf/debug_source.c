/* Source lines and inlined calls, from DWARF. */
#include <dwarf.h>

#include "utils/program/dwarf/debug_info.h"
#include "utils/program/internal.h"

#define DEEPEST_SCOPE 256

struct inline_walk {
	struct binary *binary;
	inlined_visitor *visit;
	void *context;
	const char *into;
	struct map seen; /* the names already visited for `into` */
};

static struct source_line source_line(const char *file, uint64_t line)
{
	return (struct source_line){ file ? file : "", file ? line : 0 };
}

static struct source_line line_at(Dwarf_Die *function, uint64_t address)
{
	Dwarf_Die unit;
	Dwarf_Line *row = dwarf_getsrc_die(dwarf_diecu(function, &unit, NULL, NULL), address);
	int line = 0;

	dwarf_lineno(row, &line);
	return source_line(dwarf_linesrc(row, NULL, NULL), line);
}

/* The file is numbered within the unit that holds the attribute, which may be another one. */
static struct source_line named_line(Dwarf_Die *die, unsigned file_name, unsigned line_name)
{
	Dwarf_Attribute file, line;
	Dwarf_Word file_number, line_number;
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &file), &file_number) ||
	    dwarf_formudata(dwarf_attr_integrate(die, line_name, &line), &line_number) ||
	    dwarf_getsrcfiles(dwarf_cu_die(file.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL),
			      &files, NULL))
		return source_line(NULL, 0);
	return source_line(dwarf_filesrc(files, file_number, NULL, NULL), line_number);
}

struct source_line debug_function_source(struct binary *binary, uint64_t address)
{
	Dwarf_Die function;

	address = binary_entry_die(binary, address, &function);
	if (!address)
		return source_line(NULL, 0);

	struct source_line declared = named_line(&function, DW_AT_decl_file, DW_AT_decl_line);

	return declared.line ? declared : line_at(&function, address);
}

static const char *function_name(struct binary *binary, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *symbol =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

	if (!symbol)
		symbol = dwarf_diename(function);
	return binary_display_name(binary, symbol ? symbol : "");
}

static bool is_scope(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block;
}

static bool enter_scope_at(Dwarf_Die *scope, uint64_t address)
{
	for (int end = dwarf_child(scope, scope); !end; end = dwarf_siblingof(scope, scope))
		if (is_scope(scope) && dwarf_haspc(scope, address) > 0)
			return true;
	return false;
}

/* Outermost first. */
static size_t inlined_calls_at(Dwarf_Die scope, uint64_t address, Dwarf_Die *calls)
{
	size_t count = 0;

	while (count < DEEPEST_SCOPE && enter_scope_at(&scope, address))
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			calls[count++] = scope;
	return count;
}

size_t debug_frames_at(struct binary *binary, uint64_t address, struct source_frame *frames,
		       size_t capacity)
{
	const struct code_function *outermost = binary_function_at(binary, address);
	struct source_line source = source_line(NULL, 0);
	Dwarf_Die function, calls[DEEPEST_SCOPE];
	size_t count = 0, depth = 0;

	if (binary_function_die(binary, address, &function)) {
		source = line_at(&function, address);
		depth = inlined_calls_at(function, address, calls);
	}
	while (depth && count < capacity) {
		Dwarf_Die *call = &calls[--depth];

		frames[count++] = (struct source_frame){ function_name(binary, call), source };
		source = named_line(call, DW_AT_call_file, DW_AT_call_line);
	}
	if (outermost && count < capacity)
		frames[count++] =
			(struct source_frame){ binary_display_name(binary, outermost->symbol),
					       source };
	return count;
}

static void visit_call(struct inline_walk *walk, Dwarf_Die *call)
{
	const char *inlined = function_name(walk->binary, call);
	uint64_t key = name_hash(inlined);

	if (map_get(&walk->seen, key))
		return;
	map_put(&walk->seen, key, true);
	walk->visit(walk->context, inlined, walk->into);
}

static void walk_scope(struct inline_walk *walk, Dwarf_Die *scope, int depth)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_inlined_subroutine)
			visit_call(walk, &child);
		if (is_scope(&child) && depth < DEEPEST_SCOPE)
			walk_scope(walk, &child, depth + 1);
	}
}

void debug_visit_inlined(struct binary *binary, inlined_visitor *visit, void *context)
{
	struct inline_walk walk = { .binary = binary, .visit = visit, .context = context };
	size_t count;
	const struct code_function *functions = binary_functions(binary, &count);
	Dwarf_Die die;

	for (size_t i = 0; i < count; i++) {
		if ((functions[i].flags & CODE_COLD_PART) ||
		    !binary_entry_die(binary, functions[i].address, &die))
			continue;
		walk.into = binary_display_name(binary, functions[i].symbol);
		walk_scope(&walk, &die, 0);
		map_free(&walk.seen);
	}
}
