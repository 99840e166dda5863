/* Any bytes, as a seccomp filter: the agent runs one before the kernel has checked it. */
#include <stdlib.h>
#include <string.h>

#include "utils/protocol/seccomp_filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint32_t count = (uint32_t)(size / sizeof(struct sock_filter));
	struct sock_filter *steps = count ? malloc(count * sizeof(*steps)) : NULL;

	if (!steps)
		return 0;
	memcpy(steps, data, count * sizeof(*steps));
	if (calls_forbidden_by(steps, count) & ~ALL_CALLS)
		abort();
	free(steps);
	return 0;
}
