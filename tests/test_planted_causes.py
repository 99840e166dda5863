"""Real programs with a planted cause of slowness, which the commands must name."""
import collections
import json
import re

import pytest

from harness.paths import PROGRAMS, ROOT
from harness.process import Caps, run
from harness.toolchains import GCCGO, GO_NEW, GO_OLD

PLANTED = PROGRAMS / "planted.go"
MS = 10**6

both_toolchains = pytest.mark.parametrize(
    "toolchain", [GCCGO, GO_NEW, pytest.param(GO_OLD, marks=pytest.mark.long)], ids=str)


def site(name):
    lines = PLANTED.read_text().splitlines()
    return f"planted.go:{1 + [line.endswith(f'// site: {name}') for line in lines].index(True)}"


def explain(tracer, toolchain, plant):
    """What `slow` says of the slowest request, and its last word on the cause."""
    tracer.run("record", "-a", toolchain.build(PLANTED), plant).checked()
    text = tracer.output("slow", "main.handle", "-n", "1")
    return text, re.findall(r"Cause: .*", text)[0]


@both_toolchains
def test_a_queue_on_a_mutex_is_blamed_on_its_holder(tracer, toolchain):
    tracer.run("record", "-a", toolchain.build(PLANTED), "mutex").checked()
    holder = tracer.dump().one("main.compact").goid
    text = tracer.output("slow", "main.handle", "-n", "4")
    causes = re.findall(r"Cause: .* in (main.\w+\(\d+).*, goroutine (\d+), waiting: sleep", text)
    assert causes == [("main.compact(7", str(holder))] * 4, text
    assert text.count("in the queue behind") >= 3 and site("mutex") in text


@both_toolchains
def test_a_full_channel_is_blamed_on_its_consumer(tracer, toolchain):
    text, cause = explain(tracer, toolchain, "channel")
    assert f"chan send at {site('channel')}" in text
    assert "in main.store(120)" in cause


@both_toolchains
def test_a_sleep(tracer, toolchain):
    text, cause = explain(tracer, toolchain, "sleep")
    assert "main.handle(120, " in text
    assert "in main.backOff(120)" in cause
    assert f"sleep at {site('sleep')}, woken by a timer" in cause
    report = [json.loads(line) for line in tracer.output("report", "--json").splitlines()]
    row = next(row for row in report if row["name"] == "main.backOff")
    assert row["calls"] == 200 and row["waiting"] > 150 * MS and row["max"] > 290 * MS


@both_toolchains
def test_a_slow_peer(tracer, toolchain):
    _, cause = explain(tracer, toolchain, "network")
    assert re.search(r"in main.ask\(.*, 120\).*IO wait.*woken by the network"
                     if toolchain.kind == "gccgo" else r"in main.store\(120\).*sleep", cause), cause


@both_toolchains
def test_starvation_is_blamed_on_those_who_ran(tracer, toolchain):
    text, cause = explain(tracer, toolchain, "starvation")
    assert "runnable, waiting for a CPU" in cause
    assert "main.hog()" in text.split("Meanwhile")[1]


@both_toolchains
def test_a_leak(tracer, toolchain):
    tracer.run("record", toolchain.build(PLANTED), "leak").checked()
    largest = tracer.output("goroutines").split("Alive at the end")[1].split("\n\n")[1]
    assert largest.startswith("25 goroutines in main.forgotten, started by main.plantLeak")
    assert f"waiting: chan send at {site('leak')}" in largest and "] main.forgotten" in largest


def test_the_walk_through_finds_its_cause(tracer):
    tracer.run("record", "-a", GO_NEW.build(ROOT / "examples" / "store.go")).checked()
    assert re.search(r'Cause: .* in main.upload\("backup-\d", 2\)',
                     tracer.output("slow", "main.handle", "-n", "6"))


# ---- Against the runtime's own execution trace ----

# That trace names reasons more coarsely than the runtime does.
REASONS = {"chan receive": "chan receive", "chan send": "chan send", "select": "select",
           "sleep": "sleep", "sync": "sync", "semacquire": "sync", "sync.Mutex.Lock": "sync",
           "sync.WaitGroup.Wait": "sync", "GoBlockRecv": "chan receive", "GoBlockSend": "chan send",
           "GoBlockSelect": "select", "GoSleep": "sleep", "GoBlockSync": "sync"}


def old_transitions(text):
    for time, kind, actor, subject in re.findall(
            r"(?m)^(\d+) (Go\w+) p=\S+ g=(\d+) off=\d+(?: g=(\d+))?", text):
        if kind in REASONS:
            yield int(time), REASONS[kind], int(actor), int(actor)
        elif kind in ("GoCreate", "GoUnblock"):
            yield int(time), kind, int(actor), int(subject)


def new_transitions(text):
    # The reason stands before or after the change, by version.
    for actor, time, reason, subject, change in re.findall(
            r'G=(\S+) StateTransition Time=(\d+) (?=.*Reason="(.*)").*GoID=(\d+) (\S+)', text):
        kind = {"NotExist->Runnable": "GoCreate", "Waiting->Runnable": "GoUnblock",
                "Running->Waiting": REASONS.get(reason)}.get(change)
        if kind:
            yield int(time), kind, max(int(actor), 0), int(subject)


def runtime_view(toolchain, file):
    """Parents by goroutine, and each goroutine's waits as (reason, waker, duration)."""
    flag, parse = ("-d", old_transitions) if toolchain.go_minor < 22 else ("-d=parsed",
                                                                           new_transitions)
    text = run([toolchain.command, "tool", "trace", flag, file], env=toolchain.environment(),
               caps=Caps(seconds=600, memory=None)).checked().stdout
    parents, blocked, waits = {}, {}, collections.defaultdict(list)
    for time, kind, actor, subject in parse(text):
        if kind == "GoCreate":
            parents[subject] = actor
        elif kind != "GoUnblock":
            blocked[subject] = (kind, time)
        elif subject in blocked:
            reason, since = blocked.pop(subject)
            waits[subject].append((reason, actor, time - since))
    return parents, waits


# A new toolchain first compiles its trace tool, which takes long.
@pytest.mark.parametrize("toolchain", [GO_OLD, pytest.param(GO_NEW, marks=pytest.mark.long)],
                         ids=str)
def test_agreement_with_go_tool_trace(tracer, toolchain):
    trace = tracer.record(toolchain.build(PROGRAMS / "runtime_trace.go"), "runtime.out")
    parents, their_waits = runtime_view(toolchain, tracer.folder / "runtime.out")
    started = [event for event in trace.events["create"] if event["runs"].startswith("main.main.")]
    assert len(started) == 5
    for event in started:
        assert parents[event["goid"]] == event["parent_goid"]
        ours = [wait for wait in trace.events["wait"]
                if wait.get("goid") == event["goid"] and wait["reason"] in REASONS]
        assert len(ours) == len(their_waits[event["goid"]])
        for wait, (reason, waker, duration) in zip(ours, their_waits[event["goid"]]):
            assert REASONS[wait["reason"]] == reason
            assert wait["woken_by"] == ("timer" if reason == "sleep" else waker)
            if duration > 100 * MS:
                blocked = wait["end"] - wait["start"] - wait["runnable"]
                assert blocked == pytest.approx(duration, rel=0.05)
