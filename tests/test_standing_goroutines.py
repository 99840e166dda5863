"""Goroutines that never move: at an attach, in goroutines -p, and in a trace being written."""
import contextlib
import os
import random
import re
import signal

import pytest

from harness.fuzz import fuzz
from harness.paths import PROGRAMS
from harness.process import in_namespaces, only_child, start, wait_until
from harness.service import Code
from harness.toolchains import GCCGO, GCCGO_OLD, GO_NEW, GO_OLD, OTHER_GC_TOOLCHAINS

LONG = pytest.mark.long
GC = [GO_OLD, GO_NEW, *(pytest.param(go, marks=LONG) for go in OTHER_GC_TOOLCHAINS)]
on_gc = pytest.mark.parametrize("toolchain", GC, ids=str)
SOURCE = PROGRAMS / "go/standing.go"
HANG = """package main
import ("os"; "sync"; "time")
var a, b sync.Mutex
var both, never sync.WaitGroup
func debit()  { a.Lock(); both.Done(); both.Wait(); b.Lock() }
func credit() { b.Lock(); both.Done(); both.Wait(); a.Lock() }
func main() {
    both.Add(2); never.Add(1)
    go debit(); go credit()
    if len(os.Args) > 1 { never.Wait() }
    go never.Wait()
    go func() { time.Sleep(time.Hour) }()
    os.Stdin.Read(make([]byte, 1))
}"""


def traceback_of(program):
    """Go's own account: by goid, the state, the frames' lines and the creator's."""
    program.write_line()
    text = "\n".join(iter(program.read_line, "end"))
    found = {}
    for goid, state, body in re.findall(r"^goroutine (\d+) \[([^],]*).*\n((?:.+\n)+)", text, re.M):
        frames, _, creator = body.partition("created by ")
        found[int(goid)] = (state, *(re.findall(r"^\t\S*/(\S+:\d+)", part, re.M)
                                     for part in (frames, creator)))
    return found


@contextlib.contextmanager
def standing(toolchain, *arguments, flags=()):
    """The program once nothing in it moves any more, and its traceback. It must outlive tracer."""
    with start([toolchain.build(SOURCE, *flags, pg=False), *arguments]) as program:
        assert program.read_line() == "ready"

        def settled():
            first, second = traceback_of(program), traceback_of(program)
            moving = [entry for entry in first.values() if entry[0].startswith("run")]
            return first == second and len(moving) == 1 and first

        yield program, wait_until(settled, "its goroutines to stand")
        program.finish().checked()


def crowds(text):
    """The same from the leak report."""
    found = {}
    for crowd in re.findall(r"^\d+ goroutines? in .*\n(?:  .*\n)*", text, re.M):
        heading = crowd.splitlines()[0]
        state = re.search(r"^  (?:waiting: )?(.*?)( on 0x| at |,|$)", crowd, re.M)[1]
        for goid in re.findall(r"\d+", heading.rpartition(": ")[2]):
            found[int(goid)] = (state, re.findall(r"^    .* at (\S+)", crowd, re.M),
                                re.findall(r"started by .* at (\S+):", heading))
    return found


def check_against_traceback(text, truth):
    ours = crowds(text)
    assert ours.keys() == truth.keys() and f"Alive at the end: {len(truth)}\n" in text
    for goid, (state, frames, creator) in truth.items():
        if goid != 1:
            assert (ours[goid][0], ours[goid][2]) == (state, creator)
            # Go leaves out the middle of a long stack, and tracer its outer end.
            assert ours[goid][1][:50] == frames[:50]


def line_of(text):
    return f"standing.go:{1 + SOURCE.read_text().split(text)[0].count(chr(10))}"


def check_deadlock(text, toolchain):
    if toolchain.go_minor < 18:  # whose defers are laid out otherwise
        assert "Possible deadlock" in text
        return
    (cycle,) = re.findall(r"^# Deadlock: goroutine (\d+) -> goroutine (\d+) -> goroutine \1\n"
                          r"((?:  .*\n)*)", text, re.M)
    for waiter, holder in (cycle[:2], cycle[1::-1]):
        assert re.search(rf"goroutine {waiter} waits for \w+ at {line_of('to.mu.Lock()')} in "
                         rf"main.transfer\n    held by goroutine {holder},", cycle[2])
    writer = re.search(r"in main.write, .*: (\d+)", text)[1]
    assert re.search(rf"in main.read, .*\n.*\n  held by goroutine {writer},", text)
    assert "Possible deadlock" not in text and text.count("held by") == 5


@on_gc
@pytest.mark.parametrize("flags", [(), ("-ldflags=-s -w", "-buildmode=pie")],
                         ids=["plain", "stripped"])
