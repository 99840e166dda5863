/* What those who install probes must know of them. */
#pragma once

/* How far trampolines may lie from the code that jumps to them. */
#define PATCH_REACH 0x7ff00000U

/* Written over the start of a probe's call while it may be running: here, a harmless test. */
#define PROBE_OFF_CODE { 0xa9 }
