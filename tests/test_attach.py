"""Attaching to a running service leaves it answering correctly, whatever happens to tracer."""
import os
import random
import re
import shutil
import signal
import time

import pytest

from harness.exchange import HAS_HOST
from harness.process import in_namespaces, only_child, start, stopped
from harness.service import Code, ask, attached, own_code, serving
from harness.toolchains import GCC, GCCGO, GO_LATEST, GO_NEW, GO_OLD

GC = [GO_OLD, GO_NEW, pytest.param(GO_LATEST, marks=pytest.mark.long)]
everywhere = pytest.mark.parametrize("toolchain", [GCC, GCCGO, *GC], ids=str)
on_gc = pytest.mark.parametrize("toolchain", GC, ids=str)


def attach_words(toolchain, pid):
    return ["record", "-p", pid, *own_code(toolchain)]


def worker_of(recorder):
    """An attached tracer is two processes, so that one can clean up if the other is killed."""
    return only_child(recorder.pid)


def mapped_bytes(code):
    """Only of code and shared memory: the heap grows of its own accord."""
    spans = re.findall(r"^(\w+)-(\w+) (?:..x.|...s)", code.maps(), re.M)
    return sum(int(end, 16) - int(first, 16) for first, end in spans)


@everywhere
def test_records_only_while_attached(tracer, toolchain):
    with serving(toolchain.program("service", pg=False)) as service:
        with attached(tracer, Code(service.pid), *own_code(toolchain)):
            ask(service, 100, 50)
    trace = tracer.dump("-F", toolchain.function("handle"))
    trace.check_times()
    assert trace.count(toolchain.function("handle")) == 50
    assert {call.exit for call in trace.named(toolchain.function("handle"))} == {"return"}


@on_gc
def test_call_under_way_is_marked(tracer, toolchain):
    with serving(toolchain.program("service")) as service:
        with attached(tracer, Code(service.pid), *own_code(toolchain)):
            ask(service, 100, 1)
    trace = tracer.dump("--no-libcall", "--goid", 1)
    assert trace.one("main.handle").parent is trace.one("main.serve")
    assert trace.one("main.serve").under_way


@everywhere
def test_many_cycles_do_not_grow_the_process(tracer, toolchain, size):
    with serving(toolchain.program("service", pg=False)) as service:
        code, sizes = Code(service.pid), []
        for cycle in range(size(10, 100 if HAS_HOST else 1000)):
            tracer.output(*attach_words(toolchain, service.pid), "--duration", "5ms")
            assert not code.is_patched()
            ask(service, cycle, 20)
            sizes.append(mapped_bytes(code))
    assert max(sizes) <= sizes[0]


@everywhere
def test_tracer_killed_at_any_moment(tracer, toolchain, size):
    chance = random.Random(1)
    with serving(toolchain.program("service", pg=False)) as service:
        code, words = Code(service.pid), attach_words(toolchain, service.pid)
        began = time.monotonic()
        tracer.output(*words, "--duration", "1ms")
        one_cycle = time.monotonic() - began
        for _ in range(size(8, 100)):
            with tracer.start(*words, "--duration", "1ms") as recorder:
                time.sleep(chance.uniform(0, one_cycle))
                recorder.kill()
                recorder.finish()
            ask(service, 10_000, 2000)
        tracer.output(*words, "--duration", "1ms")
        assert not code.is_patched()


@everywhere
def test_later_attach_cleans_up_when_all_of_tracer_was_killed(tracer, toolchain):
    with serving(toolchain.program("service", pg=False)) as service:
        code = Code(service.pid)
        with tracer.start(*attach_words(toolchain, service.pid)) as recorder:
            code.wait_for_patches(recorder)
            ask(service, 0, 1)
            os.kill(worker_of(recorder), signal.SIGKILL)
            recorder.finish()
        ask(service, 10_000, 300_000)
        assert code.is_patched()
        tracer.output(*attach_words(toolchain, service.pid), "--duration", "1ms")
        assert not code.is_patched()


@pytest.mark.parametrize("toolchain", [GCC, GO_NEW], ids=str)
def test_never_waits_for_a_stalled_recorder(tracer, toolchain):
    with serving(toolchain.program("service", pg=False)) as service:
        with attached(tracer, Code(service.pid), *own_code(toolchain)) as recorder:
            ask(service, 0, 1)
            with stopped(worker_of(recorder)):
                ask(service, 10_000, 300_000)
    assert re.search(r"lost|dropped", tracer.run("report").checked().stderr, re.I)
    assert tracer.call_counts()[toolchain.function("handle")] < 300_000


def test_replaced_binary(tracer):
    program = shutil.copy(GO_NEW.program("service"), tracer.folder)
    with serving(program) as service:
        code = Code(service.pid)
        os.unlink(program)
        shutil.copy(GO_OLD.program("service"), program)
        with attached(tracer, code, *own_code(GO_NEW)):
            ask(service, 0, 7)
    assert tracer.call_counts()["main.handle"] == 7


@pytest.mark.parametrize("toolchain", [GCC, GO_NEW], ids=str)
def test_other_mount_and_pid_namespaces(tracer, toolchain):
    hidden = tracer.folder / "hidden"
    hidden.mkdir()
    program = toolchain.program("service", pg=False)
    script = 'mount -t tmpfs none "$1"; cp "$2" "$1/service"; exec "$1/service"'
    kinds = ["--mount", "--pid", "--fork", "--mount-proc"]
    with serving(*in_namespaces(kinds, script, hidden, program)) as outer:
        with attached(tracer, Code(only_child(outer.pid)), *own_code(toolchain)):
            ask(outer, 0, 7)
    assert tracer.call_counts()[toolchain.function("handle")] == 7


def test_program_ends_while_attached(tracer):
    with start([GO_NEW.program("service")]) as service:
        ask(service, 0, 1)
        code = Code(service.pid)
        with tracer.start("record", "-p", service.pid) as recorder:
            code.wait_for_patches(recorder)
            service.finish("0 5\n").checked()
            recorder.finish().checked()
    assert tracer.call_counts()["main.handle"] == 5


def test_second_tracer_is_refused(tracer):
    with serving(GO_NEW.program("service")) as service:
        with attached(tracer, Code(service.pid), *own_code(GO_NEW)):
            ask(service, 0, 3)
            second = tracer.run("record", "-d", "second", "-p", service.pid, "--duration", "1ms")
            assert str(service.pid) in second.refusal()
            ask(service, 0, 4)
    assert tracer.call_counts()["main.handle"] == 7


def test_no_such_process(tracer):
    beyond_any_pid = "4194305"
    assert beyond_any_pid in tracer.run("record", "-p", beyond_any_pid).refusal()
