/* Keeps tracer's own memory out of what a program locks with mlockall. */
#pragma once

#include "utils/recording/install/installer.h"

/* Does what mlockall(flags) does untraced. False, with nothing done, where that would fail. */
bool lock_own_memory(const struct installer *installer, struct target *target, uint64_t agent,
		     uint32_t flags);
