"""A trace kept from version 1 of the format must always open. Never record it again."""
from harness.paths import TESTS

KEPT = ("-d", TESTS / "data" / "version1.data")


def test_calls_and_values(tracer):
    trace = tracer.dump(*KEPT)
    assert [(call.goid, call.depth, call.name, call.exit) for call in trace.calls
            if not call.lib] == [
        (1, 0, "main.main", "return"),
        (17, 0, "main.work", "return"),
        (17, 1, "main.check", "return"),
        (17, 1, "main.check", "return"),
        (17, 1, "main.fail", "unwound"),
        (17, 3, "main.work.func1", "return"),
    ]
    assert (trace.one("main.main").start, trace.one("main.main").end) == (
        5163522357321, 5163522401894)
    assert [(call.args, call.results) for call in trace.named("main.check")] == [
        ('"alice", [1, 2]', "5, nil"), ('"bob", nil', '0, error("no sizes")')]


def test_events(tracer):
    events = tracer.dump(*KEPT).events
    [wait] = [wait for wait in events["wait"] if wait["woken_by"] == 17]
    assert (wait["reason"], wait["file"], wait["line"]) == ("chan receive", "sample/main.go", 27)
    assert (wait["end"] - wait["start"], wait["runnable"]) == (20679, 1423)
    assert (17, 1) in [(create["goid"], create["parent_goid"]) for create in events["create"]]


def test_facts(tracer):
    info = tracer.run("info", *KEPT).checked()
    assert "exited with code: 0" in info.stdout and not info.stderr
