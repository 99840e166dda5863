"""Values of gc programs without DWARF. test_values_signatures.py has the random ones."""
import json
import os
import re
import signal

import pytest

from harness.paths import BUILD, PROGRAMS
from harness.process import run, wait_until
from harness.real_programs import caddy_serving, fetch
from harness.service import Code, has_held_threads
from harness.toolchains import GC_TOOLCHAINS, GCCGO, GO_NEW, GO_OLD, OTHER_GC_TOOLCHAINS

SERVER = PROGRAMS / "values" / "server.go"
PITFALLS = PROGRAMS / "values" / "pitfalls"
STRIP = "-ldflags=-s -w"
on_each = pytest.mark.parametrize("toolchain", GC_TOOLCHAINS, ids=str)


def shown(trace, name):
    return [(call.args, call.results) for call in trace.calls
            if re.sub(r"\[.*\]", "", call.name) == name]


def without_addresses(calls):
    return [tuple(text and re.sub(r"0x[0-9a-f]{6,}", "ADDRESS", text) for text in call)
            for call in calls]


@pytest.mark.parametrize("toolchain, flags", [
    (GO_OLD, ()), (GO_NEW, ()),
    # Go 1.16's DWARF misplaces a receiver of no size.
    *(pytest.param(toolchain, flags, marks=pytest.mark.long) for toolchain, flags in [
        *((each, ()) for each in OTHER_GC_TOOLCHAINS[1:]),
        (GO_NEW, ("-buildmode=pie",)), (GO_NEW, ("-gcflags=all=-N -l",))])], ids=str)
def test_every_signature_of_a_server_equals_its_dwarf(toolchain, flags):
    *differences, totals = run([BUILD / "tests" / "compare_signatures",
                                toolchain.build(SERVER, *flags)]).checked().stdout.splitlines()
    counts = json.loads(totals)
    assert not differences
    assert counts["typed_values"] > 1500 and counts["raw_words"] > 4000, counts
    # Before Go 1.22, DWARF leaves out blank parameters and those of many wrappers.
    assert counts["incomparable"] < (20 if toolchain.go_minor >= 22 else 1000), counts


@on_each
def test_a_server_shows_the_same_values_when_stripped(tracer, toolchain):
    methods = ["main.(*Shelf).Find", "main.(*Shelf).Add"]
    traces, summaries = [], []
    for flags in ((), (STRIP,)):
        tracer.record_unchanged(toolchain.build(SERVER, "-gcflags=all=-l", *flags), options=(
            "-a", "-P", r"^net/url\."))
        traces.append(tracer.dump())
        summaries.append(re.findall(r"^ *(main\.(?:API\.ServeHTTP|.*\.Count)\(.*)",
                                    tracer.output("replay", "-f", "none", "--no-event"), re.M))
    for name in (*methods, "net/url.(*URL).EscapedPath"):
        with_dwarf, stripped = ([re.sub(r"127\.0\.0\.1:\d+", "HOST", str(call))
                                 for call in without_addresses(shown(trace, name))]
                                for trace in traces)
        assert len(stripped) >= 5 and sorted(stripped) == sorted(with_dwarf)
    assert shown(traces[1], methods[0])[-1][1] == 'nil, error("b8: not found")'
    assert summaries[0] == summaries[1]
    assert "GET /item/b8)" in summaries[1][-2] and 'map{"b8": 1}' in summaries[1][-1]


@on_each
def test_fields_of_a_method_and_of_a_named_type(tracer, toolchain):
    trace = tracer.record("-A", "main.API.ServeHTTP@arg3.Method,arg3.URL.Path",
                          "-A", "main.health@arg2/*net/http.Request.URL.Path,"
                          "arg2/*http.Request.Method,arg1/net/http.ResponseWriter",
                          "-R", r"Shelf\)\.Find@err,retval1/*main.Item.Price",
                          toolchain.build(SERVER, STRIP))
    assert shown(trace, "main.API.ServeHTTP")[:2] == [
        ('"POST", "/item/"', None), ('"GET", "/item/b0"', None)]
    assert trace.one("main.health").args.startswith('"/health", "GET", &http.response{')
    assert shown(trace, "main.(*Shelf).Find")[:2] == [
        (None, "nil, 0.5"), (None, 'error("b2: not found"), <unreadable 0>')]
    assert tracer.dump("--where", 'arg2.URL.Path == "/health"').count("main.health") == 1
    assert tracer.dump("--where", 'arg2.URL.Path == "/other"').count("main.health") == 0


