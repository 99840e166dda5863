"""Rows for the commands that read a trace."""
import functools
import json
import os

from benchmark.bench import OWN_PROGRAMS, Bench, Usage
from benchmark.table import Figure, Rows, Target
from benchmark.terminal import Terminal
from harness.paths import TRACER, WORKLOADS
from harness.process import Word
from harness.toolchains import GCCGO, GO_NEW

rows = Rows()
A_TENTH = Target(1 / 10, of_ratio=True)
SCREEN_LINES = 50
AGGREGATES = (("report",), ("dump", "--flame-graph"), ("dump", "--graphviz"), ("dump", "--pprof"))
GOROUTINE_VIEWS = ("goroutines", "report")
END_KEY = "\x1bOF"
TUI_KEYS = ("j", "k", "R", "T", "L", END_KEY, "G")


def beside_uftrace(bench: Bench, *words: Word) -> Figure:
    """Nanoseconds per call, each tool reading its own trace of the same run of fib."""
    bench.fib_cost(GCCGO)
    bench.uftrace_fib_cost(GCCGO)
    ours = bench.seconds(TRACER, *words, "-d", f"fib-{GCCGO}")
    theirs = bench.seconds("uftrace", *words, "-d", f"uftrace-fib-{GCCGO}")
    return Figure(ours * 1e9 / bench.fib_calls, "uftrace", theirs * 1e9 / bench.fib_calls)


@rows.add("ns", A_TENTH)
def report(bench: Bench) -> Figure:
    """report, per call"""
    return beside_uftrace(bench, "report")


@rows.add("ns", A_TENTH)
def replay(bench: Bench) -> Figure:
    """replay to /dev/null, per call"""
    return beside_uftrace(bench, "replay")


@rows.add("ns", Target(1 / 5, of_ratio=True))
def chrome(bench: Bench) -> Figure:
    """dump --chrome to /dev/null, per call"""
    return beside_uftrace(bench, "dump", "--chrome")


def first_lines(*words: Word) -> list[Word]:
    """A command for a screenful of the large trace, which fails if there is less."""
    script = f'[ "$("$@" | head -n {SCREEN_LINES} | wc -l)" = {SCREEN_LINES} ]'
    return ["sh", "-c", script, "sh", TRACER, *words, "-d", "large"]


def first_screen(bench: Bench, *options: Word) -> Figure:
    bench.record_large_trace()
    return Figure(bench.seconds(*first_lines("replay", *options)) * 1e3)


@functools.cache
def last_worker(bench: Bench) -> dict[str, int]:
    """The call of main.worker that started last in the large trace."""
    bench.record_large_trace()
    dump = bench.tracer.output("dump", "--json", "-d", "large", "-F", "main.worker", "-D", 1)
    calls: list[dict[str, int]] = [json.loads(line) for line in dump.splitlines()
                                   if '"main.worker"' in line and '"depth"' in line]
    return max(calls, key=lambda call: call["start"])


@rows.add("ms", Target(100))
def screen_replay(bench: Bench) -> Figure:
    """first screen of replay, 103 million calls"""
    return first_screen(bench)


@rows.add("ms", Target(100))
def screen_goid(bench: Bench) -> Figure:
    """first screen of replay --goid, for the goroutine that started last"""
    return first_screen(bench, "--goid", last_worker(bench)["goid"])


@rows.add("ms", Target(100))
def screen_range(bench: Bench) -> Figure:
    """first screen of replay -r, from late in the trace"""
    call = last_worker(bench)
    late = call["start"] + (call["end"] - call["start"]) * bench.size(3, 0) // 4
    seconds, nanoseconds = divmod(late, 10**9)
    return first_screen(bench, "-r", f"{seconds}.{nanoseconds:09}~")


@functools.cache
def tui_seconds(bench: Bench) -> tuple[float, float]:
    bench.record_large_trace()
    with Terminal([TRACER, "tui", "-d", "large"], bench.folder) as terminal:
        return terminal.seconds_until("main."), max(map(terminal.seconds_to_answer, TUI_KEYS))


@rows.add("ms", Target(1000))
def tui_screen(bench: Bench) -> Figure:
    """first screen of tui, 103 million calls"""
    return Figure(tui_seconds(bench)[0] * 1e3)


@rows.add("ms", Target(100))
def tui_key(bench: Bench) -> Figure:
    """slowest answer of tui to a key"""
    return Figure(tui_seconds(bench)[1] * 1e3)


@functools.cache
def large_usage(bench: Bench, words: tuple[str, ...]) -> Usage:
    bench.record_large_trace()
    return bench.usage(TRACER, *words, "-d", "large")


@rows.add("MB", Target(200))
def memory_report(bench: Bench) -> Figure:
    """peak memory of report, 103 million calls"""
    return Figure(large_usage(bench, ("report",)).megabytes)


@rows.add("MB", Target(300))
def memory_exports(bench: Bench) -> Figure:
    """greatest peak memory of report, --flame-graph, --graphviz and --pprof"""
    return Figure(max(large_usage(bench, words).megabytes for words in AGGREGATES))


@rows.add("MB", Target(300))
def memory_questions(bench: Bench) -> Figure:
    """greatest peak memory of replay --tree and --diff, graph --tree and --top, report --errors"""
    bench.record_large_trace()
    for trace, more in (("valued", 0), ("other", 1)):
        bench.tracer.output("record", "-a", "-d", trace, GO_NEW.build(WORKLOADS / "parallel.go"),
                            9 - more, bench.size(33, 18) + more)
    return Figure(max(bench.usage(TRACER, *words.split()).megabytes for words in (
        "replay --tree -d large", "graph --tree -d large", "graph --top 40 -d large",
        "report --errors -d valued", "replay -d valued --diff other")))


@rows.add("cores", Target(0.8, of_ratio=True, is_least=True))
def cores_exports(bench: Bench) -> Figure:
    """least CPU time per wall time of those four, beside the cores that nine goroutines can use"""
    return Figure(min(large_usage(bench, words).cores for words in AGGREGATES), "usable",
                  min(len(os.sched_getaffinity(0)), 9))


@functools.cache
def crowd_usage(bench: Bench) -> list[Usage]:
    bench.tracer.output("record", "-d", "crowd", GO_NEW.build(OWN_PROGRAMS / "crowd.go"), "pass",
                        bench.size(1_000_000, 1000))
    return [bench.usage(TRACER, view, "-d", "crowd") for view in GOROUTINE_VIEWS]


@rows.add("s", Target(5))
def million_time(bench: Bench) -> Figure:
    """the slower of goroutines and report, a million goroutines"""
    return Figure(max(usage.seconds for usage in crowd_usage(bench)))


@rows.add("MB", Target(500))
def million_memory(bench: Bench) -> Figure:
    """the larger of goroutines and report, a million goroutines"""
    return Figure(max(usage.megabytes for usage in crowd_usage(bench)))
