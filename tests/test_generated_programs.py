"""However a generated program is built, the trace holds the calls that it counts itself."""
import collections
import os
import random
import re

import pytest

from harness import binaries
from harness.generated.builds import BLOCK_SECTIONS, TOOLCHAINS, choose_build
from harness.generated.c import c_program
from harness.generated.go import go_programs
from harness.paths import IS_ARM
from harness.process import Caps, run
from harness.toolchains import GCC, GO_OLD

# A counted function in C, C++ or Go, or a copy that the optimiser made of it.
COUNTED = re.compile(r"(?:_ZL?2(f\d)\w+|_ZL?3(f\d\d)\w+|(?:main\.(?:\S+\.)?)?(f\d+)(?:\[.*\])?)"
                     r"(?:\.(?:constprop|isra|lto_priv|llvm|specialized)\.\d+)*")
# A piece of a function, which is jumped to and never called.
PIECE = re.compile(r"\.(cold(\.\d+)?|__part\.\d+|eh)$")
NEVER_RETURNS = re.compile(r"longjmp|_Unwind_|__cxa_throw|[pP]anic|Goexit")

CASES = [pytest.param(number, TOOLCHAINS[number % len(TOOLCHAINS)],
                      marks=() if number < len(TOOLCHAINS) else pytest.mark.long)
         for number in range(30 * len(TOOLCHAINS))]


def generate(chance, build):
    """The program's source, and its counting form as built without options."""
    if build.toolchain.suffix != ".go":
        source = c_program(chance, label_distances=BLOCK_SECTIONS not in build.flags)
        return source, GCC.build(source, "-DCOUNTING", "-w", pg=False)
    source, counting = go_programs(chance, generics=build.toolchain.kind == "gc")
    return source, GO_OLD.build(counting)


def checksum(result):
    """Go writes a line in pieces, between which tracer may say something."""
    own_words = re.sub(r"tracer: .*\n", "", result.checked().stderr)
    return re.findall(r"^checksum \d+$", own_words, re.M)[0]


class Names:
    """Leads from tracer's name for a function, by its address, to the unstripped file's symbols."""

    def __init__(self, tracer, unstripped):
        self.at = collections.defaultdict(set)
        for symbol, address, _ in binaries.symbols(unstripped, "tTwWi"):
            self.at[address].add(symbol)
        # gcc's unwind data, and so a stripped function, starts after the five no-ops of
        # -fpatchable-function-entry, and any landing pad.
        if IS_ARM:
            for address, symbols in list(self.at.items()):
                for instructions in (5, 6):
                    self.at.setdefault(address + 4 * instructions, symbols)
        self.symbols = collections.defaultdict(set)
        for address, name in re.findall(r"^\[ *\d+\] 0x(\w+): (.*) \(size: \d+\)",
                                        tracer.output("info", "--symbols"), re.M):
            self.symbols[name] |= self.at[int(address, 16)]

    def of(self, name):
        if address := re.fullmatch(r"<([0-9a-f]+)>", name):
            return self.at[int(address[1], 16)]
        return self.symbols.get(name) or {name}

    def counted(self, name):
        found = (COUNTED.fullmatch(symbol) for symbol in self.of(name))
        return next((match[match.lastindex] for match in found if match), None)

    def is_function(self, name):
        return any(not PIECE.search(symbol) for symbol in self.symbols[name])


def wrongly_unwound(trace, names):
    """Uncounted calls that are marked unwound, though nothing within them left that way."""
    left = [call for call in trace.calls if call.exit == "unwound"]
    explained = {call.parent for call in left}
    return {call.name for call in left if call not in explained and not names.counted(call.name)
            and not any(map(NEVER_RETURNS.search, {call.name, *names.of(call.name)}))}


def said_to_be_left_alone(tracer, program, notes):
    listing = tracer.output("functions", "-P", ".", program)
    names = re.findall(r"^skipped +(.*?): ", listing, re.M)
    if "have no name and are not traced" in notes:  # of a stripped gccgo program
        names += re.findall(r"^available +(<\w+>)$", listing, re.M)
    return names


def check_trace(tracer, build, skipped, unstripped, own):
    trace, names = tracer.dump(), Names(tracer, unstripped)
    trace.check_times()
    left_alone = {names.counted(name) for name in skipped}

    calls = collections.defaultdict(list)
    for name, named in trace.by_name.items():
        if own_calls := [call for call in named if not call.lib]:
            assert names.is_function(name), f"{name} is no function, but {names.of(name)}"
            calls[names.counted(name)] += own_calls
    calls.pop(None, None)
    assert calls.keys() <= own.keys()
    assert not build.ordinary or len(calls) > len(own) / 2

    for name, (entered, returned) in own.items():
        ends = collections.Counter("jumped" if call.jumped else "lost" if call.lost else call.exit
                                   for call in calls[name])
        # Of a function that was left alone, a copy may still be traced.
        assert ends.total() == entered or name in left_alone and ends.total() < entered, name
        assert ends["unwound"] <= entered - returned and ends["return"] <= returned, (name, ends)
        # Only unusual code may leave an end uncertain.
        assert not ends["open"] and not (build.ordinary and ends["lost"]), (name, ends)
    if all(entered == returned for name, (entered, returned) in own.items() if name in left_alone):
        assert not wrongly_unwound(trace, names)


@pytest.mark.parametrize("number, toolchain", CASES, ids=str)
def test_trace_holds_the_programs_own_counts(tracer, number, toolchain):
    chance = random.Random(f"{os.environ.get('TEST_SEED', 1)} {number}")
    build = choose_build(chance, toolchain, rebuild_runtime=number >= len(TOOLCHAINS))
    source, counting = generate(chance, build)
    program = unstripped = toolchain.build(source, *build.flags, pg=False)
    if build.strip:
        program = tracer.folder / "stripped"
        run(["strip", "-o", program, unstripped]).checked()
    print(f"{build}\n{unstripped}")  # shown on a failure; the source is beside it

    truth = run([counting])
    own = {name: (int(entered), int(returned)) for name, entered, returned
           in re.findall(r"^calls (f\d+) ([1-9]\d*) (\d+)$", truth.stderr, re.M)}
    assert len(own) >= 20
    assert checksum(run([program])) == checksum(truth), "the two forms differ even untraced"

    values = ["-a"] * (chance.random() < 0.3)
    traced = tracer.run("record", "-P", ".", *values, program, caps=Caps(60, file_size=1 << 28))
    skipped = said_to_be_left_alone(tracer, program, traced.stderr)
    if not build.ordinary and "unsafe to patch" in traced.stderr:  # so it was not even started
        assert traced.refusal() and "main.main" in skipped
        return
    assert checksum(traced) == checksum(truth)
    check_trace(tracer, build, skipped, unstripped, own)
