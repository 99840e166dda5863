/* The agent's system calls. None is made that the program's sandbox might punish. */
#pragma once

#include "libmcount/agent.h"
#include "utils/protocol/own_calls.h"

#pragma GCC visibility push(hidden)

/* Takes the arguments that vary. A negative errno on failure, and -EPERM if it is forbidden. */
long own_call(enum own_call call, uint64_t first, uint64_t second, uint64_t third);

#define OWN_CALL_OF(call, a, b, c, ...) own_call(call, (uint64_t)(a), (uint64_t)(b), (uint64_t)(c))
#define OWN_CALL(...) OWN_CALL_OF(__VA_ARGS__, 0, 0, 0, 0)

call_set forbidden_calls(void);

/* For good. With `in_all_threads` it also waits for the calls that others have begun. */
void forbid_calls(call_set calls, bool in_all_threads);

void wake_recorder(void);
void wake_all(_Atomic uint32_t *word);

/* Sleeps while the word has this value, but briefly, so that a dead recorder is noticed. */
void wait_on(_Atomic uint32_t *word, uint32_t value);

/* No thread has this mask, since SIGKILL cannot be blocked. */
#define NOT_BLOCKED UINT64_MAX

/* Returns the mask to restore, or NOT_BLOCKED where that is forbidden. */
uint64_t block_signals(void);
void restore_signals(uint64_t mask);

#pragma GCC visibility pop
