/*
 * What only a look at a whole module tells of a function: which pieces of code belong to it, and
 * where other code and data lead into it. A *region* is one entry of binary_functions().
 */
#pragma once

#include "machine/decode.h"
#include "utils/base/bitmap.h"
#include "utils/recording/patch/patcher.h"

#define NONE UINT32_MAX

enum region_flag {
	REGION_IS_PART = 1 << 0,    /* no function starts here */
	REGION_IS_TANGLED = 1 << 1, /* shares code with another function */
	REGION_IS_READ = 1 << 2,    /* as data */
	REGION_IS_FRAGILE =
		1 << 3, /* a caller relies on the flags or the red zone that it leaves */
	REGION_USES_RED_ZONE = 1 << 4,
	REGION_IS_CALLED = 1 << 5, /* or is a thunk, or has a name of its own */
	REGION_IS_SHARED = 1 << 6, /* several functions jump to its start */
};

struct region {
	uint32_t flags;
	uint32_t next_part; /* from a function through all its parts, to NONE */
};

enum edge_kind {
	EDGE_JUMP,
	EDGE_BRANCH, /* conditional */
	EDGE_TABLE,  /* or a landing pad */
};

/* A way from one region into another, other than by a call. */
struct edge {
	uint64_t target, source;
	uint32_t from, to; /* `from` is NONE in code that no region covers */
	enum edge_kind kind;
};

typedef VECTOR(struct edge) edge_list;

struct code_map {
	struct binary *binary;
	const struct code_function *functions;
	struct region *regions;
	size_t count;
	struct bitmap called;	 /* or exported */
	struct bitmap labels;	 /* addresses that code or data holds */
	struct bitmap reached;	 /* through a table, or by a jump that no plan can move */
	struct bitmap relocated; /* where the loader overwrites a word of code */
	struct bitmap named;	 /* the addresses of data that code holds, where tables start */
};

struct code_map *code_map_create(struct binary *binary, struct decoder *decoder);

/* NONE if no region covers the address. */
uint32_t code_map_region_at(const struct code_map *map, uint64_t address);

/*
 * The machine's: true if the code at `address`, after a call or at an entry, relies on more than
 * calls keep, such as the flags. Assembly and the pieces that an outliner makes do. Reaching `end`
 * says that it does not.
 */
bool code_has_own_convention(const struct binary *binary, struct decoder *decoder, uint64_t address,
			     uint64_t end);

/* In parts.c: tells functions from parts, and gives each function its own. */
void code_map_assign_parts(struct code_map *map, const edge_list *edges);

/* True if no call can start the region, or its compiler laid it out as a part of `owner`. */
bool code_map_looks_like_part(const struct code_map *map, uint32_t region, uint32_t owner);
