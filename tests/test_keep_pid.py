"""--keep-pid: the process that was started is the program, and nothing else shows."""
import os
import signal
import subprocess
import sys

import pytest

from harness.paths import TRACER
from harness.process import in_namespaces, run, start, wait_until
from harness.toolchains import GCC, GCCGO, GO_NEW

CALLS = 200000
GO_SOURCE = """package main

import ("fmt"; "os"; "syscall")

func main() {
    _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
    fmt.Println(os.Getpid(), err)
    os.Exit(7)
}
"""
# Becomes its arguments, as a subreaper that has SIGCHLD blocked.
SUPERVISED = """import ctypes, os, signal, sys
ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
os.execv(sys.argv[1], sys.argv[1:])
"""


def program(*flags):
    return GCC.program("own_pid", *flags)


def is_whole(tracer):
    return "unfinished" not in tracer.run("info").checked().stderr


@pytest.mark.parametrize("flags", [(), ("-static",)], ids=["preloaded", "static"])
def test_the_program_is_the_process_that_was_started(tracer, flags):
    with start([sys.executable, "-c", SUPERVISED, TRACER, "record", "--keep-pid", program(*flags),
                "7"], tracer.folder) as started:
        assert started.finish().checked(7).stdout == (
            f"pid {started.pid}\nchildren 0, SIGCHLD 0, subreaper 1, next file 3\n")
    assert tracer.call_counts()["work"] == CALLS
    facts = tracer.output("info")
    assert "exited with code: 7" in facts or "known only to the program's parent" in facts
    assert "cpu time" not in facts


@pytest.mark.parametrize("toolchain", [GCCGO, GO_NEW], ids=lambda toolchain: toolchain.name)
def test_go(tracer, toolchain):
    with tracer.start("record", "--keep-pid", toolchain.build(GO_SOURCE)) as started:
        assert started.finish().checked(7).stdout == f"{started.pid} no child processes\n"
    assert tracer.dump().one("main.main").pid == started.pid


def test_the_next_command_waits_for_the_trace(tracer):
    script = 'for i in 1 2 3; do "$0" record --keep-pid "$1" >&2; done; "$0" report -f call'
    result = run(["sh", "-ec", script, TRACER, program()], tracer.folder).checked()
    assert f"{CALLS}  work" in result.stdout and "tracer:" not in result.stderr


def test_a_fatal_signal_is_the_programs_own(tracer):
    with tracer.start("record", "--keep-pid", program(), "wait") as started:
        started.read_line()
        assert not is_whole(tracer)
        started.kill()
        assert started.popen.wait() == -signal.SIGKILL
    assert is_whole(tracer) and tracer.dump().one("main").exit == "open"


def test_pipes_end_when_the_program_closes_them(tracer):
    reading, writing = os.pipe()
    with subprocess.Popen([TRACER, "record", "--keep-pid", program(), "close"], cwd=tracer.folder,
                          stdin=subprocess.PIPE, stdout=writing, stderr=writing,
                          pass_fds=[writing]) as started:
        os.close(writing)
        try:
            text = subprocess.run(["cat"], stdin=reading, capture_output=True, timeout=120).stdout
            assert text.startswith(b"pid") and started.poll() is None
        finally:
            os.close(reading)
    assert tracer.call_counts()["work"] == CALLS


def test_a_daemon_is_recorded_on_while_the_trace_can_be_read(tracer):
    with tracer.start("record", "--keep-pid", program(), "daemon") as started:
        assert started.popen.wait() == 0
        assert not is_whole(tracer)
        started.write_line()
        wait_until(lambda: is_whole(tracer), "the daemon to end")
    assert tracer.call_counts()["work"] == CALLS


def test_programs_that_it_starts_are_followed(tracer):
    tracer.run("record", "--keep-pid", program(), "exec").checked()
    assert tracer.call_counts()["work"] == 2 * CALLS


def test_a_signal_finishes_the_trace(tracer):
    with tracer.start("record", "--keep-pid", "--signal", "USR1@finish", program(),
                      "wait") as started:
        started.read_line()
        os.kill(started.pid, signal.SIGUSR1)
        wait_until(lambda: is_whole(tracer), "the recording to end")
        started.finish("\n").checked()


def test_the_recorder_says_where_to_signal_it(tracer):
    with tracer.start("record", "--keep-pid", "--signal", "USR1@finish", program(),
                      "wait") as started:
        started.read_line()
        os.kill(int(started.popen.stderr.readline().split(b"is process")[1]), signal.SIGUSR1)
        wait_until(lambda: is_whole(tracer), "the recording to end")
        started.finish("\n").checked()
    assert "work" not in tracer.call_counts()


def test_live_replays_once_the_program_has_ended(tracer):
    with tracer.start("live", "--keep-pid", "-N", "work", program(), "3") as started:
        output = started.finish().checked(3).stdout
    assert output.startswith(f"pid {started.pid}\n") and output.endswith("} /* main */\n")


def test_a_program_that_cannot_be_run(tracer):
    script = tracer.folder / "script"
    script.write_text("#!/no/such/interpreter\n")
    script.chmod(0o755)
    assert "cannot run" in tracer.run("record", "--keep-pid", "--force", script).refusal()
    assert not tracer.data.exists()


def test_refusals(tracer):
    assert "keeps its pid" in tracer.run("record", "--keep-pid", "-p", 2 ** 31 - 1).refusal()
    as_init = in_namespaces(["--pid", "--fork", "--mount-proc"], 'exec "$@"',
                            TRACER, "record", "--keep-pid", program())
    assert "pid 1" in run(as_init, tracer.folder).refusal()
