"""Times commands in a scratch folder, and keeps the recordings that several rows read."""
import dataclasses
import functools
import resource
import shutil
import time
from pathlib import Path
from typing import Callable, Sequence

from harness.paths import TESTS, TRACER, WORKLOADS
from harness.process import Caps, Word, run
from harness.toolchains import GO_NEW, Toolchain
from harness.tracer import Tracer

OWN_PROGRAMS = TESTS / "benchmark" / "programs"
CAPS = Caps(seconds=180, memory=None, file_size=16 << 30)
UFTRACE_CAPS = dataclasses.replace(CAPS, seconds=30)
UFTRACE_TRIES = 8
LEAST_RECORDINGS = 7
MOST_RUNS = 15
SECONDS_PER_FIGURE = 2.5
TO_NULL = ("sh", "-c", 'exec "$@" >/dev/null', "sh")


@dataclasses.dataclass(frozen=True)
class Usage:
    seconds: float
    cores: float
    megabytes: float


def children_seconds() -> float:
    """Their processor time: finer than the hundredths that /usr/bin/time prints."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fib_calls(n: int) -> int:
    previous, calls = 1, 1
    for _ in range(n - 1):
        previous, calls = calls, calls + previous + 1
    return calls


def workload(toolchain: Toolchain, name: str, pg: bool = True) -> Path:
    more = [OWN_PROGRAMS / "no_backtraces.c"] if toolchain.kind == "gccgo" else []
    return toolchain.build(WORKLOADS / f"{name}{toolchain.suffix}", pg=pg, more=more)


def fib_program(toolchain: Toolchain, pg: bool = True) -> Path:
    return workload(toolchain, "fib", pg)


class Bench:
    def __init__(self, folder: Path, small: bool) -> None:
        self.folder, self.small = folder, small
        self.tracer = Tracer(folder)
        self.fib_n = self.size(32, 20)
        self.fib_calls = fib_calls(self.fib_n)

    def size(self, full: int, small: int) -> int:
        return small if self.small else full

    def best(self, once: Callable[[], float], least_runs: int = 1) -> float:
        """The least of several runs: other work on the machine only ever adds time."""
        deadline = time.monotonic() + SECONDS_PER_FIGURE
        figures = [once()]
        while not self.small and len(figures) < (MOST_RUNS if time.monotonic() < deadline
                                                 else least_runs):
            figures.append(once())
        return min(figures)

    def once(self, command: Sequence[Word], caps: Caps = CAPS) -> float:
        began = time.perf_counter()
        run([*TO_NULL, *command], self.folder, caps=caps).checked()
        return time.perf_counter() - began

    def seconds(self, *command: Word) -> float:
        """Wall time of a whole process, with its output thrown away."""
        return self.best(lambda: self.once(command))

    def fresh(self, name: str) -> Path:
        """A trace directory with no old trace, whose removal would otherwise be timed."""
        shutil.rmtree(self.folder / name, ignore_errors=True)
        return self.folder / name

    def record(self, *words: Word, into: str = "tracer.data") -> float:
        return self.best(lambda: self.once([TRACER, "record", "-d", self.fresh(into), *words]),
                         LEAST_RECORDINGS)

    def uftrace_record(self, *words: Word, into: str = "uftrace.data") -> float:
        """uftrace runs gccgo programs only without library calls, and not every time."""
        def finished_run() -> float:
            for _ in range(UFTRACE_TRIES):
                try:
                    return self.once(["uftrace", "record", "--no-libcall", "-d", self.fresh(into),
                                      *words], UFTRACE_CAPS)
                except AssertionError as failure:
                    reason = failure
            raise AssertionError(f"uftrace failed {UFTRACE_TRIES} times: {reason}")
        return self.best(finished_run, LEAST_RECORDINGS)

    def usage(self, *command: Word) -> Usage:
        """Of one run. The memory is the peak resident size of its largest process."""
        report = self.folder / "usage"
        seconds = self.once(["/usr/bin/time", "-o", report, "-f", "%U %S %M", *command])
        user, system, kilobytes = map(float, report.read_text().split())
        return Usage(seconds, (user + system) / seconds, kilobytes * 1024 / 1e6)

    def bytes_in(self, name: str) -> int:
        return sum(file.stat().st_size for file in (self.folder / name).rglob("*"))

    def expect_calls(self, function: str, calls: int, trace: str = "tracer.data") -> None:
        """A figure counts only if the trace behind it is whole."""
        found = self.tracer.call_counts("-d", trace).get(function)
        assert found == calls, f"the trace has {found} calls of {function}, not {calls}"

    def added_per_call(self, seconds: float, toolchain: Toolchain) -> float:
        """Nanoseconds that a run of fib took beyond a run of the uninstrumented program."""
        return (seconds - self.bare_fib(toolchain)) * 1e9 / self.fib_calls

    @functools.cache
    def bare_fib(self, toolchain: Toolchain) -> float:
        return self.seconds(fib_program(toolchain, pg=False), self.fib_n)

    @functools.cache
    def fib_cost(self, toolchain: Toolchain, *options: str) -> float:
        """Without options, leaves its trace in fib-TOOLCHAIN."""
        trace = "tracer.data" if options else f"fib-{toolchain}"
        seconds = self.record(*options, fib_program(toolchain), self.fib_n, into=trace)
        if "--ring" not in options:
            self.expect_calls(toolchain.function("fib"), self.fib_calls, trace)
        return self.added_per_call(seconds, toolchain)

    @functools.cache
    def uftrace_fib_cost(self, toolchain: Toolchain, *options: str) -> float:
        """Without options, leaves its trace in uftrace-fib-TOOLCHAIN."""
        trace = "uftrace.data" if options else f"uftrace-fib-{toolchain}"
        seconds = self.uftrace_record(*options, fib_program(toolchain), self.fib_n, into=trace)
        return self.added_per_call(seconds, toolchain)

    @functools.cache
    def record_large_trace(self) -> Usage:
        """103 million calls on nine goroutines, in the directory `large`."""
        return self.usage(TRACER, "record", "-d", "large", GO_NEW.build(WORKLOADS / "parallel.go"),
                          9, self.size(33, 18))
