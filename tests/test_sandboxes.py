"""No system call of tracer's gets a program killed, whenever and however it was confined."""
import os
import signal
from pathlib import Path

import pytest

from harness import process
from harness.paths import PROGRAMS, TRACER, WORKLOADS
from harness.privileges import need_root, without
from harness.service import Code, ask, serving
from harness.toolchains import GCC, GCCGO, GO_NEW, GO_OLD, OTHER_GC_TOOLCHAINS

KILL, KILL_THREAD, TRAP, REFUSE = "0x80000000", "0", "0x30000", "0x50001"
# Those that tracer may make in a process, and the services here can do without.
NEEDED = {"memfd_create": 319, "flock": 73}
DISPENSABLE = {"getppid": 110, "process_vm_readv": 310, "mlock": 149, "munlock": 150}
GO_AVOIDS = [*DISPENSABLE.values(), 262]
ON_GO = [GCCGO, GO_OLD, GO_NEW,
         *(pytest.param(other, marks=pytest.mark.long) for other in OTHER_GC_TOOLCHAINS)]


def confined(verdict, number, *command):
    return [GCC.program("confine", pg=False), verdict, number, *command]


def attach(tracer, service, *options, prefix=(), meanwhile=lambda: None):
    """Attaches for seven requests. Returns tracer's result; the code is as it was afterwards."""
    code = Code(service.pid)
    with process.start([*prefix, TRACER, "record", "-p", service.pid, *options],
                       tracer.folder) as recorder:
        process.wait_until(lambda: code.is_patched() or recorder.popen.poll() is not None, "it")
        if recorder.popen.poll() is None:
            meanwhile()
            ask(service, 100, 7)
            os.kill(recorder.pid, signal.SIGINT)
        result = recorder.finish()
    assert not code.is_patched() and "tracer-session" not in code.maps()
    assert not Path(f"/proc/{service.pid}/task/{service.pid}/children").read_text()
    return result


@pytest.mark.parametrize("way, verdict, flags", [
    ("prctl", KILL, ()), ("all-threads", KILL, ()), ("all-threads", TRAP, ("-static",)),
    ("all-threads", REFUSE, ()), ("bare", KILL, ("-DBARE=1",)), ("bare", KILL, ("-DBARE=2",)),
    ("bare", KILL_THREAD, ("-DBARE=1", "-O2", "-fno-inline", "-fno-ipa-cp"))])
def test_a_program_confines_itself(tracer, way, verdict, flags):
    program = GCC.program("confined", *flags)
    said = tracer.run("record", "-A", "work@arg1/s", program, way, verdict).checked()
    counts = tracer.call_counts()
    assert said.stdout == "done\n"
    assert (counts["leap"], counts["forked"]) == (1, 1)
    assert counts["work"] == 1_050_001 or "dropped" in said.stderr
    assert "forbids process_vm_readv" in said.stderr
    assert tracer.call_counts("--where", 'arg1 == "constant"', "-F", "work")["work"] > 900_000


def test_asking_about_seccomp_changes_nothing(tracer):
    assert "sandbox" not in tracer.run("record", "-a", GCC.program("confined"), "asks",
                                       KILL).checked().stderr
    assert tracer.call_counts("--where", 'text == "on the heap"', "-F", "work")["work"] == 50_001


def test_a_bare_call_that_is_no_filter_costs_nothing(tracer):
    program = GCC.build("""void take(const char *text) {}
        int main(int count, char **words) {
            long number = 157; // prctl(PR_SET_NAME)
            asm volatile("syscall" : "+a"(number) : "D"(15), "S"("name") : "rcx", "r11");
            take(words[1]);
        }""", "-O1", "-fno-inline", "-fno-ipa-pure-const", "-fno-ipa-modref")
    assert tracer.record("-a", program, "word").one("take").args == '"word"'


def test_a_second_filter_is_read_under_a_first(tracer):
    twice = confined(REFUSE, DISPENSABLE["process_vm_readv"], *confined(REFUSE, 165))
    said = tracer.run("record", "--force", *twice, GCC.program("service"), stdin="0 7\n").checked()
    assert "sandbox" not in said.stderr and tracer.call_counts()["handle"] == 7


@pytest.mark.parametrize("way", ["strict", "counter"])
def test_a_program_forbids_the_clock(tracer, way):
    result = tracer.run("record", GCC.program("confined"), way, KILL).checked()
    assert result.stdout == "done\n" and "not traced from then on" in result.stderr
    assert tracer.call_counts()["confine"] == 1


@pytest.mark.parametrize("toolchain", ON_GO, ids=str)
def test_a_go_program_confines_itself(tracer, toolchain):
    with tracer.start("record", "-a", toolchain.program("confined")) as running:
        ask(running, 0, 1)
        running.write_line(f"confine {KILL} {' '.join(map(str, GO_AVOIDS))}")
        for first in range(1000, 1010):
            ask(running, first, 1)
        assert "forbids process_vm_readv" in running.finish().checked().stderr
    calls = tracer.dump("-F", "main.handle", "-D", 1).named("main.handle")
    assert len(calls) == 11 and len({call.pid for call in calls}) == 1
    assert "unreadable" not in calls[0].args and '"1009"' in calls[-1].args


@pytest.mark.parametrize("flags", [(), ("-ldflags=-s -linkmode=external -extldflags=-static",),
                                   ("-tags=bare",)], ids=["dynamic", "static", "bare"])
