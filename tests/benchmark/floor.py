"""Rows that hold recording to the floor: two readings of the counter and two stores a call."""
import dataclasses
import functools
import json
import os
import statistics

from benchmark.bench import OWN_PROGRAMS, Bench, children_seconds, fib_calls, fib_program, workload
from benchmark.table import Figure, Rows, Target
from benchmark.truth import gofmt_command
from harness.paths import BUILD, TRACER
from harness.process import Word, run
from harness.toolchains import GCC, GCCGO, GO_NEW, Toolchain

rows = Rows()
NEAR_THE_FLOOR = Target(1.15, of_ratio=True)
ROUNDS = 7
Command = list[Word]


@dataclasses.dataclass(frozen=True)
class Times:
    wall: float
    cpu: float

    def beyond(self, other: "Times", calls: int) -> "Times":
        """In nanoseconds a call."""
        return Times((self.wall - other.wall) * 1e9 / calls, (self.cpu - other.cpu) * 1e9 / calls)


def in_turns(bench: Bench, *commands: Command) -> list[Times]:
    """The median of each. They take turns, since the machine's speed drifts."""
    def once(command: Command) -> Times:
        if TRACER in command:
            bench.fresh("tracer.data")
        before = children_seconds()
        return Times(bench.once(command), children_seconds() - before)

    rounds = [[once(command) for command in commands] for _ in range(bench.size(ROUNDS, 1))]
    return [Times(statistics.median(each.wall for each in runs),
                  statistics.median(each.cpu for each in runs)) for runs in zip(*rounds)]


def floor_commands(mode: str, n: int) -> list[Command]:
    program = GCC.build(OWN_PROGRAMS / "floor.c", "-O2", pg=False)
    return [[program, mode, n], [program, "plain", n]]


@functools.cache
def fib_and_floor(bench: Bench, toolchain: Toolchain, *options: str,
                  floor: str = "store") -> tuple[Times, Times]:
    n = bench.size(35, 20)
    traced, bare, stamped, plain = in_turns(
        bench, [TRACER, "record", *options, fib_program(toolchain), n],
        [fib_program(toolchain, pg=False), n], *floor_commands(floor, n))
    if "--ring" not in options:
        bench.expect_calls(toolchain.function("fib"), fib_calls(n))
    return traced.beyond(bare, fib_calls(n)), stamped.beyond(plain, fib_calls(n))


def wall_beside_floor(bench: Bench, toolchain: Toolchain, *options: str) -> Figure:
    ours, floor = fib_and_floor(bench, toolchain, *options)
    return Figure(ours.wall, "floor", floor.wall)


@rows.add("ns", NEAR_THE_FLOOR)
def call_floor(bench: Bench) -> Figure:
    """wall time added to a call of fib, built by go build"""
    return wall_beside_floor(bench, GO_NEW)


@rows.add("ns", NEAR_THE_FLOOR)
def floor_gccgo(bench: Bench) -> Figure:
    """the same, built by gccgo -pg"""
    return wall_beside_floor(bench, GCCGO)


@rows.add("ns", NEAR_THE_FLOOR)
def floor_c(bench: Bench) -> Figure:
    """the same, built by gcc -pg"""
    return wall_beside_floor(bench, GCC)


@rows.add("ns", Target(1.6, of_ratio=True))
def floor_cpu(bench: Bench) -> Figure:
    """CPU time added to a call of go build's fib, in the program and the recorder"""
    ours, floor = fib_and_floor(bench, GO_NEW)
    return Figure(ours.cpu, "floor", floor.cpu)


@rows.add("ns", Target(1.6, of_ratio=True))
def floor_values(bench: Bench) -> Figure:
    """wall time added to it with -a"""
    return wall_beside_floor(bench, GO_NEW, "-a")


@rows.add("ns", Target(1.7, of_ratio=True))
def floor_threads(bench: Bench) -> Figure:
    """wall time added to a thread's call, with two busy goroutines on two cores"""
    n = bench.size(35, 18)
    two_cores: Command = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]
    command: Command = [workload(GO_NEW, "parallel"), 2, n]
    traced, bare, stamped, plain = in_turns(bench, [*two_cores, TRACER, "record", *command],
                                            [*two_cores, *command], *floor_commands("store", n))
    bench.expect_calls("main.fib", 2 * fib_calls(n))
    return Figure(traced.beyond(bare, fib_calls(n)).wall, "floor",
                  stamped.beyond(plain, fib_calls(n)).wall)


@rows.add("ns", Target(20))
def call_string(bench: Bench) -> Figure:
    """what a 32-byte string argument adds to a traced call"""
    calls = bench.size(20_000_000, 10_000)
    command: Command = [GO_NEW.build(OWN_PROGRAMS / "strings.go"), calls]
    with_values, without = in_turns(bench, [TRACER, "record", "-a", *command],
                                    [TRACER, "record", *command])
    return Figure(with_values.beyond(without, calls).wall)


