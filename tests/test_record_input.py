"""What record refuses, how it treats the trace directory, and the spellings it accepts."""
import os
import shutil
import stat

import pytest

from harness.paths import BUILD, PROGRAMS, TRACER, WORKLOADS
from harness.process import run
from harness.toolchains import GCC, GO_NEW

NEST = PROGRAMS / "c/nest.c"
ELF_MACHINE, AARCH64 = 18, 183


def write_program(folder, contents):
    (folder / "program").write_bytes(contents)
    (folder / "program").chmod(0o755)
    return "./program"


def check_refused(tracer, words, *named):
    """One line that holds the named words; nothing was run or written."""
    result = tracer.run("record", *words)
    for word in named:
        assert word in result.refusal()
    assert result.stdout == ""
    assert not tracer.data.exists()


def fib_calls(tracer, folder):
    return tracer.dump("-d", folder).count("fib")


def test_no_program_named(tracer):
    check_refused(tracer, [], "program")


@pytest.mark.parametrize("name", ["./absent", "absent-from-the-path", "/usr"])
def test_no_such_program(tracer, name):
    check_refused(tracer, [name], name)


def test_not_executable(tracer):
    shutil.copyfile(GCC.build(NEST), tracer.folder / "program")
    check_refused(tracer, ["./program"], "program")


@pytest.mark.parametrize("contents", [b"", b"some text\n", b"#!/bin/sh\necho ran\n"])
def test_not_elf(tracer, contents):
    check_refused(tracer, [write_program(tracer.folder, contents)], "program", "ELF")


def test_truncated_program(tracer):
    cut = GCC.build(NEST).read_bytes()[:300]
    check_refused(tracer, [write_program(tracer.folder, cut)], "program")


def test_another_architecture(tracer):
    image = bytearray(GCC.build(NEST).read_bytes())
    image[ELF_MACHINE] = AARCH64
    check_refused(tracer, [write_program(tracer.folder, image)], "program", "x86-64")


def test_no_instrumentation(tracer):
    check_refused(tracer, [GCC.build(NEST, pg=False)], "-pg", "-P")


def test_bad_pattern(tracer):
    check_refused(tracer, ["-F", "a[", GCC.build(NEST)], "a[")


def test_libmcount_path(tracer):
    check_refused(tracer, ["--libmcount-path", "nowhere", GCC.build(NEST)], "nowhere")
    assert tracer.record("--libmcount-path", BUILD, GCC.build(NEST)).count("leaf") == 7


@pytest.mark.parametrize("folder", ["/proc/tracer.data", "/dev/null/tracer.data"])
def test_unwritable_directory(tracer, folder):
    check_refused(tracer, ["-d", folder, GCC.build(NEST)], folder)


@pytest.mark.parametrize("command", ["replay", "report", "graph", "info", "dump"])
def test_no_trace_there(tracer, command):
    assert "tracer.data" in tracer.run(command).refusal()


def test_the_last_trace_becomes_old(tracer):
    for n in (1, 2, 3):
        tracer.output("record", GCC.build(WORKLOADS / "fib.c"), n)
    assert sorted(os.listdir(tracer.folder)) == ["tracer.data", "tracer.data.old"]
    assert (fib_calls(tracer, "tracer.data"), fib_calls(tracer, "tracer.data.old")) == (5, 3)


def test_a_refusal_keeps_the_last_trace(tracer):
    tracer.output("record", GCC.build(WORKLOADS / "fib.c"), 2)
    tracer.run("record", GCC.build(NEST, pg=False)).refusal()
    assert fib_calls(tracer, "tracer.data") == 3


@pytest.mark.parametrize("name", ["tracer.data", "tracer.data.old"])
def test_other_directories_are_never_replaced(tracer, name):
    if name.endswith(".old"):
        tracer.output("record", GCC.build(NEST))
    precious = tracer.folder / name / "notes.txt"
    precious.parent.mkdir()
    precious.write_text("keep")
    assert name in tracer.run("record", GCC.build(NEST)).refusal()
    assert precious.read_text() == "keep"


def test_only_the_owner_can_read_a_trace(tracer):
    tracer.output("record", GCC.build(NEST))
    assert not tracer.data.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


@pytest.mark.parametrize("toolchain, source, function", [
    (GCC, "fib.c", "fib"), (GO_NEW, "fib.go", "main.fib")], ids=["gcc", "go"])
def test_awkward_paths(tracer, toolchain, source, function):
    home = tracer.folder / "my tools: größe"
    home.mkdir()
    for file in (TRACER, BUILD / "libmcount.so", toolchain.build(WORKLOADS / source)):
        shutil.copy(file, home)
    for _ in range(2):
        run([home / "tracer", "record", f"--data={home}/a trace/", home / "fib", 3]).checked()
    for name in ("a trace", "a trace.old/"):
        assert tracer.dump("-d", f"{home}/{name}").count(function) == 5


@pytest.mark.parametrize("words", ["-d here record", "record -dhere", "record --data=here",
                                   "--no-pager record --data here --color=no --no-event --"])
def test_spellings_of_options(tracer, words):
    tracer.output(*words.split(), GCC.build(WORKLOADS / "fib.c"), 2)
    assert fib_calls(tracer, "here") == 3


def test_program_found_on_the_path(tracer):
    program = GCC.build(NEST)
    tracer.run("record", program.name, env={"PATH": str(program.parent)}).checked()
    assert tracer.dump().count("leaf") == 7


@pytest.mark.parametrize("command", [[], ["live"]], ids=["default", "named"])
def test_live_replays_and_leaves_nothing(tracer, command):
    output = tracer.run(*command, "-F", "outer", GCC.build(NEST),
                        env={"TMPDIR": str(tracer.folder)}).checked().stdout
    assert output.startswith("16\n")
    assert (output.count("outer() {"), output.count("leaf() {")) == (3, 6)
    assert not os.listdir(tracer.folder)
