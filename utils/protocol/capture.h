/*
 * A capture program: what a probe copies of a call's arguments or results. It is planned outside
 * the traced process, and is flat and position-independent.
 *
 * The payload it writes is the values themselves (the fixed part), then one block for each pointer
 * that was followed. A block names that pointer by its offset in the payload, so a reader needs to
 * know neither the program nor the order of its work.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "machine/registers.h"
#include "utils/protocol/go_descriptor.h"

#define CAPTURE_MAX_PAYLOAD 32768

/* Unaligned, and followed by `size` bytes. */
struct capture_block {
	uint16_t origin;
	uint16_t size;
};

/* Sizes with a meaning of their own. The recorder finds a name for each of the addresses. */
#define CAPTURE_UNREADABLE 0xffff     /* no bytes follow */
#define CAPTURE_TYPE_ADDRESS 0xfffe   /* eight bytes: a Go type descriptor */
#define CAPTURE_SYMBOL_ADDRESS 0xfffd /* eight bytes: a function or a variable */

/* Work that waits its turn takes this much of the payload's room, from the far end. */
#define CAPTURE_TASK_SIZE 16

/* How deep slices, pointers and interfaces are followed within one another. */
#define CAPTURE_MAX_DEPTH 3

/* The second word of a nil CAPTURE_ELEMENT, where the program did not ask for the value. */
#define CAPTURE_DISCARDED 1

enum capture_code {
	CAPTURE_END,

	/* Into the fixed part, at `at`. */
	CAPTURE_REGISTER,    /* eight bytes at `offset` in struct registers */
	CAPTURE_STACK,	     /* `size` bytes at `offset` from the stack pointer */
	CAPTURE_FLOAT_STACK, /* `size` bytes at `offset` in what copy_float_stack() reads */
	CAPTURE_CONSTANT,    /* the four bytes of `offset` */

	CAPTURE_KEEP_REGISTER, /* writes nothing, but leaves the register at `offset` for the return
				*/
	CAPTURE_KEPT_REGISTER, /* the eight bytes that the entry left, or zeros */

	/* Change the two words at `at` in the fixed part. */
	CAPTURE_CHANNEL, /* from a channel to its element type, which lies `offset` into it */
	CAPTURE_KEEP,	 /* leave them for the call's return, under the tag `offset` */
	CAPTURE_RECALL,	 /* to those that its entry left */
	CAPTURE_CASE, /* from a select's cases to the one that the payload's first word numbers */
	CAPTURE_ELEMENT, /* from a type and a value's address to an interface that holds the value
			  */
	CAPTURE_FILLED,	 /* from a slice to as much of it as the first word says, or with `offset`
			    its target */

	/* Follow the pointer at `at`, and leave each item that was copied to `routine`. */
	CAPTURE_POINTER,  /* one item of `size` bytes, `offset` bytes further */
	CAPTURE_SLICE,	  /* at most `count` items of `size` bytes; the next word says how many */
	CAPTURE_C_STRING, /* at most `count` bytes, up to and with the terminator */
	/* A Go interface: `offset` is 1 if it has methods, and `count` is 1 if it may be a context.
	 */
	CAPTURE_INTERFACE,
	/* Its length, and at most `count` entries; `offset` counts struct capture_map. */
	CAPTURE_MAP,
	CAPTURE_CLOSURE, /* a Go func: the address of its code */
	CAPTURE_SYMBOL,	 /* the pointer itself, to be named */

	CAPTURE_ARRAY, /* leave the `count` items of `size` bytes at `at` to `routine` */
};

struct capture_step {
	uint16_t code, at, size, count;
	uint16_t routine; /* index of its first step; 0 for none */
	uint32_t offset;
};

/* Where a map's keys, or its values, lie in a group of slots, and where in a copied entry. */
struct capture_map_part {
	uint16_t first, stride, size, at;
};

/* A Go map has an array of buckets, or since Go 1.24 a directory of tables. */
struct capture_map {
	uint16_t has_tables;
	/* In the map: the buckets and their logarithm, or the directory and its length. */
	uint16_t groups, size;
	uint16_t old_groups;		   /* in the map, if it has buckets */
	uint16_t table_groups, table_mask; /* in a table */
	uint16_t group_size, entry_size;
	uint16_t writing; /* in the map: the byte that tells whether it is being changed */
	struct capture_map_part key, value;
};

/* How much to copy of what an interface holds. */
struct capture_limits {
	uint16_t string, items, bytes;
};

struct capture_program {
	uint32_t size;	       /* with the steps; a multiple of 8 */
	uint16_t step_count;   /* the layouts of its maps follow the steps */
	uint16_t max_payload;  /* capture_run() needs this much room, and uses all as scratch */
	uint16_t fixed_size;   /* a multiple of 8 */
	uint8_t needs_vectors; /* registers.vector must be filled */
	/* While its interfaces are nil, it only copies and follows pointers to what leads nowhere,
	 * and there is room for all. */
	uint8_t is_flat;
	uint8_t follows;    /* any pointer */
	uint32_t condition; /* the offset of its struct probe_condition, or 0 */
	struct capture_limits limits;
	struct go_descriptor_layout descriptors;
	_Alignas(8) struct capture_step steps[];
};

/* Returns the payload's length, which is not 0 and may be odd. `payload` is aligned to 8. */
size_t capture_run(const struct capture_program *program, const struct registers *registers,
		   uint8_t *payload);
