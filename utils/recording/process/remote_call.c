/* Has a held thread make a system call, and leaves it as it was. */
#include <errno.h>
#include <sched.h>

#include "machine/memory.h"
#include "utils/recording/process/maps.h"
#include "utils/recording/process/tracee.h"

static const uint8_t stub_mark[8] = "tracer!";

/* True for bytes that are unused, or hold a stub that was left behind. */
static bool syscall_stub_fits(const uint8_t bytes[SYSCALL_STUB_SIZE])
{
	static const uint8_t zeros[SYSCALL_STUB_SIZE];

	return memcmp(bytes, zeros, sizeof(zeros)) == 0 ||
	       memcmp(bytes + SYSCALL_STUB_SIZE - sizeof(stub_mark), stub_mark,
		      sizeof(stub_mark)) == 0;
}

static bool write_stub(struct tracee *tracee, uint64_t place, const uint8_t *stub)
{
	return tracee->target.write_code(&tracee->target, place, stub, SYSCALL_STUB_SIZE);
}

/*
 * The unused end of a page of code. The vDSO's is surely no one's data, but where gc keeps g only
 * in a register, its signal handler distrusts that there.
 */
static bool find_stub_place(struct tracee *tracee)
{
	struct maps maps = { 0 };
	struct error ignored;
	uint8_t bytes[SYSCALL_STUB_SIZE];

	maps_read(&maps, tracee->target.pid, &ignored);
	for (int round = 0; round < 2; round++) {
		vector_for_each(mapping, &maps.mappings) {
			uint64_t place = mapping->end - sizeof(bytes);

			if (!tracee->stub && mapping->is_executable &&
			    (round != GC_ALWAYS_KEEPS_G ? mapping->inode != 0
							: strcmp(mapping->path, "[vdso]") == 0) &&
			    tracee->target.read(&tracee->target, place, bytes, sizeof(bytes)) &&
			    syscall_stub_fits(bytes) && write_stub(tracee, place, bytes))
				tracee->stub = place;
		}
	}
	maps_free(&maps);
	return tracee->stub;
}

/* Signal handlers may run, and make system calls of their own, before the stub does. */
static bool run_stub(struct tracee *tracee, struct thread_state *state)
{
	for (bool has_entered = false;;) {
		enum stop_kind stop = thread_step(&tracee->thread);

		if (stop == STOP_GONE || stop == STOP_TIMED_OUT || stop == STOP_EXEC)
			return false;
		if (stop != STOP_SYSCALL || !thread_get_state(&tracee->thread, state) ||
		    state_pc(state) != tracee->stub + SYSCALL_STUB_RETURN)
			continue;
		if (has_entered)
			return true;
		has_entered = true;
	}
}

static long call_through_stub(struct tracee *tracee, const uint64_t words[SYSCALL_WORDS],
			      bool makes_process)
{
	struct thread_state settled;
	struct buffer vectors = { 0 };
	uint8_t stub[SYSCALL_STUB_SIZE];

	if (!tracee->stub && !find_stub_place(tracee))
		return -EACCES;
	/* A handler must see the program's own state, not the stub's. */
	thread_deliver_signals(&tracee->thread);
	thread_reveal_restart(&tracee->thread);
	thread_deliver_signals(&tracee->thread);
	if (!thread_get_state(&tracee->thread, &settled))
		return -ESRCH;
	state_settle(&settled);

	struct thread_state state =
		syscall_stub(&settled, words, makes_process, tracee->stub, stub);

	memcpy(stub + SYSCALL_STUB_SIZE - sizeof(stub_mark), stub_mark, sizeof(stub_mark));
	vectors_read(tracee->thread.tid, &vectors);

	bool is_made = write_stub(tracee, tracee->stub, stub) &&
		       thread_set_state(&tracee->thread, &state) && run_stub(tracee, &state) &&
		       thread_set_state(&tracee->thread, &settled);

	vectors_write(tracee->thread.tid, &vectors);
	buffer_free(&vectors);
	if (!is_made)
		return -ESRCH;
	memset(stub, 0, sizeof(stub));
	write_stub(tracee, tracee->stub, stub);
	return state_syscall_result(&state);
}

long tracee_system_call(struct tracee *tracee, const uint64_t words[SYSCALL_WORDS])
{
	return call_through_stub(tracee, words, false);
}

/* Without a signal at its end, the copy is not among the children that the program waits for. */
long tracee_copy_process(struct tracee *tracee)
{
	return call_through_stub(tracee, (const uint64_t[SYSCALL_WORDS]){ SYS_clone, CLONE_PTRACE },
				 true);
}
