"""The job stops when the program does, and only then: held to a real shell on a terminal."""
import contextlib
import os
import pty
import re
import select
import signal

import pytest

from harness.paths import TRACER
from harness.process import process_state, wait_until
from harness.toolchains import GCC, GO_NEW


class Shell:
    def __init__(self, terminal):
        self.terminal, self.unread = terminal, ""

    def type(self, text):
        os.write(self.terminal, text.encode())

    def expect(self, pattern):
        while not (found := re.search(pattern, self.unread, re.S)):
            assert select.select([self.terminal], [], [], 120)[0], (pattern, self.unread)
            self.unread += os.read(self.terminal, 4096).decode()
        self.unread = self.unread[found.end():]
        return found

    def start(self, number):
        """Returns the program's pid."""
        self.type(f"{TRACER} record {GCC.program('stopper')} {int(number)}\n")
        return int(self.expect(r"ready (\d+)\r")[1])

    def expect_status(self, status):
        self.expect("prompt>")
        self.type("echo status $?\n")
        assert int(self.expect(r"status (\d+)\r")[1]) == status


@pytest.fixture
def shell(tracer):
    pid, terminal = pty.fork()
    if not pid:
        os.chdir(tracer.folder)
        os.execve("/bin/bash", ["bash", "--norc", "--noediting", "-i"],
                  {"PS1": "prompt>", "HISTFILE": ""})
    started = Shell(terminal)
    started.expect("prompt>")
    yield started
    os.close(terminal)
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGHUP)
    os.waitpid(pid, 0)


@pytest.mark.parametrize("number", [signal.SIGTSTP, signal.SIGSTOP, signal.SIGTTIN])
def test_a_program_stops_itself(tracer, shell, number):
    shell.start(number)
    shell.type("\n")
    shell.expect_status(128 + number)
    assert tracer.call_counts()["raise"] == 1
    shell.type("fg\n")
    shell.expect("resumed")
    shell.expect_status(7)
    assert tracer.call_counts()["say"] == 2


def test_ctrl_z_stops_both(tracer, shell):
    program = shell.start(-1)
    shell.type("\x1a")
    shell.expect_status(128 + signal.SIGTSTP)
    assert process_state(program) == "T"
    shell.type("fg\n")
    wait_until(lambda: process_state(program) != "T", "the program to go on")
    shell.type("\n")
    shell.expect("resumed")
    shell.expect_status(7)


def test_ctrl_z_stops_nothing_if_the_program_ignores_it(tracer, shell):
    shell.start(0)
    shell.type("\x1a")
    shell.expect(r"\^Z")
    shell.type("\n")
    shell.expect("resumed")
    shell.expect_status(7)


@pytest.mark.parametrize("continued", ["program", "tracer"])
def test_continuing_either_continues_both(tracer, shell, continued):
    program = shell.start(signal.SIGTSTP)
    shell.type("\n")
    shell.expect_status(128 + signal.SIGTSTP)
    os.kill(program if continued == "program" else os.getpgid(program), signal.SIGCONT)
    shell.expect("resumed")
    wait_until(lambda: process_state(program) == "X", "tracer to collect it")


def test_tracer_is_continued_while_it_still_lists_the_functions(shell):
    program = GO_NEW.build('package main\nimport ("fmt"; _ "net/http"; "os"; "syscall")\n'
                           'func main() { fmt.Println("ready", os.Getpid())\n'
                           'syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGSTOP)\n'
                           'fmt.Println("resumed") }')
    for _ in range(5):
        shell.type(f"{TRACER} record {program}\n")
        group = os.getpgid(int(shell.expect(r"ready (\d+)\r")[1]))
        shell.expect("Stopped")
        os.kill(group, signal.SIGCONT)
        shell.expect("resumed")
        wait_until(lambda: process_state(group) in "XZ", "tracer to end")


WAKES_ITSELF = "(sleep 0.3; sleep 0.1; kill -CONT $$) & kill -STOP $$; echo awake $((6 * 7))"


def test_the_children_of_a_stopped_program_go_on(shell):
    shell.type(f"{TRACER} record --force /bin/sh -c '{WAKES_ITSELF}'\n")
    shell.expect("awake 42")


def test_without_a_terminal_a_stop_is_the_program_s_alone(tracer):
    result = tracer.run("record", "--force", "/bin/sh", "-c", WAKES_ITSELF)
    assert result.checked().stdout == "awake 42\n"
