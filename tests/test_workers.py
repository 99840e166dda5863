"""Any number of the recorder's workers makes the same trace."""
import re

import pytest

from harness.directives import check_program, wants_of
from harness.paths import BUILD, PROGRAMS, WORKLOADS
from harness.process import run
from harness.real_programs import GOFMT
from harness.toolchains import GCC, GCCGO, GO_NEW, GXX

WORKERS = ("--workers", "4")
BUILDS = [
    *((GO_NEW, f"{name}.go") for name in ("deep", "migrate", "parallel", "panic_recover", "signals",
                                          "gc_pressure", "values", "http_loopback")),
    (GCCGO, "migrate.go"), (GXX, "exceptions.cc"),
    *((GCC, f"{name}.c") for name in ("pthreads", "timer_signals", "timer_jumps", "fork",
                                      "contexts")),
]


@pytest.mark.parametrize("toolchain, name", BUILDS, ids=str)
def test_workload(tracer, toolchain, name):
    check_program(tracer, toolchain.build(WORKLOADS / name), wants_of(WORKLOADS / name), *WORKERS)


@pytest.mark.parametrize("options", ["", "-a", "--clock none", "-F go/parser.ParseFile",
                                     "--ring 64M"])
def test_a_real_program(tracer, options):
    """The parser's calls are the same in each run. Some come from inlined code."""
    def parsing(workers):
        tracer.output("record", "-P", "go/", "--workers", workers, *options.split(), GOFMT,
                      PROGRAMS / "planted.go", PROGRAMS / "values/summaries.go")
        trace = tracer.dump("-F", "go/parser.ParseFile", "-N", "sync.")
        if "none" not in options:
            trace.check_times()
        return sorted((call.depth, call.name, call.exit, call.inlined_callers or [],
                       re.sub(r"0x[0-9a-f]+|\d+", "", f"{call.args} {call.results}")[:40])
                      for call in trace.calls if call.name.startswith("go/scanner."))

    alone = parsing(1)
    assert len(alone) > 10000 and parsing(4) == alone


@pytest.mark.parametrize("workers", [1, 3])
def test_the_count_that_costs_rest_on_is_exact(tracer, workers):
    said = tracer.run("record", "--workers", workers, GO_NEW.build(WORKLOADS / "parallel.go"), 8,
                      29).checked().stderr
    assert f"tracing {sum(tracer.call_counts('--show-runtime').values())} calls took" in said


@pytest.mark.parametrize("workers", [1, 2, 8])
def test_goroutines_that_move_between_many_threads(tracer, workers):
    fed = run([BUILD / "tests/feed_recorder", GO_NEW.build(WORKLOADS / "fib.go"), tracer.data,
               workers, 1]).checked().stdout
    assert tracer.call_counts() == {"main.fib": int(fed.split()[0])}
    trace = tracer.dump("--goid", 7)
    trace.check_times()
    assert {call.exit for call in trace.calls} == {"return", "open"}
    assert max(call.depth for call in trace.calls) == 23
    assert len({call.tid for call in trace.calls}) > 16


@pytest.mark.parametrize("workers", [1, 3])
def test_calls_after_a_switch_may_start_with_one_from_inlined_code(tracer, workers):
    """With the kernel's clock the announcement has a time too. None of the callee's may be lost."""
    source = """package main
        var total int
        //go:noinline
        func add(n int) { total += n }
        //go:noinline
        func reply() { total++ }
        func via(n int) { add(n) }
        func main() {
            there, back := make(chan int), make(chan int)
            go func() { for range there { reply(); back <- 1 } }()
            for n := 0; n < 5000; n++ { via(1); via(2); via(3); via(4); there <- 1; <-back }
        }
    """.replace("    ", "")
    trace = tracer.record("--workers", workers, "--clock", "mono", "--no-libcall",
                          GO_NEW.build(source))
    assert trace.named("main.add")[0].inlined_callers == ["main.via"]
    calls = sorted(trace.named("main.add") + trace.named("main.reply"), key=lambda call: call.start)
    assert [call.name for call in calls] == (["main.add"] * 4 + ["main.reply"]) * 5000
