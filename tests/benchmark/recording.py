"""Rows for what recording costs: time, disk and memory."""
import re
import time
from pathlib import Path

from benchmark.bench import OWN_PROGRAMS, Bench, fib_calls, fib_program, workload
from benchmark.table import Figure, Rows, Target
from harness.paths import TRACER, WORKLOADS
from harness.process import Word, start
from harness.real_programs import GOFMT, HUGO, caddy, goldmark, patched_share
from harness.toolchains import GCC, GCCGO, GO_NEW

rows = Rows()
A_QUARTER = Target(1 / 4, of_ratio=True)


@rows.add("ns", A_QUARTER)
def call_gccgo(bench: Bench) -> Figure:
    """added cost per call, fib built by gccgo -pg"""
    return Figure(bench.fib_cost(GCCGO), "uftrace", bench.uftrace_fib_cost(GCCGO))


@rows.add("ns", A_QUARTER)
def call_gc(bench: Bench) -> Figure:
    """added cost per call, fib built by go build; uftrace has the gccgo build"""
    return Figure(bench.fib_cost(GO_NEW), "uftrace", bench.uftrace_fib_cost(GCCGO))


@rows.add("ns", A_QUARTER)
def call_c(bench: Bench) -> Figure:
    """added cost per call, fib built by gcc -pg"""
    return Figure(bench.fib_cost(GCC), "uftrace", bench.uftrace_fib_cost(GCC))


@rows.add("ns", A_QUARTER)
def call_values(bench: Bench) -> Figure:
    """added cost per call with -a, fib built by gccgo -pg"""
    return Figure(bench.fib_cost(GCCGO, "-a"), "uftrace", bench.uftrace_fib_cost(GCCGO, "-a"))


@rows.add("ns", A_QUARTER)
def call_values_gc(bench: Bench) -> Figure:
    """added cost per call with -a, fib built by go build"""
    return Figure(bench.fib_cost(GO_NEW, "-a"), "uftrace", bench.uftrace_fib_cost(GCCGO, "-a"))


@rows.add("ns", Target(0.1))
def call_unselected(bench: Bench) -> Figure:
    """added cost per call of a function that is not selected; the target is the noise"""
    n = bench.size(40, 20)
    command: list[Word] = [fib_program(GO_NEW), n]
    return Figure((bench.record("-U", "main.fib", *command) - bench.seconds(*command)) * 1e9
                  / fib_calls(n))


@rows.add("ms", Target(1 / 3, of_ratio=True))
def two_threads(bench: Bench) -> Figure:
    """whole run of two busy goroutines, 8.7 million calls"""
    n = bench.size(31, 18)
    command: list[Word] = [workload(GCCGO, "parallel"), 2, n]
    ours = bench.record(*command)
    bench.expect_calls("main.fib", 2 * fib_calls(n))
    return Figure(ours * 1e3, "uftrace", bench.uftrace_record(*command) * 1e3)


def ping_pong_command(bench: Bench) -> list[Word]:
    return [GO_NEW.build(OWN_PROGRAMS / "rally.go"), bench.size(1_000_000, 2000)]


@rows.add("ms", Target(1.5, of_ratio=True))
def events(bench: Bench) -> Figure:
    """a million channel round trips, with goroutine events and with --no-event"""
    command = ping_pong_command(bench)
    return Figure(bench.record(*command) * 1e3, "--no-event",
                  bench.record("--no-event", *command) * 1e3)


@rows.add("ms")
def events_go_trace(bench: Bench) -> Figure:
    """the same round trips, calls and events, beside runtime/trace's events alone"""
    command = ping_pong_command(bench)
    return Figure(bench.record(*command) * 1e3, "runtime/trace",
                  bench.seconds(*command, "go.trace") * 1e3)


def added_at_start(bench: Bench, options: list[Word], *command: Word) -> float:
    return (bench.record(*options, *command) - bench.seconds(*command)) * 1e3


@rows.add("ms", Target(30))
def start_gccgo(bench: Bench) -> Figure:
    """time added to a program of four calls, built by gccgo -pg"""
    program = workload(GCCGO, "abc")
    return Figure(added_at_start(bench, [], program), "uftrace",
                  (bench.uftrace_record(program) - bench.seconds(program)) * 1e3)


@rows.add("ms", Target(30))
def start_gc(bench: Bench) -> Figure:
    """time added to a program of four calls, built by go build"""
    return Figure(added_at_start(bench, [], GO_NEW.build(WORKLOADS / "abc.go")))


@rows.add("ms", Target(500))
def start_hugo(bench: Bench) -> Figure:
    """time added to `hugo version`, a 50 MB binary"""
    return Figure(added_at_start(bench, [], HUGO, "version"))


@rows.add("ms", Target(2000))
def start_hugo_all(bench: Bench) -> Figure:
    """time added to `hugo version` with -P ."""
    return Figure(added_at_start(bench, ["-P", "."], HUGO, "version"))


@rows.add("%", Target(99, is_least=True))
def patched(bench: Bench) -> Figure:
    """Go functions outside the runtime that are patched: the least of gofmt, hugo and caddy"""
    def least(with_assembly: bool) -> float:
        return 100 * min(patched_share(bench.tracer, program, with_assembly)
                         for program in (GOFMT, HUGO, caddy()))
    return Figure(least(False), "with assembly", least(True))


@rows.add("B", Target(4))
def disk_fib(bench: Bench) -> Figure:
    """trace size per call, fib"""
    bench.fib_cost(GCCGO)
    bench.uftrace_fib_cost(GCCGO)
    return Figure(bench.bytes_in(f"fib-{GCCGO}") / bench.fib_calls, "uftrace",
                  bench.bytes_in(f"uftrace-fib-{GCCGO}") / bench.fib_calls)


@rows.add("B", Target(8))
def disk_goldmark(bench: Bench) -> Figure:
    """trace size per call, goldmark built by gccgo -pg"""
    bench.tracer.output("record", goldmark(), bench.size(300, 4))
    return Figure(bench.bytes_in("tracer.data") / sum(bench.tracer.call_counts().values()))


@rows.add("MB", Target(200))
def memory_record(bench: Bench) -> Figure:
    """peak memory of recording 103 million calls"""
    return Figure(bench.record_large_trace().megabytes)


def memory_with_parked(bench: Bench, goroutines: int, *launcher: Word) -> int:
    """Bytes in use by the program and its launcher together, shared pages counted once."""
    def proportional_size(pid: int) -> int:
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        return int(re.findall(r"^Pss: *(\d+) kB", rollup, re.M)[0]) * 1024

    program = GO_NEW.build(OWN_PROGRAMS / "crowd.go")
    with start([*launcher, program, "park", goroutines], bench.folder) as running:
        pids = {running.pid, int(running.read_line())}
        time.sleep(bench.size(1, 0))  # for the recorder to catch up
        used = sum(map(proportional_size, pids))
        running.finish().checked()
    return used


@rows.add("B", Target(1000))
def memory_parked(bench: Bench) -> Figure:
    """memory that tracing adds for each further parked goroutine"""
    count = bench.size(100_000, 1000)

    def growth(*launcher: Word) -> int:
        return (memory_with_parked(bench, 2 * count, *launcher)
                - memory_with_parked(bench, count, *launcher))
    return Figure((growth(TRACER, "record") - growth()) / count)
