/* The records that probes store and the recorder reads. They never reach the disk. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "machine/memory.h"
#include "utils/protocol/gauges.h"
#include "utils/protocol/sockets.h"

/*
 * `word` holds, from the lowest bit: the kind, a site id, and the frame key. The key is the
 * call's address on the stack, or in gc that less the stack's top, which survives a move.
 */
struct record {
	uint64_t word;
	uint64_t stamp;
};

/* The stamp of a record that only says something of the next. */
#define NO_STAMP 0

/* Writer and reader are on different cores, so each asks for a record's line this far ahead. */
#define PREFETCHED_RECORDS 64
#define RECORDS_PER_CACHE_LINE 4

enum record_kind {
	RECORD_ENTER = 1,
	RECORD_EXIT,
	RECORD_TAIL,   /* the call goes on in another function, by a jump */
	RECORD_VALUES, /* the id is a length; so many bytes follow the word, then their record */
	RECORD_NOTE,   /* the id is a note_type; `stamp` is set even when calls are untimed; the key
			  is a turn */
	RECORD_GAUGES, /* the id is a set of them; see struct gauge_record */
	RECORD_ALLOCATION, /* it has neither id, key nor stamp; see allocation_word() */
};

#define RECORD_KIND_BITS 3
#define RECORD_KIND_MASK ((1U << RECORD_KIND_BITS) - 1)
#define RECORD_KEY_SHIFT 27
#define RECORD_SITE_MASK ((1U << RECORD_KEY_SHIFT) - 1)
#define MAX_SITES (1U << (RECORD_KEY_SHIFT - RECORD_KIND_BITS))

static inline uint32_t site_word(enum record_kind kind, uint32_t id)
{
	return id << RECORD_KIND_BITS | kind;
}

static inline enum record_kind record_kind(uint64_t word)
{
	return (enum record_kind)(word & RECORD_KIND_MASK);
}

static inline uint32_t record_id(uint64_t word)
{
	return (uint32_t)(word & RECORD_SITE_MASK) >> RECORD_KIND_BITS;
}

/* Only the upper bits of the address are lost, so keys compare modulo 1 TiB or more. */
static inline uint64_t frame_key(uint64_t call_address)
{
	return call_address >> CALL_ADDRESS_ZERO_BITS << RECORD_KEY_SHIFT;
}

/* Of the call that leaves the stack pointer at `stack` when it returns. */
static inline uint64_t address_of_call_returning_to(uint64_t stack)
{
	return stack - sizeof(uint64_t);
}

static inline uint64_t record_key(uint64_t word)
{
	return word & ~(uint64_t)RECORD_SITE_MASK;
}

static inline uint32_t records_for(uint64_t bytes)
{
	return (uint32_t)((bytes + sizeof(struct record) - 1) / sizeof(struct record));
}

/* Of a RECORD_VALUES with so many bytes. */
static inline uint32_t values_length(uint64_t bytes)
{
	return records_for(sizeof(uint64_t) + bytes);
}

static inline uint8_t *values_of(const struct record *head)
{
	return (uint8_t *)head + sizeof(uint64_t);
}

#define ALLOCATION_HAS_POINTERS (1U << RECORD_KIND_BITS)
#define ALLOCATION_MAY_HAVE_HEADER                                                                 \
	(2U << RECORD_KIND_BITS) /* in its runtime, if it has pointers                             \
				  */
#define ALLOCATION_SIZE_SHIFT (RECORD_KIND_BITS + 2)

static inline uint64_t allocation_word(uint64_t size, uint64_t flags)
{
	return size << ALLOCATION_SIZE_SHIFT | flags | RECORD_ALLOCATION;
}

/* It is followed by the values, if any, and then the record that both are for. */
struct gauge_record {
	struct record head; /* stamped when reading began, even when calls are untimed */
	uint64_t end_stamp;
	_Alignas(sizeof(struct record)) struct gauge_reading readings[GAUGE_COUNT];
};

#define GAUGE_RECORD_LENGTH ((uint32_t)(sizeof(struct gauge_record) / sizeof(struct record)))

/* Of two notes with one stamp, that with the later turn may have been caused by the other. */
static inline uint64_t turn_key(uint64_t turn)
{
	return turn << RECORD_KEY_SHIFT;
}

