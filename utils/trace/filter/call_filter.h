/* Applies a filter to calls as they come, holding back those whose fate is not known yet. */
#pragma once

#include "utils/trace/write/state.h"

struct sieve *sieve_create(const struct filter *filter);
void sieve_free(struct sieve *sieve);
void sieve_add_function(struct sieve *sieve, const struct function_info *function);

void sieve_begin_task(struct task_writer *task);
void sieve_end_task(struct task_writer *task, uint64_t time, enum call_exit how);

void sieve_entry(struct task_writer *task, uint64_t time, uint32_t function,
		 enum call_origin origin, struct bytes values);
void sieve_exit(struct task_writer *task, uint64_t time, enum call_exit how, struct bytes values);
void sieve_event(struct task_writer *task, const struct task_event *event, bool hidden);

/* Stores the open calls that have lasted long enough by `time`. */
void sieve_catch_up(struct task_writer *task, uint64_t time);
