/* What those who install probes must know of them. */
#pragma once

/* How far trampolines may lie from the code that branches to them. */
#define PATCH_REACH 0x7ff0000U

/* A moved instruction names data by its whole address. */
#define TRAMPOLINES_REACH_DATA 0

/* gc's code starts so low that large variables leave no room near it. Islands then go this far. */
#define FAR_GC_REACH 0x7ff00000U

/* A nop, which the architecture lets replace a branch that another core is running. */
#define PROBE_OFF_CODE { 0x1f, 0x20, 0x03, 0xd5 }
