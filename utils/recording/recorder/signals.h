/* The recorder's own signals: passed on to the program, or taken as a request. */
#pragma once

#include "utils/recording/process/channel.h"

/*
 * Each of them wakes the channel. The set of `triggers` is only logged. Of the rest, with
 * `for_snapshots`, SIGUSR1 and SIGUSR2 ask for one.
 */
void signals_take_over(struct channel *channel, bool for_snapshots, uint64_t triggers);

/* Its stamps are times. */
struct signal_log *signals_own_triggers(void);

/* With 0, a signal that would end a program asks the recorder to stop instead. */
void signals_forward_to(pid_t pid);

/* A signal that came while the program was being started was meant for it. */
void signals_pass_on_early_one(pid_t pid);

bool signals_ask_to_stop(void);

/* True once for each request. */
bool signals_take_snapshot_request(void);

/* Call it before the channel is closed. Ctrl-C then ends tracer again. */
void signals_give_back(void);
