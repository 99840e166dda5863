"""Rows for how time and memory grow when one size of the job is made ten times as large."""
import dataclasses
from pathlib import Path
from typing import Callable, Sequence

from benchmark.bench import OWN_PROGRAMS, Bench, children_seconds
from benchmark.table import Figure, Rows, Target
from harness.paths import TRACER
from harness.process import Word
from harness.toolchains import GCC, GO_NEW

rows = Rows()
STEP = 10
# Leaves room for noise, for n log n and for tables that double. A square gives 100.
NEARLY_LINEAR = Target(15)
WORTH_REPEATING = 13
MOST_RUNS = 3
TRACE = "grown"
EXPORTS = ("json", "csv", "chrome", "perfetto", "otlp", "pprof", "flame-graph", "graphviz",
           "mermaid")


@dataclasses.dataclass(frozen=True)
class Job:
    """A recording, which is whole if it has `calls` calls of `function` that pass `proof`."""
    command: Sequence[Word]
    function: str
    calls: int
    proof: Sequence[Word] = ()
    filters: Sequence[Word] = ()

    def commands(self) -> dict[str, list[Word]]:
        """By the name that a row gives them; `record` comes first."""
        readers = [["report"], ["replay"], ["graph"], ["goroutines"], ["latency", self.function],
                   ["slow", "-n1", self.function], ["html"], ["dump"],
                   *(["dump", f"--{name}"] for name in EXPORTS)]
        questions = {"tree": ["replay", "--tree"], "top": ["graph", "--top=40"],
                     "diff": ["replay", "--diff", "lesser"], "errors": ["report", "--errors"]}
        return {"record": ["record", *self.filters, *self.command],
                **{name: [*words, *self.filters] for name, words in questions.items()
                   if name != "errors" or "--errors" in self.command},
                **{words[-1 if words[0] == "dump" else 0].lstrip("-"): [*words, *self.filters]
                   for words in readers}}


@dataclasses.dataclass(frozen=True)
class Cost:
    seconds: float  # of CPU time
    megabytes: float


def cost(bench: Bench, job: Job, name: str, trace: str) -> Cost:
    if name == "record":
        bench.fresh(trace)
    before = children_seconds()
    megabytes = bench.usage(TRACER, "-d", trace, *job.commands()[name]).megabytes
    seconds = children_seconds() - before
    if name == "record":
        found = bench.tracer.call_counts("-d", trace, *job.proof).get(job.function)
        assert found == job.calls, f"the trace has {found} calls of {job.function}, not {job.calls}"
    return Cost(seconds, megabytes)


def least(costs: list[Cost]) -> Cost:
    return Cost(min(each.seconds for each in costs), min(each.megabytes for each in costs))


def factors(bench: Bench, lesser: Job, greater: Job, name: str) -> tuple[float, float]:
    """Of CPU time and of memory. Noise only adds, so a high factor is measured again."""
    before, after = [], []
    for _ in range(bench.size(MOST_RUNS, 1)):
        before += [cost(bench, lesser, name, "lesser") for _ in range(bench.size(2, 1))]
        after.append(cost(bench, greater, name, "greater"))
        time = least(after).seconds / least(before).seconds
        if time <= WORTH_REPEATING:
            break
    return time, least(after).megabytes / least(before).megabytes


def growth(bench: Bench, job_of_size: Callable[[int], Job], full: int, small: int,
           without: Sequence[str] = ()) -> Figure:
    size = bench.size(full, small)
    lesser, greater = job_of_size(size), job_of_size(STEP * size)
    found = {name: factors(bench, lesser, greater, name) for name in lesser.commands()
             if name not in without}
    time, slowest = max((time, name) for name, (time, _) in found.items())
    memory, largest = max((memory, name) for name, (_, memory) in found.items())
    return Figure(max(time, memory),
                  text=f"CPU {time:.1f} {slowest}, memory {memory:.1f} {largest}")


def go_program(name: str) -> Path:
    return GO_NEW.build(OWN_PROGRAMS / f"{name}.go")


def shape(name: str) -> Callable[[int], Job]:
    return lambda size: Job([go_program("shapes"), name, size], "main.leaf", size)


def crowd(mode: str) -> Callable[[int], Job]:
    return lambda size: Job([go_program("crowd"), mode, size], "main.member", size)


