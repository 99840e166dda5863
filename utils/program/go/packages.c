/* Finds where a binary states the names of its Go packages. */
#include <dwarf.h>
#include <stdio.h>

#include "utils/program/dwarf/debug_info.h"
#include "utils/program/go/pclntab.h"
#include "utils/program/go/types.h"
#include "utils/program/names/go_spelling.h"
#include "utils/program/names/package_names.h"
#include "utils/protocol/go_descriptor.h"

#define DW_AT_GO_PACKAGE_NAME 0x2905
#define LONGEST_PATH 1024

static struct go_text text_at(struct binary *binary, struct cursor type, size_t place)
{
	uint64_t offset = cursor_number_at(type, place, 4);
	struct go_text text = gc_format.name(binary, binary->pclntab->types + offset);

	return offset && text.bytes && text.length <= LONGEST_PATH ? text
								   : (struct go_text){ "", 0 };
}

static bool is_path(struct go_text text)
{
	for (size_t i = 0; i < text.length; i++)
		if ((uint8_t)text.bytes[i] <= ' ')
			return false;
	return text.length;
}

/* A named type is spelled name.Type, and also gives its package's path. */
static void read_type(struct binary *binary, struct cursor type, struct package_names *names)
{
	const size_t spelling_at = 40;
	struct go_descriptor header;
	size_t place, start, end;

	memcpy(&header, type.next, sizeof(header));
	if ((header.flags & (GC_HAS_METHOD_TABLE | GC_IS_NAMED)) !=
		    (GC_HAS_METHOD_TABLE | GC_IS_NAMED) ||
	    header.align != header.field_align || !header.align || 8 % header.align ||
	    header.pointer_bytes > header.size ||
	    !(place = gc_method_table_place(header.kind & GO_KIND_MASK)))
		return;

	struct go_text spelling = text_at(binary, type, spelling_at);
	struct go_text path = text_at(binary, type, place);

	start = end = !!(header.flags & GC_HAS_EXTRA_STAR);
	while (end < spelling.length && is_identifier_byte(spelling.bytes[end]))
		end++;
	if (end > start && end < spelling.length && spelling.bytes[end] == '.' && is_path(path))
		package_names_add(names, path.bytes, path.length, spelling.bytes + start,
				  end - start);
}

/* No table lists every type, so each aligned place is tried. */
static void read_gc_types(struct binary *binary, struct package_names *names)
{
	struct cursor types = binary_cursor(binary, binary->pclntab->types);

	types.left = MIN(types.left, binary->pclntab->names.address - types.address);
	for (; types.next && types.left >= gc_format.header_size;
	     cursor_take(&types, sizeof(uint64_t)))
		read_type(binary, types, names);
}

/* gccgo's export data starts "package NAME\npkgpath PATH\n" for each package. strip keeps it. */
static void read_gccgo_exports(struct binary *binary, struct package_names *names)
{
	static const char mark[] = ";\npackage ";
	struct cursor exports = elf_file_section(&binary->file, ".go_export");

	for (const uint8_t *found;
	     exports.left && (found = memmem(exports.next, exports.left, mark, strlen(mark)));) {
		char name[256], path[LONGEST_PATH];

		cursor_take(&exports, found + strlen(mark) - exports.next);

		char *head = xstrndup((const char *)exports.next, MIN(exports.left, LONGEST_PATH));

		if (sscanf(head, "%255s pkgpath %1023s", name, path) == 2)
			package_names_add(names, path, strlen(path), name, strlen(name));
		free(head);
	}
}

void go_read_packages_of_types(struct binary *binary, struct package_names *names)
{
	if (binary->pclntab)
		read_gc_types(binary, names);
	else
		read_gccgo_exports(binary, names);
}

void go_read_packages_of_units(struct binary *binary, struct package_names *names)
{
	Dwarf *dwarf = binary->pclntab ? binary_dwarf(binary) : NULL;
	Dwarf_Attribute attribute;
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
		const char *path = die.addr ? dwarf_diename(&die) : NULL;
		const char *name =
			path ? dwarf_formstring(dwarf_attr(&die, DW_AT_GO_PACKAGE_NAME, &attribute))
			     : NULL;

		if (name && *name)
			package_names_add(names, path, strlen(path), name, strlen(name));
	}
}
