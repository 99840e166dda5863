/* Walks the stacks of gc's goroutines in another process, and keeps each distinct one once. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/program/go/frames.h"
#include "utils/recording/plan/planner.h"
#include "utils/recording/process/tracee.h"

/* How much of a stack is read at a time. */
#define STACK_WINDOW 8192

/* One frame and, by `caller`, all those outside it. Ids count from 1. */
struct stack_node {
	uint32_t address; /* in the file, within the instruction; 0 stands for frames left out */
	uint32_t caller;
};

/* A method that a frame has deferred. */
struct deferred_call {
	uint64_t wrapper, receiver;
};

struct stack_table {
	const struct tracee *tracee;
	const struct loaded_module *module; /* that holds the Go code */
	VECTOR(struct stack_node) nodes;
	VECTOR(struct deferred_call) deferred;
	VECTOR(struct go_open_defers) open_defers;
	struct map node_ids, frames, open_defer_ids;
};

struct stack_start {
	uint64_t pc, sp, high;
	bool is_interrupted; /* if not, `pc` is a return address */
	uint64_t link; /* the register that holds a return address, on a machine that has one */
};

struct goroutine_stack {
	uint32_t innermost; /* a node, or 0 */
	uint32_t first_deferred, deferred_count;
	uint64_t semaphore; /* that it waits on, or 0 */
};

/* `copy` is what has been read already, from the stack pointer on. */
struct goroutine_stack stack_walk(struct stack_table *table, struct stack_start start,
				  struct bytes copy);
void stack_table_free(struct stack_table *table);
