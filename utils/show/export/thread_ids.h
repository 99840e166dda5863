/* Gives each task a thread id of its own, for formats that know of threads only. */
#pragma once

#include "utils/base/map.h"
#include "utils/trace/read/reader.h"

/* All zeros has none taken. */
struct thread_ids {
	struct map taken;
	uint32_t spares;
};

/* The task's own number, unless another task has that, or it is a process's. Ask once for each. */
uint32_t thread_id_take(struct thread_ids *ids, struct trace *trace, uint32_t task);

/* One that no thread of Linux has. */
uint32_t thread_id_take_spare(struct thread_ids *ids);

void thread_ids_free(struct thread_ids *ids);
