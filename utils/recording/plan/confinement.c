/* Finds programs that can enter a seccomp sandbox by a way on which there is no hook. */
#include "utils/recording/plan/confinement.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "machine/counter.h"
#include "utils/recording/patch/system_call_sites.h"
#include "utils/recording/plan/hooks.h"
#include "utils/recording/plan/rules.h"

/* Their own system calls are known: the C library's are hooked, and the others' are harmless. */
static const char *const known_libraries[] = { "libc.so*",    "libc-*",	   "ld-*",
					       "libgo.so*",   "libm.so*",  "libgcc_s.*",
					       "libstdc++.*", "libasan.*", "libtsan.*",
					       "libubsan.*",  "liblsan.*" };

static bool is_unwatched(void *hooked, const struct code_function *function)
{
	return !map_get(hooked, function->address) && !strstr(function->symbol, "__sanitizer");
}

static bool code_may_confine(struct binary *binary, struct machine_code code, struct map *hooked)
{
	static const struct bare_call calls[] = {
		{ SYS_seccomp, { SECCOMP_SET_MODE_STRICT, SECCOMP_SET_MODE_FILTER } },
		{ SYS_prctl, { PR_SET_SECCOMP, COUNTER_PRCTL } },
	};

	for (size_t i = 0; i < COUNT_OF(calls); i++)
		if (makes_bare_system_call(binary, code, &calls[i], is_unwatched, hooked))
			return true;
	return false;
}

static struct machine_code part_of(struct machine_code code, uint64_t start, uint64_t end)
{
	uint64_t first = MIN(MAX(start, code.address) - code.address, code.size);
	uint64_t last = MIN(MAX(end, code.address) - code.address, code.size);

	return (struct machine_code){ code.bytes + first, last - first, code.address + first };
}

bool file_may_confine_unseen(const struct plan_file *file)
{
	bool is_gc = binary_info(file->binary)->runtime == RUNTIME_GC;
	struct map hooked = { 0 };
	struct machine_code code;
	uint64_t go_start = 0, go_end = 0;
	size_t count = 0;
	bool may_confine = false;

	if (is_gc ? !file_uses_cgo(file)
		  : !file->is_program && IS_LISTED(file->name, known_libraries))
		return false;

	/* gc's own code is hooked, and is most of the file. */
	const struct code_function *functions =
		is_gc ? binary_functions(file->binary, &count) : NULL;

	if (count) {
		go_start = functions[0].address;
		go_end = functions[count - 1].address + functions[count - 1].size;
	}
	find_hooked_functions(file, &hooked);
	for (size_t i = 0; !may_confine && binary_code_segment(file->binary, i, &code); i++)
		may_confine =
			code_may_confine(file->binary, part_of(code, 0, go_start), &hooked) ||
			code_may_confine(file->binary, part_of(code, go_end, UINT64_MAX), &hooked);
	map_free(&hooked);
	return may_confine;
}
