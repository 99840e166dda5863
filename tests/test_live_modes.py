"""A live probe of a Go service, what the flight recorder keeps, and the hint at high cost."""
import json
import os
import signal

from harness.paths import WORKLOADS
from harness.service import Code, ask, serving
from harness.toolchains import GCC, GO_NEW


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


def test_ring_is_saved_on_a_fatal_panic(tracer):
    trace = tracer.record("--ring", "1M", GO_NEW.build(WORKLOADS / "panic_fatal.go"), status=2)
    assert (trace.count("main.fall"), trace.count("main.lastWords")) == (4, 1)


def test_hint_where_tracing_cost_much(tracer):
    assert "fib" in tracer.run("record", GO_NEW.build(WORKLOADS / "fib.go"), 33).checked().stderr
