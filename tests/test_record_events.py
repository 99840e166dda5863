"""Goroutine events: who started whom, who waited for what, and who ended the wait."""
import re

import pytest

from harness.toolchains import GO_NEW, GO_TOOLCHAINS, OTHER_GC_TOOLCHAINS

PLANTED_NS = 100_000_000
# The runtime's reason for each role's wait, and whether the main goroutine ends it.
ROLES = {
    "mutex": ("semacquire|sync.Mutex.Lock", True),
    "send": ("chan send", True),
    "receive": ("chan receive", True),
    "select": ("select", True),
    "network": ("IO wait", False),
    "syscall": ("syscall", False),
    "sleep": ("sleep", False),
}
# Where runtime/trace has words of its own.
GO_TRACE_REASONS = {"sync": "sync.Mutex.Lock", "network": "IO wait"}
TRANSITION = r'G=(-?\d+) StateTransition Time=(\d+) GoID=(\d+) (\w+)->(\w+) Reason="(.*)"'
TOOLCHAINS = [*GO_TOOLCHAINS,
              *(pytest.param(other, marks=pytest.mark.long) for other in OTHER_GC_TOOLCHAINS)]


def record_waits(tracer, toolchain, *arguments):
    output = tracer.output("record", toolchain.program("waits"), *arguments)
    return {role: int(goid) for role, goid in map(str.split, output.splitlines())}, tracer.dump()


def longest_wait(trace, goid, reason):
    waits = [wait for wait in trace.events["wait"]
             if wait["goid"] == goid and re.fullmatch(reason, wait["reason"])]
    assert waits, f"goroutine {goid} has no {reason} wait"
    return max(waits, key=lambda wait: wait["end"] - wait["start"])


@pytest.mark.parametrize("toolchain", TOOLCHAINS, ids=str)
def test_waits_have_their_reason_length_and_waker(tracer, toolchain):
    goids, trace = record_waits(tracer, toolchain)
    parents = {event["goid"]: event["parent_goid"] for event in trace.events["create"]}
    for role, (reason, by_main) in ROLES.items():
        wait = longest_wait(trace, goids[role], reason)
        assert parents[goids[role]] == goids["main"]
        since = wait["start"]
        if role == "sleep":  # whose time runs from before the goroutine parks
            since = max(call.start for call in trace.calls if call.goid == goids[role]
                        and call.start <= wait["start"] and wait["end"] <= call.end)
        assert wait["end"] - since >= 0.99 * PLANTED_NS, role
        assert (wait.get("woken_by") == goids["main"]) == by_main, role
    assert longest_wait(trace, goids["leak"], "chan receive")


def test_no_event(tracer):
    trace = tracer.record("--no-event", GO_NEW.program("waits"))
    assert trace.count("main.start") == 8
    assert not trace.events["wait"] and not trace.events["create"]


def go_trace_transitions(tracer, file):
    """(time, acting goroutine, goroutine, old state, new state, reason) for each change."""
    parsed = GO_NEW.go("tool", "trace", "-d=parsed", file, cwd=tracer.folder).checked().stdout
    return [(int(time), int(actor), int(goid), old, new, reason)
            for actor, time, goid, old, new, reason in re.findall(TRANSITION, parsed)]


@pytest.mark.long
def test_agreement_with_go_tool_trace(tracer):
    goids, trace = record_waits(tracer, GO_NEW, "go.trace")
    parents = {event["goid"]: event["parent_goid"] for event in trace.events["create"]}
    changes = go_trace_transitions(tracer, "go.trace")
    for role in ROLES:
        own = [change for change in changes if change[2] == goids[role]]
        assert parents[goids[role]] == own[0][1]
        began, ended = max(zip(own, own[1:]), key=lambda pair: pair[1][0] - pair[0][0])
        reason = GO_TRACE_REASONS.get(began[5], began[5] or began[4].lower())
        running_again = next(c[0] for c in own if c[0] >= ended[0] and c[4] == "Running")
        wait = longest_wait(trace, goids[role], reason)
        assert wait["end"] - wait["start"] == pytest.approx(running_again - began[0], rel=0.05)
