"""The trace of a random program says what the program's own log says."""
import collections
import re

import pytest

from harness.random_program import random_program
from harness.toolchains import GCCGO, GO_NEW, GO_OLD

LOGGED = re.compile(r"main\.f\d+$")
BUILDS = {"gccgo": (GCCGO,), "gccgo-O2": (GCCGO, "-O2"), "go-old": (GO_OLD,), "go-new": (GO_NEW,)}
SEEDS = [pytest.param(seed, marks=() if seed < 2 else pytest.mark.long) for seed in range(25)]


def traced_calls(trace):
    calls = collections.defaultdict(list)
    for call in trace.calls:
        if LOGGED.match(call.name):
            depth = sum(bool(LOGGED.match(outer.name)) for outer in call.ancestors())
            calls[call.goid].append((depth, call.name, call.exit))
    return calls


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("build", BUILDS)
def test_trace_agrees_with_the_log(tracer, build, seed):
    toolchain, *flags = BUILDS[build]
    log = tracer.output("record", toolchain.build(random_program(seed), *flags))
    trace = tracer.dump()
    trace.check_times()

    logged = collections.defaultdict(list)
    for goid, depth, name, how in re.findall(r"^call (\d+) (\d+) (\S+) (\w+)$", log, re.M):
        logged[int(goid)].append((int(depth), name, how))
    assert len(logged) >= 30
    assert traced_calls(trace) == logged

    parents = {event["goid"]: event["parent_goid"] for event in trace.events["create"]}
    sleeps = collections.Counter(event["goid"] for event in trace.events["wait"]
                                 if event["reason"] == "sleep")
    for goid, parent, count in re.findall(r"^goroutine (\d+) (\d+) (\d+)$", log, re.M):
        assert (parents[int(goid)], sleeps[int(goid)]) == (int(parent), int(count))
