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


TWO_WAYS = """package main
import ("fmt"; "os"; "sync"; "time")
var lock sync.Mutex
var count int
func next() int { lock.Lock(); defer lock.Unlock(); count++; return count }
func chance() (string, string, time.Duration) {
    began := time.Now()
    folder, _ := os.MkdirTemp("/tmp", "")
    os.Remove(folder)
    return folder, fmt.Sprintf("%p", &began), time.Since(began) | 1
}
func timeout() time.Duration { if os.Args[1] == "timeout" { return 0 }; return time.Second }
func peer() string { if os.Args[1] == "peer" { return "127.0.0.1:5433" }; return "127.0.0.1:5432" }
func check() {}
func write() {}
func both() {
    fmt.Println()
    if os.Args[1] == "order" { write(); check() } else { check(); write() }
}
func main() {
    chance(); timeout(); peer(); both()
    var group sync.WaitGroup
    for i := 0; i < 4; i++ {
        group.Go(func() { for range 20 { time.Sleep(time.Microsecond); next() } })
    }
    group.Wait()
}"""


@pytest.mark.parametrize("fault, calls", [
    ("none", []), ("timeout", ["timeout"] * 2), ("peer", ["peer"] * 2),
    ("order", ["check", "write"])])
def test_chosen_values_differ_and_those_of_chance_do_not(tracer, fault, calls):
    for trace, word in (("pass", "none"), ("fail", fault)):
        tracer.output("record", "-a", "-d", trace, GO_NEW.build(TWO_WAYS, "-gcflags=-l"), word)
    text = tracer.output("replay", "-d", "pass", "--diff", "fail")
    assert re.findall(r"^[-+] +(?:main\.)?(\w+)", text, re.M) == calls
    assert ("Not compared" in text) == (not calls)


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
    if runs++; runs == 1 { t.Skip() }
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
    assert text.startswith("# TestFind failed in 3 of 8 runs")
    assert "3 of 8" in tracer.output("replay", "--diff", "TestFind", "-D", 1)
    assert re.findall(r"^[-+] +(.*)", text, re.M)[:2] == ['route.shard("b") = 1',
                                                          'route.shard("b") = 7']
    assert "passed in each" in tracer.run("replay", "--diff", "TestSteady").refusal()
    assert "neither a trace nor a test" in tracer.run("replay", "--diff", "TestAbsent").refusal()
