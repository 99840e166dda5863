/* A task's open calls while it is read, and the sums that make a finished call of one. */
#pragma once

#include "utils/trace/read/block.h"
#include "utils/trace/read/selection.h"

struct sums {
	uint64_t callees;		    /* the total time of those shown */
	struct idle_time idle, callee_idle; /* in the call itself, and in those */
	uint64_t owed;			    /* picoseconds of tracer's own, in the call itself */
	uint64_t callee_cost;		    /* what was taken out of `callees` */
	struct allocations allocated, callees_allocated;
	bool keeps_excess; /* it has been seen at work of its own, or holds that of hidden calls */
};

struct frame {
	uint64_t start, end; /* a walk knows the end beforehand */
	uint64_t place;
	struct sums sums;
	const uint8_t *args;
	uint32_t args_size;
	uint32_t function, tid;
	uint32_t shown_level; /* of the innermost shown frame, this one included; the root's is 0 */
	uint32_t shown_count; /* shown frames, this one included */
	struct scope scope;
	uint8_t origin, exit;
	bool owns_args;
	bool is_outermost;		   /* in a section reader */
	bool mutes_events, matches_values; /* in a walk */
};

/* Frame `level` is frames[level - 1]. Level 0 is a root that all tasks share. */
struct stack {
	struct frame *frames;
	struct frame *top; /* the root while it is empty */
	uint32_t depth, capacity;
	uint32_t owned; /* frames up to this level do not point into a block */
};

void stack_grow(struct stack *stack);

/* Copies the arguments that still lie in a block, before that is let go. */
void stack_keep_args(struct stack *stack);

/* Leaves an empty stack that keeps its memory. */
void stack_clear(struct stack *stack, struct frame *root);

/* The innermost frame that is shown, or the root. */
HOT struct frame *stack_shown(const struct stack *stack, struct frame *root)
{
	uint32_t level = stack->top->shown_level;

	if (likely(level == stack->depth))
		return stack->top;
	return level ? &stack->frames[level - 1] : root;
}

/* Where the next frame goes. */
HOT struct frame *stack_above(const struct stack *stack)
{
	return stack->depth ? stack->top + 1 : stack->frames;
}

HOT void stack_push(struct stack *stack, struct frame *prepared)
{
	stack->top = prepared;
	stack->depth++;
}

/* Fills the frame above the top, as a hidden one; it is still to be pushed. */
HOT struct frame *stack_prepare(struct stack *stack, const struct entry_record *entry)
{
	if (unlikely(stack->depth == stack->capacity))
		stack_grow(stack);

	const struct frame *caller = stack->top;
	struct frame *frame = stack_above(stack);

	frame->start = entry->start;
	frame->place = caller->place;
	frame->sums = (struct sums){ 0 };
	frame->args = entry->args.data;
	frame->args_size = entry->args.size;
	frame->function = entry->function;
	frame->tid = entry->tid;
	frame->shown_level = caller->shown_level;
	frame->shown_count = caller->shown_count;
	frame->scope = caller->scope;
	frame->origin = entry->origin;
	frame->owns_args = false;
	return frame;
}

static inline void stack_show_prepared(const struct stack *stack, struct frame *frame)
{
	frame->shown_level = stack->depth + 1;
	frame->shown_count++;
}

/* The frame stays readable until the next is prepared; its arguments are the caller's to free. */
HOT struct frame *stack_pop(struct stack *stack, struct frame *root)
{
	struct frame *frame = stack->top;

	stack->top = --stack->depth ? frame - 1 : root;
	stack->owned = MIN(stack->owned, stack->depth);
	return frame;
}

static inline uint64_t overlap(uint64_t start, uint64_t end, struct time_range range)
{
	start = MAX(start, range.from);
	end = MIN(end, range.to);
	return end > start ? end - start : 0;
}

static inline void idle_add(struct idle_time *to, struct idle_time added)
{
	to->waiting += added.waiting;
	to->runnable += added.runnable;
}

static inline void sums_add(struct sums *to, const struct sums *added)
{
	to->callees += added->callees;
	idle_add(&to->idle, added->idle);
	idle_add(&to->callee_idle, added->callee_idle);
	to->owed += added->owed;
	to->callee_cost += added->callee_cost;
	allocations_add(&to->allocated, added->allocated);
	allocations_add(&to->callees_allocated, added->callees_allocated);
	to->keeps_excess |= added->keeps_excess;
}

