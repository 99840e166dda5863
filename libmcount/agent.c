/* The agent's state, and whether its recorder still lives. */
#include "libmcount/agent.h"

#include <linux/futex.h>

struct agent agent = { .version = AGENT_VERSION };
extern struct agent tracer_agent __attribute__((alias("agent"), visibility("default")));

bool recorder_is_listening(void)
{
	struct session *session = agent_session();

	if (!(session->recorder & FUTEX_TID_MASK) || session->version != AGENT_VERSION)
		agent.stopped = true;
	return !agent.stopped;
}
