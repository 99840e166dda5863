/*
 * The memory that the recorder shares with every traced process: this header, the chunks, and
 * the table of losses. Each thread writes one stream of records through a chain of chunks. Neither
 * side trusts what it reads here: the memory holds indexes, never pointers, and each index is
 * checked before use.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "utils/base/compiler.h"
#include "utils/protocol/agent.h"
#include "utils/protocol/losses.h"
#include "utils/protocol/own_calls.h"
#include "utils/protocol/records.h"

/* Changes with any layout that the recorder and libmcount share. */
#define AGENT_VERSION 0x7472616365720008U

/* Names the descriptor of the session in a preloaded program. */
#define SESSION_VARIABLE "TRACER_SESSION"

#define PID_NAMESPACE_PATH "/proc/self/ns/pid"

#define CHUNK_RECORDS 4096U
#define CHUNK_SIZE (CHUNK_RECORDS * sizeof(struct record))
#define MAX_CHUNKS 8192U
#define MAX_STREAMS 8192U
#define MAILBOX_SIZE ((size_t)256 * 1024)

/* A dozing recorder is woken when this many chunks are full. */
#define BACKLOG_TO_WAKE 8

struct stream_origin {
	uint32_t chunks_address; /* the low half */
	uint32_t first_chunk;
	uint32_t pid, parent_pid, tid;
	uint32_t key;		/* names the thread in the table of losses */
	uint32_t pid_namespace; /* the inode of PID_NAMESPACE_PATH, or 0 */
	uint32_t image;
	uint32_t outer; /* 1 + the stream whose probe a signal interrupted, or 0 */
	uint32_t fork_token;
	uint64_t start, turn; /* the latter as in a note's word */
};

struct shared_stream {
	/* The low half of the writer's next address. Stored after the records; read before them. */
	_Alignas(64) _Atomic uint32_t position;
	_Atomic uint32_t ready; /* released once the origin is set; the recorder acquires it */
	/* Its list of spare chunks. The recorder's release of a link pairs with the writer's load.
	 */
	_Atomic uint32_t spares;
	_Atomic uint32_t passed_over; /* calls that were not chosen, modulo 2^32 */
	struct stream_origin origin;
};

/*
 * A chunk that has been read goes back to its stream, so that busy threads share no counter. A
 * list's word is 0, or holds its length above its first chunk, whose link is the word of the rest.
 */
#define SPARES_LENGTH_SHIFT 16
#define SPARES_IN_USE 0x80000000U /* the writer is taking the first, and the recorder keeps off */

static inline uint32_t first_spare(uint32_t spares)
{
	return spares % (1U << SPARES_LENGTH_SHIFT);
}

static inline uint32_t spare_count(uint32_t spares)
{
	return (spares & ~SPARES_IN_USE) >> SPARES_LENGTH_SHIFT;
}

enum request {
	REQUEST_MODULES,     /* plan what is loaded now */
	REQUEST_FOLLOW,	     /* this thread is about to exec */
	REQUEST_LOCK_MEMORY, /* do what mlockall would, but not to tracer's own memory */
};

/* What an agent could not do. */
enum news {
	NEWS_VALUES_UNREAD = 1 << 0,
	NEWS_CLOCK_FORBIDDEN = 1 << 1,
	NEWS_DROPPED_IN_SANDBOX = 1 << 2,
	NEWS_GATES_HELD_OPEN = 1 << 3,
	NEWS_SOCKETS_UNNAMED = 1 << 4,
	NEWS_PASSED_OVER_UNTESTED = 1 << 5, /* so those calls may not have matched --where */
};

/* What the recorder asks of a thread that made a request. */
enum order {
	ORDER_DONE,
	ORDER_SYSCALL, /* an own_call, then the arguments that vary */
	ORDER_READ,    /* address and size, into `data` */
	ORDER_WRITE,   /* address and size, from `data` */
};

enum mailbox_turn {
	TURN_AGENT,
	TURN_RECORDER,
};

