"""Perfetto's trace processor finds every call of a timeline where the trace has it."""
import collections
import random
import re

import pytest

from harness.consumers import export, perfetto_processor
from harness.paths import PROGRAMS, WORKLOADS
from harness.scripted import US, Script
from harness.toolchains import GCC, GO_OLD

BOTH_FORMATS = pytest.mark.parametrize("option", ["--perfetto", "--chrome"])
CROWDED = ("gc_pressure.go", "parked.go", "ping_pong.go")


def stack_depth(piece):
    """Counting the calls on the tracks that this one continues."""
    continued = re.search(r", from depth (\d+)$", piece["track"])
    return piece["depth"] + (int(continued[1]) if continued else 0)


def check_calls(tracer, option, *filters):
    read = perfetto_processor(export(tracer, option, *filters))
    assert all(piece["end"] >= piece["start"] for piece in read["slices"])
    shown = collections.Counter((piece["name"], piece["start"], piece["end"], stack_depth(piece))
                                for piece in read["slices"] if not piece["category"])
    trace = tracer.dump(*filters)
    calls = [call.fields for call in trace.calls] + trace.events["frame"]
    assert shown == collections.Counter(
        (call["name"], call["start"], call["end"], call["depth"]) for call in calls)
    return read


@BOTH_FORMATS
def test_calls_after_a_deep_stack_keep_their_place(tracer, option):
    tracer.run("record", GO_OLD.build(PROGRAMS / "exports" / "deep.go")).checked()
    assert tracer.call_counts()["main.down"] == 601
    check_calls(tracer, option)
    assert "further track" in tracer.run("dump", option).stderr
    assert "further track" not in tracer.run("dump", option, "-D", 250).stderr


@BOTH_FORMATS
def test_waits_and_arrows_in_deep_stacks(tracer, option):
    """At each depth around a track's last, one goroutine wakes the other."""
    script = Script("gc")
    main = script.task("main.main")
    main.enter("main.main")
    worker = script.task("main.work", main)
    for _ in range(520):
        main.enter("main.down")
        worker.enter("main.up")
        worker.work(3 * US)
        main.wait("chan receive", worker, runnable=US)
        worker.work(2 * US)
    for task in (main, worker):
        while task.stack:
            task.work(US)
            task.leave()
    script.write(tracer.data)
    read = check_calls(tracer, option)
    names = collections.Counter(piece["name"] for piece in read["slices"])
    assert [names[name] for name in ("chan receive", "runnable", "wake", "woken")] == [520] * 4
    assert len(read["arrows"]) == 521


@BOTH_FORMATS
def test_calls_that_share_their_edges_or_take_no_time(tracer, option):
    chance, script = random.Random(1), Script()
    task = script.task()
    for _ in range(2000):
        task.work(chance.choice((0, 0, 1, 999)))
        if task.stack and chance.random() < 0.5:
            task.leave()
        else:
            task.enter(f"f{chance.randrange(3)}")
    while task.stack:
        task.leave()
    script.write(tracer.data)
    check_calls(tracer, option)


@BOTH_FORMATS
@pytest.mark.parametrize("workload", [
    "fork.c", "goexit.go", *(pytest.param(name, marks=pytest.mark.long) for name in (
        "contexts.c", "exec_chain.c", "pthreads.c", "vfork_exec.c", "signal_handler.c",
        "http_loopback.go", "exit_deep.go", *CROWDED))])
def test_recorded_processes_and_tasks(tracer, option, workload):
    toolchain = GCC if workload.endswith(".c") else GO_OLD
    tracer.run("record", "-a", toolchain.build(WORKLOADS / workload))
    filters = ("-t", "20us") if workload in CROWDED else ()
    assert check_calls(tracer, option, *filters)["slices"]
