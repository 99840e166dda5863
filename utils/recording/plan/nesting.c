/* --nest-libcall: whose library calls are shown, besides the program's. */
#include "utils/recording/plan/nesting.h"

#include "utils/recording/plan/rules.h"

/*
 * What these call is their own plumbing, and runs where no probe may: before a thread has its
 * storage, amid a fork or an unwinding, or inside a sanitizer's wrapper.
 */
static const char *const system_libraries[] = {
	"ld-*",	      "ld.so*",	    "libc.so*",	  "libc-2.*",	    "libm.so*",
	"libm-2.*",   "libdl.so*",  "libdl-2.*",  "libpthread.so*", "libpthread-2.*",
	"libgcc_s.*", "libgcc_s-*", "libunwind*", "libasan.*",	    "libhwasan.*",
	"liblsan.*",  "libtsan.*",  "libubsan.*", "libclang_rt.*",
};

bool file_nests_library_calls(const struct plan_file *file)
{
	if (!file->options->nests_library_calls || !file->options->library_calls)
		return false;
	/* A Go program holds its libraries, which are packages. */
	if (file->is_program)
		return binary_info(file->binary)->runtime != RUNTIME_C;
	return !IS_LISTED(file->name, system_libraries);
}

bool function_nests_library_calls(const struct plan_file *file,
				  const struct code_function *function)
{
	/* Beside gccgo's Go code lie the parts of its runtime that are in C, and maybe libc. */
	return binary_info(file->binary)->runtime == RUNTIME_C ||
	       (strchr(function->symbol, '.') && !(function->flags & CODE_UNNAMED));
}
