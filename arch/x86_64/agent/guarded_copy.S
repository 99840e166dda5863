/* A copy that uses no stack, so that a fault anywhere in it can go on at one place. */
	.intel_syntax noprefix
	.text
	.globl guarded_copy, guarded_copy_failed
	.hidden guarded_copy, guarded_copy_failed
	.type guarded_copy, @function
guarded_copy:
	cmp rdx, 8
	jb 3f
	/* Whole words; the last one may overlap the one before it. */
	sub rdx, 8
	xor ecx, ecx
1:	mov rax, [rsi + rcx]
	mov [rdi + rcx], rax
	add rcx, 8
	cmp rcx, rdx
	jb 1b
	mov rax, [rsi + rdx]
	mov [rdi + rdx], rax
	jmp 4f
2:	movzx eax, byte ptr [rsi + rdx]
	mov [rdi + rdx], al
3:	sub rdx, 1
	jnc 2b
4:	mov eax, 1
	ret
guarded_copy_failed:
	xor eax, eax
	ret
	.size guarded_copy, . - guarded_copy

	.section .note.GNU-stack, "", @progbits
