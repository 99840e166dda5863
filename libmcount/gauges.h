/* Reads the gauges that -T FUNC@read= asks for. */
#pragma once

#include "libmcount/stream.h"

#pragma GCC visibility push(hidden)

/* Fills in the whole record. Every read_gauges() needs its end_gauges(). */
void read_gauges(const struct agent_thread *thread, uint32_t gauges, bool is_exit,
		 struct gauge_record *record);

/* Once the record has been committed or dropped. */
void end_gauges(const struct agent_thread *thread);

#pragma GCC visibility pop
