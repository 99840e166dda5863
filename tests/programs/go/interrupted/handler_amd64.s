#include "textflag.h"

TEXT ·ownHandler(SB), NOSPLIT, $0-8
	LEAQ ·handler(SB), AX
	MOVQ AX, ret+0(FP)
	RET

// The kernel restores every register afterwards. g is still the interrupted goroutine's.
TEXT ·handler(SB), NOSPLIT, $8-0
	CALL ·inHandler(SB)
	RET
