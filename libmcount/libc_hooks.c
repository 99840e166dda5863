/* Hooks in libc and libgcc: how C leaves calls or changes stacks without returning. */
#include "libmcount/gates.h"
#include "libmcount/hooks.h"

/* More than any stack, and well within the range in which keys compare. */
#define WHOLE_STACK (1ULL << 36)

static void unwind_range(const struct writing *writing, uint64_t low, uint64_t high,
			 uint64_t unwinder)
{
	struct agent_thread *host = writing->host;

	/* Behind a closed gate, the returns of the unwinder's callees would be waited for in vain.
	 */
	if (gate_unwind(writing, current_g(), low, high))
		unwinder = 0;
	write_task_note(writing, goid_of(current_g()), NOTE_UNWIND,
			(struct note){ .a = frame_key(low),
				       .b = frame_key(high),
				       .c = frame_key(unwinder) });
	/* A handler that interrupted a probe is leaving it for good. */
	if (host && !host->is_vforking &&
	    (high - low > UINT32_MAX || host->pass - low < high - low)) {
		host->goid = NO_GOID;
		end_busy(host);
		if (host->guest)
			end_busy(host->guest);
	}
}

/*
 * Control is about to pass from the stack pointer `from` to an outer frame at `to`. gccgo's
 * unwinder lands at every boundary of a split stack, so both are in one segment.
 */
static void unwind(const struct writing *writing, uint64_t from, uint64_t to, uint64_t unwinder)
{
	stack_t alternate = { 0 };

	OWN_CALL(CALL_GET_SIGNAL_STACK, &alternate);

	uint64_t start = (uintptr_t)alternate.ss_sp;

	if ((alternate.ss_flags & SS_ONSTACK) && to - start >= alternate.ss_size) {
		unwind_range(writing, start, start + alternate.ss_size, 0);
		unwind_range(writing, to - WHOLE_STACK, to, 0);
	} else if (from < to) {
		unwind_range(writing, from, to, unwinder - from < to - from ? unwinder : 0);
	}
}

static void note_context(const struct writing *writing, enum note_type type, uint64_t address)
{
	const ucontext_t *context = pointer_to(address);
	uint64_t stack = (uintptr_t)context->uc_stack.ss_sp;
	struct note note = { .a = context_sp(context) };

	if (type == NOTE_MAKE_CONTEXT)
		note = (struct note){ .a = stack, .b = stack + context->uc_stack.ss_size };
	hold_gates_open();
	write_task_note(writing, 0, type, note);
}

static uint64_t jump_buffer_sp(uint64_t buffer)
{
	const struct jump_buffer_layout *layout = &agent.settings.jump_buffer;
	uint64_t stored = word_at(buffer + layout->offset);
	uint64_t guard = 0;

	if (layout->guard_place == GUARD_IN_THREAD)
		guard = thread_word((int64_t)layout->guard);
	else if (layout->guard_place == GUARD_IN_VARIABLE)
		guard = word_at(layout->guard);
	else if (layout->guard_place == GUARD_BEHIND_POINTER)
		guard = word_at(word_at(layout->guard));
	return (stored >> layout->rotation % 64 | stored << (64 - layout->rotation) % 64) ^ guard;
}

void run_libc_hook(enum hook hook, const struct registers *registers, struct writing *writing)
{
	uint64_t first = c_argument(registers, 0);

	if (hook == HOOK_LONG_JUMP) {
		unwind(writing, stack_pointer(registers), jump_buffer_sp(first), 0);
	} else if (hook == HOOK_LANDING) {
		uint64_t (*frame_of)(uint64_t) = pointer_to(agent.settings.frame_of_context);

		/* The context lies in the unwinder's own frame. */
		unwind(writing, stack_pointer(registers), frame_of(first), first);
	} else if (hook == HOOK_FORK || hook == HOOK_VFORK) {
		announce_fork(writing, goid_of(current_g()), hook == HOOK_VFORK);
	} else if (hook == HOOK_THREAD_EXIT) {
		write_task_note(writing, 0, NOTE_THREAD_EXIT, (struct note){ 0 });
	} else if (hook == HOOK_MAKE_CONTEXT) {
		note_context(writing, NOTE_MAKE_CONTEXT, first);
	} else if (hook == HOOK_SET_CONTEXT) {
		note_context(writing, NOTE_SET_CONTEXT, first);
	} else if (hook == HOOK_SWAP_CONTEXT && !SWAPCONTEXT_CALLS_SETCONTEXT) {
		note_context(writing, NOTE_SET_CONTEXT, c_argument(registers, 1));
	}
}
