/* Finds programs that can enter a seccomp sandbox by a way on which there is no hook. */
#include "utils/plan/confinement.h"

#include <sys/syscall.h>

#include "machine/system_call_sites.h"
#include "utils/plan/hooks.h"
#include "utils/plan/rules.h"

/* Their own system calls are known: the C library's are hooked, and the others' are harmless. */
static const char *const known_libraries[] = { "libc.so*",    "libc-*",	   "ld-*",
					       "libgo.so*",   "libm.so*",  "libgcc_s.*",
					       "libstdc++.*", "libasan.*", "libtsan.*",
					       "libubsan.*",  "liblsan.*" };

/* Go's own code is hooked, and only it is among a gc program's functions. */
static bool is_never(void *context UNUSED, const struct code_function *function UNUSED)
{
	return false;
}

static bool is_unwatched(void *hooked, const struct code_function *function)
{
	return !map_get(hooked, function->address) && !strstr(function->symbol, "__sanitizer");
}

bool file_may_confine_unseen(const struct plan_file *file)
{
	static const uint32_t numbers[] = { SYS_seccomp, SYS_prctl };
	const struct binary_info *info = binary_info(file->binary);
	function_test *counts = info->toolchain == TOOLCHAIN_GC ? is_never : is_unwatched;
	struct map hooked = { 0 };
	bool may_confine = false;

	/* A C library that is linked in gets no hooks. */
	if (info->toolchain == TOOLCHAIN_GC && (info->interpreter || !file_uses_cgo(file)))
		return false;
	if (!file->is_program &&
	    name_is_listed(file->name, known_libraries, COUNT_OF(known_libraries)))
		return false;
	find_hooked_functions(file, &hooked);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		may_confine |= makes_bare_system_call(file->binary, numbers[i], counts, &hooked);
	map_free(&hooked);
	return may_confine;
}
