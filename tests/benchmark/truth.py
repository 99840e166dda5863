"""Rows for how true the corrected times are, beside perf on the untraced program."""
import collections
import functools
import json
import os
import re
import statistics
from pathlib import Path
from typing import Callable

from benchmark.bench import CAPS, TO_NULL, Bench
from benchmark.table import Figure, Rows, Target
from harness.paths import TRACER
from harness.process import Word, busy_loops, run
from harness.real_programs import goldmark
from harness.toolchains import GO_NEW

rows = Rows()
PERF_PERIOD = 500_000
PHASES = ("main.manySmall", "main.oneBig")
Seconds = dict[str, float]


def perf_stacks(bench: Bench, unwinder: str, *command: Word) -> list[list[str]]:
    """The symbols of each sample of an untraced run, innermost first."""
    bench.once(["perf", "record", "-q", "-e", "cpu-clock", "-c", PERF_PERIOD, "--call-graph",
                unwinder, "-o", "perf.data", "--", *command])
    script = run(["perf", "script", "-i", "perf.data", "-F", "ip,sym", "--no-inline",
                  "--no-demangle"], bench.folder,
                 caps=CAPS).checked().stdout
    return [re.findall(r"^\s*\w+ (.*)$", sample, re.M) for sample in script.split("\n\n")]


def reported(bench: Bench, field: str, *options: str) -> Seconds:
    lines = bench.tracer.output("report", "--json", *options).splitlines()
    return {row["name"]: row[field] / 1e9 for row in map(json.loads, lines)}


def median_of_runs(bench: Bench, once: Callable[[], float]) -> float:
    return statistics.median(once() for _ in range(bench.size(5, 1)))


def phase_share(bench: Bench, kind: str, *options: str) -> Figure:
    command: list[Word] = [GO_NEW.program("hotspots"), kind, bench.size(100, 10)]

    def true_share() -> float:
        small, big = (sum(phase in stack for stack in stacks) for phase in PHASES)
        return 100 * small / (small + big)

    def our_share() -> float:
        bench.once([TRACER, "record", *options, *command])
        small, big = map(reported(bench, "running").__getitem__, PHASES)
        return 100 * small / (small + big)

    # A leaf without a frame hides its caller, so the tiny functions stand for their phase.
    stacks = [[PHASES[0]] if {"main.tiny", "main.describe", "main.descend"} & {*stack} else stack
              for _ in range(3) for stack in perf_stacks(bench, "fp", *command)]
    ours, theirs = median_of_runs(bench, our_share), true_share()
    return Figure(abs(ours - theirs), text=f"tiny calls {ours:.0f}%, by perf {theirs:.0f}%")


@rows.add("points", Target(10))
def share_plain(bench: Bench) -> Figure:
    """error in the share of a phase of tiny calls, beside one long loop"""
    return phase_share(bench, "plain")


@rows.add("points", Target(10))
def share_values(bench: Bench) -> Figure:
    """the same with -a, and a string, a pointer and an error in each call"""
    return phase_share(bench, "values", "-a")


@rows.add("points", Target(10))
def share_deep(bench: Bench) -> Figure:
    """the same with calls 50 deep"""
    return phase_share(bench, "deep")


@rows.add("points")
def share_calibrated(bench: Bench) -> Figure:
    """share-plain without samples"""
    return phase_share(bench, "plain", "--no-samples")


def self_times(bench: Bench, unwinder: str, untraced: list[Word]) -> tuple[Seconds, Seconds]:
    """The last trace's; and perf's, each sample going to the innermost function that it has."""
    ours = reported(bench, "self_running", "--demangle", "no")
    runs = bench.size(3, 1)
    theirs: Seconds = collections.defaultdict(float)
    for _ in range(runs):
        for stack in perf_stacks(bench, unwinder, *untraced):
            if symbol := next((symbol for symbol in stack if symbol in ours), None):
                theirs[symbol] += PERF_PERIOD / 1e9 / runs
    return ours, theirs


@functools.cache
def gofmt_times(bench: Bench) -> tuple[Seconds, Seconds]:
    root = Path(GO_NEW.go("env", "GOROOT", cwd=bench.folder).checked().stdout.strip())
    files = sorted((root / "src/cmd/compile/internal/ssa").glob("rewrite*.go"),
                   key=os.path.getsize)
    command: list[Word] = [GO_NEW.build(root / "src/cmd/gofmt", name="gofmt"),
                           *(files[:1] if bench.small else files[-8:])]
    bench.once([TRACER, "record", "-P", ".", *command])
    return self_times(bench, "fp", command)


@functools.cache
def goldmark_times(bench: Bench) -> tuple[Seconds, Seconds]:
    documents = bench.size(3000, 40)
    bench.once([TRACER, "record", goldmark(), documents])
    return self_times(bench, "dwarf,4096", [goldmark(pg=False), documents])


def top_ten(ours: Seconds, theirs: Seconds) -> Figure:
    mine, true = ({*sorted(times, key=times.__getitem__)[-10:]} for times in (ours, theirs))
    common = mine & true
    return Figure(len(common), text=f"{len(common)} of perf's top 10")


def total(ours: Seconds, theirs: Seconds) -> Figure:
    mine, true = sum(ours.values()), sum(theirs.values())
    return Figure(100 * abs(mine / true - 1), text=f"{mine:.2f} s, by perf {true:.2f} s")


@rows.add("of 10", Target(8, is_least=True))
def top_gofmt(bench: Bench) -> Figure:
    """functions that lead by self running time, gofmt -P . on the compiler's largest files"""
    return top_ten(*gofmt_times(bench))


@rows.add("%", Target(20))
def total_gofmt(bench: Bench) -> Figure:
    """error in the running time of all its calls"""
    return total(*gofmt_times(bench))


@rows.add("of 10", Target(8, is_least=True))
def top_goldmark(bench: Bench) -> Figure:
    """the same for goldmark built by gccgo -pg; perf has a build without"""
    return top_ten(*goldmark_times(bench))


@rows.add("%", Target(20))
def total_goldmark(bench: Bench) -> Figure:
    """error in the running time of all its calls"""
    return total(*goldmark_times(bench))


@rows.add("%", Target(10))
def starved(bench: Bench) -> Figure:
    """error in running time beside the program's CPU time, with three busy loops on its core"""
    with busy_loops(3) as core:
        bench.tracer.output("record", "--force", "taskset", "-c", core, GO_NEW.program("starved"),
                            bench.size(1000, 50))
    times = re.findall(r"cpu time *: ([\d.]+) / ([\d.]+)", bench.tracer.output("info"))[0]
    ours, true = reported(bench, "running")["main.main"], sum(map(float, times))
    return Figure(100 * abs(ours / true - 1), text=f"{ours:.2f} s, CPU time {true:.2f} s")


@rows.add("ms", Target(1.03, of_ratio=True))
def sampling(bench: Bench) -> Figure:
    """a program that computes, traced; beside the same without samples or the kernel's events"""
    command: list[Word] = [GO_NEW.program("starved"), bench.size(2000, 50)]
    runs = [[bench.once([*TO_NULL, TRACER, "record", *options, *command])
             for options in ((), ("--no-samples", "--no-event"))] for _ in range(bench.size(9, 1))]
    ours, theirs = (1000 * statistics.median(seconds) for seconds in zip(*runs))
    return Figure(ours, "without", theirs)
