"""A capture that is compiled into its probe records what the agent's interpreter does."""
import re

import pytest

from harness.paths import PROGRAMS
from harness.signatures import generate
from harness.toolchains import GCC, GCCGO, GO_NEW, GO_OLD

on_go = pytest.mark.parametrize("toolchain", [GCCGO, GO_OLD, GO_NEW], ids=str)


def values(tracer, program, *options):
    trace = tracer.record("-a", *options, program)
    return [(call.name, re.sub(r"0x[0-9a-f]{7,}", "ADDRESS", f"{call.args} = {call.results}"))
            for call in trace.calls if re.search(r"\.Fn|\.take|^take", call.name)]


def check_same(tracer, program, *options):
    """With the kernel's clock every probe goes to the agent."""
    interpreted = values(tracer, program, "--clock", "mono", *options)
    assert interpreted
    assert values(tracer, program, *options) == interpreted
    assert values(tracer, program, "--clock", "none", *options) == interpreted


@on_go
def test_random_signatures(tracer, toolchain, size):
    source, _ = generate(7, size(40, 200), toolchain.go_minor if toolchain.kind == "gc" else 17)
    check_same(tracer, toolchain.build(source, name="signatures"))


@pytest.mark.parametrize("limit", [1, 7, 128, 3000])
@on_go
def test_every_length_and_place(tracer, toolchain, limit):
    check_same(tracer, toolchain.build(PROGRAMS / "values/lengths.go"), "--max-string", limit)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_c(tracer, level):
    source = """__attribute__((noipa)) double take(char a, long b, short c, long d, int e, long f,
        long g, double h, float i, long j) { return a + b + c + d + e + f + g + h + i + j; }
        int main(void) { for (int n = 0; n < 9000; n++) take(65, n, -3, 4, 5, 6, 7, .5, 9, -n); }"""
    check_same(tracer, GCC.build(source, level))


def test_a_fault_in_the_probe_s_own_copy_is_caught(tracer):
    """The program protects a page of its heap in a way that no hook sees."""
    program = GO_NEW.build(PROGRAMS / "values/protected")
    tracer.record_unchanged(program, options=("-a",))
    shown = [call.args for call in tracer.dump().named("main.take")]
    assert shown[0] == shown[2] == '"xxxx"' and "unreadable" in shown[1]