/* A note is a record, then a struct note, and for some a park_place or socket_ends. */
enum note_type {
	NOTE_NEXT_CHUNK,   /* a: the chunk in which the stream goes on */
	NOTE_STREAM_END,   /* its thread is gone */
	NOTE_INTERRUPTION, /* a: the position in the outer stream where what follows belongs */
	/* The drain takes those above by itself, and passes on the rest. */
	/* a: goid, or 0 for the thread itself; b, c: the entries and exits that it has lost since
	 * the last such note; d: its lost events, and in the high half the low half of `unowned` */
	NOTE_SWITCH,
	NOTE_STALL, /* a: 1 when the thread begins to wait for the recorder, 0 when it goes on */
	/* The innermost calls with keys from a up to b are gone, once those below c, if it is set,
	 * have returned. */
	NOTE_UNWIND,
	NOTE_FORK,   /* a: the token that the child will show */
	NOTE_CALLER, /* a call from before the attach; a: a return address in it; b: its key; c: 1
			if last */
	/* a: a goid whose gate is closed, and which causes the next note; or if b is 1, all until
	 * the next switch */
	NOTE_PLACE,
	NOTE_THREAD_EXIT,
	NOTE_MAKE_CONTEXT, /* a, b: the bounds of its stack */
	NOTE_SET_CONTEXT,  /* a: the stack pointer to go on from */
	NOTE_CREATE, /* a: the new goid; b, c: its go statement and function; d: see create_flag */
	NOTE_RESUME, /* as NOTE_SWITCH, from the scheduler */
	NOTE_PARK,   /* a: goid; b: the runtime's wait reason; c: a channel, or with d a lock */
	NOTE_STILL_RUNNING, /* a: goid; its last NOTE_PARK was no wait */
	NOTE_YIELD,	    /* a: goid; it stays runnable */
	NOTE_READY,	    /* a: goid; b: the waker's goid or 0; c: 1 if woken one by one */
	NOTE_SYSCALL,	    /* a: goid; b: 1 on entry, 0 on return; c: the caller, if known */
	NOTE_WORLD,	    /* a: goid; b: 1 when it stops the world, 0 when it has restarted it */
	NOTE_ASSIST,   /* a: goid; b: 1 when it begins to work for the collector, 0 when it ends */
	NOTE_TIMER,    /* a: goid; b: a timer that it sets, which will start a goroutine */
	NOTE_SOCKET,   /* a: goid; b: a descriptor; c: how often that was closed; d: its socket_role
			*/
	NOTE_TRANSFER, /* a: goid; b: a descriptor, and above it a socket_step; c: bytes; d: digest
			*/
	NOTE_REQUEST,  /* a: goid; b: a connection of net/http's; c: 0 if it asks, 1 if it writes */
	NOTE_GOROUTINE_END, /* as NOTE_SWITCH */
	NOTE_TYPE_COUNT,
};

struct note {
	uint64_t a, b, c, d;
};

/* The other bits are the address of the timer, if that is known. */
enum create_flag {
	CREATED_PARKED = 1 << 0,
	CREATED_BY_TIMER = 1 << 1,
	CREATE_FLAGS = CREATED_PARKED | CREATED_BY_TIMER,
};

/* A wait reason that is not among the runtime's numbers. */
#define PARK_FOR_COROUTINE 256

#define PARK_DEPTH 12
#define MAX_CALLERS 256

/* Return addresses less the runtime's load bias, innermost first, padded with zeros. */
struct park_place {
	uint32_t callers[PARK_DEPTH];
};

union note_extra {
	struct park_place place;
	struct socket_ends ends;
};

static inline size_t note_extra_size(enum note_type type)
{
	if (type == NOTE_SOCKET)
		return sizeof(struct socket_ends);
	return type == NOTE_PARK || type == NOTE_PLACE ? sizeof(struct park_place) : 0;
}

/* With the leading record. */
static inline uint32_t note_length(enum note_type type)
{
	return 1 + records_for(sizeof(struct note) + note_extra_size(type));
}

/* A note as the recorder has read it. `extra` is set if it has one. */
struct stamped_note {
	enum note_type type;
	uint64_t time;
	struct note note;
	const union note_extra *extra;
};
