"""What a reader cannot act on is said by record and info, and again only if it is asked for."""
import pytest

from harness.paths import PROGRAMS
from harness.toolchains import GCC, GXX

NO_ROOM = "library calls with no room for a probe"
QUIET = ["replay", "report", "graph", "replay -F main", "graph compute", "replay -N operator.new",
         "dump --json", "latency compute"]


def said(tracer, *words):
    return tracer.run(*words).checked().stderr


@pytest.mark.parametrize("options", [[], ["--ring", "1M"]], ids=str)
def test_a_library_call_with_no_room(tracer, options):
    # The call returns to a landing pad, which has to stay where it is.
    program = GXX.build('void compute() { asm volatile("mov $4, %edi; call _Znwm@plt; endbr64"); }'
                        "\nint main() { compute(); }")
    assert said(tracer, "record", *options, program).count(NO_ROOM) == 1
    assert said(tracer, "info").count(NO_ROOM) == 1
    for reader in QUIET:
        assert NO_ROOM not in said(tracer, *reader.split()), reader
    for reader in (["replay", "-F", "operator new"], ["report", "-C", "^operator"]):
        assert said(tracer, *reader).count(NO_ROOM) == 1, reader
    assert "operator new could not be traced" in tracer.run("latency", "^operator").refusal()
    assert NO_ROOM in tracer.dump().events["caveat"][0]["text"]
    assert said(tracer, "live", "-F", "^operator", program).count(NO_ROOM) == 1


def test_a_function_that_cannot_be_patched(tracer):
    program = GCC.build('__asm__(".type step_odd, @function\\nstep_odd: test %edi, %edi\\n"\n'
                        '"jz 1f\\n.byte 6\\n1: ret\\n.size step_odd, . - step_odd");\n'
                        "void step_odd(int);\nvoid step_even(void) {}\n"
                        "int main(void) { step_odd(0); step_even(); }", pg=False)
    caveat = "cannot be patched safely"
    assert caveat in said(tracer, "record", "-P", ".", program) and caveat in said(tracer, "info")
    assert not said(tracer, "report") and not said(tracer, "report", "-F", "step_even")
    assert caveat in said(tracer, "report", "-F", "^step_")


def test_values_that_were_asked_for_in_vain_are_explained_in_one_line(tracer):
    source = PROGRAMS / "uftrace/values.c"
    tracer.record("-a", "--no-libcall", GCC.build(source, "-g0"))
    lines = [line for line in said(tracer, "replay", "-a").splitlines() if "values" in line]
    assert len(lines) == 1 and "has no DWARF" in lines[0]
