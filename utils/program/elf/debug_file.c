/* Finds a binary's separate debug file, by build id or by debug link, where debuggers look. */
#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "utils/program/internal.h"
#include "utils/program/names/symbol_folder.h"

/* As with a debugger's debug-file-directory, the system's folder can be replaced. */
static const char *debug_root(void)
{
	const char *root = getenv("TRACER_DEBUG_DIR");

	return root && root[0] ? root : "/usr/lib/debug";
}

static bool belongs_to(const struct elf_file *file, const struct binary *binary, uint32_t checksum)
{
	if (!binary->info.build_id[0])
		return crc32_z(0, file->image.next, file->image.left) == checksum;

	char *build_id = elf_file_build_id(file);
	bool same = !strcmp(build_id, binary->info.build_id);

	free(build_id);
	return same;
}

/* Frees `path`. */
static void try_file(struct binary *binary, char *path, uint32_t checksum)
{
	struct elf_file *file = &binary->debug_file;
	struct error ignored;

	if (!file->elf && elf_file_open(file, path, &ignored) &&
	    !belongs_to(file, binary, checksum))
		elf_file_close(file);
	free(path);
}

static void follow_debug_link(struct binary *binary)
{
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(binary->file.elf, &checksum);
	char *folder = link && !strchr(link, '/') ? realpath(binary->info.path, NULL) : NULL;

	if (!folder)
		return;
	*strrchr(folder, '/') = '\0';
	/* A link may bear the binary's own name, so the binary's own folder comes last. */
	try_file(binary, xasprintf("%s/.debug/%s", folder, link), checksum);
	try_file(binary, xasprintf("%s%s/%s", debug_root(), folder, link), checksum);
	try_file(binary, xasprintf("%s/%s", folder, link), checksum);
	free(folder);
}

/* What lies there may be the stripped file itself. */
static void try_symbol_folder(struct binary *binary, const char *suffix)
{
	if (!symbol_folder_path() || binary->debug_file.elf)
		return;
	try_file(binary, xasprintf("%s/%s%s", symbol_folder_path(), binary->info.base_name, suffix),
		 0);
	if (elf_file_symbols(&binary->debug_file, SHT_SYMTAB).count)
		symbol_folder_note_use();
	else
		elf_file_close(&binary->debug_file);
}

const struct elf_file *binary_debug_file(struct binary *binary)
{
	const char *id = binary->info.build_id;

	if (binary->debug_file_sought)
		return &binary->debug_file;
	binary->debug_file_sought = true;
	try_symbol_folder(binary, ".debug");
	try_symbol_folder(binary, "");
	if (id[0])
		try_file(binary, xasprintf("%s/.build-id/%.2s/%s.debug", debug_root(), id, id + 2),
			 0);
	if (!binary->debug_file.elf)
		follow_debug_link(binary);
	return &binary->debug_file;
}
