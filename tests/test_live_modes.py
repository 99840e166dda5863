"""A live probe of a Go service, the flight recorder, the overhead budget and the clocks."""
import json
import os
import re
import signal

import pytest

from harness.paths import TRACER, WORKLOADS
from harness.privileges import without
from harness.process import run, wait_until
from harness.service import Code, ask, serving
from harness.toolchains import GCC, GCCGO, GO_NEW


def test_probe_prints_each_call_as_it_finishes(tracer):
    with serving(GO_NEW.program("service")) as service:
        code = Code(service.pid)
        with tracer.start("probe", "-p", service.pid, "--json", "main.handle") as probe:
            code.wait_for_patches(probe)
            for number in (41, 42):
                ask(service, number, 1)
                call = json.loads(probe.read_line())
                assert (call["name"], call["goid"]) == ("main.handle", 1)
                assert call["args"] == call["results"] == str(number)
            os.kill(probe.pid, signal.SIGINT)
            probe.finish().checked()
        assert not code.is_patched()


def test_ring_keeps_the_latest_calls_and_the_open_ones(tracer):
    tracer.record_unchanged(GCC.program("scatter"), 5_000_000, options=("--ring", "1M"))
    counts = tracer.call_counts()
    assert 1000 < counts["heads"] + counts["tails"] < 2_500_000
    trace = tracer.dump("-N", "heads", "-N", "tails")
    assert trace.one("main").under_way and trace.one("main").exit == "return"
    assert trace.parents("printf") == {"main"} and trace.count("atol") == 0


def test_snapshot_catches_a_rare_slow_request(tracer):
    said = tracer.run("record", "--ring", "8M", "-a", "--snapshot-on", "main.handle>350ms",
                      GO_NEW.program("service"), stdin="0 10000\n").checked().stderr
    snapshot = re.findall(r"snapshot in (\S+) after a slow call", said)[-1]
    explanation = tracer.output("slow", "-d", snapshot, "main.handle")
    assert "7777" in explanation and "main.stall" in explanation


def test_snapshot_on_a_signal(tracer):
    with tracer.start("record", "--ring", "8M", GCC.program("service")) as recorder:
        ask(recorder, 0, 5)
        os.kill(recorder.pid, signal.SIGUSR1)
        wait_until((tracer.folder / "tracer.data.1").exists, "a snapshot")
        ask(recorder, 0, 5)
        recorder.finish().checked()
    assert tracer.dump("-d", "tracer.data.1", "-D", 2).one("serve").exit == "open"


def test_ring_is_saved_on_a_fatal_panic(tracer):
    trace = tracer.record("--ring", "1M", GO_NEW.build(WORKLOADS / "panic_fatal.go"), status=2)
    assert (trace.count("main.fall"), trace.count("main.lastWords")) == (4, 1)


@pytest.mark.parametrize("toolchain", [GCC, GO_NEW], ids=str)
def test_budget_drops_the_hot_function_and_says_so(tracer, toolchain):
    program = toolchain.build(WORKLOADS / f"fib{toolchain.suffix}")
    recording = tracer.record_unchanged(program, 38, options=("--budget", "5%"))
    assert re.search(r"budget.*fib", recording.stderr)
    counts = tracer.call_counts()
    assert 0 < counts[toolchain.function("fib")] < 126_491_971
    assert counts[toolchain.function("main")] == 1
    for view in (["report"], ["graph", "-D", "2"], ["replay", "-D", "2"], ["info"]):
        result = tracer.run(*view).checked()
        assert re.search(r"budget.*fib|fib.*budget", result.stderr + result.stdout), view


def test_budget_claims_no_drop_that_it_could_not_make(tracer):
    private = GCC.build("#include <sys/prctl.h>\nvoid hot(void) {}\nint main(void) {"
                        "prctl(PR_SET_DUMPABLE, 0); for (int i = 0; i < 20000000; i++) hot(); }")
    command = [*without("sys_ptrace"), TRACER, "record", "--budget", "1%", private]
    said = run(command, tracer.folder).checked().stderr
    assert "--budget is not kept" in said and "stopped tracing" not in said
    assert tracer.call_counts()["hot"] == 20_000_000


def test_hint_where_tracing_cost_much(tracer):
    assert "fib" in tracer.run("record", GO_NEW.build(WORKLOADS / "fib.go"), 33).checked().stderr


@pytest.mark.parametrize("clock", ["none", "mono"])
@pytest.mark.parametrize("toolchain", [GCCGO, GO_NEW], ids=str)
def test_every_clock_keeps_order_nesting_and_counts(tracer, toolchain, clock):
    program = toolchain.build(WORKLOADS / "panic_recover.go")
    assert tracer.record("--clock", clock, program).shape() == tracer.record(program).shape()
