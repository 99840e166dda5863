"""replay --diff names the planted difference, and none for scheduling, addresses or times."""
import os
import re
from pathlib import Path

import pytest

from harness.toolchains import BUILD_CAPS, GCC, GCCGO, GO_NEW, GO_OLD

on_go = pytest.mark.parametrize("toolchain", [GCCGO, GO_OLD, GO_NEW], ids=str)


def difference(tracer, toolchain, fault):
    """The lines that differ, place by place."""
    for trace, value in (("pass", "absent"), ("fail", fault)):
        tracer.run("record", "-a", "--no-libcall", "-d", trace, toolchain.program("parting"),
                   env={"FAULT": value}).checked()
    text = tracer.output("replay", "-d", "pass", "--diff", "fail")
    assert ("do not differ" in text) == ("#1" not in text)
    return [[f"{sign} {call}" for sign, call in re.findall(r"^([-+]) +main\.(.*)", place, re.M)]
            for place in re.split(r"^#\d+:", text, flags=re.M)[1:]]


@on_go
def test_scheduling_is_no_difference(tracer, toolchain, size):
    for _ in range(size(3, 40)):
        assert difference(tracer, toolchain, "absent") == []


@pytest.mark.parametrize("fault, lines, places", [
    ("result", ["- rate(23) = 3", "+ rate(23) = 0"], 2),
    ("argument", ["- rate(23) = 3", "+ rate(7023) = 3"], 1),
    ("call", ["+ audit(23)"], 1), ("goroutine", ["+ audit(1)"], 1)])
@on_go
def test_the_planted_difference_comes_first(tracer, toolchain, fault, lines, places):
    found = difference(tracer, toolchain, fault)
    assert found[0] == lines and len(found) == places


def test_in_c(tracer):
    for trace, count in (("pass", 5), ("fail", 6)):
        tracer.output("record", "-a", "--no-libcall", "-F", "handle", "-d", trace,
                      GCC.program("requests"), count)
    assert re.findall(r"^[-+] +\w+\(\d+", tracer.output("replay", "-d", "pass", "--diff", "fail"),
                      re.M) == ["+ handle(5"]


FLAKY = """package route
import "testing"
var runs int
func shard(key string) int { if key == "b" && runs%3 == 2 { return 7 }; return len(key) }
func find(key string) int { return 10 * shard(key) }
func TestSteady(t *testing.T) { find("a") }
func TestFind(t *testing.T) {
    runs++
    for _, key := range []string{"a", "b", "c"} {
        t.Run(key, func(t *testing.T) {
            t.Parallel()
            if find(key) != 10 { t.Error("wrong") }
        })
    }
}
"""


def test_runs_of_one_test_in_one_trace(tracer):
    for name, text in {"go.mod": "module example.com/m\ngo 1.22\n", "route/a_test.go": FLAKY,
                       "other/a_test.go": FLAKY.partition("func TestFind")[0]}.items():
        (tracer.folder / name).parent.mkdir(exist_ok=True)
        (tracer.folder / name).write_text(text)
    path = f"{Path(GO_NEW.command).parent}:{os.environ['PATH']}"
    tracer.run("record", "-a", "--go", "test", "-count=9", "./...", caps=BUILD_CAPS,
               env={**GO_NEW.environment(), "PATH": path}).checked(1)
    text = tracer.output("replay", "--diff", "TestFind")
    assert text.startswith("# TestFind failed in 3 of 9 runs")
    assert re.findall(r"^[-+] +(.*)", text, re.M)[:2] == ['route.shard("b") = 1',
                                                          'route.shard("b") = 7']
    assert "passed in each" in tracer.run("replay", "--diff", "TestSteady").refusal()
    assert "neither a trace nor a test" in tracer.run("replay", "--diff", "TestAbsent").refusal()
