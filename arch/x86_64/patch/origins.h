/* Works out, backwards from an indirect jump, where the address that it jumps to comes from. */
#pragma once

#include "patch/operands.h"
#include "utils/recording/patch/body.h"

enum origin_kind {
	ORIGIN_NONE,	 /* no path leads here */
	ORIGIN_CONSTANT, /* `constant` */
	ORIGIN_POINTER,	 /* passed or loaded whole; nothing here has computed it */
	ORIGIN_ENTRY,	 /* `constant` plus an entry of `table` */
	ORIGIN_COMPUTED, /* `constant` plus something unknown */
};

struct origin {
	enum origin_kind kind;
	uint64_t constant, table;
	unsigned entry_size;
	bool is_unsigned; /* of the entries */
};

/* The value of the jump's operand, as `operands` gives it. */
struct origin origin_of_jump(struct body *body, uint32_t jump, const struct operands *operands);
