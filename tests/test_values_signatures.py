"""Random Go signatures: the trace shows what the program says it passed and returned."""
import os
import re

import pytest

from harness.signatures import generate
from harness.toolchains import GCCGO, GO_NEW, GO_OLD, OTHER_GC_TOOLCHAINS

BUILDS = {"gccgo-O0": (GCCGO, "-O0"), "gccgo-O2": (GCCGO, "-O2"),
          "go-old": (GO_OLD,), "go-new": (GO_NEW,)}
IN_ONE_PROGRAM = 200


def agrees_but_for_blanks(shown, values, blanks, toolchain):
    """GCC's optimiser may drop a blank parameter. Old versions of Go leave it out of DWARF, which
    may leave the place of another in doubt."""
    if toolchain.kind == "gccgo":
        patterns = [re.escape(value) + r"|\?" * (number in blanks)
                    for number, value in enumerate(values)]
    elif toolchain.go_minor < 22:
        patterns = [re.escape(value) + r"|\?"
                    for number, value in enumerate(values) if number not in blanks]
    else:
        return False
    return re.fullmatch(", ".join(f"({pattern})" for pattern in patterns), shown)


def disagreements(tracer, toolchain, flags, seed, count):
    # gccgo's language is that of Go 1.17: it has no generics.
    source, functions = generate(seed, count, toolchain.go_minor if toolchain.kind == "gc" else 17)
    program = toolchain.build(source, *flags, name="signatures")
    said = tracer.record_unchanged(program, options=("-a", "--max-bytes=2048")).stdout
    lines = [line.split("\t") for line in said.split("\n")[:-1]]
    calls = {re.sub(r"\[.*\]", "", call.name): call
             for call in tracer.dump().calls if ".Fn" in call.name}
    assert len(lines) == 2 * len(functions) == 2 * count
    for function, (_, *passed), (_, *returned) in zip(functions, lines[::2], lines[1::2]):
        call = calls[function.name]
        for shown, values, blanks in ((call.args or "", passed, function.blanks),
                                      (call.results or "", returned, ())):
            if shown != ", ".join(values) and not (
                    function.blanks and agrees_but_for_blanks(shown, values, blanks, toolchain)):
                yield f"seed {seed}: {function.name}\n shown: {shown}\n  true: {', '.join(values)}"


@pytest.mark.parametrize("build", BUILDS)
def test_random_signatures(tracer, size, build):
    toolchain, *flags = BUILDS[build]
    count, first_seed = size(36, 1000), 1000 * int(os.environ.get("TEST_SEED", 1))
    wrong = [problem for done in range(0, count, IN_ONE_PROGRAM)
             for problem in disagreements(tracer, toolchain, flags, first_seed + done,
                                          min(IN_ONE_PROGRAM, count - done))]
    assert not wrong, f"{len(wrong)} disagree:\n" + "\n".join(wrong[:10])


@pytest.mark.long
@pytest.mark.parametrize("toolchain", [each for each in OTHER_GC_TOOLCHAINS
                                       if each.name != "go1.17"], ids=str)
def test_other_versions_of_go(tracer, toolchain):
    """Go 1.17's DWARF has no results to compare."""
    assert list(disagreements(tracer, toolchain, (), 1, 100)) == []
