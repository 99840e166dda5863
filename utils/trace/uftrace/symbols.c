/* Turns the addresses in a uftrace.data directory into functions of a trace. */
#include "utils/trace/uftrace/symbols.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "utils/base/sorted.h"
#include "utils/program/binary.h"
#include "utils/program/names/symbol_folder.h"
#include "utils/trace/uftrace/text.h"

struct symbol {
	uint64_t address, size;
	const char *name, *file;
	uint32_t line;
	uint32_t function; /* 0 until it is called */
	char type;
};

struct module {
	char *path, *build_id;
	const char *name;
	const char *folder; /* of its files */
	bool is_loaded;
	char *symbol_text, *debug_text;
	VECTOR(struct symbol) symbols;
};

static void *item_at_or_below(void *items, size_t count, size_t size, uint64_t address)
{
	size_t index = last_at_or_below(items, count, size, address);

	return index < count ? (char *)items + index * size : NULL;
}

#define find_by_address(vector, address)                                                           \
	item_at_or_below((vector)->items, (vector)->count, sizeof(*(vector)->items), address)

/* Of two modules with one base name, the second's files have the start of its build id too. */
static char *load_module_file(const struct module *module, const char *extension)
{
	char *name = xasprintf("%s-%.4s.%s", module->name, module->build_id, extension);
	struct bytes text = text_load(module->folder, name);

	free(name);
	if (!text.size) {
		free((void *)text.data);
		name = xasprintf("%s.%s", module->name, extension);
		text = text_load(module->folder, name);
		free(name);
	}
	return (char *)text.data;
}

static void add_symbol(struct module *module, char *line, bool has_size)
{
	struct symbol symbol = { .address = strtoull(line, &line, 16), .file = "" };
	const struct symbol *last = module->symbols.count ? vector_last(&module->symbols) : NULL;

	if (has_size)
		symbol.size = strtoull(line, &line, 16);
	if (line[0] != ' ' || !line[1] || line[2] != ' ')
		return;
	symbol.type = line[1];
	symbol.name = line + 3;
	if (last && last->address == symbol.address) {
		if (last->type != '?')
			return;
		module->symbols.count--;
	}
	vector_push(&module->symbols, symbol);
}

static void load_lines(struct module *module)
{
	struct symbol *symbol = NULL;
	char *rest = module->debug_text = load_module_file(module, "dbg");

	for (char *line; (line = text_next_line(&rest));) {
		if (text_after(line, "F: ")) {
			symbol = find_by_address(&module->symbols, strtoull(line + 3, NULL, 16));
		} else if (symbol && text_after(line, "L: ")) {
			symbol->line = strtoul(line + 3, &line, 10);
			symbol->file = line + (*line == ' ');
		}
	}
}

static void load_module(const struct symbol_files *files, struct module *module)
{
	const struct given_module *given = symbol_folder_module(module->name, module->build_id);

	module->folder = files->directory;
	if (given && given->is_relative) {
		module->folder = symbol_folder_path();
		symbol_folder_note_use();
	}

	char *rest = module->symbol_text = load_module_file(module, "sym");

	module->is_loaded = true;
	for (char *line; (line = text_next_line(&rest));)
		if (*line != '#')
			add_symbol(module, line, files->has_sizes);
	vector_sort(&module->symbols, compare_first_words);
	for (size_t i = 0; i + 1 < module->symbols.count; i++) {
		struct symbol *symbol = &module->symbols.items[i];

		if (!symbol->size)
			symbol->size = symbol[1].address - symbol->address;
	}
	load_lines(module);
}

static struct module *module_at(struct symbol_files *files, const char *path, const char *build_id)
{
	uint64_t key = XXH3_64bits(path, strlen(path));
	struct module *module = map_get_pointer(&files->modules, key);

	if (module)
		return module;
	module = xcalloc(1, sizeof(*module));
	module->path = xstrdup(path);
	module->build_id = xstrdup(build_id);
	module->name = strrchr(module->path, '/') ? strrchr(module->path, '/') + 1 : module->path;
	map_put_pointer(&files->modules, key, module);
	return module;
}

