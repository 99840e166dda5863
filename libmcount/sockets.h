/* Watches a gc program's system calls on sockets. */
#pragma once

#include "libmcount/threads.h"

#pragma GCC visibility push(hidden)

bool may_concern_sockets(uint32_t system_call);

/* At the entry and at a return of the function that makes Go's system calls. */
void before_socket_call(const struct writing *writing, const struct registers *registers);
void after_system_call(const struct writing *writing, const struct registers *registers);

#pragma GCC visibility pop