def test_a_process_is_shown_as_go_shows_it_and_is_not_changed(tracer, toolchain, flags):
    with standing(toolchain, 3, flags=flags) as (program, truth):
        code = Code(program.pid)
        text = tracer.output("goroutines", "-p", program.pid)
        assert not code.is_patched() and "memfd" not in code.maps() and not tracer.data.exists()
    check_against_traceback(text, truth)
    check_deadlock(text, toolchain)


@on_gc
def test_an_attach_records_them_all(tracer, toolchain):
    with standing(toolchain, 3) as (program, truth):
        trace = tracer.record("-p", program.pid, "--duration", "200ms")
    text = tracer.output("goroutines")
    check_against_traceback(text, truth)
    check_deadlock(text, toolchain)
    (read,) = (wait for wait in trace.events["wait"] if wait.get("function") == "main.read")
    assert read["under_way"] and read["unfinished"]
    assert read.get("held_by") in truth or toolchain.go_minor < 18
    assert read["stack"][-1]["function"] == "main.read"
    assert read["created_by"]["function"] == "main.main"


@pytest.mark.parametrize("toolchain", [GCCGO, pytest.param(GCCGO_OLD, marks=LONG)], ids=str)
def test_gccgo(tracer, toolchain):
    with standing(toolchain, 3) as (program, truth):
        now = tracer.output("goroutines", "-p", program.pid)
        tracer.run("record", "-p", program.pid, "-P", "^main.", "--duration", "200ms").checked()
    for ours in map(crowds, (now, tracer.output("goroutines"))):
        assert ours.keys() == truth.keys()
        assert all(ours[goid][0] == truth[goid][0] for goid in truth if goid != 1)


@on_gc
def test_running_goroutines_have_stacks_in_a_crowd(tracer, toolchain):
    with start([toolchain.build(SOURCE), 5000, 4]) as program:
        assert program.read_line() == "ready"
        for _ in range(10):
            text = tracer.output("goroutines", "-p", program.pid)
            spinners = re.findall(r"^(\d+) goroutines? in main.spin.*\n((?:  .*\n)*)", text, re.M)
            assert sum(int(count) for count, _ in spinners) == 4
            whole = r"  (run|waiting: preempted).*\n(    .*\n)*    main.spin .*\n"
            assert all(re.fullmatch(whole, body) for _, body in spinners), spinners
            receivers = re.findall(r"^(\d+) goroutines? in main.receive", text, re.M)
            assert sum(map(int, receivers)) == 5000


def check_hang(text):
    (suspects,) = re.findall(r"^# Possible deadlock: 2 locks.*\n((?:  .*\n)*)", text, re.M)
    assert sorted(re.findall(r"waits for (main.\w) .* at main.go:(\d) in (\S+)", suspects)) == [
        ("main.a", "6", "main.credit"), ("main.b", "5", "main.debit")]
    assert "running" not in text


@pytest.mark.parametrize("toolchain", [GCCGO, GO_OLD, GO_NEW], ids=str)
def test_a_trace_that_is_still_written_shows_the_waits_under_way(tracer, toolchain):
    def shown():
        text = tracer.run("goroutines").stdout
        return "Possible deadlock" in text and text.count("waiting:") == 5 and text

    with tracer.start("record", toolchain.build(HANG)) as recorder:
        check_hang(wait_until(shown, "the waits"))
        recorder.finish().checked()
    check_hang(tracer.output("goroutines"))


@on_gc
def test_locks_without_a_known_holder_in_a_running_process(tracer, toolchain):
    def shown():
        text = tracer.run("goroutines", "-p", program.pid).stdout
        return "Possible deadlock" in text and text

    with start([toolchain.build(HANG)]) as program:
        check_hang(wait_until(shown, "the deadlock", 20))
        tracer.run("record", "-p", program.pid, "--no-event", "--duration", "50ms").checked()
    assert "Alive at the end: 5" in tracer.output("goroutines")


@on_gc
@pytest.mark.parametrize("flags", [(), ("-gcflags=-N",)], ids=["optimised", "not"])
def test_an_unlock_that_has_run_names_no_holder(tracer, toolchain, flags):
    program = toolchain.build("""package main
        import ("fmt"; "os"; "sync")
        var a, b sync.Mutex
        var left sync.WaitGroup
        var taken = make(chan bool)
        func leave(own, other *sync.Mutex) {
            own.Lock()
            defer func() { left.Done(); <-taken; other.Lock() }()
            defer own.Unlock()
        }
        func main() {
            left.Add(2); go leave(&a, &b); go leave(&b, &a); left.Wait()
            a.Lock(); b.Lock(); close(taken); fmt.Println("ready")
            os.Stdin.Read(make([]byte, 1))
        }""", *flags)
    with start([program]) as running:
        running.read_line()
        text = wait_until(lambda: re.search(r"(?s).*eadlock.*", tracer.output(
            "goroutines", "-p", running.pid)), "the waits", 20)[0]
    assert "held by" not in text


