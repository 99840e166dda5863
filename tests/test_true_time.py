"""Times are the program's own: no probe's cost, and no time in which it did not run."""
import contextlib
import json
import os
import re
import time
from pathlib import Path

import pytest

from harness.paths import PROGRAMS, TRACER
from harness.process import busy_loops, in_namespaces, only_child, run, start, stopped, wait_until
from harness.service import Code, has_held_threads
from harness.toolchains import GCC, GCCGO, GO_NEW, GO_OLD

MS = 10**6
PERF_EVENT_OPEN, REFUSE = 298, "0x50001"
on_gc = pytest.mark.parametrize("toolchain", [GO_OLD, GO_NEW], ids=str)
on_go = pytest.mark.parametrize("toolchain", [GCCGO, GO_OLD, GO_NEW], ids=str)


def report(tracer, *options):
    rows = map(json.loads, tracer.output("report", "--json", *options).splitlines())
    return {row["name"]: row for row in rows}


def fact(tracer, key):
    return re.search(rf"^# {key} *: (.*)", tracer.output("info"), re.M)[1]


def cause(tracer, function):
    return re.search(r"Cause: .*", tracer.output("slow", function, "-n", 1))[0]


def without_perf_events(tracer, *words):
    return run([GCC.program("confine", pg=False), REFUSE, PERF_EVENT_OPEN, TRACER, *words],
               tracer.folder).checked()


@pytest.mark.parametrize("kind, options", [("plain", ()), ("values", ("-a",)), ("deep", ())])
def test_the_probes_cost_is_taken_out_and_accounted_for(tracer, kind, options):
    tracer.run("record", *options, GO_NEW.program("hotspots"), kind, 20).checked()
    assert "measured by samples" in fact(tracer, "cost of a probe")
    corrected, clocked = report(tracer), report(tracer, "--raw-times")
    for name, row in corrected.items():
        assert row["total"] + row["overhead"] == clocked[name]["total"], name
        assert row["self"] + row["self_overhead"] == clocked[name]["self"], name
        assert 0 <= row["self_running"] <= row["self"] <= row["total"]
    assert corrected["main.main"]["total"] == sum(row["self"] for row in corrected.values())
    small, big = (corrected[name]["running"] / clocked[name]["running"]
                  for name in ("main.manySmall", "main.oneBig"))
    assert small < 0.5 and big > 0.99

    said = tracer.run("report", "-f", "running").checked()
    assert re.search(r"~.*main.manySmall", said.stdout) and "--raw-times" in said.stderr
    assert "~" not in tracer.output("report", "--raw-times")


def test_time_stamps_stay_as_clocked_and_all_totals_agree(tracer):
    trace = tracer.record(GO_NEW.program("hotspots"), "deep", 1)
    phase = trace.one("main.manySmall")
    assert phase.end - phase.start == report(tracer, "--raw-times")["main.manySmall"]["total"]
    for options in ((), ("--raw-times",)):
        total = report(tracer, *options)["main.main"]["total"]
        flames = tracer.output("dump", "--flame-graph", "--sample-time", "1ns", *options)
        assert sum(int(line.split()[-1]) for line in flames.splitlines()) == total
        (graph,) = re.findall(r"([\d.]+ +.?s) : .* main.main", tracer.output("graph", *options))[:1]
        assert graph in tracer.output("report", "-f", "total", *options)


def test_calls_that_a_filter_hides_still_cost(tracer):
    program = GO_NEW.program("hotspots")
    tracer.run("record", program, "plain", 10).checked()
    hidden_when_reading = report(tracer, "-D", 2)["main.manySmall"]
    tracer.run("record", "-D", 2, program, "plain", 10).checked()
    for row in (hidden_when_reading, report(tracer)["main.manySmall"]):
        assert row["self_overhead"] > row["self_running"]


