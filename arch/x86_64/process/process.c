/* Another process's threads, as ptrace shows them. */
#include "utils/recording/process/thread_state.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "utils/base/compiler.h"

/* The kernel's own codes for a call that is to be made again. */
enum {
	RESTART_FIRST = 512,
	RESTART_LAST = 514,
	RESTART_BLOCK = 516,
};

#define SYSCALL_SIZE 2
#define USER_CODE_SEGMENT 0x33

bool state_read(pid_t tid, struct thread_state *state)
{
	return ptrace(PTRACE_GETREGS, tid, NULL, &state->registers) == 0;
}

bool state_write(pid_t tid, const struct thread_state *state)
{
	return ptrace(PTRACE_SETREGS, tid, NULL, &state->registers) == 0;
}

/* A system call keeps them all. */
void vectors_read(pid_t tid, struct buffer *vectors)
{
	(void)tid, (void)vectors;
}

void vectors_write(pid_t tid, const struct buffer *vectors)
{
	(void)tid, (void)vectors;
}

void state_syscall(const struct thread_state *state, uint64_t call[SYSCALL_WORDS])
{
	const struct user_regs_struct *r = &state->registers;
	const uint64_t words[] = { r->orig_rax, r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9 };

	memcpy(call, words, sizeof(words));
}

bool state_is_in_go_poller(const struct thread_state *state)
{
	return state->registers.orig_rax == SYS_epoll_pwait;
}

void note_wait(pid_t tid, struct noted_wait *noted)
{
	(void)tid, (void)noted;
}

bool state_restart_wait(struct thread_state *state, struct noted_wait *noted)
{
	struct user_regs_struct *r = &state->registers;

	(void)noted;
	if ((long)r->rax != -EINTR || !wait_fails_when_stopped(r->orig_rax))
		return false;
	/* With this code it still fails if a signal handler runs. */
	r->rax = (uint64_t)-RESTART_LAST;
	return true;
}

/* The kernel does. */
void fail_wait_for_signal(const struct noted_wait *noted, int signal)
{
	(void)noted, (void)signal;
}

bool state_hides_restart_call(const struct thread_state *state)
{
	(void)state;
	return false;
}

bool state_needs_restart_call(const struct thread_state *state)
{
	return (long)state->registers.orig_rax >= 0 && (long)state->registers.rax == -RESTART_BLOCK;
}

void state_repeat_call(struct thread_state *state, const struct thread_state *first)
{
	state->registers.orig_rax = first->registers.orig_rax;
}

void state_avoid_restart_call(struct thread_state *state, bool starts_over)
{
	state->registers.rax = (uint64_t)(starts_over ? -RESTART_LAST : -EINTR);
}

void state_settle(struct thread_state *state)
{
	struct user_regs_struct *r = &state->registers;
	long code = -(long)r->rax;

	if ((long)r->orig_rax >= 0 &&
	    ((code >= RESTART_FIRST && code <= RESTART_LAST) || code == RESTART_BLOCK)) {
		r->rax = code == RESTART_BLOCK ? SYS_restart_syscall : r->orig_rax;
		r->rip -= SYSCALL_SIZE;
	}
	r->orig_rax = UINT64_MAX;
}

struct thread_state syscall_stub(const struct thread_state *settled,
				 const uint64_t call[SYSCALL_WORDS], bool makes_process,
				 uint64_t address, uint8_t stub[SYSCALL_STUB_SIZE])
{
	const struct user_regs_struct *r = &settled->registers;
	static const uint8_t system_call[] = { 0x0f, 0x05 };
	/* Keeps the flags: xchg rcx, rax; jrcxz +2; jmp +9; mov eax, SYS_exit; syscall; ud2 */
	static const uint8_t ends_child[] = { 0x48, 0x91, 0xe3, 0x02, 0xeb, 0x09, 0xb8, SYS_exit,
					      0,    0,	  0,	0x0f, 0x05, 0x0f, 0x0b };
	/* A movabs for each register that the call uses, then a jump through the word after it. */
	const struct {
		uint8_t code[6], size;
		uint64_t word;
	} steps[] = {
		{ { 0x48, 0xb8 }, 2, r->rax }, { { 0x48, 0xb9 }, 2, r->rcx },
		{ { 0x48, 0xba }, 2, r->rdx }, { { 0x48, 0xbe }, 2, r->rsi },
		{ { 0x48, 0xbf }, 2, r->rdi }, { { 0x49, 0xb8 }, 2, r->r8 },
		{ { 0x49, 0xb9 }, 2, r->r9 },  { { 0x49, 0xba }, 2, r->r10 },
		{ { 0x49, 0xbb }, 2, r->r11 }, { { 0xff, 0x25 }, 6, r->rip },
	};
	struct thread_state calling = *settled;
	uint8_t *at = memset(stub, 0, SYSCALL_STUB_SIZE);

	at = mempcpy(at, system_call, sizeof(system_call));
	at = mempcpy(at, ends_child, makes_process ? sizeof(ends_child) : 0);
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		at = mempcpy(at, steps[i].code, steps[i].size);
		at = mempcpy(at, &steps[i].word, sizeof(steps[i].word));
	}
	calling.registers.rip = address;
	calling.registers.rax = call[0];
	calling.registers.rdi = call[1];
	calling.registers.rsi = call[2];
	calling.registers.rdx = call[3];
	calling.registers.r10 = call[4];
	calling.registers.r8 = call[5];
	calling.registers.r9 = call[6];
	return calling;
}

/* The flags follow it, and then the segment registers. */
bool is_signal_frame_pc(const uint64_t *words)
{
	return (words[1] & ~0x3fffffULL) == 0 && (words[1] & 2) &&
	       (uint32_t)words[2] == USER_CODE_SEGMENT;
}

int64_t static_tls_offset(uint64_t size, uint64_t alignment)
{
	return -(int64_t)ALIGN_UP(size, MAX(alignment, 1));
}
