/*
 * Chooses the windows of a function: runs of instructions that move to a trampoline and make room
 * for the jump to it. A window is entered only at its start, or by branches that moved too.
 */
#pragma once

#include "utils/recording/patch/body.h"

/* A longer jump in spare bytes, for a window whose own does not reach the trampolines. */
struct island {
	uint64_t address;
	uint32_t owner; /* the first instruction of that window */
};

struct window_change {
	uint32_t instruction, earlier_start;
};

struct windows {
	const struct body *body;
	bool fixes_faults; /* a fault in a moved instruction is mapped back when it happens */
	VECTOR(uint32_t) start_of; /* for each instruction, the first of its window, or NONE */
	VECTOR(struct island) islands;
	VECTOR(struct window_change) changes;
	uint32_t attempts_left;
	bool is_far;	    /* as in struct patcher_options */
	address_list spare; /* then, the places for islands that are left; by address */
	bool knows_spare;
};

struct windows_mark {
	size_t changes, islands;
};

void windows_reset(struct windows *windows, const struct body *body);
void windows_free(struct windows *windows);

/* The machine's: moves the instruction, with whatever that entails. Changes nothing if it fails. */
bool windows_cover(struct windows *windows, uint32_t instruction);

/* Makes the instruction a part of the window that begins at `start`. */
void windows_assign(struct windows *windows, uint32_t instruction, uint32_t start);

struct windows_mark windows_mark(const struct windows *windows);
void windows_roll_back(struct windows *windows, struct windows_mark mark);