/* The part of a wait that lies within the range. */
static inline struct idle_time idle_within(const struct task_event *event, struct time_range range)
{
	uint64_t woken = event->time - event->wait.runnable;

	return (struct idle_time){ overlap(woken - event->wait.blocked, woken, range),
				   overlap(woken, event->time, range) };
}

/* Whether the wait is tracer's own cost, which is no part of any call. */
static inline bool is_taken_out(const struct costs *costs, const struct task_event *event)
{
	return costs->are_known && is_stall(event);
}

/* `is_dropped` if the filter leaves out events of its kind. */
static inline void frame_add_event(struct frame *frame, const struct task_event *event,
				   bool is_dropped, const struct costs *costs,
				   struct time_range range)
{
	struct sums *sums = &frame->sums;

	range.from = MAX(range.from, frame->start);
	if (event->kind == EVENT_SAMPLE) {
		sums->keeps_excess = true;
	} else if (event->kind == EVENT_ALLOCATION) {
		allocations_add(&sums->allocated, event->allocated);
	} else if (event->kind == EVENT_COST) {
		sums->owed += event->cost.calls * costs->usual.hidden_call +
			      (uint64_t)event->cost.hooks * costs->usual.hook;
		sums->keeps_excess |= event->cost.calls > 0;
	} else if (is_taken_out(costs, event)) {
		sums->owed += idle_within(event, range).waiting * PS_PER_NS;
	} else if (event->kind == EVENT_WAIT && !is_dropped) {
		idle_add(&sums->idle, idle_within(event, range));
	} else if (event->kind == EVENT_WAIT) {
		sums->keeps_excess = true;
	}
}

/* For a call that ends. `caller` is the nearest that is shown. */
HOT void charge_probes(struct frame *frame, bool is_shown, struct frame *caller,
		       const struct call_cost *cost)
{
	caller->sums.owed += cost->after_exit;
	if (likely(is_shown)) {
		frame->sums.owed += cost->after_entry;
		return;
	}
	caller->sums.owed += cost->after_entry;
	caller->sums.keeps_excess = true;
}

/* Fills in all that is known of a shown frame's call at its entry. */
HOT void frame_describe(const struct frame *frame, uint32_t parent, const struct exit_record *exit,
			struct call *call)
{
	call->function = frame->function;
	call->parent = parent;
	call->depth = frame->shown_count - 1;
	call->tid = frame->tid;
	call->origin = frame->origin;
	call->exit = exit->how;
	call->start = frame->start;
	call->end = MAX(exit->time, frame->start);
	call->args = (struct bytes){ frame->args, frame->args_size };
	call->results.data = exit->results.data;
	call->results.size = exit->results.size;
	call->place = frame->place;
}

/* How much of a call's own running time is tracer's. */
HOT uint64_t cost_within(uint64_t running, const struct sums *sums, const struct costs *costs,
			 uint32_t function)
{
	uint64_t paid = MIN((sums->owed + PS_PER_NS / 2) / PS_PER_NS, running);
	uint64_t excess = sums->keeps_excess ? 0 : MIN(running - paid, costs->usual.longest_excess);

	return paid +
	       (excess * costs->by_function[function].excess_share + WHOLE_SHARE / 2) / WHOLE_SHARE;
}

/* Fills in the times of a call that was clocked at `total`, and adds them to its caller's. */
HOT void sums_settle(const struct sums *sums, uint64_t total, const struct costs *costs,
		     struct sums *caller, struct call *call)
{
	uint64_t self = total - MIN(sums->callees + sums->callee_cost, total);
	uint64_t waiting = MIN(sums->idle.waiting, self);
	uint64_t runnable = MIN(sums->idle.runnable, self - waiting);
	uint64_t self_cost = cost_within(self - waiting - runnable, sums, costs, call->function);
	uint64_t cost = MIN(self_cost + sums->callee_cost, total);

	call->total = total - cost;
	call->self = self - self_cost;
	call->total_cost = cost;
	call->self_cost = self_cost;
	call->self_idle.waiting = waiting;
	call->self_idle.runnable = runnable;
	call->total_idle.waiting = waiting += sums->callee_idle.waiting;
	call->total_idle.runnable = runnable += sums->callee_idle.runnable;
	caller->callees += total - cost;
	caller->callee_idle.waiting += waiting;
	caller->callee_idle.runnable += runnable;
	caller->callee_cost += cost;
	call->total_allocated = call->self_allocated = sums->allocated;
	if (likely(!(sums->allocated.objects | sums->callees_allocated.objects)))
		return;
	allocations_add(&call->total_allocated, sums->callees_allocated);
	allocations_add(&caller->callees_allocated, call->total_allocated);
}
