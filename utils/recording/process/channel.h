/* The recorder's end of the memory that it shares with traced processes. */
#pragma once

#include <linux/futex.h>

#include "utils/base/error.h"
#include "utils/protocol/session.h"
#include "utils/recording/process/maps.h"
#include "utils/recording/process/target.h"

#define SESSION_NAME "tracer-session"

struct channel {
	struct session *session;
	uint32_t chunk_count, backlog_limit;
	int descriptor;
	uint64_t inode;
	uint32_t recorder;
	/* Set before the doorbell is read, and read after that is set, so no ring is slept through.
	 */
	atomic_bool was_rung;
	bool is_damaged; /* the program wrote over it, so nothing more is believed */
	void (*on_stall)(void *context); /* called now and then while an order goes unanswered */
	void *stall_context;
	/* Has the kernel mark the session when this thread dies. */
	struct robust_list_head robust_head;
	struct robust_list robust_entry;
};

/* How many chunks the limits on this process and on `pid` leave room for. */
uint32_t channel_chunks_allowed(pid_t pid);

/*
 * Takes over `descriptor`, an empty memfd, or with -1 makes one. The memory has no name in any
 * file system, so nothing is left behind. The channel must not move afterwards.
 */
bool channel_open(struct channel *channel, int descriptor, uint32_t chunk_count,
		  struct error *error);

/* Makes this thread the recorder, in place of the one that opened the channel. */
void channel_announce_recorder(struct channel *channel);

/* Tells every agent to stop. The memory can still be read. */
void channel_hang_up(struct channel *channel);
void channel_close(struct channel *channel);

/* A descriptor for a program to inherit. The session has users while it is open or mapped. */
int channel_share(const struct channel *channel, struct error *error);
bool channel_has_users(const struct channel *channel);
bool channel_is_mapped(const struct channel *channel, const struct maps *maps);

/* False once the program has overwritten what the agents go by. */
bool channel_is_intact(const struct channel *channel);

/* Sleeps until the time is up, an agent has work, or channel_ring() is called, even by a signal. */
void channel_doze(struct channel *channel, uint64_t nanoseconds);
void channel_ring(struct channel *channel);

/* For a full chunk that has been read: gives it back to its stream, or else frees it. */
void channel_recycle_chunk(struct channel *channel, uint32_t stream, uint32_t chunk);

/* True if chunks are short, so that no stream should keep any spare. */
bool channel_lacks_chunks(const struct channel *channel);
void channel_free_spares(struct channel *channel, uint32_t stream);

/* With `chunk`, which is its last, and its spares. */
void channel_free_stream(struct channel *channel, uint32_t stream, uint32_t chunk);

/* A thread that waits in its agent for the recorder's orders. */
struct caller {
	struct target target; /* first, for the methods' sake */
	struct channel *channel;
	enum request request;
	uint32_t request_flags;
	uint64_t agent;
	bool may_confine_unseen;
	bool is_gone, is_granted, is_dismissed;
};

/* In mailbox.c. True if a request is waiting; it must then be ended with caller_dismiss(). */
bool channel_take_request(struct channel *channel, struct caller *caller);
void caller_dismiss(struct caller *caller);

/* A request is untrusted: only a thread of a process that shares the session may be touched. */
bool caller_is_member(const struct caller *caller);

void futex_wait_briefly(_Atomic uint32_t *word, uint32_t value, uint64_t nanoseconds);
void futex_wake_all(_Atomic uint32_t *word);
