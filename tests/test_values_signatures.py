"""Random Go signatures: the trace shows what the program says it passed and returned."""
import collections
import os
import re

import pytest

from harness.signatures import generate, write_program
from harness.stripped_signatures import StrippedGenerator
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


def raw_pattern(words):
    """A parameter's words, or the first of them and a mark, or that its place is not known."""
    listed = words.split(", ") if words else []
    whole = re.escape("{%s}" % words) + ("|" + re.escape(words)) * (len(listed) == 1)
    cut = [re.escape("{%s, ...}" % ", ".join(listed[:count]))
           for count in range(1, min(len(listed), 10) + 1)]
    return "(%s)" % "|".join([whole, *cut, r"\?"])


def agrees_in_words(shown, values, words, is_method):
    """Only a receiver may be typed. The list may end early, if it says so."""
    patterns = [raw_pattern(each) for each in words]
    if is_method:
        patterns[0] = f"({patterns[0]}|{re.escape(values[0])})"
    endings = [patterns[:count] + [r"\.\.\."] for count in range(min(len(words), 11) + 1)]
    return any(re.fullmatch(", ".join(each), shown) for each in [patterns, *endings])


def check_stripped(tracer, toolchain, seed, count, *flags):
    generator = StrippedGenerator(seed, toolchain.go_minor)
    source, functions = write_program(generator, count)
    program = toolchain.build(source, "-ldflags=-s -w", *flags, name="stripped")
    said = tracer.run("record", "-a", "--max-bytes=2048", program).checked().stdout
    lines = [line.split("\t")[1:] for line in said.split("\n")[:-1]]
    calls = {re.sub(r"\[.*\]", "", call.name): call
             for call in tracer.dump().calls if ".Fn" in call.name}
    seen = collections.Counter()
    assert len(lines) == 3 * count
    for function, passed, returned, words in zip(functions, lines[::3], lines[1::3], lines[2::3]):
        call = calls[function.name]
        shown = (call.args or "", call.results or "")
        if shown == (", ".join(passed), ", ".join(returned)):
            seen["typed"] += len(passed) + len(returned)
            continue
        assert function.name not in generator.described and not shown[1], (call, passed, returned)
        if toolchain.go_minor > 16 or shown[0]:
            is_method = function.name.count(".") == 2
            assert agrees_in_words(shown[0], passed, words, is_method), (call, passed, words)
        seen["raw"] += shown[0].count("raw(")
    assert seen["typed"] > count and (seen["raw"] > count or toolchain.go_minor == 16), seen
    return seen


@pytest.mark.parametrize("toolchain", [GO_OLD, GO_NEW], ids=str)
def test_random_signatures_without_dwarf(tracer, size, toolchain):
    count, first_seed = size(60, 1000), 1000 * int(os.environ.get("TEST_SEED", 1))
    print(sum((check_stripped(tracer, toolchain, first_seed + done, min(IN_ONE_PROGRAM, count))
               for done in range(0, count, IN_ONE_PROGRAM)), collections.Counter()))


@pytest.mark.long
@pytest.mark.parametrize("toolchain, flags", [
    *((each, ()) for each in OTHER_GC_TOOLCHAINS),
    (GO_NEW, ("-buildmode=pie",)), (GO_NEW, ("-gcflags=-N -l",))], ids=str)
def test_other_builds_without_dwarf(tracer, toolchain, flags):
    print(check_stripped(tracer, toolchain, 1, 100, *flags))