struct mailbox {
	/* A lock: taking it acquires the last holder's use of the rest, and clearing it releases
	 * ours. */
	_Atomic uint32_t holder; /* the pid that has the mailbox, or 0 */
	_Atomic uint32_t turn;	 /* released by one side, acquired by the other */
	uint32_t request, request_flags, tid;
	call_set forbidden_calls;
	bool may_confine_unseen;
	struct raised_limit address_limit;
	uint64_t agent, thread_pointer;
	uint32_t order;
	int64_t result; /* of an order, and in the end 1 if the request was granted */
	uint64_t arguments[4];
	uint8_t data[MAILBOX_SIZE];
};

enum question_state {
	QUESTION_NONE,
	QUESTION_ASKED,
	QUESTION_ANSWERED, /* but the record that tells of it is not yet committed */
	QUESTION_STATES = 4,
};

/* A thread's request for GAUGE_MEMORY. */
struct question {
	/* A count of questions times QUESTION_STATES, plus the state. It publishes the answer. */
	_Atomic uint32_t turn;
	uint32_t is_unreadable;
	int64_t values[MAX_GAUGE_VALUES];
};

static inline uint32_t question_turn(uint32_t turn, enum question_state state)
{
	return turn - turn % QUESTION_STATES + state;
}

/* A stream holds a chunk, and the recorder gives out no more chunks than this. */
#define MAX_QUESTIONS 4096U

struct questions {
	_Atomic uint32_t bell; /* changes after a bit of `asked` is set */
	/* Only a hint: to see it late costs one wait or one answer. */
	_Atomic uint32_t are_ignored; /* no thread waits until the recorder has cleared this */
	/* Set between the question's turn and the bell, and read in the opposite order. */
	_Atomic uint64_t asked[MAX_QUESTIONS / 64];
	struct question items[MAX_QUESTIONS]; /* by stream */
};

struct session {
	uint64_t version;
	/* A robust futex: the recorder's thread id, until it closes the session or the kernel sees
	 * it die. It publishes nothing, and to see it late costs one more wait. */
	_Atomic uint32_t recorder;
	/* The recorder sets it and then looks for work; an agent posts work and then looks here.
	 * Both are sequentially consistent, so one sees the other. */
	_Atomic uint32_t doorbell; /* 1 while the recorder dozes */
	/* Likewise: a waiter counts itself and then reads the backlog, and the recorder lowers that
	 * and then reads the waiters. */
	_Atomic uint32_t backlog;	    /* chunks that are full and unread, or spare */
	_Atomic uint32_t waiters;	    /* threads that wait for the backlog to fall */
	_Atomic uint32_t news;		    /* bits that are only ever set, and publish nothing */
	call_set inherited_forbidden_calls; /* by the sandbox that tracer itself runs in */
	_Atomic uint32_t fork_count;	    /* only has to give each fork its own number */
	/* The recorder releases its reads as it clears a bit, and an agent acquires them as it sets
	 * it. */
	_Atomic uint64_t used_chunks[MAX_CHUNKS / 64];
	_Atomic uint64_t used_streams[MAX_STREAMS / 64];
	_Alignas(64) struct loss_totals losses; /* read at every change of goroutine */
	_Atomic uint64_t sample_share; /* in parts of SAMPLE_ALL; any recent value will do */
	_Alignas(64) struct signal_log signals;
	struct mailbox mailbox;
	struct questions questions;
	struct shared_stream streams[MAX_STREAMS];
	_Alignas(LARGEST_PAGE) struct record chunks[];
};

/* In a full chunk this says which follows, without a search for its last note. */
static inline uint64_t *chunk_link(struct session *session, uint32_t chunk)
{
	return &session->chunks[(size_t)chunk * CHUNK_RECORDS + CHUNK_RECORDS - 1].stamp;
}

#define SESSION_BYTES_PER_CHUNK (CHUNK_SIZE + LOSS_WINDOWS_PER_CHUNK * sizeof(struct loss_window))

static inline uint64_t session_size(uint32_t chunk_count)
{
	return sizeof(struct session) +
	       ALIGN_UP(chunk_count * SESSION_BYTES_PER_CHUNK, (uint64_t)LARGEST_PAGE);
}

static inline struct loss_table session_losses(struct session *session, uint32_t chunk_count)
{
	return (struct loss_table){ (void *)&session->chunks[(size_t)chunk_count * CHUNK_RECORDS],
				    chunk_count * LOSS_WINDOWS_PER_CHUNK, &session->losses };
}
