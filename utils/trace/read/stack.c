/* A task's open calls while it is read. */
#include "utils/trace/read/stack.h"

/* Slowly at first: a million tasks may each hold a few frames. */
void stack_grow(struct stack *stack)
{
	stack->capacity += MAX(stack->capacity / 2, 1);
	stack->frames = xreallocarray(stack->frames, stack->capacity, sizeof(*stack->frames));
	if (stack->depth)
		stack->top = &stack->frames[stack->depth - 1];
}

void stack_keep_args(struct stack *stack)
{
	for (; stack->owned < stack->depth; stack->owned++) {
		struct frame *frame = &stack->frames[stack->owned];

		frame->owns_args = frame->args_size;
		frame->args = frame->args_size ? xmemdup(frame->args, frame->args_size) : NULL;
	}
}

void stack_clear(struct stack *stack, struct frame *root)
{
	while (stack->depth) {
		const struct frame *frame = stack_pop(stack, root);

		if (frame->owns_args)
			free((void *)frame->args);
	}
}
