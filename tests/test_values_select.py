"""Showing values, and selecting by them when reading: --where and report --by."""
import json

import pytest

from harness.paths import PROGRAMS
from harness.toolchains import GO_NEW
from harness.tracer import Tracer


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    tracer = Tracer(tmp_path_factory.mktemp("recorded"))
    tracer.run("record", "-a", GO_NEW.build(PROGRAMS / "values" / "kinds.go")).checked()
    return tracer


def test_replay(recorded):
    def line(*options):
        return recorded.output("replay", "-f", "none", "-F", "main.Lookup", *options).strip()

    assert line() == 'main.Lookup("alice", [1, 2, 3], &{X: 1, Y: 2}) = (42, nil);'
    assert line("--arg-names") == (
        'main.Lookup(name: "alice", ids: [1, 2, 3], at: &{X: 1, Y: 2}) = (42, nil);')
    assert line("--no-args") == "main.Lookup();"


@pytest.mark.parametrize("condition, ids", [
    ("id == 4", [4]), ("id != 0x4", [1, 2, 3, 5, 6]),
    ("id >= 5 || arg1 < 2 && wait > 0", [1, 5, 6]),
    ("id > 1 && !(id > 3)", [2, 3]), ("err != nil", [5]), ("retval2 == nil && id > 4", [6]),
    ('err == "no URL"', [5]), ("err ~ URL", [5]), ("retval == '/odd'", [1, 3]),
    ("len(retval) == 5 && id > 0", [2, 4, 6]), ("r.URL == nil", [5]), ("r.Y <= -6", [6]),
    ("r.Point.X == 1", [1]), ("wait > 4.5ms", [5, 6]), ("id == 99", [])])
def test_where(recorded, condition, ids):
    trace = recorded.dump("--where", condition)
    assert [int(call.args[0]) for call in trace.named("main.Serve")] == ids
    # Callees that lack the value go with their caller.
    assert [call.args for call in trace.named("main.Work")] == [f"{id}0" for id in ids]


@pytest.mark.parametrize("condition, function, matches", [
    ("ids[2] == 3", "Lookup", True), ("ids[3] != 3", "Lookup", False),
    ("held.X == 1", "Hold", True), ("caught == true", "Guard", True),
    ("retval != 0 && n == 7", "Explode", False), ("len(text) == 300", "Long", True),
    ('text != "a"', "Long", True), ("text ~ b", "Long", False), ("!(text ~ b)", "Long", False)])
def test_what_was_not_captured_never_matches(recorded, condition, function, matches):
    assert bool(recorded.dump("--where", condition).count(f"main.{function}")) == matches


def test_where_in_replay_and_report(recorded):
    replay = recorded.output("replay", "--where", "id == 2", "--where", "wait > 0")
    assert replay.count("main.Serve(") == 1
    assert calls_by_row(recorded, "--where", "id > 2")["main.Serve"] == 4


def calls_by_row(tracer, *options):
    lines = tracer.output("report", "--json", *options).splitlines()
    return {row["name"]: row["calls"] for row in map(json.loads, lines)}


def test_report_by(recorded):
    assert calls_by_row(recorded, "-F", "main.Serve", "--by", "retval") == {
        'main.Serve(retval: "/odd")': 2, 'main.Serve(retval: "/even")': 3,
        'main.Serve(retval: "")': 1}
    assert calls_by_row(recorded, "--by", "id") == {
        f"main.Serve(id: {id})": 1 for id in range(1, 7)}


@pytest.mark.parametrize("words, complaint", [
    (("replay", "--where", "id = 4"), "expected one of == !="),
    (("replay", "--where", "(id == 4"), "expected &&, || or ) at the end"),
    (("replay", "--where", "!" * 99 + "id == 4"), "at most 32 levels"),
    (("replay", "--where", "wiat == 4"), "did you mean wait"),
    (("report", "--by", "a b"), "names no value"),
    (("report", "--by", "nothing"), "no recorded function has a value named nothing")])
def test_mistakes_are_explained(recorded, words, complaint):
    result = recorded.run(*words).checked(1)
    assert complaint in result.stderr and result.stderr.count("\n") == 1


EMBEDDING = """package main

type Deep struct{ X int }
type First struct{ Deep }
type Second struct{ X int }
type Both struct {
    First
    Second
}

//go:noinline
func take(both Both, text string) int { return both.X }

func main() { take(Both{First{Deep{1}}, Second{2}}, "\\u00a0\\x01\\U000e0001") }
"""


def test_the_shallowest_embedded_field_is_meant(tracer):
    program = GO_NEW.build(EMBEDDING)
    assert tracer.record("-A", "main.take@both.X", program).one("main.take").args == "2"
    tracer.output("record", "-a", program)
    assert tracer.dump("--where", "both.X == 2 && both.First.X == 1").count("main.take") == 1


def test_literals_take_the_escapes_of_go(tracer):
    tracer.output("record", "-a", GO_NEW.build(EMBEDDING))
    for literal in (r"\u00a0\x01\U000e0001", r"\302\240\001\xf3\xa0\x80\x81"):
        assert tracer.dump("--where", f'text == "{literal}"').count("main.take") == 1
    for literal in (r"\u00a", r"\400", r"\U00110000", "\\"):
        assert "expected" in tracer.run("replay", "--where", f'text == "{literal}"').refusal()
