/* A decoded function: its instructions, and every way in which control reaches each. */
#pragma once

#include "utils/recording/patch/code_map.h"
#include "utils/recording/patch/thunks.h"

enum instruction_mark {
	PINNED = 1 << 0,   /* reached in a way that cannot be redirected: must start a window */
	DEAD = 1 << 1,	   /* padding */
	PROFILES = 1 << 2, /* the call to mcount, which is left out */
	IMMOVABLE = 1 << 3,
	IN_PROLOGUE = 1 << 4, /* of the stack check, or of its path that grows the stack */
	IS_TAIL_JUMP = 1 << 5,
	REACHED_INDIRECTLY = 1 << 6,
	IS_CASE = 1 << 7,	 /* a table or the unwinder leads to it */
	IS_LABEL = 1 << 8,	 /* code or data holds its address */
	VISITED = 1 << 9,	 /* by the search that is under way */
	IN_TIGHT_LOOP = 1 << 10, /* a short one with no call, which any detour would slow */
};

struct instruction {
	uint64_t address;
	const uint8_t *bytes;
	struct shape shape;
	uint32_t marks;
	uint32_t target;		    /* of a branch within the function, or NONE */
	uint32_t first_source, next_source; /* chains the branches that have one target */
};

/* The function itself, then its cold parts. */
struct body_part {
	const struct code_function *function;
	uint32_t first, end; /* instructions */
};

struct body {
	struct binary *binary;
	struct decoder *decoder;
	bool is_gc, is_running;
	bool repeats_deferreturn;
	const struct code_map *map; /* NULL in gc, and where there are only hooks to place */

	VECTOR(struct instruction) code;
	VECTOR(struct body_part) parts;
	VECTOR(struct transfer) transfers;
	VECTOR(uint32_t) indirect_jumps;
	VECTOR(uint32_t) pending; /* scratch */
	address_list addresses;	  /* scratch */
	uint32_t entry;		  /* the first instruction of a call that will not be restarted */
	bool is_instrumented, has_frame_pointer, has_landing_pads, knows_exits;
	bool keeps_g; /* gc: if the calling convention has a register for g, it is always there */
	bool has_labels, jumps_to_labels, uses_red_zone;
};

enum patch_verdict body_load(struct body *body, const struct code_function *function);
void body_free(struct body *body);

/* NONE if no instruction starts there. Unlike body_covers(), it includes the padding. */
uint32_t body_index_at(const struct body *body, uint64_t address);
bool body_covers(const struct body *body, uint64_t address);

static inline uint64_t instruction_target(const struct instruction *instruction)
{
	return shape_target(instruction->shape, instruction->bytes, instruction->address);
}

static inline bool is_call(const struct instruction *instruction)
{
	return (instruction->shape.operation == OP_CALL ||
		instruction->shape.operation == OP_INDIRECT_CALL) &&
	       !(instruction->marks & PROFILES);
}

static inline bool is_jump(const struct instruction *instruction)
{
	return (instruction->shape.flags & HAS_TARGET) && instruction->shape.operation != OP_CALL;
}

static inline bool is_padding(struct shape shape)
{
	return shape.operation == OP_NOP || shape.operation == OP_BREAKPOINT;
}

static inline bool falls_through(const struct instruction *instruction)
{
	enum operation operation = instruction->shape.operation;

	return operation != OP_JUMP && operation != OP_INDIRECT_JUMP && operation != OP_RETURN &&
	       operation != OP_STOP && operation != OP_BREAKPOINT && !(instruction->marks & DEAD);
}

static inline bool may_fault(const struct body *body, const struct instruction *instruction)
{
	return (instruction->shape.flags & MAY_FAULT) ||
	       ((instruction->shape.flags & USES_FRAME_POINTER) && !body->has_frame_pointer);
}

static inline bool is_jumped_to(const struct instruction *instruction)
{
	return instruction->first_source != NONE || (instruction->marks & REACHED_INDIRECTLY);
}

/* Where the instruction calls or jumps to; its kind is left to the caller. */
struct transfer body_describe_transfer(const struct body *body, uint32_t index);

/* In flow.c: finds the transfers of a decoded function, and marks what must stay in its place. */
enum patch_verdict follow_flow(struct body *body);

/* For a function that cannot be followed: whether it was built to be traced must still be known. */
void find_calls(struct body *body);

/* True if the straight-line code before the jump had a frame, and gave it up. */
bool follows_epilogue(const struct body *body, uint32_t jump);

/* In stack_check.c: the call that straight-line code from `index` ends in, or NONE. */
uint32_t call_from(const struct body *body, uint32_t index);

/* Moves body->entry past the check, if there is one. */
void find_gc_entry(struct body *body);

/* The machine has the rest. Except in gc's code, this makes the speculation barriers after jumps
 * OP_STOP, and clears has_labels if each label is only the base address of a switch. */
void correct_marks(struct body *body);

/* Before any transfer is classified: sets body->entry. */
enum patch_verdict find_entry(struct body *body);

/* Before branches are linked: turns the constants among the code into OP_STOP. */
void mark_data(struct body *body);

/* The word of data from which a call or jump through a register surely got its target, or 0. */
uint64_t slot_of_target(const struct body *body, uint32_t transfer);

/* Whether a jump only leads to or from one instruction that the linker has moved out of line. */
bool is_linkers_detour(struct binary *binary, uint64_t source, uint64_t target);

/* Whether the code after a call looks at what that call left behind. */
bool reads_return_address(const struct body *body, uint32_t call);

/* If an indirect jump is really a return, the instruction with which that begins; else NONE. */
uint32_t return_behind_jump(const struct body *body, uint32_t jump);

/* Whether there is reason to think that the function still has its frame at this jump. */
bool may_keep_frame(const struct body *body, uint32_t jump);

/* Whether a return may lead elsewhere than to the caller. */
bool is_disguised_jump(const struct body *body, uint32_t index);

enum jump_course {
	JUMP_UNKNOWN,
	JUMP_STAYS,
	JUMP_LEAVES,
};

/* The jump may also be a direct one to a thunk. */
enum jump_course follow_indirect_jump(struct body *body, uint32_t jump, struct thunk thunk);
