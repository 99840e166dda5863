/* Stands in for libc's profiler where the recorder could not take out the call to it. */
	.text
	.p2align 2
	.globl _mcount
	.type _mcount, %function
_mcount:
	hint 34 /* bti c */
	ret
	.size _mcount, . - _mcount

	.section .note.GNU-stack, "", %progbits
