/* Finds the files that a process has loaded, even if they were deleted or lie in another root. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "utils/base/sorted.h"
#include "utils/base/text.h"
#include "utils/recording/install/installer.h"

static bool is_same_inode(const char *path, const struct stat *wanted)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_ino == wanted->st_ino &&
	       status.st_dev == wanted->st_dev;
}

static char *path_in_proc(pid_t pid, const struct mapping *mapping, bool is_program)
{
	if (is_program)
		return xasprintf("/proc/%d/exe", pid);
	if (mapping->is_deleted)
		return xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
				 mapping->end);
	return xasprintf("/proc/%d/root%s", pid, mapping->path);
}

/* The plain path where that is the same file, since debug files are looked for beside it. */
static char *path_to_open(pid_t pid, const struct mapping *mapping, bool is_program)
{
	struct stat status;
	char *path = path_in_proc(pid, mapping, is_program);

	if (stat(path, &status) != 0 || !is_same_inode(mapping->path, &status))
		return path;
	free(path);
	return xstrdup(mapping->path);
}

/* The file's next executable mapping from `next` on, or NULL. Others may fill a file's gaps. */
static const struct mapping *next_code(const struct maps *maps, const struct mapping *next,
				       uint64_t inode)
{
	const struct mapping *end = maps->mappings.items + maps->mappings.count;
	const size_t most_between = 32;

	for (size_t others = 0; next < end && others < most_between; next++) {
		if (next->inode == inode && next->is_executable)
			return next;
		others += next->inode != inode;
	}
	return NULL;
}

static bool may_start_module(const struct maps *maps, const struct mapping *first)
{
	return first->inode && !first->offset && first->path[0] == '/' &&
	       !starts_with(first->path, "/memfd:" SESSION_NAME) &&
	       next_code(maps, first, first->inode);
}

/* A file's first page is also mapped by segments that begin in it, and by whoever reads the file.
 */
static bool has_code_in_place(const struct maps *maps, const struct mapping *first,
			      const struct loaded_module *module)
{
	for (const struct mapping *code = first; (code = next_code(maps, code, first->inode));
	     code++)
		if (binary_loads_code_at(module->file->binary,
					 code->start - code->offset - module->bias))
			return true;
	return false;
}

static bool is_within(const struct loaded_module *module, const struct mapping *mapping)
{
	return module->file && module->inode == mapping->inode &&
	       mapping->start < module->bias + binary_info(module->file->binary)->end;
}

static bool is_program_mapping(const char *program, const struct mapping *mapping)
{
	size_t length = strlen(mapping->path);

	return strncmp(program, mapping->path, length) == 0 &&
	       strcmp(program + length, mapping->is_deleted ? " (deleted)" : "") == 0;
}

static int compare_starts(const void *wanted, const void *module)
{
	return compare_first_words(wanted, &((const struct loaded_module *)module)->start);
}

const struct loaded_module *image_module_at(const struct image *image, uint64_t start)
{
	if (!image)
		return NULL;

	const struct loaded_module *program = image->modules.items;

	return program->start == start ? program
				       : bsearch(&start, program + 1, image->modules.count - 1,
						 sizeof(*program), compare_starts);
}

/* Such a one is not opened again: it may have been deleted or replaced, or the root changed. */
static const struct loaded_module *still_loaded(const struct image *earlier,
						const struct mapping *mapping)
{
	const struct loaded_module *module = image_module_at(earlier, mapping->start);

	return module && module->inode == mapping->inode ? module : NULL;
}

static struct loaded_module open_module(struct planner *planner, pid_t pid,
					const struct mapping *mapping, bool is_program,
					struct error *error)
{
	char *path = path_to_open(pid, mapping, is_program);
	struct error failure;
	struct loaded_module module = { .file = planner_open(planner, path, mapping->path,
							     is_program,
							     is_program ? error : &failure),
					.start = mapping->start,
					.inode = mapping->inode };

	free(path);
	if (module.file)
		module.bias = mapping->start -
			      ALIGN_DOWN(binary_info(module.file->binary)->start, PAGE_BYTES);
	else if (!is_program)
		planner_add_caveat(planner, "%s cannot be read, and is not traced", mapping->path);
	return module;
}

/* A preloaded libmcount is no part of the program, whatever a pattern says. */
static bool is_agent(const struct plan_file *file)
{
	struct binary_symbol unused;

	return !file->is_program && binary_find_export(file->binary, AGENT_SYMBOL, &unused);
}

bool list_modules(struct planner *planner, pid_t pid, const struct maps *maps,
		  const struct image *earlier, module_list *modules, struct error *error)
{
	char link[64];
	char program[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	if (readlink(link, program, sizeof(program) - 1) < 0)
		return fail(error,
			    "cannot tell which program process %d runs; it has ended, or is "
			    "another user's",
			    pid);
	error_set(error, "cannot find %s in the memory of process %d", program, pid);
	vector_push(modules, (struct loaded_module){ 0 });

	struct loaded_module last = { 0 };

	vector_for_each(mapping, &maps->mappings) {
		if (is_within(&last, mapping) || !may_start_module(maps, mapping))
			continue;

		const struct loaded_module *known = still_loaded(earlier, mapping);
		struct loaded_module module =
			known ? *known
			      : open_module(planner, pid, mapping,
					    !modules->items[0].file &&
						    is_program_mapping(program, mapping),
					    error);

		if (!module.file || is_agent(module.file) ||
		    !has_code_in_place(maps, mapping, &module))
			continue;
		last = module;
		if (module.file->is_program)
			modules->items[0] = module;
		else
			vector_push(modules, module);
	}
	return modules->items[0].file;
}