@pytest.mark.long
def test_slow_names_the_request_of_attached_caddy(tracer):
    handler = "github.com/caddyserver/caddy/v2/modules/caddyhttp.(*Server).ServeHTTP"
    with caddy_serving(tracer.folder) as (server, port):
        code = Code(server.pid)
        with tracer.start("record", "-a", "-p", server.pid, "-P", "ServeHTTP") as recorder:
            code.wait_for_patches(recorder)
            wait_until(lambda: not has_held_threads(server.pid), "the attach's pause to end")
            for _ in range(5):
                assert fetch(port, "/index.html") == (200, b"<p></p>\n")
            os.kill(recorder.pid, signal.SIGINT)
            assert "has no DWARF" in recorder.finish().checked().stderr
    lines = [line for line in tracer.output("slow", handler).splitlines() if "ServeHTTP(" in line]
    assert "GET /index.html" in lines[0] and len(lines[0]) <= 120


def test_a_type_may_be_named_with_dwarf_too(tracer):
    trace = tracer.record("-A", "main.Opaque@p/*main.Point.Y", GO_NEW.build(PITFALLS))
    assert trace.one("main.Opaque").args == "2"


@on_each
def test_nothing_is_guessed(tracer, toolchain):
    wrappers = ["main.(*Point).Scale",
                f"main.(*Box[{'string' if toolchain.go_minor > 20 else '...'}]).Put"]
    result = tracer.run("record", "-a", *(f"-P{name}" for name in wrappers),
                        toolchain.build(PITFALLS, STRIP)).checked()
    trace = tracer.dump()
    assert result.stderr.count("has no DWARF") == 1
    expected = {
        "main.Point.Scale": [("{X: 1, Y: 2}, 1.5", "4")],
        "main.(*Point).Scale": [("&{X: 1, Y: 2}, 1.5", "4")],  # its wrapper
        "main.(*Point).Move": [("&{X: 1, Y: 2}, -3", None)],
        "main.(*Point).Move.func1": [("raw(0xfd)", None)],
        "main.(*Point).Pruned": [("&{X: -2, Y: 2}, {raw(0x7), raw(0x8)}", None)],
        "main.Table.Size": [("map(len 1)", "1")],
        "pitfalls/a/unit.Size.Show": [("5, true", None)],
        "pitfalls/b/unit.Size.Show": [('"five", 2.5', None)],
        "main.(*Box).Put": [('&{Item: "old"}, "new"', None),  # the wrapper for string
                            ("raw(ADDRESS), {raw(ADDRESS), raw(0x3)}", None)],
        "main.Generic": [("raw(0x9), raw(0x1)", None)],
        "main.Mixed": [("raw(0x3ff0000000000000), raw(0x2), {raw(0x3), raw(0x4)}, raw(0x5)", None)],
        "main.Leaf": [("raw(0x6), raw(0x7)", None)],
        "main.MixedLeaf": [("?, ?", None)],
        "main.Unused": [("?", None)],
        "main.Many": [(", ".join(f"raw({n:#x})" for n in range(1, 11)) + ", ...", None)]}
    for name, calls in expected.items():
        seen = shown(trace, name)
        assert (without_addresses(seen) if "Box" in name else seen) == calls, name


def test_formats_still_stand_for_the_signature(tracer):
    trace = tracer.record("-A", "main.Point.Scale@arg2/i", "-A", "main.Leaf@arg2",
                          GO_NEW.build(PITFALLS, STRIP))
    assert trace.one("main.Point.Scale").args == "2"  # the receiver's second word
    assert trace.one("main.Leaf").args == "7"


@pytest.mark.parametrize("spec, outcome", [
    ("main.Opaque@arg1/*main.Point", "&{X: 1, Y: 2}"),
    ("main.Opaque@arg1/*main.Point.X%rax", "1"),
    ("main.Total@arg1/[]pitfalls/a/unit.Size", "[5, 6]"),
    ("main.Mixed@arg4/pitfalls/a/unit.Size", "5"),
    ("main.Idle@arg1/string,arg2/*main.Point.X", '"idle", 1'),
    ("main.Idle@arg2/*main.Point", "give a format for each one before it"),
    ("main.Opaque@arg2/*main.Point", "other sizes"),
    ("main.Opaque@arg1/main.Point", "its size is not that of the type"),
    ("main.Opaque@arg1/main.Point%rax", "needs more registers"),
    ("main.Opaque@arg1/*main.Point.Z", "there is no such field"),
    ("main.Opaque@arg1/*main.Absent", "describes no such type"),
    ("main.Opaque@arg1/*unit.Size", "several types have that name"),
    ("main.Opaque@arg1/*main.Local", "several types have that name")])
def test_named_types(tracer, spec, outcome):
    result = tracer.run("record", "-A", spec, GO_NEW.build(PITFALLS, STRIP)).checked()
    args = tracer.dump().one(spec.partition("@")[0]).args
    assert args == outcome or (args is None and outcome in result.stderr), result.stderr


def test_gccgo_refuses_a_named_type(tracer):
    result = tracer.run("record", "-A", "main.Lookup@arg1/main.Point",
                        GCCGO.build(PROGRAMS / "values" / "kinds.go", "-g0")).checked()
    assert "types can be named only in" in result.stderr
