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

/* The C libraries of a gc program get no hooks. */
static bool cgo_may_confine(struct binary *binary)
{
	static const char *const ways[] = { "prctl", "syscall", "seccomp_load", "psx_syscall3" };
	struct binary_symbol found;

	for (size_t i = 0; i < COUNT_OF(ways); i++)
		if (binary_imports(binary, ways[i]) || binary_find_symbol(binary, ways[i], &found))
			return true;
	return binary_needs_library(binary, "libseccomp.");
}

static bool is_unwatched(void *hooked, const struct code_function *function)
{
	return !map_get(hooked, function->address) && !strstr(function->symbol, "__sanitizer");
}

bool file_may_confine_unseen(const struct plan_file *file)
{
	static const uint32_t numbers[] = { SYS_seccomp, SYS_prctl };
	struct map hooked = { 0 };
	bool may_confine = false;

	if (binary_info(file->binary)->toolchain == TOOLCHAIN_GC)
		return cgo_may_confine(file->binary);
	if (!file->is_program &&
	    name_is_listed(file->name, known_libraries, COUNT_OF(known_libraries)))
		return false;
	find_hooked_functions(file, &hooked);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		may_confine |=
			makes_bare_system_call(file->binary, numbers[i], is_unwatched, &hooked);
	map_free(&hooked);
	return may_confine;
}
