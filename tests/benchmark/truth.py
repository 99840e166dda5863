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
from harness.process import Word, busy_loops, run, start
from harness.real_programs import goldmark, goldmark_by_gc
from harness.toolchains import GO_NEW

rows = Rows()
PERF_PERIOD = 500_000
PERF_TRIES = 8
PHASES = ("main.manySmall", "main.oneBig")
Seconds = dict[str, float]


def perf_stacks(bench: Bench, unwinder: str, *command: Word) -> list[list[str]]:
    """The symbols of each sample of an untraced run, innermost first.

    In some runs perf's DWARF unwinder finds no caller of anything in libgo; those are repeated.
    """
    for _ in range(PERF_TRIES):
        bench.once(["perf", "record", "-q", "-e", "cpu-clock", "-c", PERF_PERIOD, "--call-graph",
                    unwinder, "-o", "perf.data", "--", *command])
        script = run(["perf", "script", "-i", "perf.data", "-F", "ip,sym", "--no-inline",
                      "--no-demangle"], bench.folder, caps=CAPS).checked().stdout
        stacks = [re.findall(r"^\s*\w+ (.*)$", sample, re.M) for sample in script.split("\n\n")]
        allocating = [stack for stack in stacks if stack[:1] == ["runtime.mallocgc"]]
        whole = [stack for stack in allocating if "runtime.kickoff" in stack]
        if unwinder == "fp" or len(whole) > 0.8 * len(allocating):
            return stacks
    raise AssertionError(f"perf could not unwind {command} in {PERF_TRIES} runs")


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


def self_times(bench: Bench, traced: list[Word], unwinder: str,
               untraced: list[Word]) -> list[tuple[Seconds, Seconds]]:
    """Ours and perf's, in turns. Its samples go to the innermost function that the trace has."""
    pairs = []
    for _ in range(bench.size(5, 1)):
        bench.once(traced)
        ours = reported(bench, "self_running", "--demangle", "no")
        theirs: Seconds = collections.defaultdict(float)
        for stack in perf_stacks(bench, unwinder, *untraced):
            if symbol := next((symbol for symbol in stack if symbol in ours), None):
                theirs[symbol] += PERF_PERIOD / 1e9
        pairs.append((ours, theirs))
    return pairs


def gofmt_command(bench: Bench) -> list[Word]:
    root = Path(GO_NEW.go("env", "GOROOT", cwd=bench.folder).checked().stdout.strip())
    files = sorted((root / "src/cmd/compile/internal/ssa").glob("rewrite*.go"),
                   key=os.path.getsize)
    return [GO_NEW.build(root / "src/cmd/gofmt", name="gofmt"),
            *(files[:1] if bench.small else files[-8:])]


@functools.cache
def gofmt_times(bench: Bench) -> list[tuple[Seconds, Seconds]]:
    command = gofmt_command(bench)
    return self_times(bench, [TRACER, "record", "-P", ".", *command], "fp", command)


@functools.cache
def goldmark_times(bench: Bench) -> list[tuple[Seconds, Seconds]]:
    command: list[Word] = [goldmark_by_gc(GO_NEW, bench.folder), bench.size(6000, 40)]
    return self_times(bench, [TRACER, "record", "-P", ".", *command], "fp", command)


@functools.cache
def gccgo_times(bench: Bench) -> list[tuple[Seconds, Seconds]]:
    """With few collections: perf cannot tell for which function gccgo's collector is working."""
    seldom, documents = ["env", "GOGC=1000"], bench.size(3000, 400)
    return self_times(bench, [*seldom, TRACER, "record", goldmark(), documents], "dwarf,16384",
                      [*seldom, goldmark(pg=False), documents])


def leaders(times: Seconds) -> set[str]:
    return {*sorted(times, key=times.__getitem__)[-10:]}


def top_ten(pairs: list[tuple[Seconds, Seconds]]) -> Figure:
    """The median of our runs, each against all of perf's together."""
    true = leaders({name: sum(theirs.get(name, 0) for _, theirs in pairs) for name in pairs[0][0]})
    common = statistics.median(len(leaders(ours) & true) for ours, _ in pairs)
    return Figure(common, text=f"{common} of perf's top 10")


def total(pairs: list[tuple[Seconds, Seconds]]) -> Figure:
    mine, true = (statistics.median(sum(times.values()) for times in side) for side in zip(*pairs))
    return Figure(100 * abs(mine / true - 1), text=f"{mine:.2f} s, by perf {true:.2f} s")


@rows.add("of 10", Target(8, is_least=True))
def top_gofmt(bench: Bench) -> Figure:
    """functions that lead by self running time, gofmt -P . on the compiler's largest files"""
    return top_ten(gofmt_times(bench))


@rows.add("%", Target(20))
def total_gofmt(bench: Bench) -> Figure:
    """error in the running time of all its calls"""
    return total(gofmt_times(bench))


@rows.add("of 10", Target(8, is_least=True))
def top_goldmark(bench: Bench) -> Figure:
    """the same for goldmark, on four goroutines"""
    return top_ten(goldmark_times(bench))


@rows.add("%", Target(20))
def total_goldmark(bench: Bench) -> Figure:
    """error in the running time of all its calls"""
    return total(goldmark_times(bench))


@rows.add("of 10", Target(8, is_least=True))
def top_gccgo(bench: Bench) -> Figure:
    """the same for goldmark built by gccgo -pg, with GOGC=1000; perf has a build without -pg"""
    return top_ten(gccgo_times(bench))


@rows.add("%", Target(20))
def total_gccgo(bench: Bench) -> Figure:
    """error in the running time of all its calls"""
    return total(gccgo_times(bench))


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
    ours, theirs = (1000 * min(seconds) for seconds in zip(*runs))
    return Figure(ours, "without", theirs)


@rows.add("ms", Target(100))
def goroutines_pause(bench: Bench) -> Figure:
    """pause of goroutines -p, 100,000 goroutines; beside Go's own traceback of them all"""
    count = bench.size(100_000, 3000)
    with start([GO_NEW.program("standing"), count, 1], bench.folder, caps=CAPS) as program:
        assert program.read_line() == "ready"
        shown = [bench.tracer.output("goroutines", "-p", program.pid) for _ in range(5)]
        program.write_line("time")
        theirs = float(program.read_line())
    assert re.search(rf"^{count} goroutines in main.receive", shown[-1], re.M)
    return Figure(max(float(re.findall(r"stood still for (\S+) ms", text)[0]) for text in shown),
                  "runtime.Stack", theirs)
