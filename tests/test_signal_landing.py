"""A signal is delivered at each address that tracer wrote, by stepping the program there."""
import ctypes
import os
import signal
import time
from pathlib import Path

import pytest

from harness.paths import IS_ARM
from harness.toolchains import GO_TOOLCHAINS

CONT, SINGLESTEP, DETACH, SYSCALL = 7, 9, 17, 24
GETREGSET, SETREGSET, SEIZE, INTERRUPT = 0x4204, 0x4205, 0x4206, 0x4207
GENERAL_REGISTERS = 1
SYSCALL_NUMBER, PC, SIGRETURN, INSTRUCTION_UNIT = (8, 32, 139, 4) if IS_ARM else (15, 16, 15, 1)
FLAGS, TRAP_FLAG = 18, 0x100
MARK_SYSCALL_STOPS = 1
WAIT_FOR_THREADS = 0x40000000
SHORT_JUMP = b"\xeb"
libc = ctypes.CDLL(None, use_errno=True)


class Thread:
    def __init__(self, pid, tid):
        self.tid = tid
        self.memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
        self.request(SEIZE, MARK_SYSCALL_STOPS)
        self.interrupt()

    def request(self, what, data=0, address=0):
        result = libc.ptrace(*map(ctypes.c_long, (what, self.tid, address, data)))
        assert result == 0, f"the program died: {os.strerror(ctypes.get_errno())}"

    def wait(self):
        """The signal that it stopped for, or 0 if the stop was our own."""
        status = os.waitpid(self.tid, WAIT_FOR_THREADS)[1]
        assert os.WIFSTOPPED(status), f"the program died with status {status}"
        return 0 if os.WSTOPSIG(status) & 0x7f == signal.SIGTRAP else os.WSTOPSIG(status)

    def interrupt(self):
        self.request(INTERRUPT)
        while number := self.wait():
            self.request(CONT, number)

    def resume(self, how, number=0):
        """While stepping, the program's own signals are dropped: profiling ticks, mostly."""
        self.request(how, number)
        while number := self.wait():
            self.request(how, 0 if how == SINGLESTEP else number)
        return self.registers()

    def registers(self):
        registers = (ctypes.c_uint64 * 34)()
        vector = (ctypes.c_uint64 * 2)(ctypes.addressof(registers), ctypes.sizeof(registers))
        self.request(GETREGSET, ctypes.addressof(vector), GENERAL_REGISTERS)
        # Stepping over pushf and popf leaves the flag behind.
        if not IS_ARM and registers[FLAGS] & TRAP_FLAG:
            registers[FLAGS] &= ~TRAP_FLAG
            self.request(SETREGSET, ctypes.addressof(vector), GENERAL_REGISTERS)
        return registers

    def is_at_exclusive_store(self):
        word = int.from_bytes(os.pread(self.memory, 4, self.registers()[PC]), "little")
        return word & 0x3fc00000 == 0x08000000

    def step(self):
        # A step would make such a store fail, however often it was tried.
        if IS_ARM and self.is_at_exclusive_store():
            self.request(CONT)
            time.sleep(0.001)
            self.interrupt()
        return self.resume(SINGLESTEP)[PC]

    def deliver(self, number):
        """Runs the handler to its end, and returns where the thread then is."""
        registers = self.resume(SYSCALL, number)
        while registers[SYSCALL_NUMBER] != SIGRETURN:
            registers = self.resume(SYSCALL)
        return self.resume(SYSCALL)[PC]


def written_code(pid, program):
    """The addresses of the patched bytes, and the ranges that hold trampolines."""
    text, ours = program.read_bytes(), []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        patched = set()
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, permissions, offset, _, _, *path = line.split()
            start, end = (int(bound, 16) for bound in span.split("-"))
            if "x" in permissions and not path:
                ours.append(range(start, end))
            elif "x" in permissions and path[0] == str(program):
                live = os.pread(memory.fileno(), end - start, start)
                original = text[int(offset, 16):]
                patched |= {start + i - i % INSTRUCTION_UNIT
                            for i, byte in enumerate(live[:len(original)]) if byte != original[i]}
    return patched, ours


@pytest.mark.parametrize("toolchain", GO_TOOLCHAINS, ids=str)
def test_a_signal_on_any_written_byte_is_harmless(tracer, toolchain):
    program = toolchain.program("stepped")
    with tracer.start("record", "--ring", "64K", program) as running:
        pid, tid = map(int, running.read_line().split())
        patched, ours = written_code(pid, program)
        thread = Thread(pid, tid)
        # libgo never preempts by signal, and crashes by itself on a SIGURG that it did not send.
        numbers = [signal.SIGPROF, *([signal.SIGURG] if toolchain.kind == "gc" else [])]
        pending, islands, pc, visits_since_new = {}, set(), 0, 0
        while visits_since_new < 400:
            earlier, pc = pc, thread.step()
            visits_since_new += pc in patched
            if earlier in patched and os.pread(thread.memory, 1, earlier) == SHORT_JUMP:
                islands.add(pc)
            if (pc in patched or any(pc in span for span in ours)) and \
                    pending.setdefault(pc, list(numbers)):
                pc, visits_since_new = thread.deliver(pending[pc].pop()), 0
        thread.request(DETACH)
        os.close(thread.memory)
        assert running.finish().checked().stdout == "true\n"

    assert len(patched & set(pending)) >= 12 and len(pending) > 80
    assert islands or IS_ARM or toolchain.name == "go1.19", \
        "the program no longer tests the hard case"
    calls = tracer.dump("-F", "main.round", "-D", "1").calls
    assert {call.exit for call in calls} == {"return"}
