/*
 * The agent's handler stands in front of the program's for each signal that --signal names. What
 * the program asked for is kept in agent.program_actions, and is what sigaction tells it.
 */
#include "libmcount/signal_triggers.h"

#include "libmcount/identity.h"

/* Go's runtime ends the program for these, unless os/signal listens. */
#define FATAL_IN_GO                                                                                \
	(SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGTERM) |     \
	 SIGNAL_BIT(SIGSTKFLT))

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* Hidden, so that taking its address needs no relocation. */
static signal_handler on_trigger;
__attribute__((alias("on_trigger"), visibility("default"))) signal_handler tracer_signal_handler;

/* This and the next are atomic only so that no thread's bit is lost. */
static _Atomic uint64_t go_listeners;

/* The signals that the program has handled. It may raise one again in order to die of it. */
static _Atomic uint64_t heard;

static bool is_trigger(uint32_t number)
{
	return signal_is_in(agent.settings.trigger_signals, number);
}

static bool is_handler(uint64_t handler)
{
	return handler != (uintptr_t)SIG_DFL && handler != (uintptr_t)SIG_IGN;
}

static void log_signal(int number, const siginfo_t *info)
{
	struct signal_log *log = &agent_session()->signals;
	bool is_preemption = number == SIGURG && agent.settings.scheduler != RUNTIME_C &&
			     info->si_code == SI_TKILL;

	while (!is_preemption && !agent.stopped && recorder_is_listening() &&
	       !signal_log_add(log, (uint32_t)number, agent_clock())) {
		wake_recorder();
		wait_on(&log->has_news, true);
	}
}

static void on_trigger(int number, siginfo_t *info, void *context)
{
	struct signal_action *action = &agent.program_actions[number - 1];
	uint64_t handler = action->handler;

	log_signal(number, info);
	if (!is_handler(handler))
		return;
	/* Go's runtime handles every signal, whether the program listens or not. */
	if (agent.settings.scheduler == RUNTIME_C)
		heard |= SIGNAL_BIT(number);
	if (action->flags & SA_RESETHAND)
		action->handler = (uintptr_t)SIG_DFL;
	/* A tail call, so that the program's handler finds the stack as the kernel made it. */
	((signal_handler *)pointer_to(handler))(number, info, context);
}

static void describe_action(const struct signal_action *action, struct sigaction *described)
{
	described->sa_sigaction = pointer_to(action->handler);
	described->sa_flags = (int)action->flags;
	described->sa_restorer = pointer_to(action->restorer);
	__builtin_memcpy(&described->sa_mask, &action->mask, sizeof(action->mask));
}

/* It outlives the hook, for libc to read. */
static const struct sigaction *action_in_front_of(uint32_t number,
						  const struct signal_action *wanted)
{
	static struct sigaction in_front[LAST_SIGNAL];
	struct signal_action own = { .handler = (uintptr_t)on_trigger,
				     .flags = unhandled_trigger_flags(&agent.settings) };

	if (is_handler(wanted->handler)) {
		own.flags = wanted->flags | SA_SIGINFO;
		own.mask = wanted->mask;
	}
	describe_action(&own, &in_front[number - 1]);
	return &in_front[number - 1];
}

/* Unlike a handler, ignoring outlasts an exec, and so has to be real. */
static bool needs_no_cover(uint32_t number, const struct signal_action *wanted)
{
	return wanted->handler == (uintptr_t)SIG_IGN ||
	       (wanted->handler == (uintptr_t)SIG_DFL && signal_is_in(heard, number));
}

/* A child of vfork has handlers of its own, but its parent's memory. */
static bool borrows_memory(void)
{
	return agent_threads()->pid && agent_threads()->pid != own_pid();
}

void before_sigaction(struct registers *registers)
{
	uint32_t number = (uint32_t)c_argument(registers, 0);
	const struct sigaction *given = pointer_to(c_argument(registers, 1));
	struct sigaction *old = pointer_to(c_argument(registers, 2));

	if (!is_trigger(number))
		return;

	struct signal_action *kept = &agent.program_actions[number - 1];
	struct signal_action earlier = *kept;

	if (given) {
		struct signal_action wanted = { .handler = (uintptr_t)given->sa_sigaction,
						.flags = (uint32_t)given->sa_flags |
							 ACTION_HAS_RESTORER };

		__builtin_memcpy(&wanted.mask, &given->sa_mask, sizeof(wanted.mask));
		if (borrows_memory())
			return;
		*kept = wanted;
		if (!needs_no_cover(number, &wanted))
			registers->general[c_argument_register(1)] =
				(uintptr_t)action_in_front_of(number, &wanted);
	}
	if (old)
		describe_action(&earlier, old);
	registers->general[c_argument_register(2)] = 0;
}

void note_go_listener(uint32_t number, bool is_listening)
{
	if (is_trigger(number) && is_listening)
		go_listeners |= SIGNAL_BIT(number);
	else if (is_trigger(number))
		go_listeners &= ~SIGNAL_BIT(number);
}

/* Where the runtime set its handler through libc, this logs a second time, which does no harm. */
bool take_go_trigger(int number, const siginfo_t *info)
{
	if (!is_trigger((uint32_t)number))
		return false;
	log_signal(number, info);
	heard |= go_listeners & SIGNAL_BIT(number);
	return signal_is_in(FATAL_IN_GO & ~heard, (uint32_t)number);
}
