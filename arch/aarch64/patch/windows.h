/* A window is one instruction, which a branch replaces. */
#pragma once

#include "utils/recording/patch/windows.h"

/* adrp, add and br, through x17. */
#define ISLAND_SIZE (3 * INSTRUCTION_SIZE)
#define ISLAND_REGISTER (REGISTER_VENEER + 1)

/*
 * One past the last instruction that its trampoline repeats. gc spells some operations as several
 * instructions, and starts those again if it is preempted within: a probe at the first would then
 * run twice. So the trampoline has all of them, and the others stay in place unused.
 */
uint32_t copies_end(const struct body *body, uint32_t start);

/* Takes the function's islands off the spare places. */
void windows_commit(struct windows *windows);
