"""Where many records have the same stamp, order and nesting are still right."""
import pytest

from harness.directives import check_program, wants_of
from harness.paths import IS_ARM, WORKLOADS
from harness.toolchains import GCC, GCCGO, GO_NEW


@pytest.fixture(autouse=True)
def steps_of_milliseconds(monkeypatch):
    monkeypatch.setenv("TRACER_DROPPED_CLOCK_BITS", "16" if IS_ARM else "23")


@pytest.mark.parametrize("toolchain, name", [
    *((toolchain, f"{name}.go") for toolchain in (GCCGO, GO_NEW)
      for name in ("migrate", "ping_pong", "panic_recover", "goexit")),
    *((GCC, f"{name}.c") for name in ("pthreads", "contexts", "fork", "signal_handler"))], ids=str)
def test_workload(tracer, toolchain, name):
    check_program(tracer, toolchain.build(WORKLOADS / name), wants_of(WORKLOADS / name, True))


@pytest.mark.parametrize("toolchain", [GCCGO, GO_NEW], ids=str)
def test_a_goroutine_keeps_its_order_from_thread_to_thread(tracer, toolchain):
    trace = tracer.record("-A", "main.visit@arg1/i64", toolchain.program("hopping"))
    visits = trace.named("main.visit")
    assert [call.args for call in visits] == list(map(str, range(3000)))
    assert trace.parents("main.visit") == {"main.main"}
    assert {call.exit for call in visits} == {"return"}
    hops = [a.start == b.start for a, b in zip(visits, visits[1:]) if a.tid != b.tid]
    assert any(hops), "no move to another thread fell within one step"


@pytest.mark.parametrize("view", ["replay", "report", "graph"])
def test_views_say_the_step(tracer, view):
    tracer.run("record", GCC.build(WORKLOADS / "fib.c")).checked()
    assert " ms, so each time may be off" in tracer.run(view).checked().stderr
    assert "clock step" in tracer.output("info")