@rows.add("ns", Target(10))
def allocation(bench: Bench) -> Figure:
    """what --allocs adds to an allocation"""
    count = bench.size(40_000_000, 10_000)
    command: Command = [GO_NEW.build(OWN_PROGRAMS / "garbage.go"), count]
    without, counting = in_turns(bench, [TRACER, "record", *command],
                                 [TRACER, "record", "--allocs", *command])
    report = map(json.loads, bench.tracer.output("report", "--json").splitlines())
    assert max(row["self_objects"] for row in report) >= count, "allocations are missing"
    return Figure(counting.beyond(without, count).wall)


@rows.add("ns", Target(1.3, of_ratio=True))
def call_ring(bench: Bench) -> Figure:
    """added cost per call with --ring 64M, beside two TSC reads"""
    ours, reads = fib_and_floor(bench, GO_NEW, "--ring", "64M", floor="read")
    return Figure(ours.wall, "two reads", reads.wall)


@rows.add("ns", Target(8))
def call_untimed(bench: Bench) -> Figure:
    """added cost per call with --clock none"""
    return Figure(fib_and_floor(bench, GO_NEW, "--clock", "none")[0].wall)


@rows.add("ns", Target(3))
def call_outside(bench: Bench) -> Figure:
    """added cost per call in the requests that --sample passes over; 1 in 100,000 is chosen"""
    requests, rounds = bench.size(20_000, 10), 5000
    command: Command = [GO_NEW.program("requests", "-gcflags=-l"), requests, 1, rounds]
    traced, bare = in_turns(
        bench, [TRACER, "record", "-F", "main.handle", "--sample", "1/100000", *command], command)
    assert f" of {requests} calls" in bench.tracer.output("info"), "the requests were not seen"
    return Figure(traced.beyond(bare, requests * rounds).wall)


@functools.cache
def gofmt_times(bench: Bench) -> list[Times]:
    """Traced, untraced, and untraced with the floor's cost for each call."""
    command, one_thread, n = gofmt_command(bench), ["env", "GOMAXPROCS=1"], bench.size(35, 20)
    traced, bare, stamped, plain = in_turns(
        bench, [*one_thread, TRACER, "record", "-P", ".", *command], [*one_thread, *command],
        *floor_commands("store", n))
    least = (stamped.wall - plain.wall) * sum(bench.tracer.call_counts().values()) / fib_calls(n)
    return [traced, bare, Times(bare.wall + least, bare.cpu + least)]


@rows.add("s", Target(2, of_ratio=True))
def gofmt_wall(bench: Bench) -> Figure:
    """gofmt -P . on the compiler's largest files, with GOMAXPROCS=1"""
    traced, bare, _ = gofmt_times(bench)
    return Figure(traced.wall, "untraced", bare.wall)


@rows.add("s", Target(2.4, of_ratio=True))
def gofmt_cpu(bench: Bench) -> Figure:
    """its CPU time, with the recorder's"""
    traced, bare, _ = gofmt_times(bench)
    return Figure(traced.cpu, "untraced", bare.cpu)


@rows.add("s")
def gofmt_floor(bench: Bench) -> Figure:
    """its wall time, beside the untraced time plus the floor for each call"""
    traced, _, least = gofmt_times(bench)
    return Figure(traced.wall, "floor", least.wall)


@functools.cache
def recorder_times(bench: Bench) -> list[list[float]]:
    """Nanoseconds a call of wall time, CPU time and the first worker's; by 1, 2 and 3 workers."""
    def once(workers: int, *mode: str) -> list[float]:
        calls, *spent = run([BUILD / "tests/feed_recorder", fib_program(GO_NEW), bench.fresh("fed"),
                             workers, bench.size(15, 1), *mode]).checked().stdout.split()
        bench.expect_calls("main.fib", int(calls), "fed")
        return [*map(float, spent)]

    rounds = [[once(1), once(2), once(3, "idle")] for _ in range(bench.size(5, 1))]
    return [[statistics.median(each) for each in zip(*runs)] for runs in zip(*rounds)]


@rows.add("ns", Target(8))
def recorder_cpu(bench: Bench) -> Figure:
    """the recorder's CPU time a call, fed 32 streams with goroutines moving between them"""
    return Figure(recorder_times(bench)[0][1])


@rows.add("M/s", Target(1.8, of_ratio=True, is_least=True))
def recorder_workers(bench: Bench) -> Figure:
    """the calls that two workers take from them, beside one"""
    one, two, _ = recorder_times(bench)
    return Figure(1e3 / two[0], "one", 1e3 / one[0])


@rows.add("ns")
def recorder_serial(bench: Bench) -> Figure:
    """CPU time a call of the first worker when two others do all they can, beside one alone"""
    one, _, helped = recorder_times(bench)
    return Figure(helped[2], "alone", one[1])
