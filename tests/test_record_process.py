"""The traced process inherits, receives and returns exactly what it would untraced."""
import os
import shutil
import signal
from pathlib import Path

import pytest

from harness.paths import TRACER
from harness.process import process_state, run, wait_until
from harness.toolchains import GCC, GCCGO, GO_NEW

pytestmark = pytest.mark.parametrize("toolchain", [GCC, GCCGO, GO_NEW], ids=str)


def check_ending(tracer, toolchain):
    """Every call before the end is in the trace, and the last one is open."""
    trace = tracer.dump()
    assert trace.count(toolchain.function("step")) == 1000
    assert trace.one(toolchain.function("end")).exit == "open"


@pytest.mark.parametrize("preload", [None, "libm.so.6"])
def test_environment_arguments_and_descriptors(tracer, toolchain, preload):
    tracer.record_unchanged(toolchain.program("surroundings"), "-d", "", "two words", "--help",
                            env={"LD_PRELOAD": preload})


def test_inherited_descriptors_and_ignored_signals(tracer, toolchain):
    shell = ["sh", "-c", "trap '' INT PIPE CHLD; exec 7</dev/null <&-; exec \"$@\"", "sh"]
    program = toolchain.program("surroundings")
    bare = run([*shell, program], tracer.folder).checked()
    assert "descriptor 7\n" in bare.stdout
    assert run([*shell, TRACER, "record", program], tracer.folder).checked().stdout == bare.stdout


def test_standard_streams(tracer, toolchain):
    text = "line\n\udcff\0" * 5000
    result = tracer.run("record", toolchain.program("ending"), "echo", stdin=text).checked()
    assert result.stdout == text
    assert result.stderr.startswith("to standard error\n")


@pytest.mark.parametrize("status", [0, 1, 42, 255])
def test_exit_status(tracer, toolchain, status):
    tracer.run("record", toolchain.program("ending"), "exit", status).checked(status)
    check_ending(tracer, toolchain)


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGABRT", "SIGSEGV", "SIGTRAP"])
def test_fatal_signal(tracer, toolchain, name):
    number = getattr(signal, name).value
    assert tracer.record_unchanged(toolchain.program("ending"), "raise", number).status != 0
    check_ending(tracer, toolchain)


def test_killed_from_outside(tracer, toolchain):
    shared_memory = set(Path("/dev/shm").iterdir())
    with tracer.start("record", toolchain.program("ending"), "wait") as recorder:
        pid = int(recorder.read_line())
        os.kill(pid, signal.SIGKILL)
        recorder.finish().checked(128 + signal.SIGKILL)
    check_ending(tracer, toolchain)
    left = set(Path("/dev/shm").iterdir()) - shared_memory
    assert not [path for path in left if "tracer" in path.name]


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGUSR1"])
def test_signal_to_tracer_reaches_the_program(tracer, toolchain, name):
    number = getattr(signal, name).value
    with tracer.start("record", toolchain.program("ending"), "catch", number) as recorder:
        recorder.read_line()
        os.kill(recorder.pid, number)
        recorder.finish().checked(number + 50)
    check_ending(tracer, toolchain)


def test_interrupt_to_the_whole_group(tracer, toolchain):
    with tracer.start("record", toolchain.program("ending"), "wait") as recorder:
        recorder.read_line()
        os.killpg(recorder.pid, signal.SIGINT)
        recorder.finish().checked(128 + signal.SIGINT)
    check_ending(tracer, toolchain)


def test_stop_and_continue(tracer, toolchain):
    with tracer.start("record", toolchain.program("ending"), "catch", 15) as recorder:
        pid = int(recorder.read_line())
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: process_state(pid) in "Tt", "the program to stop")
        os.kill(pid, signal.SIGCONT)
        os.kill(pid, signal.SIGTERM)
        recorder.finish().checked(65)
    check_ending(tracer, toolchain)


def test_trace_needs_neither_the_program_nor_its_place(tracer, toolchain):
    program = Path(shutil.copy(toolchain.program("ending"), tracer.folder))
    original = program.read_bytes()
    tracer.run("record", program.name, "exit", 0).checked()
    replay = tracer.output("replay", "--srcline")
    assert program.read_bytes() == original
    program.unlink()
    tracer.data.rename(tracer.folder / "elsewhere")
    assert "step" in replay
    assert tracer.output("replay", "--srcline", "-d", "elsewhere") == replay