def test_without_perf_events_it_calibrates_and_says_so(tracer):
    without_perf_events(tracer, "record", GO_NEW.program("hotspots"), "plain", 10)
    assert "calibrated" in fact(tracer, "cost of a probe")
    assert fact(tracer, "context switches").startswith("not recorded")
    assert report(tracer)["main.manySmall"]["overhead"] > 0
    assert "upper bound" in tracer.run("report").checked().stderr
    assert "no samples" in tracer.run("report", "--samples").refusal()


UNSEEN = """package main
type node struct { next *node; load [15]int }
var kept *node
func mix(x int) int { return x*x*31 + x/7 }
//go:noinline
func compute() (sum int) {
    for i := 0; i < 100_000_000; i++ { sum = mix(sum + i) }
    return sum
}
//go:noinline
func allocate() {
    for i := 0; i < 3_000_000; i++ {
        if kept = (&node{next: kept}); i%200_000 == 0 { kept = nil }
    }
}
func main() { compute(); allocate() }
"""


@on_gc
def test_samples_show_what_no_probe_sees(tracer, toolchain):
    tracer.run("record", toolchain.build(UNSEEN)).checked()
    rows = list(map(json.loads, tracer.output("report", "--samples", "--json").splitlines()))
    seen = {(row["name"], row["kind"], row["code"]) for row in rows}
    assert ("main.compute", "inlined", "main.mix") in seen
    assert any(row[:2] == ("main.allocate", "untraced") and "runtime.mallocgc" in row[2]
               for row in seen)
    assert any(row[0] == "(the collector's workers)" for row in seen)
    assert {row["line"] for row in rows if row["code"] == "main.mix"} == {4}
    assert "the collector's workers" in tracer.output("report")
    assert "main.mix (inlined)" in tracer.output("slow", "main.compute")


def cpu_seconds(tracer):
    return sum(map(float, re.findall(r"[\d.]+", fact(tracer, "cpu time"))))


@on_go
def test_a_starved_goroutine_is_not_running(tracer, toolchain):
    with busy_loops(3) as core:
        run(["taskset", "-c", core, TRACER, "record", toolchain.program("starved"), 300],
            tracer.folder).checked()
    main = report(tracer)["main.main"]
    assert main["runnable"] > main["running"] and main["running"] < 1.2e9 * cpu_seconds(tracer)
    assert re.search("in main.handle.* waiting for a CPU", cause(tracer, "main.handle"))
    assert "on a busy machine" in tracer.output("slow", "main.handle", "-n", 20)
    assert "linux:schedule (pre-empted)" in tracer.output("replay")


def test_a_goroutine_that_helps_the_collector_is_switched_out_like_any_other(tracer):
    with busy_loops(3) as core:
        run(["taskset", "-c", core, TRACER, "record", GO_NEW.build(UNSEEN)],
            tracer.folder).checked()
    table = tracer.output("report", "--json", "--task", "--show-runtime")
    workers = re.search(r"(\S+) +(\w+)(?: +\S+ +\w+){2} : .*gcBgMarkWorker",
                        tracer.output("goroutines", "--show-runtime"))
    running = float(workers[1]) * {"us": 1e3, "ms": 1e6, "s": 1e9}[workers[2]]
    running += sum(row["self"] for row in map(json.loads, table.splitlines()))
    assert running < 1.2e9 * cpu_seconds(tracer)


def test_the_recorder_is_no_busy_machine(tracer):
    run(["taskset", "-c", min(os.sched_getaffinity(0)), TRACER, "record",
         GO_NEW.program("hotspots"), "plain", 10], tracer.folder).checked()
    phase = tracer.dump("-H", "main.tiny").events["wait"]
    assert any(wait["reason"] == "held by tracer" for wait in phase)
    corrected, clocked = (report(tracer, *more)["main.manySmall"] for more in ((), ["--raw-times"]))
    assert corrected["waiting"] < clocked["waiting"]


def test_a_long_wait_is_still_one_within_a_time_range(tracer):
    tracer.run("record", GO_NEW.build("""package main
        import "time"
        func main() { time.Sleep(1500 * time.Millisecond) }""")).checked()
    assert report(tracer, "-r", "400ms~500ms")["time.Sleep"]["waiting"] > 99 * MS


