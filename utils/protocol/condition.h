/*
 * As much of `record --where` as a probe can decide from a payload. It is flat, and follows a
 * capture program. The recorder tests what passes again, with the whole condition.
 */
#pragma once

#include <stdint.h>

#include "utils/protocol/comparison.h"

enum probe_comparison {
	COMPARES_NOTHING, /* it is left to the recorder */
	COMPARES_SIGNED,
	COMPARES_UNSIGNED,
	COMPARES_NIL,	 /* the first word */
	COMPARES_STRING, /* a pointer and a length */
	COMPARES_C_STRING,
};

#define MAX_TEST_HOPS 4

struct probe_test {
	uint8_t operation; /* enum condition_operation; the rest is for CONDITION_COMPARE */
	uint8_t comparison;
	uint8_t accepted; /* a set of enum value_order */
	uint8_t hop_count;
	/* The first is in the payload. Each other is in what the pointer at the one before leads
	 * to. */
	uint16_t offsets[MAX_TEST_HOPS + 1];
	uint16_t size;	  /* of the number, or of the literal text */
	uint64_t literal; /* a number, or the text's offset from the condition's start */
};

struct probe_condition {
	uint64_t count;
	struct probe_test tests[]; /* in postfix order */
};
