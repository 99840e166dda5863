/* Opens a directory as whichever kind of trace it holds. */
#include "utils/trace/open.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "utils/base/file.h"
#include "utils/base/text.h"
#include "utils/trace/read/trace.h"
#include "utils/trace/uftrace/import.h"

static bool open_store(struct store *store, const char *directory, struct error *error)
{
	struct memory_trace copy = { 0 };
	struct stat status;

	if (uftrace_is_present(directory)) {
		if (!uftrace_import(directory, &copy, error))
			return false;
		store_open_memory(store, &copy);
		return true;
	}
	if (store_is_present(directory))
		return store_open(store, directory, error);
	if (stat(directory, &status) < 0 && errno == ENOENT)
		return fail(error,
			    "there is no trace '%s'; make one with `tracer record`, or name one "
			    "with -d",
			    directory);
	if (access(directory, R_OK) < 0)
		return fail(error, "cannot read '%s': %s; name another trace with -d", directory,
			    strerror(errno));
	return fail(error, "'%s' is not a trace; name one with -d", directory);
}

struct trace *trace_open(const char *directory, const struct filter *filter, struct error *error)
{
	struct store *store = xmalloc(sizeof(*store));

	if (open_store(store, directory, error))
		return trace_from_store(store, filter, error);
	free(store);
	return NULL;
}

/* A ring's snapshot, which is named after its trace with a number, repeats calls of that trace. */
static bool is_snapshot(const char *path)
{
	const char *dot = strrchr(path, '.');
	char *whole = xstrndup(path, dot ? (size_t)(dot - path) : 0);
	bool is_so =
		dot && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")] && store_is_present(whole);

	free(whole);
	return is_so;
}

void trace_list_members(const char *directory, text_list *paths)
{
	struct dirent **entries = NULL;
	int count = file_exists_in(directory, SUITE_FILE)
			    ? scandir(directory, &entries, NULL, alphasort)
			    : 0;
	size_t earlier = paths->count;

	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s%s%s", directory, ends_with(directory, "/") ? "" : "/",
				       entries[i]->d_name);

		if (entries[i]->d_name[0] != '.' && store_is_present(path) && !is_snapshot(path))
			vector_push(paths, path);
		else
			free(path);
		free(entries[i]);
	}
	if (paths->count == earlier)
		vector_push(paths, xstrdup(directory));
	free(entries);
}
