"""Programs that own their signals, memory or stacks run as they do untraced."""
import os
import signal

import pytest

from harness import process
from harness.paths import PROGRAMS, TRACER, WORKLOADS
from harness.privileges import as_user, public_copy, without
from harness.process import Caps
from harness.service import Code, ask, serving
from harness.toolchains import GC_TOOLCHAINS, GCC, GO_NEW, GO_TOOLCHAINS, GXX, Toolchain

MUSL = Toolchain("musl", "gcc", "musl-gcc")
CURRENT, FUTURE, ON_FAULT = 1, 2, 4
UNPRIVILEGED = [*without("ipc_lock"), "prlimit", f"--memlock={8 << 20}"]


@pytest.mark.parametrize("options", [(), ("-a",), ("--clock", "mono")], ids=str)
@pytest.mark.parametrize("toolchain", GC_TOOLCHAINS, ids=str)
def test_a_probe_interrupts_a_probe(tracer, toolchain, options):
    program = toolchain.build(PROGRAMS / "go" / "interrupted")
    calls, handled = map(int, tracer.run("record", *options, program).checked().stdout.split())
    counts = tracer.call_counts()
    assert (counts["main.same"], counts["main.inHandler"]) == (calls, handled)


@pytest.mark.parametrize("flags", ["-N -l", pytest.param("-l", marks=pytest.mark.long)])
def test_preemption_leaves_results_right_without_inlining(tracer, flags):
    program = GO_NEW.program("preempted", f"-gcflags=all={flags}")
    assert "ok\n" in tracer.run("record", "-P", ".", program).checked().stderr
    assert tracer.call_counts()["main.same"] == 10_000_000


def check_values(trace):
    values = dict(call.args.split(", ", 1) for call in trace.named("main.take"))
    assert "mapped" in values.pop('"mapped"') and "heap" in values.pop('"heap"')
    assert len(values) >= 3 and all("unreadable" in value for value in values.values()), values


@pytest.mark.parametrize("way", ["block", "default"])
@pytest.mark.parametrize("toolchain", GO_TOOLCHAINS, ids=str)
def test_values_are_read_without_the_help_of_faults(tracer, toolchain, way):
    tracer.record_unchanged(toolchain.program("unreadable"), way, options=("-a",))
    check_values(tracer.dump())


@pytest.mark.parametrize("toolchain", GC_TOOLCHAINS, ids=str)
def test_a_crash_reporter_sees_no_fault_of_ours(tracer, toolchain):
    program = toolchain.build(PROGRAMS / "go" / "crash_reporter.go", cgo=True)
    tracer.record_unchanged(program, options=("-a",))
    assert "unreadable" in tracer.output("replay", "-F", "Mmap$")


def test_values_are_read_without_faults_after_an_attach(tracer):
    with process.start([GO_NEW.program("unreadable"), "default"], tracer.folder) as target:
        process.wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) > 1, "its start")
        code = Code(target.pid)
        with tracer.start("record", "-a", "-p", target.pid) as recorder:
            code.wait_for_patches(recorder)
            target.finish("\n").checked()
            recorder.finish().checked()
    check_values(tracer.dump())


@pytest.mark.parametrize("sanitizer, flags", [
    ("address", ("-no-pie", "-fno-pie")), ("address", ()),
    ("address", ("-no-pie", "-fno-pie", "-static-libasan")),
    ("undefined", ("-no-pie", "-fno-pie"))])
def test_a_sanitizer_finds_its_addresses_free(tracer, sanitizer, flags):
    program = GCC.build(WORKLOADS / "fib.c", f"-fsanitize={sanitizer}", *flags, pg=False)
    tracer.record_unchanged(program, 10, options=("-P", "^fib$"), caps=Caps(memory=None))
    assert tracer.call_counts()["fib"] == 177


@pytest.mark.parametrize("sanitizer", ["-asan", pytest.param("-race", marks=pytest.mark.long)])
def test_go_with_a_sanitizer(tracer, sanitizer):
    program = GO_NEW.build(WORKLOADS / "fib.go", sanitizer, cgo=True)
    tracer.record_unchanged(program, 10, options=("-a",), caps=Caps(memory=None))
    assert tracer.call_counts()["main.fib"] == 177


@pytest.mark.parametrize("prefix", [[], UNPRIVILEGED], ids=["as-is", "unprivileged"])
@pytest.mark.parametrize("words", [(CURRENT,), (CURRENT | FUTURE,), (FUTURE,),
                                   (CURRENT | FUTURE | ON_FAULT, "bare")], ids=str)
def test_mlockall_locks_only_the_program(tracer, prefix, words):
    command = [GCC.program("mlock", pg=False), *words]
    bare = process.run([*prefix, *command]).checked().stdout.split()
    traced = process.run([*prefix, TRACER, "record", "-P", ".", *command], tracer.folder)
    for untraced_kib, traced_kib in zip(bare, traced.checked().stdout.split(), strict=True):
        assert -16 <= int(traced_kib) - int(untraced_kib) < 128  # libmcount itself
    assert tracer.call_counts()["say_locked"] == 2


def test_mlockall_fails_where_it_does_untraced(tracer):
    words = [TRACER, "record", "-P", ".", GCC.program("mlock", pg=False), CURRENT]
    process.run([*without("ipc_lock"), "prlimit", "--memlock=65536", *words],
                tracer.folder).checked(1)


