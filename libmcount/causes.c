/* Hooks where one goroutine's work goes on in another that it did not start: timers and net/http.
 */
#include "libmcount/gates.h"
#include "libmcount/hooks.h"

/* Up to Go 1.22 a timer starts with its processor, its time and its period. */
#define OLDER_TIMER_FUNCTION 24

/* In a slot that two timers have wanted. */
#define ANY_TIMER 1

static uint64_t *slot_of(uint64_t timer)
{
	return &agent_threads()->followed_timers[(timer >> 4) % TIMER_SLOTS];
}

bool timer_is_followed(uint64_t timer)
{
	return timer && (*slot_of(timer) == timer || *slot_of(timer) == ANY_TIMER);
}

/* Most timers end a sleep or a deadline, and start nothing. */
static void set_timer(const struct writing *writing, uint64_t timer, uint64_t closure)
{
	uint64_t code = 0, g = current_g(), *slot = slot_of(timer);

	if (!closure || !guarded_copy(&code, closure, sizeof(code)) ||
	    code != agent.settings.timer_start)
		return;
	write_note_about(writing, NOTE_TIMER, agent_clock(),
			 (struct note){ .a = goid_of(g), .b = timer });
	if (agent.settings.gates.follows && !gate_is_closed(writing, g))
		*slot = *slot && *slot != timer ? ANY_TIMER : timer;
	else if (agent.settings.gates.follows && *slot == timer)
		*slot = 0;
}

void run_cause_hook(enum hook hook, const struct registers *registers,
		    const struct writing *writing)
{
	uint64_t first = go_argument(registers, 0, 0);

	if (hook == HOOK_CHANGE_TIMER)
		set_timer(writing, first, gc_argument(registers, 3));
	else if (hook == HOOK_START_OLDER_TIMER)
		set_timer(writing, first, word_at(first + OLDER_TIMER_FUNCTION));
	else if (hook >= HOOK_ASK_BY_HTTP)
		write_note_about(writing, NOTE_REQUEST, agent_clock(),
				 (struct note){ .a = goid_of(current_g()),
						.b = first,
						.c = hook == HOOK_WRITE_FOR_HTTP });
	else if (writing->thread)
		writing->thread->running_timer =
			hook == HOOK_RUN_TIMER ? first : go_argument(registers, 1, 8);
}
