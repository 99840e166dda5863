/* The files that come with tracer. */
#include "utils/recording/process/own_file.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "utils/base/alloc.h"

char *existing_file(const char *folder, const char *rest)
{
	char *path = xasprintf("%s%s", folder, rest);
	char *real = realpath(path, NULL);
	struct stat status;

	free(path);
	if (real && stat(real, &status) == 0 && S_ISREG(status.st_mode))
		return real;
	free(real);
	return NULL;
}

char *find_own_file(const char *name)
{
	static const char *const places[] = { "/", "/../lib/tracer/" };
	char *self = realpath("/proc/self/exe", NULL);
	const char *home = self ? dirname(self) : NULL;
	char *path = NULL;

	for (size_t i = 0; home && !path && i < COUNT_OF(places); i++) {
		char *folder = xasprintf("%s%s", home, places[i]);

		path = existing_file(folder, name);
		free(folder);
	}
	free(self);
	return path;
}