@pytest.mark.parametrize("prefix", [[], UNPRIVILEGED], ids=["as-is", "unprivileged"])
def test_an_attach_adds_little_to_locked_memory(tracer, prefix):
    with process.start([*prefix, GCC.program("mlock", pg=False), CURRENT | FUTURE]) as target:
        before = int([target.read_line(), target.read_line()][1])
        code = Code(target.pid)
        with tracer.start("record", "-p", target.pid, "-P", ".") as recorder:
            code.wait_for_patches(recorder)
            target.write_line()
            assert int(target.read_line()) - before < 128
            target.finish().checked()
            recorder.finish().checked()
    assert tracer.call_counts()["say_locked"] == 1


@pytest.mark.parametrize("prefix", [[], without("sys_resource")], ids=["as-is", "unprivileged"])
@pytest.mark.parametrize("flags", [(), ("-static",)], ids=str)
def test_a_limit_on_its_address_space_is_all_the_program_s(tracer, flags, prefix):
    program = GCC.program("address_limit", *flags, pg=False)
    traced = process.run([*prefix, TRACER, "record", "-P", "can_map", program], tracer.folder)
    assert traced.checked().stdout == process.run([*prefix, program]).checked().stdout
    assert traced.stdout.count(" 1 0 0 ") == 2 and tracer.call_counts()["can_map"] == 8


@pytest.mark.parametrize("flags, pattern", [(("-static",), "."), ((), ".;.@libstdc++")])
def test_the_unwinder_s_own_calls_return(tracer, flags, pattern):
    program = GXX.build(WORKLOADS / "exceptions.cc", *flags, pg=False)
    tracer.record_unchanged(program, options=("-P", pattern))
    trace = tracer.dump()
    assert {call.exit for call in trace.named("__gxx_personality_v0")} == {"return"}
    assert {call.exit for call in trace.named("__cxa_throw")} == {"unwound"}


def test_fibers_are_not_said_to_be_unwound(tracer):
    program = GCC.program("fibers", "-O1", pg=False)
    said = tracer.record_unchanged(program, options=("-P", "ping|pong|yield_to|leaf|main")).stderr
    trace = tracer.dump()
    assert "uncertain" in said and "uncertain" in tracer.run("report").stderr
    assert {call.name for call in trace.calls if call.lost} == {"pong", "yield_to"}
    assert all(call.lost or call.exit == "return" for call in trace.calls)
    assert [call.exit for call in trace.named("ping")] == ["return"] * 3
    assert (trace.count("pong"), trace.count("leaf")) == (3, 5)


@pytest.mark.parametrize("name", ["fib", "longjmp", "pthreads", "fork", "vfork_exec", "exec_chain"])
def test_a_musl_program_is_traced_as_one_of_glibc_is(tracer, name):
    shapes = []
    for toolchain in (GCC, MUSL):
        program = toolchain.build(WORKLOADS / f"{name}.c", pg=False)
        said = tracer.record_unchanged(program, options=("-P", ".", "--no-libcall")).stderr
        assert "could not be watched" not in said
        shapes.append(tracer.dump("-N", "_start_c").shape())
    assert shapes[0] == shapes[1] and shapes[0]


def test_a_library_pattern_does_not_match_libmcount(tracer):
    program = GCC.build("#include <math.h>\nint main(int n) { return cbrt(n * 27); }", "-lm")
    trace = tracer.record("-P", ".@libm", program, status=3)
    assert trace.count("frexp") == 1  # which cbrt calls
    assert "libmcount" not in tracer.output("info")


@pytest.mark.parametrize("toolchain", [GCC, GO_NEW], ids=str)
@pytest.mark.parametrize("given_by", ["setcap", "ambient"])
def test_cap_sys_ptrace_is_enough(toolchain, given_by):
    ambient = ["--inh-caps=+sys_ptrace", "--ambient-caps=+sys_ptrace"]
    user = as_user(60001, *(ambient if given_by == "ambient" else []))
    with public_copy(toolchain.program("service", pg=False)) as folder:
        if given_by == "setcap":
            process.run(["/sbin/setcap", "cap_sys_ptrace+ep", folder / "tracer"]).checked()
        record, report = [*user, "./tracer", "record", "-P", "handle$"], ["./tracer", "report"]
        process.run([*record, "./service"], folder, stdin="0 3\n").checked()
        assert "handle" in process.run(report, folder).checked().stdout
        environment = process.run([*user, "./tracer", "record", "--force", "/usr/bin/printenv"],
                                  folder, {"LD_LIBRARY_PATH": "/kept"})
        assert "LD_LIBRARY_PATH=/kept" in environment.checked().stdout
        with serving(*as_user(60002), folder / "service") as service:
            code = Code(service.pid)
            with process.start([*record, "-a", "-p", service.pid], folder) as recorder:
                code.wait_for_patches(recorder)
                ask(service, 4242, 1)
                os.kill(recorder.pid, signal.SIGINT)
                recorder.finish().checked()
            assert not code.is_patched() and "tracer-session" not in code.maps()
        assert "handle(4242)" in process.run(["./tracer", "replay"], folder).checked().stdout
