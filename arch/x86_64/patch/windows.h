/* A window has room for a jump to its trampoline, or for a short one to an island. */
#pragma once

#include "utils/recording/patch/windows.h"

#define JUMP_SIZE 5
#define SHORT_JUMP_SIZE 2

/* One past the last instruction of the window that starts at `start`. */
uint32_t window_end(const struct windows *windows, uint32_t start);
uint32_t span_size(const struct body *body, uint32_t start, uint32_t end);
bool span_has_island(const struct windows *windows, uint64_t address, uint32_t size);