def test_c_in_a_go_program_is_shown_and_sleeps_on(tracer):
    program = GO_NEW.build("""package main
        // #include <sys/epoll.h>
        // static int doze(void) {
        //     struct epoll_event event = { EPOLLIN };
        //     int set = epoll_create1(0);
        //     return epoll_ctl(set, EPOLL_CTL_ADD, 0, &event) ? 9 : epoll_wait(set, &event, 1, -1);
        // }
        import "C"
        func main() { println(C.doze()) }""", cgo=True)
    with start([program]) as running:
        text = wait_until(lambda: re.search(r"waiting: syscall.*\n *C.doze", tracer.run(
            "goroutines", "-p", running.pid).stdout), "the call")[0]
        assert running.finish("\n").checked().stderr == "1\n"
    assert "at main.go:9 in main.main" in text


def test_the_deadlock_that_go_itself_reports(tracer):
    assert "all goroutines are asleep" in tracer.run("record", GO_NEW.build(HANG), 1).stderr
    check_hang(tracer.output("goroutines"))


def test_a_lock_that_was_handed_over_has_a_known_holder(tracer):
    tracer.run("record", GO_NEW.build("""package main
        import ("runtime"; "strings"; "sync"; "time")
        var mu sync.Mutex
        func keep() { mu.Lock(); <-make(chan int) }
        func queued(count int) bool {
            text := make([]byte, 1<<16)
            return strings.Count(string(text[:runtime.Stack(text, true)]), "[sync.Mutex") == count
        }
        func main() {
            mu.Lock()
            for count := 1; count <= 2; count++ {
                go keep()
                for !queued(count) { time.Sleep(time.Millisecond) }
            }
            mu.Unlock()
            for !queued(1) { time.Sleep(time.Millisecond) }
            time.Sleep(200 * time.Millisecond)
        }""")).checked()
    text = tracer.output("goroutines")
    holder = re.search(r"in main.keep.*: (\d+)\n  waiting: chan receive", text)[1]
    assert f"held by goroutine {holder}, which was the last to get it" in text
    assert "eadlock" not in text


def test_busy_locks_are_no_deadlock(tracer):
    program = GO_NEW.build("""package main
        import ("fmt"; "os"; "sync"; "time")
        func contend(mu *sync.Mutex) { mu.Lock(); defer mu.Unlock(); time.Sleep(time.Microsecond) }
        func main() {
            for _, mu := range []*sync.Mutex{{}, {}} {
                for i := 0; i < 500; i++ { go func() { for { contend(mu) } }() }
            }
            fmt.Println("ready")
            os.Stdin.Read(make([]byte, 1))
        }""")
    with start([program]) as running:
        running.read_line()
        for _ in range(3):
            assert "eadlock" not in tracer.output("goroutines", "-p", running.pid)
        tracer.run("record", "-p", running.pid, "--duration", "300ms").checked()
    assert "eadlock" not in tracer.output("goroutines")


def test_those_that_move_after_an_attach_are_not_counted_twice(tracer):
    """In another pid namespace, where the process knows itself by another number."""
    command = in_namespaces(["--pid", "--fork"], 'exec "$@"', GO_NEW.build(SOURCE))
    with start(command) as program:
        assert program.read_line() == "ready"
        code = Code(only_child(program.pid))
        with tracer.start("record", "-p", code.pid) as recorder:
            code.wait_for_patches(recorder)
            truth = traceback_of(program)
            os.kill(recorder.pid, signal.SIGINT)
            recorder.finish().checked()
    assert f"Alive at the end: {len(truth)}\n" in tracer.output("goroutines")
    assert {wait["pid"] for wait in tracer.dump().events["wait"]} == {1}


def test_what_is_no_go_process_is_refused(tracer):
    with start(["sh", "-c", "echo; read line"]) as other:
        other.read_line()
        assert "no Go program" in tracer.run("goroutines", "-p", other.pid).refusal()
        other.finish()
    assert str(other.pid) in tracer.run("goroutines", "-p", other.pid).refusal()
    assert "process id" in tracer.run("goroutines", "-p", "main").refusal()


def test_fuzz_the_memory_of_a_process(tmp_path, size):
    (tmp_path / "program").symlink_to(GO_NEW.build(SOURCE))
    chance = random.Random(1)
    fuzz("census", [chance.randbytes(4096) for _ in range(300)], size(5000, 300_000), tmp_path)
