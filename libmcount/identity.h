/* Which thread and process the agent runs in, even where a sandbox forbids asking. */
#pragma once

#include "libmcount/kernel.h"

#pragma GCC visibility push(hidden)

/* The thread's id as libc or Go's runtime keeps it. */
static inline uint32_t thread_key(uint64_t g)
{
	const struct agent_settings *settings = &agent.settings;

	if (settings->scheduler == RUNTIME_GC)
		return g ? (uint32_t)field_of(field_of(g, settings->go.g_m),
					      settings->go.m_thread_id)
			 : 0;
	return (uint32_t)thread_word(settings->thread_id_offset);
}

/* Keeps the answers that a sandbox may withhold later. */
void remember_identity(void);

uint32_t own_tid(void);
uint32_t own_pid(void);

/* Without a system call, and so its parent's in a child of vfork(). */
uint32_t known_pid(void);

/* 0 if unknown. A pid means something to the recorder only within its own namespace. */
uint32_t parent_pid(void);
uint32_t own_pid_namespace(void);

#pragma GCC visibility pop
