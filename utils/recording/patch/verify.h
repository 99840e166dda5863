/*
 * The machine's check of a finished plan, before any byte is written. It shares no reasoning with
 * the patcher, and not even its decoder, so that a mistake must be made twice to do harm.
 */
#pragma once

#include "utils/program/binary.h"

/* Bytes of the file that are replaced. They may be entered only at the first. */
struct code_patch {
	uint64_t address;
	uint32_t size : 31;
	uint32_t is_padding : 1; /* not even there */
	uint32_t offset;	 /* in patched_module.patch_bytes */
};

enum objection {
	OBJECTION_NONE,
	OBJECTION_OVERLAP,
	OBJECTION_SPLIT_INSTRUCTION,
	OBJECTION_BRANCH,
	OBJECTION_TABLE,
	OBJECTION_LANDING_PAD,
	OBJECTION_ADDRESS,
	OBJECTION_RELOCATED,
	OBJECTION_DATA,
	OBJECTION_RESTART,
};

struct finished_plan {
	struct binary *binary;
	const struct code_patch *patches;
	size_t patch_count;
	const address_list *exits; /* where the trampolines jump to in the file */
	/* Else it reads the patched functions, those that they jump to, and their tables. */
	bool reads_whole_file;
};

/* NULL if the plan is sound; else an enum objection for each patch, for the caller to free. */
uint8_t *verify_plan(const struct finished_plan *plan);

/* Why a function with such a patch is left alone. */
const char *objection_text(enum objection objection);
