/* Lists the goroutines of a running process, from its runtime's own memory. It writes nothing. */
#pragma once

#include "utils/recording/install/goroutine_stacks.h"
#include "utils/recording/install/installer.h"
#include "utils/recording/process/freeze.h"

enum resident_state {
	RESIDENT_ABSENT, /* its g is not in use */
	RESIDENT_RUNNING,
	RESIDENT_RUNNABLE,
	RESIDENT_IN_SYSCALL,
	RESIDENT_WAITING,
};

/* What its g says. If none of it has changed, neither has the stack. */
struct g_fields {
	uint64_t goid, parent_goid, go_pc, start_pc, m, sudog;
	uint64_t pc, sp, link, stack_low, stack_high;
	uint32_t status;
	uint16_t wait_reason, runs;
};

/* A goroutine that was there when tracer came. */
struct resident {
	uint64_t address;
	struct g_fields g;
	enum resident_state state;
	struct goroutine_stack stack;
	uint64_t channel;
	bool has_moved; /* between the last two looks */
};

struct census {
	const struct go_runtime *go; /* NULL if there is no list of goroutines to read */
	struct stack_table stacks;
	VECTOR(struct resident) residents;
	uint64_t time;
};

/*
 * If there are many goroutines, reads them all while the process runs. Only those that have moved
 * since are then read again while it stands still.
 */
void census_prepare(struct census *census, const struct tracee *tracee, const struct image *image);

/* False if a thread was stopped in the middle of changing a goroutine's state. */
bool census_is_settled(const struct census *census, const struct freeze *freeze);

/* So many tries at that are worth their pauses. */
#define CENSUS_ATTEMPTS 5

/* False if the list cannot be read. */
bool census_take(struct census *census, const struct freeze *freeze);

/* Finds out who has moved since, and changes nothing else. */
void census_look_again(struct census *census);
void census_free(struct census *census);
