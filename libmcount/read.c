/* Reads the traced program's memory through a pointer that may be wild. */
#include "libmcount/read.h"

#include <sys/uio.h>

#include "libmcount/agent.h"

bool agent_read(void *to, uint64_t from, size_t size)
{
	/* Only on a goroutine is it certain that the runtime's handler, and so our hook, is
	 * reached. */
	if (likely(agent.settings.catches_faults && goid_of(current_g())))
		return guarded_copy(to, from, size);

	struct iovec local = { to, size };
	struct iovec remote = { pointer_to(from), size };

	return SYSCALL(SYS_process_vm_readv, SYSCALL(SYS_getpid), &local, 1, &remote, 1) ==
	       (long)size;
}
