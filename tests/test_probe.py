"""The live views: `probe`, and `latency -p`."""
import json
import re
import signal

import pytest

from harness.paths import TRACER
from harness.process import run, start, wait_until
from harness.toolchains import GCC, GCCGO, GO_NEW

ECHO = r"""
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noipa)) int handle(int id, const char *text)
{
    if (id == 7)
        usleep(600000);
    return 2 * id + !text;
}

int main(int argc, char **argv)
{
    int id;

    for (int i = 1; i < argc; i++)
        handle(i, argv[i]);
    while (scanf("%d", &id) == 1)
        fprintf(stderr, "%d\n", handle(id, "line"));
    return signal(SIGPIPE, SIG_DFL) == SIG_DFL ? 3 : 4;
}
"""
DIVIDE = """
package main

import "errors"

//go:noinline
func divide(a, b int) (int, error) {
    if b == 0 {
        return 0, errors.New("by zero")
    }
    return a / b, nil
}

func main() {
    for b := 0; b < 3; b++ {
        divide(6, b)
    }
}
"""


@pytest.fixture(scope="module")
def echo():
    return GCC.build(ECHO, pg=False)


def calls_in(text):
    return re.findall(r"^\d\d:\d\d:\d\d\.\d{6} \[ *\d+\] +[\d.]+ +\w+ \| (.*)$", text, re.M)


def test_pattern_stands_first_or_last(tracer, echo):
    for words in ([echo, "a", "-t", "handle"], ["handle", "--no-pager", echo, "a", "-t"]):
        assert calls_in(tracer.run("probe", *words).checked(3).stdout) == [
            'handle(1, "a") = 2;', 'handle(2, "-t") = 4;']
    assert not list(tracer.folder.iterdir())


@pytest.mark.parametrize("toolchain", [GCCGO, GO_NEW], ids=str)
def test_go_values_and_conditions(tracer, toolchain):
    program = toolchain.build(DIVIDE)
    lines = tracer.output("probe", "--json", "--where", "b > 0", program, "main.divide")
    assert [(call["goid"], call["args"], call["results"], call["exit"])
            for call in map(json.loads, lines.splitlines())] == [
        (1, "6, 1", "6, nil", "return"), (1, "6, 2", "3, nil", "return")]
    assert "matches main.nothing" in tracer.run("probe", program, "main.nothing").refusal()


def test_time_filter(tracer, echo):
    result = tracer.run("probe", "-t", "550ms", echo, "handle", stdin="6 7 8").checked(3)
    assert calls_in(result.stdout) == ['handle(7, "line") = 14;']


def test_hostile_values_stay_text(tracer, echo):
    (line,) = calls_in(tracer.run("probe", echo, '\033[2J"\n\udcff', "handle").checked(3).stdout)
    assert line.isprintable() and r"\xff" in line


def test_misspelt_value_is_named(tracer, echo):
    result = tracer.run("probe", "--where", "di == 1", echo, "a", "handle")
    assert "no recorded value named di" in result.stderr and not result.stdout


@pytest.mark.parametrize("words, cause", [
    (["probe", "handle"], "-p PID"),
    (["probe", "./missing", "handle"], "cannot find"),
    (["probe", "ECHO", "nothing"], "matches nothing"),
    (["probe", "ECHO", "handle", "--json"], "before the program"),
    (["probe", "-t", "soon", "ECHO", "handle"], "not a time"),
    (["probe", "--where", "id ==", "ECHO", "handle"], "id =="),
    (["probe", "--clock", "none", "ECHO", "handle"], "--clock none"),
    (["latency", "handle", "-i", "1s"], "add -p PID"),
], ids=lambda case: " ".join(case) if isinstance(case, list) else "")
def test_refusals(tracer, echo, words, cause):
    assert cause in tracer.run(*[echo if word == "ECHO" else word for word in words]).refusal()


def wait_for_main(service):
    service.write_line("1")
    assert service.popen.stderr.readline() == b"2\n"


def test_reader_that_leaves_ends_an_idle_probe(tracer, echo):
    with start([echo]) as service:
        wait_for_main(service)
        run(["bash", "-o", "pipefail", "-c", '"$0" probe -p "$1" handle | true', TRACER,
             service.pid]).checked()
        assert service.finish("5").checked(3).stderr == "10\n"


def test_each_interval_starts_afresh(tracer, echo):
    with start([echo]) as service:
        wait_for_main(service)
        assert "-t and --where" in tracer.run("latency", "-p", service.pid, "handle",
                                              "-D", 1).refusal()
        with tracer.start("latency", "-p", service.pid, "handle", "-i", "20ms",
                          "--where", "id != 2") as latency:
            wait_until(lambda: latency.read_line() == "no calls", "an empty interval")
            for _ in range(2):
                service.write_line("2 3")
                wait_until(lambda: latency.read_line() == "handle: 1 call", "a histogram")
            latency.popen.send_signal(signal.SIGINT)
            assert "handle" not in latency.finish().checked().stdout
        service.finish().checked(3)
