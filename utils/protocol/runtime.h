/* What a piece of code was built to run on. A trace stores these numbers. */
#pragma once

enum runtime {
	RUNTIME_C, /* and C++: plain threads */
	RUNTIME_GCCGO,
	RUNTIME_GC,
};
