"""A signal is delivered at each address that tracer wrote, by taking the program there."""
import os
import signal
import time
from pathlib import Path

import pytest

from harness.paths import BUILD, IS_ARM, PROGRAMS
from harness.stepping import INSTRUCTION_UNIT, Thread
from harness.toolchains import GO_NEW, GO_TOOLCHAINS

PREEMPTED_AFTER = 0.025
HUGE_DATA = "var huge [1 << 30]byte\nfunc init() { huge[len(os.Args)] = 1 }\n"
SHORT_JUMP = b"\xeb"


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


def signal_while_stepping(thread, patched, ours, numbers):
    """Returns the addresses at which signals came, and the islands among them."""
    pending, islands, pc, visits_since_new = {}, set(), 0, 0
    while visits_since_new < 400:
        earlier, pc = pc, thread.step()
        visits_since_new += pc in patched
        if earlier in patched and os.pread(thread.memory, 1, earlier) == SHORT_JUMP:
            islands.add(pc)
        if (pc in patched or any(pc in span for span in ours)) and \
                pending.setdefault(pc, list(numbers)):
            pc, visits_since_new = thread.deliver(pending[pc].pop()), 0
    return set(pending), islands


def signal_at_breakpoints(thread, patched, ours, numbers, rounds):
    """The same for an emulator, where a step takes so long that Go preempts at every prologue."""
    agent, reached = (BUILD / "libmcount.so").read_bytes(), set()
    # The agent is compiled code, which the workloads with timers interrupt.
    written = [span for span in ours if os.pread(thread.memory, 64, span.start) not in agent]
    for address in sorted({*patched, *(at for span in written for at in span[::4])}, reverse=True):
        # Any other instruction has run only if the next has.
        is_branch = os.pread(thread.memory, 4, address)[3] & 0x1c == 0x14
        for number in numbers * (is_branch or address + 4 in reached):
            if not thread.run_to(address, rounds):
                break
            time.sleep(PREEMPTED_AFTER * (number == signal.SIGURG))
            thread.deliver(number)
            reached.add(address)
    return reached, set()


@pytest.mark.parametrize("toolchain, is_far", [
    *((toolchain, False) for toolchain in GO_TOOLCHAINS),
    pytest.param(GO_NEW, True, marks=pytest.mark.aarch64)], ids=str)
def test_a_signal_on_any_written_byte_is_harmless(tracer, toolchain, is_far):
    program = toolchain.program("stepped")
    if is_far:
        program = toolchain.build((PROGRAMS / "go/stepped.go").read_text() + HUGE_DATA)
    with tracer.start("record", "--ring", "64K", program) as running:
        pid, tid, rounds = map(int, running.read_line().split())
        patched, ours = written_code(pid, program)
        thread = Thread(pid, tid)
        # libgo never preempts by signal, and crashes by itself on a SIGURG that it did not send.
        numbers = [signal.SIGPROF, *([signal.SIGURG] if toolchain.kind == "gc" else [])]
        reached, islands = (signal_at_breakpoints(thread, patched, ours, numbers, rounds) if IS_ARM
                            else signal_while_stepping(thread, patched, ours, numbers))
        thread.release()
        assert running.finish().checked().stdout == "true\n"

    assert len(patched & reached) >= 12 and len(reached) > 80
    assert islands or IS_ARM or toolchain.name == "go1.19", \
        "the program no longer tests the hard case"
    calls = tracer.dump("-F", "main.round", "-D", "1").calls
    assert {call.exit for call in calls} == {"return"}
