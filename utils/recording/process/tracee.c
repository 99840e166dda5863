/* Reads and writes another process's memory, by whichever way the kernel allows. */
#include "utils/recording/process/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "utils/recording/process/proc.h"

#define WORD sizeof(uint64_t)

size_t tracee_read_some(const struct tracee *tracee, uint64_t address, void *bytes, size_t size)
{
	struct iovec local = { bytes, size };
	struct iovec remote = remote_span(address, size);
	ssize_t got = tracee->memory >= 0
			      ? pread(tracee->memory, bytes, size, (off_t)address)
			      : process_vm_readv(tracee->target.pid, &local, 1, &remote, 1, 0);

	return got > 0 ? (size_t)got : 0;
}

static bool tracee_read(struct target *target, uint64_t address, void *bytes, size_t size)
{
	return tracee_read_some((struct tracee *)target, address, bytes, size) == size;
}

static bool tracee_write(struct target *target, uint64_t address, const void *bytes, size_t size)
{
	const struct tracee *tracee = (struct tracee *)target;
	struct iovec local = { (void *)bytes, size };
	struct iovec remote = remote_span(address, size);

	return (tracee->memory >= 0 ? pwrite(tracee->memory, bytes, size, (off_t)address)
				    : process_vm_writev(target->pid, &local, 1, &remote, 1, 0)) ==
	       (ssize_t)size;
}

/* Each word costs a system call, so those that stay as they are are left out. */
static bool poke(struct tracee *tracee, uint64_t address, const void *bytes, size_t size)
{
	const struct held_thread first = { .tid = tracee->target.pid };
	uint64_t start = ALIGN_DOWN(address, WORD);
	size_t length = ALIGN_UP(address + size, WORD) - start;
	uint64_t *live = xmalloc(2 * length);
	uint64_t *wanted = live + length / WORD;
	bool is_written = tracee_read(&tracee->target, start, live, length);

	memcpy(wanted, live, length);
	memcpy((uint8_t *)wanted + (address - start), bytes, size);
	for (size_t i = 0; is_written && i < length / WORD; i++)
		is_written =
			wanted[i] == live[i] || thread_poke(&first, start + i * WORD, wanted[i]);
	free(live);
	return is_written;
}

/* Only the file and ptrace bring the instruction cache up to date. */
static bool write_through_file(struct tracee *tracee, uint64_t address, const void *bytes,
			       size_t size)
{
	return tracee->memory >= 0 && tracee_write(&tracee->target, address, bytes, size);
}

/* Newer kernels let only the ptracer write to read-only memory, and some only a word at a time. */
static bool tracee_write_code(struct target *target, uint64_t address, const void *bytes,
			      size_t size)
{
	struct tracee *tracee = (struct tracee *)target;
	struct error ignored;

	if (write_through_file(tracee, address, bytes, size))
		return true;
	if (tracee->is_held || tracee->is_frozen)
		return poke(tracee, address, bytes, size);

	bool is_written = tracee_hold(tracee, &ignored) &&
			  (write_through_file(tracee, address, bytes, size) ||
			   poke(tracee, address, bytes, size));

	tracee_release(tracee);
	return is_written;
}

static long tracee_call(struct target *target, enum own_call call,
			const uint64_t given[MOST_GIVEN_ARGUMENTS])
{
	struct tracee *tracee = (struct tracee *)target;
	uint64_t words[SYSCALL_WORDS];
	struct error ignored;

	own_call_words(call, given, words);
	if (tracee->is_held)
		return tracee_system_call(tracee, words);
	if (!tracee_hold(tracee, &ignored))
		return -ESRCH;

	/* Holding it may have shown that it has entered another sandbox. */
	long result = target->forbidden_calls & CALL_BIT(call) ? -EPERM
							       : tracee_system_call(tracee, words);

	tracee_release(tracee);
	return result;
}

/* With CAP_SYS_PTRACE alone, another user's memory can be reached, but not as a file. */
static bool may_reach_memory(pid_t pid)
{
	uint8_t byte = 0;
	struct iovec local = { &byte, 1 };
	struct iovec nowhere = { NULL, 1 };

	return process_vm_readv(pid, &local, 1, &nowhere, 1, 0) >= 0 || errno == EFAULT;
}

bool tracee_open(struct tracee *tracee, struct held_thread thread, struct error *error)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/mem", thread.pid);
	*tracee = (struct tracee){ .target = { .pid = thread.pid,
					       .tid = thread.pid,
					       .read = tracee_read,
					       .write = tracee_write,
					       .write_code = tracee_write_code,
					       .call = tracee_call },
				   .thread = thread,
				   .is_held = thread.tid,
				   .memory = open(path, O_RDWR | O_CLOEXEC) };
	if (tracee->memory >= 0 || (errno == EACCES && may_reach_memory(thread.pid)))
		return true;
	explain_refused_ptrace(thread.pid, error);
	return false;
}

bool tracee_hold(struct tracee *tracee, struct error *error)
{
	struct thread_state state;

	tracee->thread.tid = tracee->thread.pid;
	if (!thread_seize(&tracee->thread)) {
		explain_refused_ptrace(tracee->thread.pid, error);
		return false;
	}
	tracee->is_held = true;
	thread_wait(&tracee->thread);
	if (!thread_get_state(&tracee->thread, &state)) {
		tracee_release(tracee);
		return fail(error,
			    "process %d did not stop; it has ended or is stuck in the kernel",
			    tracee->thread.pid);
	}
	tracee->target.thread_pointer = state_thread_pointer(&state);
	if (tracee->knows_sandbox && filter_count_of(tracee->target.pid) != tracee->filter_count)
		tracee->target.forbidden_calls = ALL_CALLS;
	return true;
}

void tracee_release(struct tracee *tracee)
{
	if (tracee->is_held)
		thread_release(&tracee->thread);
	tracee->is_held = false;
}

void tracee_close(struct tracee *tracee)
{
	tracee_release(tracee);
	if (tracee->memory >= 0)
		close(tracee->memory);
	tracee->memory = -1;
}
