/* Another process's threads, as ptrace shows them. */
#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "patch/assembler.h"
#include "utils/recording/process/proc.h"
#include "utils/recording/process/thread_state.h"

#define CALL_NUMBER 8 /* the register */
#define NO_CALL (-1)

/* The kernel's own results: make the call again unless a handler runs; go on by restart_syscall. */
#define RESTART_CALL 514
#define RESTART_BLOCK 516

/* The registers of SVE, in its usual and in its streaming mode. */
static const uint64_t vector_sets[] = { 0x405, 0x40b };

/* The flags that say by which kind of branch an instruction is reached. */
#define BRANCH_TYPE (3U << 10)

static bool transfer_set(enum __ptrace_request request, pid_t tid, long set, const void *bytes,
			 size_t size)
{
	return syscall(SYS_ptrace, request, tid, set, &(struct iovec){ (void *)bytes, size }) == 0;
}

static bool has_system_call_at(pid_t tid, uint64_t address)
{
	uint32_t pair[2] = { 0 };

	syscall(SYS_ptrace, PTRACE_PEEKTEXT, tid, ALIGN_DOWN(address, sizeof(pair)), pair);
	return pair[address / INSTRUCTION_SIZE % 2] == CODE_SYSTEM_CALL;
}

bool state_read(pid_t tid, struct thread_state *state)
{
	*state = (struct thread_state){ 0 };
	if (!transfer_set(PTRACE_GETREGSET, tid, NT_PRSTATUS, &state->registers,
			  sizeof(state->registers)))
		return false;
	state->is_before_call = has_system_call_at(tid, state->registers.pc);
	state->is_after_call = has_system_call_at(tid, state->registers.pc - INSTRUCTION_SIZE);
	return transfer_set(PTRACE_GETREGSET, tid, NT_ARM_TLS, &state->thread_pointer,
			    sizeof(state->thread_pointer));
}

/* At a stop in a system call x7 shows only which stop that is, and the kernel then puts it back. */
bool state_write(pid_t tid, const struct thread_state *state)
{
	return transfer_set(PTRACE_SETREGSET, tid, NT_PRSTATUS, &state->registers,
			    sizeof(state->registers)) &&
	       (!state->changes_call || transfer_set(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL,
						     &state->call, sizeof(state->call)));
}

/* The buffer gets the set's number, and then the set. */
void vectors_read(pid_t tid, struct buffer *vectors)
{
	const uint16_t is_in_use = 1;
	struct {
		uint32_t size, most_size;
		uint16_t length, most_length, flags, reserved;
		uint8_t registers[35 * 256];
	} set;

	for (size_t i = 0; i < COUNT_OF(vector_sets) && !vectors->size; i++) {
		if (transfer_set(PTRACE_GETREGSET, tid, (long)vector_sets[i], &set, sizeof(set)) &&
		    (set.flags & is_in_use) && set.size > offsetof(__typeof__(set), registers)) {
			buffer_add(vectors, &vector_sets[i], sizeof(vector_sets[i]));
			buffer_add(vectors, &set, MIN(set.size, sizeof(set)));
		}
	}
}

void vectors_write(pid_t tid, const struct buffer *vectors)
{
	long number = 0;

	if (!vectors->size)
		return;
	memcpy(&number, vectors->bytes, sizeof(number));
	transfer_set(PTRACE_SETREGSET, tid, number, vectors->bytes + sizeof(number),
		     vectors->size - sizeof(number));
}

void state_syscall(const struct thread_state *state, uint64_t call[SYSCALL_WORDS])
{
	call[0] = state->registers.regs[CALL_NUMBER];
	memcpy(call + 1, state->registers.regs, (SYSCALL_WORDS - 1) * sizeof(call[0]));
}

bool state_is_in_go_poller(const struct thread_state *state)
{
	return state->is_after_call && state->registers.regs[CALL_NUMBER] == SYS_epoll_pwait;
}

/* The file holds the number, the arguments, the stack pointer and the program counter. */
static bool read_wait(struct noted_wait *noted)
{
	struct buffer text = { 0 };
	bool is_read = read_proc_file(noted->tid, "syscall", &text);
	char *rest = buffer_text(&text);

	for (size_t i = 0; i < SYSCALL_WORDS; i++)
		noted->call[i] = strtoull(rest, &rest, 0);
	noted->sp = strtoull(rest, &rest, 0);
	noted->pc =
		is_read && wait_fails_when_stopped(noted->call[0]) ? strtoull(rest, NULL, 0) : 0;
	buffer_free(&text);
	return noted->pc;
}

static uint64_t count_sleeps(pid_t tid)
{
	return status_number(tid, "voluntary_ctxt_switches", 10);
}

void note_wait(pid_t tid, struct noted_wait *noted)
{
	noted->tid = tid;
	noted->is_restarted = false;
	if (!read_wait(noted))
		return;
	noted->sleeps = count_sleeps(tid);
	read_wait(noted);
}

