/* The terms of a --where condition, which probes share with the readers. */
#pragma once

#define MAX_COMPARISONS 64

enum condition_operation {
	CONDITION_COMPARE, /* the next comparison */
	CONDITION_NOT,
	CONDITION_AND,
	CONDITION_OR,
};

/* How a value may stand to a literal; an operator accepts a set of these. */
enum value_order {
	ORDER_LESS = 1 << 0,
	ORDER_EQUAL = 1 << 1,
	ORDER_GREATER = 1 << 2,
	ORDER_DIFFERENT = 1 << 3,
	ORDER_CONTAINS = 1 << 4,
	ORDER_UNKNOWN = 0,
};

enum truth {
	TRUTH_FALSE,
	TRUTH_UNSURE, /* too little of the value was captured */
	TRUTH_TRUE,
	TRUTH_UNRELATED, /* the function has no such value */
};
