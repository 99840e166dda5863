"""A filter given to record leaves the same calls as that filter given to a reader."""
import shlex

import pytest

from harness.paths import PROGRAMS
from harness.toolchains import GCC, GCCGO, GO_NEW
from harness.tracer import Tracer

TREE = PROGRAMS / "go/tree.go"
GO_FILTERS = [
    "-F main.right", "-F main.main --follow", "-F 'main.(*Shelf).Put'", "-N main.left",
    "-F main.right -N main.left", "-C main.slow", "-H main.left", "-D 2", "-F main.left -D 2",
    "--match glob -F 'main.l*'", "--no-libcall", "-T main.left@depth=1",
]
C_FILTERS = [
    "-F inner", "-N inner", "-H inner", "-C leaf", "-D 3", "-F outer -D 2", "-F getppid",
    "-N getppid", "-F '^(in|le)'", "-Z 30", "-L nest.c", "-T outer@notrace",
    "-T inner@trace_off -T leaf@trace_on",
]


@pytest.fixture(scope="module")
def unfiltered(tmp_path_factory):
    """A tracer holding the whole trace of a program, recorded once."""
    recorded = {}

    def of(program):
        if program not in recorded:
            recorded[program] = Tracer(tmp_path_factory.mktemp("whole"))
            recorded[program].output("record", program)
        return recorded[program]
    return of


def check_same(tracer, whole, program, options):
    when_read = whole.dump(*shlex.split(options)).shape()
    assert when_read
    assert tracer.record(*shlex.split(options), program).shape() == when_read


@pytest.mark.parametrize("options", GO_FILTERS)
@pytest.mark.parametrize("toolchain", [GCCGO, GO_NEW], ids=str)
def test_go(tracer, unfiltered, toolchain, options):
    program = toolchain.build(TREE)
    check_same(tracer, unfiltered(program), program, options)


@pytest.mark.parametrize("options", C_FILTERS)
def test_c(tracer, unfiltered, options):
    program = GCC.build(PROGRAMS / "c/nest.c")
    check_same(tracer, unfiltered(program), program, options)


@pytest.mark.parametrize("limit", ["1.5ms", "1500us"])
def test_time_filter(tracer, limit):
    trace = tracer.record("-t", limit, GO_NEW.build(TREE))
    assert [call.name for call in trace.one("main.slow").ancestors()] == ["main.right", "main.main"]
    assert all(call.end - call.start >= 1_500_000 for call in trace.calls if call.exit == "return")


def test_follow_adds_started_goroutines(tracer):
    tracer.output("record", GO_NEW.build(TREE))
    assert tracer.dump("-F", "main.main").count("main.helper") == 0
    assert tracer.dump("-F", "main.main", "--follow").count("main.helper") == 1
