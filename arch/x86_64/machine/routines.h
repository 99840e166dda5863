/* What routines.S and the code that copies it agree on. */
#pragma once

/* Stand-ins for offsets that only the traced program can tell. */
#define PARAMETER_BASE 0x7a5c3e00
#define PARAMETER_THREAD_ID (PARAMETER_BASE + 0)
#define PARAMETER_G (PARAMETER_BASE + 1)
#define PARAMETER_G_GOID (PARAMETER_BASE + 2)
#define PARAMETER_G_M (PARAMETER_BASE + 3)
#define PARAMETER_G_STACK_HIGH (PARAMETER_BASE + 4)
#define PARAMETER_G_SCHED_SP (PARAMETER_BASE + 5)
#define PARAMETER_M_G0 (PARAMETER_BASE + 6)
#define PARAMETER_M_THREAD_ID (PARAMETER_BASE + 7)
#define PARAMETER_VALUES_WORD (PARAMETER_BASE + 8)
#define PARAMETER_G_STACK_LOW (PARAMETER_BASE + 9)

/* Of struct agent_thread, struct registers and struct record; routines.c checks each. */
#define THREAD_KEY 0
#define THREAD_BUSY 4
#define THREAD_GOID 8
#define THREAD_NEXT 16
#define THREAD_LIMIT 24
#define THREAD_POSITION 32
#define THREAD_SPILL 40
#define THREAD_SIZE_SHIFT 7
#define THREAD_BUCKET_MASK 4095
#define REGISTERS_VECTORS 128
#define REGISTERS_SIZE 384
#define KEY_SHIFT 24
#define SITE_MASK 0x7ffffff

#ifndef __ASSEMBLER__
#include "utils/recording/patch/patcher.h"

/* Copies the routines to the start of the trampolines. */
void routines_copy(struct buffer *trampolines, const struct patcher_options *options);

/* Appends a copy fitted to a capture program that is just registers, and returns its offset. */
uint32_t routines_copy_for(struct buffer *trampolines, const struct patcher_options *options,
			   const struct capture_program *values);

/* True if the probe's routine must be one of such a copy. */
bool needs_fitted_routine(struct probe probe, const struct agent_settings *settings);

/* The offset, within its copy, of the routine that this probe calls. */
uint32_t routine_for(struct probe probe, const struct patcher_options *options);
#endif