def test_the_c_part_of_a_go_program_confines_it(tracer, flags):
    program = GO_NEW.build(PROGRAMS / "go" / "confined_by_c.go", *flags, cgo=True)
    said = tracer.record_unchanged(program, "confine", options=("-A", "main.take@arg1/s")).stderr
    assert "forbids process_vm_readv" in said and tracer.call_counts()["main.take"] == 1


@pytest.mark.parametrize("job, values", [("start", ["in C", "nil"]), ("protect", ["unreadable"])])
def test_a_go_program_that_only_could_confine_itself_loses_nothing(tracer, job, values):
    program = GO_NEW.build(PROGRAMS / "go" / "confined_by_c.go", cgo=True)
    assert "sandbox" not in tracer.record_unchanged(program, job, options=("-a",)).stderr
    for call, value in zip(tracer.dump().named("main.take"), values, strict=True):
        assert value in call.args


@pytest.mark.parametrize("toolchain", [GCC, GO_NEW], ids=str)
def test_tracer_and_program_share_a_filter(tracer, toolchain):
    words = confined(KILL, DISPENSABLE["getppid"], TRACER, "record", toolchain.program("service"))
    assert process.run(words, tracer.folder, stdin="0 7\n").checked().stdout == "21\n"
    assert tracer.call_counts()[toolchain.function("handle")] == 7


@pytest.mark.parametrize("verdict, number, is_traced", [
    (KILL, NEEDED["flock"], False), (KILL, DISPENSABLE["getppid"], True), (0, "mdwe", True)])
@pytest.mark.parametrize("toolchain", [GCC, GO_NEW], ids=str)
def test_a_sandbox_outlasts_an_exec(tracer, toolchain, verdict, number, is_traced):
    command = confined(verdict, number, toolchain.program("service"))
    result = tracer.run("record", "--force", *command, stdin="0 7\n").checked()
    assert result.stdout == "21\n" and ("may forbid flock" in result.stderr) != is_traced
    assert tracer.call_counts().get(toolchain.function("handle")) == (7 if is_traced else None)


def test_code_is_patched_where_it_may_not_be_writable(tracer):
    words = confined(0, "mdwe", TRACER, "record", GCC.build(WORKLOADS / "fib.c"), 10)
    process.run(words, tracer.folder).checked()
    assert tracer.call_counts()["fib"] == 177


@pytest.mark.parametrize("prefix", [[], without("sys_admin")], ids=["reading", "rehearsing"])
@pytest.mark.parametrize("toolchain", [GCC, GO_NEW], ids=str)
@pytest.mark.parametrize("verdict, name", [
    (KILL, "memfd_create"), (TRAP, "flock"), (KILL_THREAD, "flock"), (REFUSE, "memfd_create"),
    (REFUSE, "flock"), (KILL, "getppid"), (REFUSE, "process_vm_readv"), (0, "mdwe")])
def test_attach_under_an_inherited_filter(tracer, prefix, toolchain, verdict, name):
    number = {**NEEDED, **DISPENSABLE}.get(name, name)
    with serving(*confined(verdict, number, toolchain.program("service", pg=False))) as service:
        result = attach(tracer, service, "-a", "-P", "handle$", prefix=prefix)
    if name in NEEDED:
        assert "seccomp" in result.refusal()
    else:
        result.checked()
        assert tracer.call_counts()[toolchain.function("handle")] == 7


def test_attach_reads_a_filter_that_would_kill_a_copy(tracer):
    need_root()
    with serving(GO_NEW.program("confined")) as service:
        service.write_line(f"confine {KILL} 61 310")
        ask(service, 0, 1)
        attach(tracer, service, "-a").checked()
    assert '"106"' in tracer.dump().named("main.handle")[-1].args


@pytest.mark.parametrize("verdict", [KILL, REFUSE])
def test_attach_to_a_service_that_made_its_own_filter(tracer, verdict):
    with serving(GO_NEW.program("confined")) as service:
        service.write_line(f"confine {verdict} 310")
        ask(service, 0, 1)
        result = attach(tracer, service, "-a", prefix=without("sys_admin"))
    if verdict == KILL:
        assert "CAP_SYS_ADMIN" in result.refusal()
    else:
        assert '"106"' in tracer.dump().named("main.handle")[-1].args


def test_a_service_confines_itself_while_attached(tracer):
    with serving(GO_NEW.program("confined")) as service:
        line = f"confine {KILL} {' '.join(map(str, GO_AVOIDS))}"
        if os.geteuid() != 0:  # whose tracer could not unmap itself afterwards
            line = line.replace(KILL, REFUSE)
        attach(tracer, service, "-a", meanwhile=lambda: service.write_line(line)).checked()
    assert tracer.call_counts()["main.handle"] == 7


@pytest.mark.parametrize("place", ["here", "container"])
@pytest.mark.parametrize("mode", ["strict", "filter"])
def test_attach_spares_a_program_that_may_not_even_fork(tracer, mode, place):
    command = [GCC.build(PROGRAMS / "c" / "echo_confined.c", pg=False), mode]
    if place == "container":
        command = process.in_namespaces(["--pid", "--fork"], 'exec "$@"', *command)
    with process.start(command) as target:
        target.write_line("before")
        assert target.read_line() == "before"
        pid = process.only_child(target.pid) if place == "container" else target.pid
        for prefix in ([], without("sys_admin")):
            process.wait_until(lambda: process.process_state(pid) in "SZX", "it to wait")
            words = [*prefix, TRACER, "record", "-p", pid, "-P", "."]
            assert "seccomp" in process.run(words, tracer.folder).refusal()
        assert target.finish("after\n").checked().stdout == "after\n"
