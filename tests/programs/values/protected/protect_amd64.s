#include "textflag.h"

TEXT ·protect(SB), NOSPLIT, $0-16
	MOVQ page+0(FP), DI
	MOVQ $4096, SI
	MOVQ protection+8(FP), DX
	MOVQ $10, AX // mprotect
	SYSCALL
	RET
