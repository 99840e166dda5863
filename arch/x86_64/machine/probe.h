/* What those who install probes must know of them. */
#pragma once

/* How far trampolines may lie from the code that jumps to them. */
#define PATCH_REACH 0x7ff00000U

/* A moved instruction must reach the module's data from there, too. */
#define TRAMPOLINES_REACH_DATA 1

/* How far they may lie in gc if there is no room so near; 0 if no farther. */
#define FAR_GC_REACH 0

/* Written over the start of a probe's call while it may be running: here, a harmless test. */
#define PROBE_OFF_CODE { 0xa9 }
