"""--with-syms names the functions of stripped files, from each kind of folder."""
import random
import re
import shutil

import pytest

from harness.paths import PROGRAMS
from harness.process import run
from harness.toolchains import GCC, GCCGO, GXX

SOURCES = PROGRAMS / "uftrace"
KINDS = ["copy", "debug file", "uftrace", "sized", "trace"]


def calls(*flags):
    return GCC.build(SOURCES / "calls.c", *flags, more=[SOURCES / "measure.c"])


def strip(tracer, program):
    run(["strip", "-o", program.name, program], tracer.folder).checked()
    return tracer.folder / program.name


def make_names(tracer, kind, program):
    names = tracer.folder / "names"
    if kind == "trace":
        tracer.output("record", "--show-runtime", "-d", names, program)
    elif kind in ("uftrace", "sized"):
        run(["uftrace", "record", "-d", names, program], tracer.folder).checked()
    else:
        names.mkdir()
    if kind == "copy":
        shutil.copy(program, names)
    elif kind == "debug file":
        run(["objcopy", "--only-keep-debug", program, names / f"{program.name}.debug"]).checked()
    elif kind == "sized":
        file = names / f"{program.name}.sym"
        file.write_text(re.sub(r"(?m)^(\w{16})(?= . )", r"\1 0000001f", file.read_text()))
    return names


def replay(tracer, *words):
    result = tracer.run(*words[:1], "-f", "none", "--no-event", *words[1:]).checked()
    assert "with-syms" not in result.stderr
    return result.stdout


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("build, function", [
    (calls, "outer"), (lambda: calls("-no-pie"), "outer"),
    (lambda: GXX.build(SOURCES / "shapes.cc"), "geometry::add")], ids=["pie", "fixed", "c++"])
def test_names_when_recording_and_when_reading(tracer, kind, build, function):
    program = build()
    wanted = replay(tracer, "live", "-F", function, program)
    names, stripped = make_names(tracer, kind, program), strip(tracer, program)
    assert f"{function}() {{" in wanted
    assert replay(tracer, "live", "--with-syms", names, "-F", function, stripped) == wanted
    assert not tracer.record(stripped).count(function)
    assert replay(tracer, "replay", "--with-syms", names, "-F", function) == wanted


def test_an_unstripped_copy_gives_values_and_gccgo_its_functions(tracer):
    program = GCCGO.build("package main\nfunc twice(n int) int { return 2 * n }\n"
                          "func main() { twice(4) }")
    names = make_names(tracer, "copy", program)
    call = tracer.record("-a", "--with-syms", names, strip(tracer, program)).one("main.twice")
    assert (call.args, call.results) == ("4", "8")


def test_names_for_uftraces_own_recording(tracer):
    names = make_names(tracer, "uftrace", calls())
    run(["uftrace", "record", strip(tracer, calls())], tracer.folder).checked()
    assert not tracer.dump().count("twice")
    assert tracer.dump("--with-syms", names).count("twice") == 3


@pytest.mark.parametrize("kind", KINDS)
def test_names_of_another_build_are_not_used(tracer, kind):
    names = make_names(tracer, kind, calls("-Wl,--build-id=0x" + "12" * 20))
    for words in (["record", strip(tracer, calls())], ["replay"]):
        result = tracer.run(words[0], "--with-syms", names, *words[1:]).checked()
        assert "another build of calls" in result.stderr and "outer" not in result.stdout
    assert not tracer.dump().count("outer")


def test_names_of_another_build_of_a_library_are_not_used(tracer):
    def make_library(path, byte, *flags):
        path.parent.mkdir(exist_ok=True)
        source = "static int inner(void) { return 0; }\nint outer(void) { return inner(); }"
        run(["gcc", "-pg", "-shared", "-fPIC", f"-Wl,--build-id=0x{byte * 20}", *flags, "-xc", "-",
             "-o", path], stdin=source).checked()

    make_library(tracer.folder / "libx.so", "12", "-s")
    make_library(tracer.folder / "same" / "libx.so", "12")
    make_library(tracer.folder / "other" / "libx.so", "34")
    run(["gcc", "-pg", "-xc", "-", "-L.", "-lx", "-Wl,-rpath,$ORIGIN"], tracer.folder,
        stdin="int outer(void);\nint main(void) { return outer(); }").checked()
    tracer.record(tracer.folder / "a.out")
    assert "inner" in replay(tracer, "replay", "--with-syms=same")
    result = tracer.run("replay", "--with-syms=other").checked()
    assert "another build of libx.so" in result.stderr and "inner" not in result.stdout


def test_a_folder_that_does_not_help(tracer):
    assert "cannot read nowhere" in tracer.run("record", "--with-syms=nowhere", calls()).refusal()
    stripped = strip(tracer, calls())
    assert "names no function" in tracer.run("record", "--with-syms=.", stripped).checked().stderr


def test_a_damaged_symbol_file_harms_nobody(tracer):
    chance = random.Random(1)
    file = make_names(tracer, "uftrace", calls()) / "calls.sym"
    whole, stripped = file.read_bytes(), strip(tracer, calls())
    for _ in range(30):
        damaged = bytearray(whole)
        for _ in range(chance.randrange(1, 60)):
            at = chance.randrange(len(damaged))
            damaged[at:at + chance.randrange(3)] = chance.choice(
                [b"", b" ", b"\n", b"\0", b"1", b"T", b"\xff"])
        file.write_bytes(damaged)
        assert tracer.record("--with-syms", file.parent, stripped).count("getpid") == 3
