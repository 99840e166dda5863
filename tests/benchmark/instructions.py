"""Rows that count instructions, since a machine that is emulated cannot be timed."""
import collections
import functools
import itertools
import json
import statistics
import sys
import time
from pathlib import Path
from typing import Sequence

from benchmark.bench import OWN_PROGRAMS, Bench
from benchmark.table import Figure, Rows, Target
from harness.arm64 import run_on_arm64
from harness.paths import TESTS, TRACER
from harness.process import Word, start
from harness.stepping import Thread
from harness.toolchains import GCC, GCCGO, GO_NEW, Toolchain

rows = Rows()
NEAR_X86 = Target(1.2, of_ratio=True)
ROUNDS = 12
SECONDS_TO_SETTLE = 0.3


def length_of_loop(command: Sequence[Word]) -> int:
    """Go cannot preempt that loop but by a signal."""
    with start(command, env={"GODEBUG": "asyncpreemptoff=1"}) as running:
        pid = int(running.read_line())
        time.sleep(SECONDS_TO_SETTLE)
        thread = Thread(pid, pid)
        visits: dict[int, list[int]] = collections.defaultdict(list)
        for step in itertools.count():
            steps = visits[thread.step()]
            steps.append(step)
            if len(steps) == ROUNDS:
                break
        thread.release()
    # Some instructions run at both the entry and the return.
    return max(statistics.mode(b - a for a, b in zip(steps, steps[1:]))
               for steps in visits.values() if len(steps) >= ROUNDS // 3)


def added_instructions(folder: Path) -> dict[str, int]:
    def added(toolchain: Toolchain) -> int:
        program = toolchain.build(OWN_PROGRAMS / f"ticking{toolchain.suffix}", pg=False)
        return length_of_loop([TRACER, "record", "-d", folder / "ticks", "--ring", "64K", "-P",
                               toolchain.function("tick"), program]) - length_of_loop([program])

    return {toolchain.name: added(toolchain) for toolchain in (GO_NEW, GCCGO, GCC)}


@functools.cache
def on_both_machines(bench: Bench) -> list[dict[str, int]]:
    command = [f"PYTHONPATH={TESTS}", sys.executable, "-m", __name__]
    return [json.loads(run_on_arm64(command, bench.folder).checked().stdout),
            added_instructions(bench.folder)]


def beside_x86(bench: Bench, toolchain: Toolchain) -> Figure:
    arm, x86 = (counts[toolchain.name] for counts in on_both_machines(bench))
    return Figure(arm, "x86-64", x86)


@rows.add("ins", NEAR_X86)
def aarch64_gc(bench: Bench) -> Figure:
    """instructions that tracing adds to a plain call on aarch64, built by go build"""
    return beside_x86(bench, GO_NEW)


@rows.add("ins", NEAR_X86)
def aarch64_gccgo(bench: Bench) -> Figure:
    """the same, built by gccgo"""
    return beside_x86(bench, GCCGO)


@rows.add("ins", NEAR_X86)
def aarch64_c(bench: Bench) -> Figure:
    """the same, built by gcc"""
    return beside_x86(bench, GCC)


if __name__ == "__main__":
    print(json.dumps(added_instructions(Path("/tmp"))))
