/* Opens a directory as whichever kind of trace it holds. */
#include "utils/trace/open.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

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
