"""Runs a command in an emulated machine, while one perf event stays open.

The kernel patches its scheduler at the first such event, and again a second after the last one.
QEMU may go on running the old code if another processor was in it just then. A scheduler with only
half of perf's hooks can crash, so the patch is made once, while the machine is idle.
"""
import ctypes
import platform
import struct
import subprocess
import sys

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}[platform.machine()]
TYPE_SOFTWARE, DUMMY, ATTRIBUTES_SIZE = 1, 9, 64
attributes = struct.pack("IIQ", TYPE_SOFTWARE, ATTRIBUTES_SIZE, DUMMY).ljust(ATTRIBUTES_SIZE, b"\0")
this_process, any_processor, no_group = 0, -1, -1
if ctypes.CDLL(None, use_errno=True).syscall(PERF_EVENT_OPEN, attributes, this_process,
                                             any_processor, no_group, ctypes.c_long(0)) < 0:
    raise OSError(ctypes.get_errno(), "perf_event_open")
sys.exit(subprocess.call(sys.argv[1:]))
