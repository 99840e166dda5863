/*
 * Chooses the windows of a function: runs of instructions that move to a trampoline and make room
 * for the jump to it. A window is entered only at its start, or by branches that moved too.
 */
#pragma once

#include "utils/recording/patch/body.h"

#define JUMP_SIZE 5
#define SHORT_JUMP_SIZE 2

/* A full jump in another window's spare bytes, for a window that has room only for a short one. */
struct island {
	uint64_t address;
	uint32_t owner; /* the first instruction of the short window */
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
};

struct windows_mark {
	size_t changes, islands;
};

void windows_reset(struct windows *windows, const struct body *body);
void windows_free(struct windows *windows);

/* Moves the instruction, with whatever that entails. Changes nothing if it fails. */
bool windows_cover(struct windows *windows, uint32_t instruction);

struct windows_mark windows_mark(const struct windows *windows);
void windows_roll_back(struct windows *windows, struct windows_mark mark);

/* One past the last instruction of the window that starts at `start`. */
uint32_t window_end(const struct windows *windows, uint32_t start);
uint32_t span_size(const struct body *body, uint32_t start, uint32_t end);
bool span_has_island(const struct windows *windows, uint64_t address, uint32_t size);
