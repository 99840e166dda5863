/* Puts the agent and the session into a process that did not preload libmcount. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "utils/target/installer.h"

#define THREAD_TABLE_SIZE ALIGN_UP(sizeof(struct agent_threads), PAGE_BYTES)

uint64_t agent_block_session(const struct agent_file *file, uint64_t block)
{
	return block + file->size + THREAD_TABLE_SIZE;
}

uint64_t agent_block_size(const struct agent_file *file, uint32_t chunk_count)
{
	return agent_block_session(file, 0) + session_size(chunk_count);
}

static long map_anonymous(struct target *target, uint64_t size)
{
	return TARGET_SYSCALL(target, SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, UINT64_MAX);
}

/* Maps it unless *address is set. A forked child must not write on in its parent's streams. */
bool map_thread_table(struct target *target, uint64_t *address, struct error *error)
{
	long result = *address ? (long)*address : map_anonymous(target, THREAD_TABLE_SIZE);

	if (result > 0) {
		*address = (uint64_t)result;
		result = TARGET_SYSCALL(target, SYS_madvise, *address, THREAD_TABLE_SIZE,
					MADV_WIPEONFORK);
	}
	return result == 0 || fail_in_process(target, "map the table of threads", result, error);
}

/* `scratch` is writable memory in the target, to pass the text in. */
static long syscall_with_text(struct target *target, uint64_t scratch, long number,
			      const char *text, uint64_t flags)
{
	if (!target->write(target, scratch, text, strlen(text) + 1))
		return -ESRCH;
	return TARGET_SYSCALL(target, (uint64_t)number, scratch, flags);
}

static long open_session(const struct channel *channel, struct target *target, uint64_t scratch)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), channel->descriptor);

	return syscall_with_text(target, scratch, SYS_open, path, O_RDWR | O_CLOEXEC);
}

/* Made in the target, which may be another user's or in other namespaces, and opened from here. */
static long create_session(struct channel *channel, struct target *target, uint64_t scratch,
			   uint32_t chunk_count)
{
	long descriptor = syscall_with_text(target, scratch, SYS_memfd_create, SESSION_NAME,
					    MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct error ignored;
	char path[64];

	if (descriptor < 0)
		return descriptor;
	snprintf(path, sizeof(path), "/proc/%d/fd/%ld", target->pid, descriptor);

	int own = open(path, O_RDWR | O_CLOEXEC);

	if (own >= 0 && channel_open(channel, own, chunk_count, &ignored))
		return descriptor;

	long failure = -errno;

	TARGET_SYSCALL(target, SYS_close, (uint64_t)descriptor);
	return failure;
}

static bool fill_block(struct installer *installer, struct target *target, uint64_t block,
		       uint32_t chunk_count, struct error *error)
{
	const struct agent_file *file = &installer->agent_file;
	struct channel *channel = installer->channel;
	struct agent_settings settings = { .session = agent_block_session(file, block),
					   .threads = block + file->size };

	if (!agent_file_copy(file, target, block) ||
	    !target->write(target, block + file->agent + offsetof(struct agent, settings),
			   &settings, sizeof(settings)))
		return fail_in_process(target, "load the agent", -EACCES, error);

	/* The session's place is scratch memory until it is mapped. */
	long descriptor = channel->session
				  ? open_session(channel, target, settings.session)
				  : create_session(channel, target, settings.session, chunk_count);
	long result = descriptor;

	if (descriptor >= 0) {
		TARGET_SYSCALL(target, SYS_flock, (uint64_t)descriptor, LOCK_SH);
		result = TARGET_SYSCALL(target, SYS_mmap, settings.session,
					session_size(chunk_count), PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_FIXED, (uint64_t)descriptor);
		TARGET_SYSCALL(target, SYS_close, (uint64_t)descriptor);
	}
	return result > 0 || fail_in_process(target, "map the shared memory", result, error);
}

bool inject_agent(struct installer *installer, struct target *target, uint64_t *agent,
		  struct error *error)
{
	uint32_t chunk_count = installer->channel->session ? installer->channel->chunk_count
							   : channel_chunks_allowed(target->pid);
	uint64_t size = agent_block_size(&installer->agent_file, chunk_count);
	long block = map_anonymous(target, size);

	if (block < 0)
		return fail_in_process(target, "map the agent", block, error);
	*agent = (uint64_t)block + installer->agent_file.agent;
	if (fill_block(installer, target, (uint64_t)block, chunk_count, error))
		return true;
	TARGET_SYSCALL(target, SYS_munmap, (uint64_t)block, size);
	return false;
}
