"""record --allocs counts what the runtime counts, and every view carries it."""
import re

import pytest

from harness import consumers
from harness.process import run
from harness.toolchains import GCC, GCCGO, GO_NEW, GO_OLD, OTHER_GC_TOOLCHAINS

CALLS = 200
# The collector allocates too, in whichever goroutine starts it.
NO_COLLECTOR = {"GOGC": "off"}


@pytest.mark.parametrize("toolchain, flags", [
    (GCCGO, ()), (GO_OLD, ()), (GO_NEW, ()), (GO_NEW, ("-ldflags=-s",)),
    *(pytest.param(other, (), marks=pytest.mark.long) for other in OTHER_GC_TOOLCHAINS)], ids=str)
def test_counts_are_the_runtimes(tracer, toolchain, flags):
    program = toolchain.program("allocating", *flags)
    lines = run([program, "truth"], tracer.folder, NO_COLLECTOR).checked().stdout.splitlines()
    truth = {f"main.{name}": (int(objects), int(size))
             for name, objects, size in map(str.split, lines)}
    tracer.record_unchanged(program, "all", options=("--allocs",), env=NO_COLLECTOR)
    rows = tracer.report()
    assert len(truth) == 14
    for name, (objects, size) in truth.items():
        # The profile counts tiny objects by whole blocks of 16 bytes.
        assert (rows[name]["objects"], rows[name]["alloc"]) == (
            objects, pytest.approx(size, abs=16)), name


def test_every_view_carries_them(tracer):
    tracer.output("record", "--allocs", GO_NEW.program("allocating"), "both")
    both = tracer.report()["main.both"]
    assert (both["self_objects"], both["self_alloc"]) == (CALLS, CALLS * 1024)
    assert (both["objects"], both["alloc"]) == (3 * CALLS, CALLS * (1024 + 32 + 112))
    assert tracer.report("-H", "main.record")["main.both"]["self_objects"] == 2 * CALLS
    assert [*tracer.report("-s", "self-alloc", "-F", "main.both")] == [
        "main.both", "main.rounded", "main.record"]
    assert re.search(rf"233\.600 kB +{3 * CALLS} : .*main\.both", tracer.output("graph"))
    assert re.search(r"1168 B .*main\.both", tracer.output("slow", "main.both"))
    top = consumers.pprof(consumers.export(tracer, "--pprof"), "-top",
                          "-sample_index=alloc_objects")
    assert re.search(rf"^ *{CALLS} .* {3 * CALLS} .* main\.both$", top, re.M)


@pytest.mark.parametrize("options", [
    "-F main.both", "-F main.both --clock none", "--ring 4M", "-D 3"])
def test_with_other_ways_of_recording(tracer, options):
    tracer.output("record", "--allocs", *options.split(), GO_NEW.program("allocating"), "both")
    assert tracer.report()["main.both"]["objects"] == 3 * CALLS


def test_slow_names_the_help_given_to_the_collector(tracer):
    tracer.run("record", "--allocs", GO_NEW.program("allocating"), "churn",
               env={"GOGC": "10", "GOMAXPROCS": "1"}).checked()
    assert "assisting the collector" in tracer.output("slow", "main.step", "-n", 1)


def test_what_was_not_counted_is_said(tracer):
    tracer.output("record", GO_NEW.program("allocating"), "both")
    assert "alloc" not in tracer.report()["main.both"]
    assert "--allocs" in tracer.run("report", "-s", "alloc").refusal()
    assert "only Go's heap" in tracer.run("record", "--allocs", GCC.program("nest")).stderr
