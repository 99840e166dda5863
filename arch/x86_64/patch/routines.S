/*
 * The routines that probes call. They are data here: each module's trampolines start with a copy.
 * On entry the probed call's return address is just above the routine's own, and the flags are dead.
 */
#include "machine/routines.h"

	.intel_syntax noprefix
	.section .rodata

.macro routine name
	.balign 32
	.globl \name
\name:
.endm

	.balign 64
routine routines_start
.Lentry:	.quad 0
.Lthreads:	.quad 0
.Lstopped:	.quad 0

/* Fills the record at \record and publishes it. Destroys rax and rdx. */
.macro store thread, record, timed, gc, values
	prefetchw [\record + 1024] /* the recorder's core has the line */
.if \values
	mov qword ptr [\record + 8], PARAMETER_VALUES_WORD
	add \record, 32
.endif
.if \timed
	rdtsc
	mov [\record], eax
	mov [\record + 4], edx
.endif
	lea rdx, [rsp + 8]
.if \gc
	mov rax, fs:[PARAMETER_G]
	sub rdx, [rax + PARAMETER_G_STACK_HIGH]
.endif
	mov rax, [rsp]
	shl rdx, KEY_SHIFT
	mov eax, [rax + 3]
.if \values
	and eax, SITE_MASK
.endif
	or rax, rdx
	mov [\record + 8], rax
	add \record, 16
	mov rax, [\thread + THREAD_POSITION]
	mov [\thread + THREAD_NEXT], \record
.endm

/*
 * C and gccgo keep every register, since a compiler may know which ones a callee spares.
 * They go in the red zone, which no signal touches.
 */
.macro restore_four
	mov rax, [rsp - 8]
	mov rcx, [rsp - 16]
	mov rdx, [rsp - 24]
	mov rsi, [rsp - 32]
.endm

/* Two stores whose source registers routines.c fills in. */
.macro store_values name, place
	.globl \name
\name:	mov [\place], rax
	mov [\place + 8], rax
.endm

.macro native_probe timed, goroutines, values=0, stores
.if \values
	store_values \stores, rsp-48
.endif
	mov [rsp - 8], rax
	mov [rsp - 16], rcx
	mov [rsp - 24], rdx
	mov [rsp - 32], rsi
	mov eax, fs:[PARAMETER_THREAD_ID]
	mov ecx, eax
	and ecx, THREAD_BUCKET_MASK
	shl ecx, THREAD_SIZE_SHIFT
	add rcx, [rip + .Lthreads]
	xor eax, [rcx + THREAD_KEY]
	or eax, [rcx + THREAD_BUSY]
	jnz 3f
	lea edx, [rsp + 1]
	mov [rcx + THREAD_BUSY], edx
.if \goroutines
	mov rdx, fs:[PARAMETER_G]
	test rdx, rdx
	jz 1f
	mov rax, [rdx + PARAMETER_G_GOID]
.endif
1:	cmp rax, [rcx + THREAD_GOID]
	jne 2f
	mov rsi, [rcx + THREAD_NEXT]
	lea rax, [rsi + 32 * \values]
	cmp rax, [rcx + THREAD_LIMIT]
	jae 2f
.if \values
	mov rax, [rsp - 48]
	mov rdx, [rsp - 40]
	mov [rsi + 16], rax
	mov [rsi + 24], rdx
.endif
	store rcx, rsi, \timed, 0, \values
	mov [rax], esi
	mov dword ptr [rcx + THREAD_BUSY], 0
	restore_four
	ret
2:	mov dword ptr [rcx + THREAD_BUSY], 0
3:	mov rax, [rip + .Lstopped]
	cmp qword ptr [rax], 0
	restore_four
	je .Lnative_full
	ret
.endm

/*
 * gc guarantees no stack beyond the eight bytes of our call, and leaves only r12 and r13 free.
 * While the thread is busy, a signal handler's probes touch neither its stream nor its spill slots.
 */
.macro gc_probe timed, values=0, stores
	mov r12, fs:[PARAMETER_G]
	mov r12, [r12 + PARAMETER_G_M]
	mov r12d, [r12 + PARAMETER_M_THREAD_ID]
	mov r13d, r12d
	and r13d, THREAD_BUCKET_MASK
	shl r13d, THREAD_SIZE_SHIFT
	add r13, [rip + .Lthreads]
	xor r12d, [r13 + THREAD_KEY]
	or r12d, [r13 + THREAD_BUSY]
	jnz 2f
	mov dword ptr [r13 + THREAD_BUSY], 1
	mov r12, fs:[PARAMETER_G]
	mov r12, [r12 + PARAMETER_G_GOID]
	cmp r12, [r13 + THREAD_GOID]
	jne 1f
	mov r12, [r13 + THREAD_NEXT]
