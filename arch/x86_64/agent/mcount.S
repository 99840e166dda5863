/*
 * The profiler's entry points. The recorder replaces the calls to them with probes or no-ops;
 * these stand in for libc's where it could not. They must keep every register.
 */
	.text
	.globl mcount, _mcount, __fentry__
	.type mcount, @function
	.type _mcount, @function
	.type __fentry__, @function
mcount:
_mcount:
__fentry__:
	endbr64
	ret

	.section .note.GNU-stack, "", @progbits
