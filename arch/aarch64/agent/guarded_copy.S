/* A copy that uses no stack, so that a fault anywhere in it can go on at one place. */
	.text
	.p2align 2
	.globl guarded_copy, guarded_copy_failed
	.hidden guarded_copy, guarded_copy_failed
	.type guarded_copy, %function
guarded_copy:
	b 2f
1:	ldr x3, [x1], 8
	str x3, [x0], 8
2:	subs x2, x2, 8
	b.hs 1b
	adds x2, x2, 8
	tbz x2, 2, 5f	/* an instruction must be stored in one piece */
	ldr w3, [x1], 4
	str w3, [x0], 4
5:	ands x2, x2, 3
	b.eq 4f
3:	ldrb w3, [x1], 1
	strb w3, [x0], 1
	subs x2, x2, 1
	b.ne 3b
4:	mov w0, 1
	ret
guarded_copy_failed:
	mov w0, 0
	ret
	.size guarded_copy, . - guarded_copy

	.section .note.GNU-stack, "", %progbits