void session_load_map(struct imported_session *session, struct symbol_files *files, const char *id)
{
	char *name = xasprintf("sid-%s.map", id);
	char *text = (char *)text_load(files->directory, name).data, *rest = text;

	for (char *line; (line = text_next_line(&rest));) {
		struct imported_mapping mapping = { .start = strtoull(line, &line, 16) };
		char *path = strchr(line, '/');
		char *build_id = path ? strstr(path, " build-id:") : NULL;

		if (*line != '-' || !path)
			continue;
		if (build_id)
			*build_id = '\0';
		mapping.end = strtoull(line + 1, NULL, 16);
		mapping.module =
			module_at(files, path, build_id ? build_id + strlen(" build-id:") : "");
		vector_push(&session->mappings, mapping);
	}
	free(text);
	free(name);
}

void session_add_library(struct imported_session *session, struct symbol_files *files,
			 const char *path, uint64_t start)
{
	vector_push(&session->mappings,
		    (struct imported_mapping){ start, UINT64_MAX, module_at(files, path, "") });
}

static struct symbol *find_symbol(struct imported_session *session,
				  const struct symbol_files *files, uint64_t address,
				  const struct imported_mapping **found)
{
	if (!session->is_sorted)
		vector_sort(&session->mappings, compare_first_words);
	session->is_sorted = true;

	const struct imported_mapping *mapping = *found =
		find_by_address(&session->mappings, address);

	if (!mapping || address >= mapping->end)
		return NULL;
	if (!mapping->module->is_loaded)
		load_module(files, mapping->module);
	if (files->is_relative)
		address -= mapping->start;

	struct symbol *symbol = find_by_address(&mapping->module->symbols, address);

	if (!symbol || symbol->type == '?' ||
	    (symbol->size && address - symbol->address >= symbol->size))
		return NULL;
	return symbol;
}

bool session_has_symbol(struct imported_session *session, struct symbol_files *files,
			uint64_t address)
{
	const struct imported_mapping *mapping;

	return map_get(&session->functions, address) ||
	       find_symbol(session, files, address, &mapping);
}

static uint32_t add_named(const struct symbol_files *files, const struct imported_mapping *mapping,
			  const struct symbol *symbol)
{
	char *demangled = cxx_short_name(symbol->name);
	struct function_info function = {
		.name = demangled ? demangled : symbol->name,
		.symbol = symbol->name,
		.module = mapping->module->name,
		.file = symbol->file,
		.line = symbol->line,
		.size = MIN(symbol->size, UINT32_MAX),
		.flags = symbol->type == 'P' ? FUNCTION_LIBRARY : 0,
		.address = symbol->address + (files->is_relative ? mapping->start : 0),
	};
	uint32_t id = trace_add_function(files->writer, &function);

	free(demangled);
	return id;
}

static uint32_t unnamed_function(struct symbol_files *files, uint64_t address)
{
	uint32_t id = map_get(&files->unnamed, address);
	char name[32];

	if (id)
		return id;
	snprintf(name, sizeof(name), "<%" PRIx64 ">", address);
	id = trace_add_function(files->writer,
				&(struct function_info){ name, name, "", "", .address = address });
	map_put(&files->unnamed, address, id);
	return id;
}

uint32_t session_function(struct imported_session *session, struct symbol_files *files,
			  uint64_t address)
{
	uint32_t id = map_get(&session->functions, address);
	const struct imported_mapping *mapping;

	if (id)
		return id;

	struct symbol *symbol = find_symbol(session, files, address, &mapping);

	if (!symbol)
		return unnamed_function(files, address);
	if (!symbol->function)
		symbol->function = add_named(files, mapping, symbol);
	map_put(&session->functions, address, symbol->function);
	return symbol->function;
}

void session_free(struct imported_session *session)
{
	vector_free(&session->mappings);
	map_free(&session->functions);
}

void symbol_files_free(struct symbol_files *files)
{
	map_for_each(entry, &files->modules) {
		struct module *module = entry->pointer;

		free(module->path);
		free(module->build_id);
		free(module->symbol_text);
		free(module->debug_text);
		vector_free(&module->symbols);
		free(module);
	}
	map_free(&files->modules);
	map_free(&files->unnamed);
}
