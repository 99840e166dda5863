/* Puts the agent and the session into a process that did not preload libmcount. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "utils/recording/install/installer.h"

#define THREAD_TABLE_SIZE ALIGN_UP(sizeof(struct agent_threads), PAGE_BYTES)

uint64_t agent_block_session(const struct agent_file *file, uint64_t block)
{
	return block + file->size + THREAD_TABLE_SIZE;
}

static uint64_t agent_block_size(const struct agent_file *file, uint32_t chunk_count)
{
	return agent_block_session(file, 0) + session_size(chunk_count);
}

/* Maps it unless *address is set. A forked child must not write on in its parent's streams. */
bool map_thread_table(struct target *target, uint64_t *address, struct error *error)
{
	long result =
		*address ? (long)*address : TARGET_CALL(target, CALL_MAP_DATA, THREAD_TABLE_SIZE);

	if (result > 0) {
		*address = (uint64_t)result;
		result = TARGET_CALL(target, CALL_WIPE_ON_FORK, *address, THREAD_TABLE_SIZE);
	}
	return result == 0 || fail_in_process(target, "map the table of threads", result, error);
}

/* `scratch` is writable memory in the target, to pass the text in. */
static long call_with_text(struct target *target, uint64_t scratch, enum own_call call,
			   const char *text)
{
	if (!target->write(target, scratch, text, strlen(text) + 1))
		return -ESRCH;
	return TARGET_CALL(target, call, scratch);
}

static int open_descriptor_of(pid_t pid, long descriptor)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%ld", pid, descriptor);
	return open(path, O_RDWR | O_CLOEXEC);
}

/* Another user's /proc/PID/fd is closed to us. Opened anew, so that its locks are our own. */
static int borrow_descriptor(pid_t pid, long descriptor)
{
	int process = (int)syscall(SYS_pidfd_open, pid, 0);
	int copy = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, descriptor, 0);
	int own = copy < 0 ? -1 : open_descriptor_of(getpid(), copy);

	if (copy >= 0)
		close(copy);
	if (process >= 0)
		close(process);
	return own;
}

static long open_session(const struct channel *channel, struct target *target, uint64_t scratch)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), channel->descriptor);
	return call_with_text(target, scratch, CALL_OPEN_SESSION, path);
}

/* Made in the target, which may be another user's or in other namespaces, and opened from here. */
static long create_session(struct channel *channel, struct target *target, uint64_t scratch,
			   uint32_t chunk_count)
{
	long descriptor = call_with_text(target, scratch, CALL_CREATE_SESSION, SESSION_NAME);
	struct error ignored;

	if (descriptor < 0)
		return descriptor;

	int own = open_descriptor_of(target->pid, descriptor);

	if (own < 0)
		own = borrow_descriptor(target->pid, descriptor);
	if (own >= 0 && channel_open(channel, own, chunk_count, &ignored))
		return descriptor;

	long failure = -errno;

	TARGET_CALL(target, CALL_CLOSE, (uint64_t)descriptor);
	return failure;
}

/*
 * After mlockall, whatever is mapped is filled and locked, and counts against a limit. So there a
 * mapping starts as one page, which is unlocked and then grown. The session's is the page that
 * follows the block.
 */
static long map_block(struct target *target, uint64_t size, bool avoids_locks)
{
	long first = TARGET_CALL(target, CALL_MAP_DATA, avoids_locks ? PAGE_BYTES : size);

	if (first < 0 || !avoids_locks)
		return first;
	TARGET_CALL(target, CALL_UNLOCK, (uint64_t)first, PAGE_BYTES);

	long block = TARGET_CALL(target, CALL_GROW_PAGE, (uint64_t)first, size + PAGE_BYTES);

	if (block < 0)
		TARGET_CALL(target, CALL_UNMAP, (uint64_t)first, PAGE_BYTES);
	return block;
}

static long map_session(struct target *target, uint64_t address, uint64_t size, uint64_t descriptor,
			bool avoids_locks)
{
	long result = TARGET_CALL(target, CALL_SHARE_LOCK, descriptor);

	if (result < 0)
		return result;
	if (!avoids_locks)
		return TARGET_CALL(target, CALL_MAP_SESSION, address, size, descriptor);
	result = TARGET_CALL(target, CALL_MAP_SESSION, address + size, PAGE_BYTES, descriptor);
	if (result < 0)
		return result;
	TARGET_CALL(target, CALL_UNLOCK, address + size, PAGE_BYTES);
	return TARGET_CALL(target, CALL_GROW_PAGE_AT, address + size, size, address);
}

static bool fill_block(struct installer *installer, struct target *target, uint64_t block,
		       uint32_t chunk_count, bool avoids_locks, struct error *error)
{
	const struct agent_file *file = &installer->agent_file;
	struct channel *channel = installer->channel;
	uint64_t session = agent_block_session(file, block);
	const struct agent agent = { .version = AGENT_VERSION,
				     .settings = { .session = session,
						   .threads = block + file->size,
						   .forbidden_calls = target->forbidden_calls },
				     .address_limit = target->address_limit };

	if (!agent_file_copy(file, target, block) ||
	    !target->write(target, block + file->agent, &agent, sizeof(agent)))
		return fail_in_process(target, "load the agent", -EACCES, error);

	/* The session's place is scratch memory until it is mapped. */
	long descriptor = channel->session ? open_session(channel, target, session)
					   : create_session(channel, target, session, chunk_count);
	long result = descriptor;

	if (descriptor >= 0) {
		result = map_session(target, session, session_size(chunk_count),
				     (uint64_t)descriptor, avoids_locks);
		TARGET_CALL(target, CALL_CLOSE, (uint64_t)descriptor);
	}
	return result > 0 || fail_in_process(target, "map the shared memory", result, error);
}

bool inject_agent(struct installer *installer, struct target *target, uint64_t *agent,
		  struct error *error)
{
	const struct channel *channel = installer->channel;
	call_set needed = CALL_BIT(CALL_MAP_DATA) | CALL_BIT(CALL_MAP_AGENT) |
			  CALL_BIT(CALL_MAP_TRAMPOLINES) | CALL_BIT(CALL_MAP_SESSION) |
			  CALL_BIT(CALL_WIPE_ON_FORK) | CALL_BIT(CALL_UNMAP) |
			  CALL_BIT(CALL_SHARE_LOCK) | CALL_BIT(CALL_CLOSE) |
			  (channel->session ? CALL_BIT(CALL_OPEN_SESSION) | CALL_BIT(CALL_GET_PID)
					    : CALL_BIT(CALL_CREATE_SESSION));
	bool avoids_locks = target->has_locked_memory;

	if (avoids_locks)
		needed |= CALL_BIT(CALL_UNLOCK) | CALL_BIT(CALL_GROW_PAGE) |
			  CALL_BIT(CALL_GROW_PAGE_AT);
	if (!target_allows(target, needed, error))
		return false;

	uint32_t chunk_count =
		channel->session ? channel->chunk_count : channel_chunks_allowed(target->pid);
	uint64_t size = agent_block_size(&installer->agent_file, chunk_count);
	long block = map_block(target, size, avoids_locks);

	if (block < 0)
		return fail_in_process(target, "map the agent", block, error);
	*agent = (uint64_t)block + installer->agent_file.agent;
	if (fill_block(installer, target, (uint64_t)block, chunk_count, avoids_locks, error))
		return true;
	TARGET_CALL(target, CALL_UNMAP, (uint64_t)block, size + (avoids_locks ? PAGE_BYTES : 0));
	return false;
}
