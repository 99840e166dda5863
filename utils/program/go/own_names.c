/* A package is the program's own if its module is, or if any of its real functions was taken so. */
#include "utils/program/go/own_names.h"

#include <xxhash.h>

#include "utils/program/go/gc_build_info.h"
#include "utils/program/go/runtime.h"

struct own_names {
	struct gc_build_info build;
	struct map packages; /* by hash */
};

static uint64_t package_key(const char *name)
{
	return XXH3_64bits(name, go_package_length(name));
}

struct own_names *own_names_create(struct binary *binary)
{
	struct own_names *own = xcalloc(1, sizeof(*own));
	size_t count;
	const struct code_function *functions = binary_functions(binary, &count);

	gc_build_info_read(binary, &own->build);
	for (size_t i = 0; i < count; i++)
		if ((functions[i].flags & (CODE_MAIN_MODULE | CODE_METHOD_BODY)) ==
		    CODE_MAIN_MODULE)
			map_put(&own->packages, package_key(functions[i].symbol), true);
	return own;
}

void own_names_free(struct own_names *own)
{
	if (!own)
		return;
	gc_build_info_free(&own->build);
	map_free(&own->packages);
	free(own);
}

bool is_own_name(const struct own_names *own, const char *name)
{
	return map_get(&own->packages, package_key(name)) ||
	       gc_is_in_main_module(&own->build, name, go_package_length(name));
}