.if \values
	add r12, 32
.endif
	cmp r12, [r13 + THREAD_LIMIT]
	jae 1f
.if \values
	sub r12, 32
	store_values \stores, r12+16
.endif
	mov [r13 + THREAD_SPILL], rax
	mov [r13 + THREAD_SPILL + 8], rdx
	store r13, r12, \timed, 1, \values
	mov [rax], r12d
	mov rax, [r13 + THREAD_SPILL]
	mov rdx, [r13 + THREAD_SPILL + 8]
	mov dword ptr [r13 + THREAD_BUSY], 0
	ret
1:	mov dword ptr [r13 + THREAD_BUSY], 0
2:	mov r12, [rip + .Lstopped]
	cmp qword ptr [r12], 0
	je .Lgc_full
	ret
.endm

/* Each register at its place in struct registers. rsp is left to the caller. */
.macro save_registers vectors
	.set .Lindex, 0
	.irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	.ifnc \register, rsp
	mov [rsp + 8 * .Lindex], \register
	.endif
	.set .Lindex, .Lindex + 1
	.endr
.if \vectors
	.irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movups [rsp + REGISTERS_VECTORS + 16 * \number], xmm\number
	.endr
.endif
.endm

/* Calls the agent for the probe whose return address is at \top, and leaves its answer in the flags. */
.macro call_agent top
	lea rax, [\top + 8]
	mov [rsp + 8 * 4], rax
	mov rsi, [\top]
	mov rdi, rsp
	mov rbx, rsp
	and rsp, -16
	call [rip + .Lentry]
	mov rsp, rbx
	test al, al
	mov rax, [rsp]
	mov rcx, [rsp + 8]
	mov rdx, [rsp + 8 * 2]
	mov rbx, [rsp + 8 * 3]
	mov rsi, [rsp + 8 * 6]
	mov rdi, [rsp + 8 * 7]
	mov r8, [rsp + 8 * 8]
	mov r9, [rsp + 8 * 9]
	mov r10, [rsp + 8 * 10]
	mov r11, [rsp + 8 * 11]
.endm

.macro native_full vectors
	sub rsp, REGISTERS_SIZE
	save_registers \vectors
	call_agent (rsp+REGISTERS_SIZE)
	lea rsp, [rsp + REGISTERS_SIZE]
	jz 1f
	add rsp, 8
1:	ret
.endm

/*
 * From a goroutine's stack to the scheduler's, as the runtime's own systemstack() does it.
 * A signal handler stays on its own, even before it has changed g: the probe that it interrupted
 * may be using the scheduler's.
 */
.macro gc_full vectors
	mov r12, fs:[PARAMETER_G]
	mov r13, rsp
	test r12, r12
	jz 1f
	cmp qword ptr [r12 + PARAMETER_G_GOID], 0
	je 1f
	cmp rsp, [r12 + PARAMETER_G_STACK_LOW]
	jb 1f
	cmp rsp, [r12 + PARAMETER_G_STACK_HIGH]
	jae 1f
	mov r12, [r12 + PARAMETER_G_M]
	mov r12, [r12 + PARAMETER_M_G0]
	mov rsp, [r12 + PARAMETER_G_SCHED_SP]
1:	sub rsp, REGISTERS_SIZE + 64
	save_registers \vectors
	call_agent r13
	mov rsp, r13
	ret
.endm

routine routine_threads_timed
	native_probe 1, 0
routine routine_threads_untimed
	native_probe 0, 0
routine routine_gccgo_timed
	native_probe 1, 1
routine routine_gccgo_untimed
	native_probe 0, 1
routine routine_threads_values
	native_probe 1, 0, 1, stores_of_threads
routine routine_gccgo_values
	native_probe 1, 1, 1, stores_of_gccgo
routine routine_native_full
.Lnative_full:
	native_full 0
routine routine_native_vectors
	native_full 1
routine routine_gc_timed
	gc_probe 1
routine routine_gc_untimed
	gc_probe 0
routine routine_gc_values
	gc_probe 1, 1, stores_of_gc
routine routine_gc_full
.Lgc_full:
	gc_full 0
routine routine_gc_vectors
	gc_full 1
routine routines_end

	.section .note.GNU-stack, "", @progbits
