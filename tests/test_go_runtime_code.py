"""Which Go functions are left alone: the runtime's, those that it calls, and the FIPS module."""
import re
from pathlib import Path

import pytest

from harness.binaries import ask, instructions, symbols
from harness.paths import PROGRAMS
from harness.process import Caps
from harness.toolchains import (GC_TOOLCHAINS, GCCGO, GO_LATEST, GO_NEW, GO_OLD,
                                OTHER_GC_TOOLCHAINS)

UNOPTIMISED = "-gcflags=all=-N -l"
STRIPPED = ("-trimpath", "-ldflags=-s -w")
FIPS_NOTICE = "FIPS 140 module"


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


def listing(tracer, program):
    """The names that can be traced, and the reason for each of the others."""
    text = tracer.output("functions", program)
    return (set(re.findall(r"^(?:traced|available) +(.*)$", text, re.M)),
            dict(re.findall(r"^skipped +(.*): (.*)$", text, re.M)))


def files_of_functions(program):
    """From the tables of source lines, which play no part in finding the runtime."""
    names = {address: name for name, address, size in symbols(program, "tT") if size}
    return {name: Path(line.rsplit(":", 1)[0])
            for name, line in zip(names.values(), ask("source", program, names))}


def reached_from(program, roots):
    """Through direct calls and jumps, by objdump."""
    starts = {address: name for name, address, size in symbols(program, "tT") if size}
    callees, current = {}, set()
    for address, text in instructions(program):
        if address in starts:
            current = callees.setdefault(starts[address], set())
        transfer = re.match(r"(?:call|jmp) (\w+) <", text)
        if transfer and int(transfer[1], 16) in starts:
            current.add(starts[int(transfer[1], 16)])
    reached, pending = set(roots), list(roots)
    while pending:
        new = callees.get(pending.pop(), set()) - reached - {"main.main"}
        reached |= new
        pending += new
    return reached


@pytest.mark.parametrize("go", [GO_NEW, *map(long, (GO_OLD, *OTHER_GC_TOOLCHAINS))], ids=str)
def test_nothing_is_offered_that_the_runtime_defines_or_calls(tracer, go):
    program = go.program("borrower", UNOPTIMISED)
    files = files_of_functions(program)
    defined = {name for name, file in files.items()
               if file.parent == files["runtime.execute"].parent}
    reached = reached_from(program, defined)
    assert {"time.Sleep", "os/signal.signal_ignored"} <= defined
    offered, skipped = listing(tracer, program)
    assert offered & reached == set()
    assert {name for name, reason in skipped.items() if "runtime calls it" in reason
            } <= {name.removesuffix(".abi0") for name in reached}
    assert {"main.runtime_pause", "time.AfterFunc", "sync.(*WaitGroup).Wait", "os/signal.Ignore",
            "runtime/debug.SetGCPercent"} <= offered


@pytest.mark.parametrize("go", [GO_NEW, long(GO_OLD), long(GO_LATEST)], ids=str)
def test_stripping_does_not_hide_the_runtime(tracer, go):
    assert listing(tracer, go.program("borrower", UNOPTIMISED, "-ldflags=-s -w")) == listing(
        tracer, go.program("borrower", UNOPTIMISED))


@pytest.mark.parametrize("go", map(long, (*GC_TOOLCHAINS, GO_LATEST)), ids=str)
def test_trimmed_paths_do_not_hide_the_runtime(tracer, go):
    assert listing(tracer, go.program("borrower", *STRIPPED)) == listing(
        tracer, go.program("borrower"))


@pytest.mark.long
def test_what_gccgo_s_runtime_defines_is_not_offered(tracer):
    program = GCCGO.program("borrower", "-static-libgo")
    files = files_of_functions(program)
    defined = {name for name, file in files.items() if file.match("libgo/go/runtime/*.go")}
    assert {"time.Sleep", "os_1signal.signal__ignored"} <= defined
    offered, skipped = listing(tracer, program)
    assert {"time.Sleep", "os/signal.signal_ignored", "reflect.mapassign"} <= set(skipped)
    assert offered & defined == set()
    assert {name for name, reason in skipped.items() if "part of Go's runtime" in reason
            and name in files and files[name].match("libgo/go/*/*.go")
            and not files[name].match("go/runtime/*")} == set()
    assert {"main.runtime_pause", "time.AfterFunc", "sync.(*WaitGroup).Wait"} <= offered


@pytest.mark.parametrize("go, flags", [(GO_NEW, ()), (GO_OLD, ()),
                                       long(GCCGO, ("-static-libgo",))], ids=str)
def test_calls_of_what_the_runtime_lends_show_as_library_calls(tracer, go, flags):
    tracer.record_unchanged(go.program("borrower", *flags), options=("-P", "."),
                            caps=Caps(memory=None))
    sleep = tracer.dump().one("time.Sleep")
    assert sleep.lib and sleep.parent.name == "main.runtime_pause"


@pytest.mark.parametrize("go, flags", [(GO_NEW, ()), (GO_OLD, ()), long(GO_NEW, STRIPPED)], ids=str)
def test_a_package_that_is_only_called_runtime_is_traced(tracer, go, flags):
    trace = tracer.record(go.build(PROGRAMS / "go/namesake", "-buildvcs=false", *flags))
    for package in "shop/runtime", "shop/internal/runtime":
        step = trace.one(f"{package}.runtime_step")
        assert not step.lib and step.parent.name == f"{package}.Start"


@pytest.mark.parametrize("go, mode, flags", [
    (GO_NEW, "on", ()), (GO_NEW, "only", ("-ldflags=-s -w",)),
    *(long(go, "on", flags) for go in (GO_NEW, GO_LATEST) for flags in (
        (UNOPTIMISED,), ("-buildmode=pie", "-ldflags=-s -w"),
        ("-buildmode=pie", "-ldflags=-s -w -linkmode=external"))),
    *(long(go, "on", ()) for go in OTHER_GC_TOOLCHAINS[-3:])], ids=str)
def test_the_fips_module_is_left_alone(tracer, go, mode, flags):
    program = go.build(PROGRAMS / "go/hashing.go", *flags, cgo="external" in "".join(flags))
    result = tracer.record_unchanged(program, options=("-P", ".", "-a"),
                                     env={"GODEBUG": f"fips140={mode}"})
    assert result.stdout.startswith("true ") and result.stderr.count(FIPS_NOTICE) == 1
    trace = tracer.dump()
    assert not trace.one("crypto/aes.NewCipher").lib
    assert {bool(call.lib) for call in trace.calls
            if call.name.startswith("crypto/internal/fips140/aes")} == {True}


@pytest.mark.long
def test_a_frozen_fips_module_is_left_alone(tracer, monkeypatch):
    monkeypatch.setenv("GOFIPS140", "v1.0.0")
    result = tracer.record_unchanged(GO_NEW.build(PROGRAMS / "go/hashing.go", name="frozen"),
                                     options=("-P", "."))
    assert result.stdout.startswith("true ") and FIPS_NOTICE in result.stderr


def test_the_fips_module_is_mentioned_only_when_asked_for(tracer):
    assert FIPS_NOTICE not in tracer.record_unchanged(GO_NEW.program("hashing")).stderr


def test_a_stripped_gccgo_program_says_what_is_not_traced(tracer):
    said = [tracer.record_unchanged(GCCGO.program("borrower", *flags, pg=False),
                                    options=("-P", "."), caps=Caps(memory=None)).stderr
            for flags in ((), ("-s",))]
    assert ["have no name and are not traced" in text for text in said] == [False, True]
