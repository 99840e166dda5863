/* Whether a function still has its frame at a jump. */
#pragma once

#include "utils/recording/patch/body.h"

enum jump_frame {
	JUMP_FRAME_UNDESCRIBED, /* there is no unwind data */
	JUMP_FRAME_NONE,
	JUMP_FRAME_GIVEN_UP, /* just before */
	JUMP_FRAME_KEPT,
	JUMP_FRAME_DOUBTFUL,
};

enum jump_frame frame_at_jump(const struct body *body, uint32_t jump);

/* As a piece of a prologue or an epilogue does, which clang's outliner has made a function of. */
bool moves_callers_stack(const struct body *body);

/* In indirect_jumps.c. */
bool is_switch(const struct body *body, uint32_t jump);
bool has_labels_for_goto(const struct body *body);
