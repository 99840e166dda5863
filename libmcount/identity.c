/* Which thread and process the agent runs in, even where a sandbox forbids asking. */
#include "libmcount/identity.h"

#include <sys/stat.h>

uint32_t own_tid(void)
{
	long tid = OWN_CALL(CALL_GET_TID);

	return tid > 0 ? (uint32_t)tid : thread_key(current_g());
}

/* A fork wipes what was remembered, and leaves one thread, whose id is the process's. */
uint32_t known_pid(void)
{
	return agent.settings.threads && agent_threads()->pid ? agent_threads()->pid : own_tid();
}

uint32_t own_pid(void)
{
	long pid = OWN_CALL(CALL_GET_PID);

	return pid > 0 ? (uint32_t)pid : known_pid();
}

uint32_t parent_pid(void)
{
	long pid = OWN_CALL(CALL_GET_PARENT);

	return pid > 0 ? (uint32_t)pid : 0;
}

uint32_t own_pid_namespace(void)
{
	struct stat status;

	status.st_ino = agent_threads()->pid_namespace;
	OWN_CALL(CALL_STAT, PID_NAMESPACE_PATH, &status);
	return (uint32_t)status.st_ino;
}

void remember_identity(void)
{
	if (agent_threads()->pid)
		return;
	agent_threads()->pid_namespace = own_pid_namespace();
	agent_threads()->pid = own_pid();
}