def spawn(kind: str, function: str = "member") -> Callable[[int], Job]:
    program = GCC.build(OWN_PROGRAMS / "spawn.c")
    return lambda size: Job([program, kind, size, size // 10], function, size)


def program_of(functions: int) -> Path:
    """Calls each of its functions once, and from each the function `leaf`."""
    names = [f"f{number}" for number in range(functions)]
    return GO_NEW.build("package main\nvar total int\nfunc leaf() { total++ }\n" +
                        "".join(f"func {name}() {{ leaf() }}\n" for name in names) +
                        f"var all = []func(){{{', '.join(names)}}}\n"
                        "func main() { for _, f := range all { f() } }\n", "-gcflags=-l")


@rows.add("x", NEARLY_LINEAR)
def grow_calls(bench: Bench) -> Figure:
    """worst growth of any command, from 400,000 calls to 4 million"""
    return growth(bench, shape("calls"), 400_000, 100)


@rows.add("x", NEARLY_LINEAR)
def grow_depth(bench: Bench) -> Figure:
    """the same, from a recursion 50,000 deep; not replay and graph, whose indents make a square"""
    return growth(bench, shape("depth"), 50_000, 10, without=("replay", "graph", "tree", "diff"))


@rows.add("x", NEARLY_LINEAR)
def grow_paths(bench: Bench) -> Figure:
    """the same, from 25,000 distinct call paths"""
    return growth(bench, shape("paths"), 25_000, 10)


@rows.add("x", NEARLY_LINEAR)
def grow_passing(bench: Bench) -> Figure:
    """the same, from 15,000 goroutines that come and go"""
    return growth(bench, crowd("pass"), 15_000, 100)


@rows.add("x", NEARLY_LINEAR)
def grow_parked(bench: Bench) -> Figure:
    """the same, from 10,000 goroutines that are parked together"""
    return growth(bench, crowd("park"), 10_000, 10)


@rows.add("x", NEARLY_LINEAR)
def grow_waits(bench: Bench) -> Figure:
    """the same, from 25,000 round trips between two goroutines"""
    return growth(bench, lambda size: Job([go_program("rally"), size], "main.serve", size),
                  25_000, 10)


@rows.add("x", NEARLY_LINEAR)
def grow_requests(bench: Bench) -> Figure:
    """the same, from 3,000 HTTP requests that fail, with client and server in the trace"""
    return growth(bench, lambda size: Job(["--errors", "--allocs", go_program("asking"), size],
                                          "main.ask", size), 3000, 10)


@rows.add("x", NEARLY_LINEAR)
def grow_threads(bench: Bench) -> Figure:
    """the same, from 2,000 threads, a tenth of them alive together"""
    return growth(bench, spawn("threads"), 2000, 10)


@rows.add("x", NEARLY_LINEAR)
def grow_forks(bench: Bench) -> Figure:
    """the same, from 1,000 forked processes, a tenth of them alive together"""
    return growth(bench, spawn("processes"), 1000, 10)


@rows.add("x", NEARLY_LINEAR)
def grow_contexts(bench: Bench) -> Figure:
    """the same, from 10,000 ucontexts, each with a stack of its own"""
    return growth(bench, spawn("contexts", "step"), 10_000, 10)


@rows.add("x", NEARLY_LINEAR)
def grow_functions(bench: Bench) -> Figure:
    """the same, from 5,000 functions in the program, all called"""
    return growth(bench, lambda size: Job([program_of(size)], "main.leaf", size), 5000, 10)


@rows.add("x", NEARLY_LINEAR)
def grow_values(bench: Bench) -> Figure:
    """the same, from 5,000 recorded strings of 1,600 bytes each to 16,000 each"""
    texts = bench.size(5000, 10)

    def job(size: int) -> Job:
        return Job(["-A", "main.take", "--max-string", size, go_program("shapes"), "bytes", size,
                    texts], "main.take", texts, proof=["--where", 'text ~ "."'])
    return growth(bench, job, 1600, 10)


@rows.add("x", NEARLY_LINEAR)
def grow_patterns(bench: Bench) -> Figure:
    """the same, from 100 patterns for -F, names and regular expressions, on 5,000 functions"""
    def job(size: int) -> Job:
        patterns = [f"^main.f{n}$" if n % 2 else f"main.f{n}" for n in range(size)]
        return Job([program_of(bench.size(5000, 100))], "main.leaf", size,
                   filters=[f"-F{pattern}" for pattern in patterns])
    return growth(bench, job, 100, 10)
