/* The recorder's end of the memory that it shares with traced processes. */
#include "utils/recording/process/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "utils/base/workers.h"

/* Each thread holds one chunk. Only the pages that are written take memory. */
#define USUAL_CHUNKS 4096U
#define FEWEST_CHUNKS 16U
#define LEAST_BACKLOG_LIMIT 256U
#define BACKLOG_FOR_A_PROCESSOR 64U
#define MOST_SPARES 16U

/* Of the address space that a limit leaves to the program. */
#define ADDRESS_SPACE_SHARE 16

void futex_wait_briefly(_Atomic uint32_t *word, uint32_t value, uint64_t nanoseconds)
{
	struct timespec limit = { .tv_nsec = (long)nanoseconds };

	syscall(SYS_futex, word, FUTEX_WAIT, value, &limit);
}

void futex_wake_all(_Atomic uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

uint32_t channel_chunks_allowed(pid_t pid)
{
	struct rlimit space = { RLIM_INFINITY, RLIM_INFINITY };
	struct rlimit file = space;

	prlimit(pid, RLIMIT_AS, NULL, &space);
	getrlimit(RLIMIT_FSIZE, &file);

	uint64_t bytes = MIN(space.rlim_cur / ADDRESS_SPACE_SHARE, file.rlim_cur);
	uint64_t chunks =
		bytes > sizeof(struct session)
			? ALIGN_DOWN(bytes - sizeof(struct session), (uint64_t)LARGEST_PAGE) /
				  SESSION_BYTES_PER_CHUNK
			: 0;

	return (uint32_t)MAX(MIN(chunks, USUAL_CHUNKS), FEWEST_CHUNKS);
}

void channel_announce_recorder(struct channel *channel)
{
	channel->robust_entry.next = &channel->robust_head.list;
	channel->robust_head =
		(struct robust_list_head){ .list.next = &channel->robust_entry,
					   .futex_offset =
						   (long)((uintptr_t)&channel->session->recorder -
							  (uintptr_t)&channel->robust_entry) };
	syscall(SYS_set_robust_list, &channel->robust_head, sizeof(channel->robust_head));
	channel->session->version = AGENT_VERSION;
	channel->session->recorder = channel->recorder = (uint32_t)gettid();
}

/* Past ulimit -f the kernel also sends a signal, which would end tracer without a word. */
static bool resize(int descriptor, uint64_t size)
{
	struct sigaction before;

	sigaction(SIGXFSZ, &(struct sigaction){ .sa_handler = SIG_IGN }, &before);

	bool is_resized = ftruncate(descriptor, (off_t)size) == 0;

	sigaction(SIGXFSZ, &before, NULL);
	return is_resized;
}

bool channel_open(struct channel *channel, int descriptor, uint32_t chunk_count,
		  struct error *error)
{
	uint64_t size = session_size(chunk_count);
	uint32_t backlog_limit =
		MAX(LEAST_BACKLOG_LIMIT, BACKLOG_FOR_A_PROCESSOR * usable_processors());
	void *memory = MAP_FAILED;
	struct stat status;

	if (descriptor < 0)
		descriptor = memfd_create(SESSION_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	/*
	 * Sealed, because reading past the end of memory that was shrunk would kill the recorder.
	 * The mode of one that another user's process made is not ours to change.
	 */
	if (descriptor >= 0 && (fchmod(descriptor, S_IRUSR | S_IWUSR) == 0 || errno == EPERM) &&
	    resize(descriptor, size) &&
	    fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
	    fstat(descriptor, &status) == 0)
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
	if (memory == MAP_FAILED) {
		error_set(error,
			  "cannot make %llu KiB of shared memory: %s; raise ulimit -f, -n or -v",
			  (unsigned long long)size / 1024, strerror(errno));
		if (descriptor >= 0)
			close(descriptor);
		return false;
	}
	*channel = (struct channel){ .session = memory,
				     .chunk_count = chunk_count,
				     .backlog_limit = MIN(backlog_limit, chunk_count / 2),
				     .descriptor = descriptor,
				     .inode = status.st_ino };
	channel_announce_recorder(channel);
	return true;
}

void channel_hang_up(struct channel *channel)
{
	channel->session->recorder = 0;
	futex_wake_all(&channel->session->backlog);
	futex_wake_all(&channel->session->mailbox.turn);
}

void channel_close(struct channel *channel)
{
	if (!channel->session)
		return;
	channel_hang_up(channel);
	syscall(SYS_set_robust_list, NULL, sizeof(channel->robust_head));
	/* A process that lives on keeps its mapping, but need not keep the pages. */
	fallocate(channel->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
		  (off_t)session_size(channel->chunk_count));
	munmap(channel->session, session_size(channel->chunk_count));
	close(channel->descriptor);
	channel->session = NULL;
}

int channel_share(const struct channel *channel, struct error *error)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", channel->descriptor);

	/* Opened anew, since a lock belongs to one open file and lasts as long as any use of it. */
	int descriptor = open(path, O_RDWR);

	if (descriptor < 0)
		error_set(error, "cannot open %s: %s; tracer needs /proc", path, strerror(errno));
	else
		flock(descriptor, LOCK_SH);
	return descriptor;
}

bool channel_has_users(const struct channel *channel)
{
	if (flock(channel->descriptor, LOCK_EX | LOCK_NB) != 0)
		return true;
	flock(channel->descriptor, LOCK_UN);
	return false;
}

bool channel_is_mapped(const struct channel *channel, const struct maps *maps)
{
	const struct mapping *mapping = maps_find(maps, "/memfd:" SESSION_NAME);

	return mapping && mapping->inode == channel->inode;
}

bool channel_is_intact(const struct channel *channel)
{
	const struct session *session = channel->session;
	uint32_t backlog = session->backlog;
	uint32_t used = 0;

	/* Only the recorder frees chunks, so those counted afterwards include every full one. */
	for (size_t i = 0; i < COUNT_OF(session->used_chunks); i++)
		used += (uint32_t)__builtin_popcountll(session->used_chunks[i]);
	return session->version == AGENT_VERSION && session->recorder == channel->recorder &&
	       backlog <= used;
}

void channel_doze(struct channel *channel, uint64_t nanoseconds)
{
	struct session *session = channel->session;

	session->doorbell = 1;
	if (session->mailbox.turn != TURN_RECORDER && !atomic_exchange(&channel->was_rung, false))
		futex_wait_briefly(&session->doorbell, 1, nanoseconds);
	session->doorbell = 0;
}

void channel_ring(struct channel *channel)
{
	channel->was_rung = true;
	if (channel->session && atomic_exchange(&channel->session->doorbell, 0))
		futex_wake_all(&channel->session->doorbell);
}

static void free_chunk(struct channel *channel, uint32_t chunk, bool was_full)
{
	struct session *session = channel->session;

	session->used_chunks[chunk / 64] &= ~(1ULL << chunk % 64);
	/* Waiters sleep until there is room for many chunks, to save waking them for each. */
	if (was_full && --session->backlog <= channel->backlog_limit / 2 && session->waiters &&
	    atomic_exchange(&session->waiters, 0))
		futex_wake_all(&session->backlog);
}

bool channel_lacks_chunks(const struct channel *channel)
{
	return channel->session->waiters || channel->session->backlog > channel->backlog_limit / 2;
}

void channel_recycle_chunk(struct channel *channel, uint32_t stream, uint32_t chunk)
{
	_Atomic uint32_t *list = &channel->session->streams[stream].spares;
	uint32_t spares = *list;

	*chunk_link(channel->session, chunk) = spares;
	if ((spares & SPARES_IN_USE) || spare_count(spares) >= MOST_SPARES ||
	    channel_lacks_chunks(channel) ||
	    !atomic_compare_exchange_strong(
		    list, &spares, (spare_count(spares) + 1) << SPARES_LENGTH_SHIFT | chunk))
		free_chunk(channel, chunk, true);
}

static void free_list(struct channel *channel, uint32_t spares, uint32_t spared_chunk)
{
	for (uint32_t left = MIN(spare_count(spares), MOST_SPARES); left; left--) {
		uint32_t chunk = first_spare(spares);

		if (chunk >= channel->chunk_count)
			return;
		spares = (uint32_t)*chunk_link(channel->session, chunk);
		if (chunk != spared_chunk)
			free_chunk(channel, chunk, true);
	}
}

void channel_free_spares(struct channel *channel, uint32_t stream)
{
	_Atomic uint32_t *list = &channel->session->streams[stream].spares;
	uint32_t spares = *list;

	if (spares && !(spares & SPARES_IN_USE) && atomic_compare_exchange_strong(list, &spares, 0))
		free_list(channel, spares, UINT32_MAX);
}

void channel_free_stream(struct channel *channel, uint32_t stream, uint32_t chunk)
{
	/* The thread may have ended just as it took a spare. */
	free_list(channel, atomic_exchange(&channel->session->streams[stream].spares, 0), chunk);
	if (chunk < channel->chunk_count)
		free_chunk(channel, chunk, false);
	channel->session->streams[stream].passed_over = 0;
	channel->session->streams[stream].ready = 0;
	channel->session->used_streams[stream / 64] &= ~(1ULL << stream % 64);
}
