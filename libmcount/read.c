/* Reads the traced program's memory through a pointer that may be wild. */
#include "libmcount/read.h"

#include <sys/uio.h>

#include "libmcount/agent.h"

static __attribute__((noinline)) bool read_through_kernel(void *to, uint64_t from, size_t size)
{
	struct iovec local = { to, size };
	struct iovec remote = { pointer_to(from), size };

	return SYSCALL(SYS_process_vm_readv, SYSCALL(SYS_getpid), &local, 1, &remote, 1) ==
	       (long)size;
}

bool agent_read(void *to, uint64_t from, size_t size)
{
	/* Only on a goroutine is the runtime's handler, and so our hook, certain to be reached. */
	if (likely(agent.settings.catches_faults && goid_of(current_g())))
		return guarded_copy(to, from, size);
	return read_through_kernel(to, from, size);
}
