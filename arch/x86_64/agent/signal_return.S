/* Where the agent's signal handler returns to. Unwinders know a signal's frame by these bytes. */
#include <sys/syscall.h>

	.text
	.globl tracer_signal_return
	.type tracer_signal_return, @function
tracer_signal_return:
	movq $SYS_rt_sigreturn, %rax
	syscall
	.size tracer_signal_return, . - tracer_signal_return

	.section .note.GNU-stack, "", @progbits
