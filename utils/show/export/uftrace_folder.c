/* The files of a uftrace.data directory that is being written, and its symbol tables. */
#include "utils/show/export/uftrace_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "utils/base/escape.h"
#include "utils/base/text_set.h"

enum {
	FIRST_ADDRESS = 0x400000,
	SYMBOL_SIZE = 16,
	MAX_MODULE_NAME = 200,
	MAX_SYMBOL_NAME = 4000,
};

static bool is_empty(const char *path)
{
	DIR *listing = opendir(path);
	size_t entries = 0;

	if (!listing)
		return false;
	while (entries <= 2 && readdir(listing))
		entries++;
	closedir(listing);
	return entries <= 2; /* . and .. */
}

bool uftrace_folder_create(struct uftrace_folder *folder, const char *path, struct error *error)
{
	*folder = (struct uftrace_folder){ .path = path };
	if (mkdir(path, 0700) < 0 && errno != EEXIST)
		return fail(error, "cannot create the directory '%s': %s; name another", path,
			    strerror(errno));
	if (!is_empty(path))
		return fail(error, "'%s' is not an empty directory; remove it, or name another",
			    path);
	folder->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->descriptor < 0)
		folder->failure = errno;
	else /* In a directory of someone else's, the files' own mode has to do. */
		(void)fchmod(folder->descriptor, 0700);
	return true;
}

bool uftrace_folder_finish(struct uftrace_folder *folder, struct error *error)
{
	if (folder->descriptor >= 0)
		close(folder->descriptor);
	return !folder->failure ||
	       fail(error, "cannot write in '%s': %s; what is there is incomplete, so remove it",
		    folder->path, strerror(folder->failure));
}

FILE *uftrace_file_open(struct uftrace_folder *folder, const char *format, ...)
{
	char name[NAME_MAX + 1];
	va_list arguments;

	if (folder->failure)
		return NULL;
	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);

	int descriptor =
		openat(folder->descriptor, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");

	if (!file)
		folder->failure = errno;
	return file;
}

void uftrace_file_close(struct uftrace_folder *folder, FILE *file)
{
	if (!file)
		return;

	bool has_failed = ferror(file);

	if ((fclose(file) || has_failed) && !folder->failure)
		folder->failure = errno ? errno : EIO;
}

char *uftrace_word(const char *text, const char *banned, size_t limit)
{
	struct buffer printable = { 0 };

	buffer_add_printable(&printable, *text ? text : "?");

	char *word = buffer_text(&printable);

	if (printable.size > limit) {
		for (limit -= strlen("..."); (word[limit] & 0xc0) == 0x80;)
			limit--;
		memcpy(word + limit, "...", sizeof("..."));
	}
	for (char *at = word; (at = strpbrk(at, banned));)
		*at = '_';
	return word;
}

/* ---- Symbols ---- */

struct symbol {
	uint32_t module, function;
};

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return a->module != b->module ? COMPARE(a->module, b->module)
				      : COMPARE(a->function, b->function);
}

/* Addresses count from the module's start, and a symbol ends where the next one starts. */
static void write_module(struct uftrace_folder *folder, const struct view *view, const char *module,
			 const struct symbol *symbols, size_t count)
{
	FILE *file = uftrace_file_open(folder, "%s.sym", module);

	if (!file)
		return;
	fprintf(file, "# symbols: %zu\n# path name: /%s\n", count, module);
	for (size_t i = 0; i < count; i++) {
		uint32_t id = symbols[i].function;
		char *name = uftrace_word(names_text(view->names, id), "", MAX_SYMBOL_NAME);

		fprintf(file, "%016zx %c %s\n", (i + 1) * SYMBOL_SIZE,
			trace_function(view->trace, id)->flags & FUNCTION_LIBRARY ? 'P' : 'T',
			name);
		free(name);
	}
	fprintf(file, "%016zx ? __sym_end\n", (count + 1) * SYMBOL_SIZE);
	uftrace_file_close(folder, file);
}

uint64_t *uftrace_write_symbols(struct uftrace_folder *folder, const struct view *view,
				struct buffer *map)
{
	size_t functions = trace_summary(view->trace)->functions;
	uint64_t *addresses = xcalloc(functions + 1, sizeof(*addresses));
	uint64_t address = FIRST_ADDRESS;
	VECTOR(struct symbol) symbols = { 0 };
	struct text_set modules = { 0 };

	for (size_t id = 1; id <= functions; id++) {
		char *module = uftrace_word(trace_function(view->trace, id)->module, "/ [",
					    MAX_MODULE_NAME);

		vector_push(&symbols, (struct symbol){ text_set_add(&modules, module), id });
		free(module);
	}
	vector_sort(&symbols, compare_symbols);
	for (size_t first = 0, end = 0; first < symbols.count; first = end) {
		uint32_t number = symbols.items[first].module;
		uint64_t start = address;

		for (; end < symbols.count && symbols.items[end].module == number; end++)
			addresses[symbols.items[end].function] = address += SYMBOL_SIZE;
		address += 2 * SYMBOL_SIZE;
		write_module(folder, view, text_set_text(&modules, number), &symbols.items[first],
			     end - first);
		buffer_printf(map, "%" PRIx64 "-%" PRIx64 " r-xp 00000000 00:00 0 /%s\n", start,
			      address, text_set_text(&modules, number));
	}
	/* uftrace takes all that lies above the stack for the kernel. */
	buffer_add_text(map, "7ffffffde000-7ffffffff000 rw-p 00000000 00:00 0 [stack]\n");
	vector_free(&symbols);
	text_set_free(&modules);
	return addresses;
}