/* Only if it is surely the wait that was noted: the thread has slept once since, for this stop. */
bool state_restart_wait(struct thread_state *state, struct noted_wait *noted)
{
	uint64_t call[SYSCALL_WORDS];

	state_syscall(state, call);
	call[1] = noted->call[1];
	if (state_syscall_result(state) != -EINTR || state->registers.pc != noted->pc ||
	    state->registers.sp != noted->sp || memcmp(call, noted->call, sizeof(call)) != 0 ||
	    count_sleeps(noted->tid) > noted->sleeps + 1)
		return false;
	state->registers.regs[0] = call[1];
	state->registers.pc -= INSTRUCTION_SIZE;
	noted->is_restarted = true;
	return true;
}

void fail_wait_for_signal(const struct noted_wait *noted, int signal)
{
	pid_t tid = noted->tid;
	struct thread_state state;

	if (!noted->is_restarted)
		return;

	uint64_t pending = status_number(tid, "SigPnd", 16) | status_number(tid, "ShdPnd", 16) |
			   (signal ? (uint64_t)1 << (signal - 1) : 0);

	if (!(pending & status_number(tid, "SigCgt", 16) & ~status_number(tid, "SigBlk", 16)) ||
	    !state_read(tid, &state) || state.registers.pc != noted->pc - INSTRUCTION_SIZE ||
	    state.registers.sp != noted->sp)
		return;
	state.registers.regs[0] = (uint64_t)-EINTR;
	state.registers.pc = noted->pc;
	state_write(tid, &state);
}

/* The kernel puts that number in place only after the stop, and only if nothing was moved. */
bool state_hides_restart_call(const struct thread_state *state)
{
	uint64_t number = state->registers.regs[CALL_NUMBER];

	return state->is_before_call &&
	       (number == SYS_futex || number == SYS_nanosleep || number == SYS_clock_nanosleep);
}

/* No stop shows that: see state_hides_restart_call(). */
bool state_needs_restart_call(const struct thread_state *state)
{
	(void)state;
	return false;
}

/* A filter sees the call only after this, and would kill for one that is skipped too. */
void state_repeat_call(struct thread_state *state, const struct thread_state *first)
{
	state->registers.regs[CALL_NUMBER] = first->registers.regs[CALL_NUMBER];
	state->changes_call = true;
	state->call = (int)first->registers.regs[CALL_NUMBER];
}

void state_avoid_restart_call(struct thread_state *state, bool starts_over)
{
	if (state_syscall_result(state) == -RESTART_BLOCK)
		state->registers.regs[0] = (uint64_t)(starts_over ? -RESTART_CALL : -EINTR);
}

/* Or, at the stub's end, a value in x0 might be taken for a wish to restart. */
void state_settle(struct thread_state *state)
{
	state->changes_call = true;
	state->call = NO_CALL;
}

/*
 * No branch reaches everywhere without a register. So the stub's way back, which only a thread
 * whose tracer has died takes, overwrites x18: gc never uses that, and compilers use it last.
 */
struct thread_state syscall_stub(const struct thread_state *settled,
				 const uint64_t call[SYSCALL_WORDS], bool makes_process,
				 uint64_t address, uint8_t stub[SYSCALL_STUB_SIZE])
{
	static const uint8_t used[SYSCALL_WORDS] = { CALL_NUMBER, 0, 1, 2, 3, 4, 5 };
	const unsigned way_back = 18;
	const size_t literals = 64;
	struct thread_state calling = *settled;
	struct buffer code = { 0 };

	memset(stub, 0, SYSCALL_STUB_SIZE);
	put(&code, CODE_SYSTEM_CALL);
	if (makes_process) {
		struct label is_parent = { 0 };

		put_branch_ahead(&code, if_not_zero(0), &is_parent);
		put_constant(&code, CALL_NUMBER, SYS_exit);
		put(&code, CODE_SYSTEM_CALL);
		put_label(&code, is_parent);
	}
	for (size_t i = 0; i <= SYSCALL_WORDS; i++) {
		size_t at = literals + i * sizeof(uint64_t);

		put_literal_load(&code, i < SYSCALL_WORDS ? used[i] : way_back, at);
		memcpy(stub + at,
		       i < SYSCALL_WORDS ? &settled->registers.regs[used[i]]
					 : &settled->registers.pc,
		       sizeof(uint64_t));
	}
	put(&code, return_through(way_back));
	memcpy(stub, code.bytes, code.size);
	buffer_free(&code);
	for (size_t i = 0; i < SYSCALL_WORDS; i++)
		calling.registers.regs[used[i]] = call[i];
	calling.registers.pc = address;
	calling.registers.pstate &= ~(uint64_t)BRANCH_TYPE;
	return calling;
}
