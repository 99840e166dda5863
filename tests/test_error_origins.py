"""report --errors names where each planted error began, and nothing else."""
import json

import pytest

from harness.toolchains import GCC, GCCGO, GO_NEW, GO_OLD, OTHER_GC_TOOLCHAINS

PLANTED = {
    ("failure", "readDisk", 10, None): "wrapped_by load, wrapped_by request, stopped_in serve",
    ("failure", "readCache", 5, None): "stopped_in load",
    ("failure", "findUser", 4, None): "wrapped_by load, wrapped_by request, stopped_in serve",
    ("failure", "findOrder", 2, None): "wrapped_by request, stopped_in serve",
    ("failure", "charge", 1, None): "passed_to pay, wrapped_by pay, stopped_in serve",
    ("panic", "explode", 3, None): "recovered_in guard, stopped_in serve",
    ("cancellation", "watch", 1, "charge"): "stopped_in pay.func1",
}


def origins(tracer):
    text = tracer.output("report", "--errors", "--json").replace("main.", "")
    return [*map(json.loads, text.splitlines())]


def routes(tracer):
    return {(row["kind"], row["name"], row["count"], row["cause"]): " | ".join(
        ", ".join(" ".join(*step.items()) for step in route["steps"]) for route in row["routes"])
        for row in origins(tracer)}


@pytest.mark.parametrize("option", ["--errors", "-a"])
@pytest.mark.parametrize("toolchain", [GCCGO, GO_OLD, GO_NEW, *(
    pytest.param(other, marks=pytest.mark.long) for other in OTHER_GC_TOOLCHAINS
    if other.name != "go1.17")], ids=str)  # whose DWARF has no results
def test_each_origin_and_only_those(tracer, toolchain, option):
    tracer.record_unchanged(toolchain.program("failures"), options=(option,))
    assert routes(tracer) == PLANTED
    assert [row["messages"][0]["example"] for row in origins(tracer)[:4]] == [
        "timeout", "timeout", "missing", "missing"]


def test_errors_records_nothing_else(tracer):
    trace = tracer.record("--errors", GO_NEW.program("failures"))
    assert {(call.args, call.results) for call in trace.named("main.readDisk")} == {
        (None, "?, nil"), (None, '?, error("timeout")')}
    text = tracer.output("report", "--errors")
    assert text.index("main.readDisk") < text.index("# Recovered") < text.index("# Cancellations")


def test_where_knows_an_error_that_is_returned_in_memory(tracer):
    tracer.output("record", "-a", GCCGO.program("failures"))
    assert tracer.call_counts("-F", "main.readDisk", "--where", "err != nil")["main.readDisk"] == 10


def test_refusals(tracer):
    tracer.output("record", GO_NEW.program("failures"))
    assert "record it with --errors" in tracer.run("report", "--errors").refusal()
    tracer.output("record", "-a", GCC.program("nest"))
    assert "no Go program" in tracer.run("report", "--errors").refusal()


def test_origins_that_are_easy_to_mistake(tracer):
    tracer.output("record", "--errors", GO_NEW.program("tangled", "-gcflags=-l"))
    assert {name: (cause, route) for (_, name, _, cause), route in routes(tracer).items()} == {
        "early": (None, "or_from late, passed_to group, stopped_in main"),
        "late": (None, "stopped_in group.func1"),
        "probe": (None, "stopped_in second"),
        "lookUp": (None, "or_from probe, wrapped_by second, stopped_in main"),
        "given": (None, "wrapped_by wrap, stopped_in main"),
        "kept": (None, "stopped_in main"),
        "noise": (None, "stopped_in quietly"),
        "spare": (None, "passed_to group, stopped_in main"),
        "expire": (None, "stopped_in group.func1"),
        "index": (None, "recovered_in index"),
        "throw": (None, "panicked_again_in rethrow.func1, recovered_in catch")}
    tracer.output("record", "--errors", GO_NEW.program("tangled"))
    assert "began in an inlined function" in tracer.run("report", "--errors").stderr
