/* Maps an ELF file, refuses what tracer cannot read, and finds sections. */
#include "utils/program/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "machine/elf.h"
#include "utils/base/buffer.h"

static bool map_file(struct elf_file *file, int descriptor, const char *path, struct error *error)
{
	struct stat status;

	if (fstat(descriptor, &status) || !S_ISREG(status.st_mode))
		return fail(error, "%s is not a regular file; name a compiled program", path);
	elf_version(EV_CURRENT);
	file->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
	if (file->elf) {
		file->image.next = (const uint8_t *)elf_rawfile(file->elf, &file->image.left);
		elf_cntl(file->elf, ELF_C_FDDONE);
	}
	return true;
}

static bool check_header(struct elf_file *file, const char *path, struct error *error)
{
	const GElf_Ehdr *header = &file->header;

	if (file->image.next && file->image.left >= 2 && !memcmp(file->image.next, "#!", 2))
		return fail(error, "%s is a script, not an ELF program; name the program it runs",
			    path);
	if (!file->image.next || !gelf_getehdr(file->elf, &file->header))
		return fail(error, "%s is not an ELF file; name a compiled program", path);
	if (header->e_machine != MACHINE_ELF_NUMBER || header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    header->e_ident[EI_DATA] != ELFDATA2LSB)
		return fail(error, "%s is for another architecture; build it for " MACHINE_NAME,
			    path);
	if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
		return fail(error, "%s is neither a program nor a shared library; link it first",
			    path);
	if ((header->e_phoff | header->e_shoff) % sizeof(uint64_t))
		return fail(error, "%s is damaged: its headers are misaligned; build it again",
			    path);
	return true;
}

bool elf_file_open(struct elf_file *file, const char *path, struct error *error)
{
	/* Without O_NONBLOCK, opening a FIFO would wait. */
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	*file = (struct elf_file){ 0 };
	if (descriptor < 0)
		return fail(error, "cannot read %s: %s; check the path and its permissions", path,
			    strerror(errno));

	bool usable = map_file(file, descriptor, path, error) && check_header(file, path, error);

	close(descriptor);
	if (!usable)
		elf_file_close(file);
	return usable;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	*file = (struct elf_file){ 0 };
}

static struct cursor section_bytes(const struct elf_file *file, Elf_Scn *section)
{
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
		return (struct cursor){ .failed = true };

	struct cursor bytes = cursor_skipped(file->image, header.sh_offset);

	bytes.address = header.sh_addr;
	return cursor_split(&bytes, header.sh_size);
}

struct cursor elf_file_section(const struct elf_file *file, const char *name)
{
	size_t names_index;
	GElf_Shdr header;

	if (!file->elf || elf_getshdrstrndx(file->elf, &names_index))
		return (struct cursor){ .failed = true };

	struct cursor names =
		cursor_of_texts(section_bytes(file, elf_getscn(file->elf, names_index)));

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) &&
		    !strcmp(cursor_text_at(names, header.sh_name), name))
			return section_bytes(file, section);
	return (struct cursor){ .failed = true };
}

struct symbol_table elf_file_symbols(const struct elf_file *file, uint32_t type)
{
	struct symbol_table table = { 0 };
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != type)
			continue;
		table.symbols =
			elf_records(section_bytes(file, section), sizeof(Elf64_Sym), &table.count);
		table.names =
			cursor_of_texts(section_bytes(file, elf_getscn(file->elf, header.sh_link)));
		break;
	}
	return table;
}

char *elf_file_build_id(const struct elf_file *file)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
	struct buffer text = { 0 };

	for (ssize_t i = 0; i < size; i++)
		buffer_printf(&text, "%02x", ((const uint8_t *)bytes)[i]);
	return buffer_text(&text);
}

const void *elf_records(struct cursor bytes, size_t record_size, size_t *count)
{
	bool aligned = (uintptr_t)bytes.next % sizeof(uint64_t) == 0;

	*count = aligned ? bytes.left / record_size : 0;
	return *count ? bytes.next : NULL;
}
