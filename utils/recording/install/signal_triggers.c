/* Sets the agent's handler for the signals that --signal names, before the program runs. */
#include <errno.h>
#include <signal.h>

#include "utils/recording/install/installer.h"

bool install_signal_triggers(const struct installer *installer, struct target *target,
			     uint64_t agent, const struct agent_settings *settings,
			     struct error *error)
{
	const struct agent_file *file = &installer->agent_file;
	const struct signal_action own = { .handler = agent - file->agent + file->signal_handler,
					   .flags = unhandled_trigger_flags(settings) |
						    ACTION_HAS_RESTORER,
					   .restorer = agent - file->agent + file->signal_return };

	for (uint64_t number = 1; number <= LAST_SIGNAL; number++) {
		uint64_t kept = agent + offsetof(struct agent, program_actions) +
				(number - 1) * sizeof(own);

		if (!signal_is_in(settings->trigger_signals, number))
			continue;
		if (!target_allows(target, CALL_BIT(CALL_SET_SIGNAL_ACTION), error))
			return false;

		/* The kernel swaps the two, which leaves the inherited action where it belongs. */
		long result =
			target->write(target, kept, &own, sizeof(own))
				? TARGET_CALL(target, CALL_SET_SIGNAL_ACTION, number, kept, kept)
				: -ESRCH;
		struct signal_action inherited;

		/* Unlike a handler, ignoring outlasts an exec, and so has to be real. */
		if (!result && target->read(target, kept, &inherited, sizeof(inherited)) &&
		    inherited.handler == (uintptr_t)SIG_IGN)
			result = TARGET_CALL(target, CALL_SET_SIGNAL_ACTION, number, kept, 0);
		if (result < 0)
			return fail_in_process(target, "set a handler for --signal", result, error);
	}
	return true;
}
