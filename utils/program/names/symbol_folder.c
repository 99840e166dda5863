/* The folder of --with-syms, which names the functions of stripped files. */
#include "utils/program/names/symbol_folder.h"

#include <stdio.h>
#include <unistd.h>

#include "utils/base/file.h"
#include "utils/program/internal.h"

static struct {
	const char *path;
	struct map modules;	 /* by the hash of their names */
	const char *other_build; /* a module of which it holds the names of another build */
	bool was_used;
} folder;

void symbol_folder_set(const char *path)
{
	folder.path = path;
}

const char *symbol_folder_path(void)
{
	return folder.path;
}

static struct given_module *add_module(const char *name, const char *build_id)
{
	struct given_module *module = xcalloc(1, sizeof(*module));

	module->name = xstrdup(name);
	module->build_id = xstrdup(build_id);
	map_put_pointer(&folder.modules, name_hash(name), module);
	return module;
}

void symbol_folder_add(const char *module, const char *build_id, uint64_t address,
		       const char *symbol)
{
	struct given_module *known = map_get_pointer(&folder.modules, name_hash(module));

	if (!known)
		known = add_module(module, build_id);
	vector_push(&known->symbols, (struct given_symbol){ address, xstrdup(symbol) });
}

static struct given_module *read_unstripped(const char *name, const char *suffix)
{
	char *path = xasprintf("%s/%s%s", folder.path, name, suffix);
	struct elf_file file = { 0 };
	struct error unused;

	if (elf_file_open(&file, path, &unused)) {
		struct symbol_table table = elf_file_symbols(&file, SHT_SYMTAB);
		char *build_id = elf_file_build_id(&file);

		for (const Elf64_Sym *symbol = table.symbols; table.count--; symbol++)
			if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
			    symbol->st_shndx != SHN_UNDEF && symbol->st_name)
				symbol_folder_add(name, build_id, symbol->st_value,
						  cursor_text_at(table.names, symbol->st_name));
		free(build_id);
		elf_file_close(&file);
	}
	free(path);
	return map_get_pointer(&folder.modules, name_hash(name));
}

/* "ADDRESS TYPE NAME" or, from later versions of uftrace, "ADDRESS SIZE TYPE NAME". */
static void add_symbol_line(const char *module, const char *build_id, const char *line)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);

	if (rest == line || rest[0] != ' ' || !rest[1])
		return;
	if (rest[2] != ' ')
		rest += 1 + strspn(rest + 1, "0123456789abcdef");
	if (rest[0] == ' ' && rest[1] && strchr("Ttw", rest[1]) && rest[2] == ' ' && rest[3])
		symbol_folder_add(module, build_id, address, rest + 3);
}

static struct given_module *read_symbol_file(const char *name)
{
	const char *const id_heading = "# build-id: ";
	char *file_name = xasprintf("%s.sym", name), *line = NULL, *build_id = NULL;
	uint64_t size;
	int descriptor = file_open_in(folder.path, file_name, &size);
	FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");

	for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
		line[strcspn(line, "\r\n")] = '\0';
		if (!build_id && starts_with(line, id_heading))
			build_id = xstrdup(line + strlen(id_heading));
		else
			add_symbol_line(name, build_id ? build_id : "", line);
	}
	if (file)
		fclose(file);
	free(build_id);
	free(line);
	free(file_name);

	struct given_module *module = map_get_pointer(&folder.modules, name_hash(name));

	if (module)
		module->is_relative = true;
	return module;
}

/* uftrace keeps only the first 20 bytes of an id. */
static bool is_same_build(const char *one, const char *other)
{
	return !strncmp(one, other, MIN(strlen(one), strlen(other)));
}

const struct given_module *symbol_folder_module(const char *name, const char *build_id)
{
	if (!folder.path || strchr(name, '/'))
		return NULL;

	struct given_module *module = map_get_pointer(&folder.modules, name_hash(name));

	module = module ? module : read_unstripped(name, ".debug");
	module = module ? module : read_unstripped(name, "");
	module = module ? module : read_symbol_file(name);
	if (!module)
		return NULL;
	if (!is_same_build(module->build_id, build_id)) {
		folder.other_build = module->name;
		return NULL;
	}
	vector_sort(&module->symbols, compare_first_words);
	return module;
}

const char *given_symbol_at(const struct given_module *module, uint64_t base, uint64_t address)
{
	const struct given_symbol *all = module->symbols.items;
	uint64_t wanted = address - (module->is_relative ? base : 0);
	size_t index = last_at_or_below(all, module->symbols.count, sizeof(*all), wanted);

	return index < module->symbols.count && all[index].address == wanted ? all[index].symbol
									     : NULL;
}

void symbol_folder_note_use(void)
{
	folder.was_used = true;
}

char *symbol_folder_complaint(void)
{
	if (!folder.path || (folder.was_used && !folder.other_build))
		return NULL;
	if (folder.other_build)
		return xasprintf("--with-syms: the names in %s are those of another build of %s, "
				 "and are not used",
				 folder.path, folder.other_build);
	return xasprintf("--with-syms: %s names no function that lacked a name; for a stripped "
			 "FILE it should hold an unstripped FILE or FILE.debug, or uftrace's "
			 "FILE.sym, or be a trace of the unstripped one",
			 folder.path);
}
