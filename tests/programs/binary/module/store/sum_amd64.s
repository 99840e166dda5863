#include "funcdata.h"

TEXT ·Sum(SB), 0, $8-24
	NO_LOCAL_POINTERS
	CALL ·fromAssembly(SB)
	MOVQ a+0(FP), AX
	ADDQ b+8(FP), AX
	MOVQ AX, ret+16(FP)
	RET