def test_a_snapshot_has_its_samples(tracer):
    tracer.run("record", "--ring", "1M", "--snapshot-on", "main.compute>1ms",
               GO_NEW.build(UNSEEN)).checked()
    assert "main.mix" in tracer.output("report", "--samples", "-d", "tracer.data.1")


def cpu_cgroup():
    """Where the controller is mounted, and whether it is of version 2."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    for _, folder, kind, options, *_ in mounts:
        if kind == "cgroup" and "cpu" in options.split(","):
            return Path(folder), False
    return next(Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"), True


def test_throttling_in_a_cgroups_figures_is_named(tracer):
    """The figures are made up, in a file system that covers the real one."""
    script = """mount -t tmpfs none "$1"; cd "$1"; folder=$2; shift 2
        echo 1000 | tee cpu.max >cpu.cfs_quota_us; touch cpu.stat
        while n=$((n + 1)); do
            printf 'nr_throttled %09d\\nthrottled_usec %09d000000\\n' $n $n 1<>cpu.stat
        done >/dev/null 2>&1 &
        cd "$folder"; "$@"; kill $!"""
    with busy_loops(2) as core:
        run(in_namespaces(["--mount"], script, cpu_cgroup()[0], tracer.folder, TRACER, "record",
                          "--force", "taskset", "-c", core, GO_NEW.program("starved"), 300),
            tracer.folder).checked()
    assert "CPU quota was used up" in tracer.output("slow", "main.handle", "-n", 20)
    assert fact(tracer, "cpu quota").startswith("ran out")


@contextlib.contextmanager
def cgroup_with_a_fifth_of_a_cpu():
    top, is_unified = cpu_cgroup()
    group = top / f"tracer-test-{os.getpid()}"
    group.mkdir()
    try:
        (group / ("cpu.max" if is_unified else "cpu.cfs_quota_us")).write_text("20000")
        yield group
    finally:
        group.rmdir()


@pytest.mark.long
def test_a_real_quota_is_told_from_a_busy_machine(tracer):
    with cgroup_with_a_fifth_of_a_cpu() as group:
        run(["sh", "-ec", 'echo $$ >"$0/cgroup.procs"; exec "$@"', group, TRACER, "record",
             GO_NEW.program("starved"), 500], tracer.folder).checked()
    assert "CPU quota was used up" in cause(tracer, "main.handle")
    assert "linux:schedule (CPU quota)" in tracer.output("replay")


def is_asleep(pid):
    before = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    time.sleep(0.3)
    return before == Path(f"/proc/{pid}/stat").read_text().split()[13:15]


@on_go
def test_a_stopped_recorder_is_no_functions_time(tracer, toolchain):
    with tracer.start("record", toolchain.program("stalled"), 1, 2_000_000) as recorder:
        assert recorder.read_line() == "ready"
        children = Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text().split()
        with stopped(recorder.pid):
            recorder.write_line()
            wait_until(lambda: all(is_asleep(child) for child in children), "full buffers")
            time.sleep(1)
        assert "tracer held the program" in recorder.finish().checked().stderr
    work = report(tracer)["main.work"]
    clocked = report(tracer, "--raw-times")["main.work"]
    assert report(tracer)["main.step"]["calls"] == 2_000_000
    assert work["overhead"] > 1000 * MS and clocked["waiting"] > 1000 * MS
    assert clocked["waiting"] - work["waiting"] > 1000 * MS
    assert "held by tracer" in tracer.output("slow", "main.work", "--raw-times")


@pytest.mark.parametrize("goroutines, calls", [(3, 600_000), (20_000, 100)])
def test_kept_plus_lost_is_made_for_each_goroutine(tracer, goroutines, calls):
    """There are enough of them for any two ids to share a counter that is picked by a remainder."""
    def tell(line):
        program.write_line(line)
        assert program.read_line() == "done"

    def losses():
        return tracer.dump("-H", "main.step").events["lost"]

    with start([GO_NEW.program("stalled"), goroutines, calls]) as program:
        assert program.read_line() == "ready"
        code = Code(program.pid)
        with tracer.start("record", "-p", program.pid, "--no-libcall") as recorder:
            code.wait_for_patches(recorder)
            wait_until(lambda: not has_held_threads(code.pid), "the attach's pause to end")
            tell("quiet")
            with stopped(only_child(recorder.pid)):
                for _ in range(2):
                    tell("")
            wait_until(losses, "the recorder to catch up")
            tell("quiet")
            program.finish().checked()
            said = recorder.finish().checked().stderr
    tasks = map(json.loads, tracer.output("report", "--task", "--json").splitlines())
    made = {task["goid"]: task["calls"] for task in tasks}
    lost = losses()
    for event in lost:
        made[event["goid"]] = made.get(event["goid"], 0) + event.get("calls", 0)
    rest = tracer.dump("-F", "main.rest").one("main.rest")
    assert rest.exit == "return" and all(event["goid"] != rest.goid for event in lost)
    workers = [count for goid, count in made.items() if goid not in (1, rest.goid) and count]
    assert workers == [calls + 1] * 2 * goroutines
    assert f"{sum(event['records'] for event in lost)} records were dropped" in said


@on_gc
def test_c_runs_unless_it_is_switched_out(tracer, toolchain):
    tracer.run("record", toolchain.build(PROGRAMS / "go/calls_c.go", cgo=True)).checked()
    rows = report(tracer)
    assert rows["C.burn"]["running"] > 10 * MS > rows["C.burn"]["waiting"]
    assert rows["C.doze"]["waiting"] > 90 * MS and rows["main.calledBack"]["calls"] == 1
    assert "Alive at the end: 0" in tracer.output("goroutines")
    assert set(report(tracer, "-F", "main._Cfunc_burn", "--no-sched")) == {"C.burn"}


def test_a_coroutines_waits_end_when_it_is_resumed(tracer):
    trace = tracer.record(GO_NEW.build("""package main
        import "iter"
        var sink int
        //go:noinline
        func compute() { for i := 0; i < 20_000_000; i++ { sink = sink*31 + i } }
        func numbers(yield func(int) bool) { for i := 0; yield(i); i++ { compute() } }
        func main() {
            next, stop := iter.Pull(numbers)
            for i := 0; i < 3; i++ { next(); compute() }
            stop()
        }"""))
    waits = [wait for wait in trace.events["wait"] if wait["reason"] == "coroutine"]
    calls = trace.named("main.compute")
    assert {wait["woken_by"] for wait in waits} == {call.goid for call in calls}
    assert not [wait for wait in waits for call in calls if wait["goid"] == call.goid
                and call.start < wait["end"] and wait["start"] < call.end]
    assert "Alive at the end: 0" in tracer.output("goroutines")


def test_the_waits_in_a_synctest_bubble_end(tracer):
    (tracer.folder / "go.mod").write_text("module bubble\ngo 1.25\n")
    (tracer.folder / "bubble_test.go").write_text("""package bubble
        import ("iter"; "testing"; "testing/synctest"; "time")
        var sink int
        //go:noinline
        func compute() { for i := 0; i < 20_000_000; i++ { sink = sink*31 + i } }
        //go:noinline
        func resume(next func() (int, bool)) { next() }
        func TestBubble(t *testing.T) {
            synctest.Test(t, func(t *testing.T) {
                go func() { time.Sleep(time.Hour); compute() }()
                synctest.Wait()
                next, stop := iter.Pull(func(yield func(int) bool) { compute(); yield(0) })
                resume(next)
                stop()
                time.Sleep(2 * time.Hour)
            })
            compute()
        }""")
    GO_NEW.go("test", "-c", "-o", "bubble", cwd=tracer.folder).checked()
    tracer.run("record", "./bubble").checked()
    compute, resume = map(report(tracer).get, ("bubble.compute", "bubble.resume"))
    assert resume["waiting"] > compute["self_min"] * 0.9 > resume["running"]
    assert compute["calls"] == 3 and compute["waiting"] < compute["running"]
    assert "Alive at the end: 0" in tracer.output("goroutines")
