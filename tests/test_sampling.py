"""record --sample, --where and --budget with -F trace the chosen requests whole, and say so."""
import collections
import os
import re

import pytest

from harness.service import Code, ask, attached, own_code, serving
from harness.toolchains import GCC, GCCGO, GO_NEW, GO_OLD, OTHER_GC_TOOLCHAINS

on_go = pytest.mark.parametrize("toolchain", [GCCGO, GO_OLD, GO_NEW], ids=str)
SAYING = "this trace is a sample"


def server(toolchain):
    return toolchain.program("requests", *(["-gcflags=-l"] if toolchain.kind == "gc" else []))


def counts(tracer):
    """The chosen calls and all calls, by `info`."""
    found = re.search(r"^# sample +: (\d+) of (\d+) calls", tracer.output("info"), re.M)
    return int(found[1]), int(found[2])


def id_of(call):
    return int(re.match(r"-?\d+", call.args)[0])


def whole_requests(trace, rounds=3, follows=False):
    """Their ids. Each must have all its calls, and the trace no others."""
    own = {call for call in trace.calls if re.match(r"main\.(handle|step|fetch|serve)$", call.name)}
    inside = collections.defaultdict(collections.Counter)
    for call in own:
        outermost = [call, *filter(own.__contains__, call.ancestors())][-1]
        inside[outermost][call.name] += 1
    requests = [call for call in inside if call.name == "main.handle"]
    for call in requests:
        again, panics = id_of(call) % 5 == 0, id_of(call) % 7 == 0
        # A deferred call runs on top of the call that panics.
        assert inside[call] == {"main.handle": 1 + again, "main.step": rounds + again + panics}
        assert call.exit == ("unwound" if panics else "return")
    ids = sorted(map(id_of, requests))
    others = [call for call in inside if call.name != "main.handle"]
    assert all(inside[call] == {"main.fetch": 1, "main.step": 1} for call in others)
    assert sorted(map(id_of, others)) == (ids if follows else [])
    return ids


@pytest.mark.parametrize("follows", [False, True])
@on_go
def test_a_share_of_the_requests_is_traced_whole(tracer, toolchain, follows):
    options = ("-F", "main.handle", "-A", "main.handle;main.fetch", "--sample", "1/20",
               *["--follow"] * follows)
    tracer.record_unchanged(server(toolchain), 4000, 8, options=options)
    ids = whole_requests(tracer.dump(), follows=follows)
    # Each thread's own count is right to one.
    assert abs(len(ids) - 200) <= 16 + os.cpu_count()
    assert counts(tracer) == (len(ids), 4000)
    assert len({id % 20 for id in ids}) > 10, "the choice has a rhythm"


@pytest.mark.long
@pytest.mark.parametrize("toolchain", OTHER_GC_TOOLCHAINS, ids=str)
def test_in_every_version_of_go(tracer, toolchain):
    test_a_share_of_the_requests_is_traced_whole(tracer, toolchain, True)


@pytest.mark.parametrize("share", ["1/10", "10%", "0.1", "10/100"])
@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_one_thread_chooses_exactly_its_share(tracer, optimisation, share):
    tracer.record_unchanged(GCC.program("requests", optimisation), 1000,
                            options=("-a", "-F", "handle", "--sample", share))
    trace = tracer.dump()
    assert [id_of(call) // 10 for call in trace.named("handle")] == [*range(100)]
    assert trace.count("step") == sum(1 + (id_of(call) % 7 > 0) for call in trace.named("handle"))
    assert trace.parents("step") == {"handle"} and counts(tracer) == (100, 1000)


def test_ucontexts_are_sampled_and_the_doubt_is_said(tracer):
    said = tracer.run("record", "-F", "handle", "--sample", "1/10", GCC.program("requests"), 1000,
                      "contexts").checked().stderr
    assert "has ucontexts" in said and counts(tracer) == (100, 1000)
    assert tracer.dump().parents("step") == {"handle"}


def test_library_calls_are_sampled(tracer):
    trace = tracer.record("-F", "snprintf", "--sample", "1/10", GCC.program("requests"), 500)
    assert len(trace.calls) == trace.count("snprintf") == 50


CONDITIONS = {
    "id == 42": [42],
    "id >= 297 || id > 0 && id < 3": [1, 2, 297, 298, 299],
    "!(id < 298)": [298, 299],
    "id > 297.5": [298, 299],
    "r.size == -35": [35],
    'r.path == "/item/14"': [14],
    'r.path ~ "/29"': [29, *range(290, 300)],
    "len(r.path) == 7": [*range(10)],
    "r.user == nil": [99, 199, 299],
    "r.user.admin == true": [*range(0, 300, 50)],
    'r.user.name == "u9" && id < 100': [*range(9, 90, 10)],
    "r.note == 77": [77],
}


@pytest.mark.parametrize("condition", CONDITIONS)
@on_go
def test_where_chooses_by_arguments(tracer, toolchain, condition):
    tracer.record_unchanged(server(toolchain), 300, 4, options=(
        "-F", "main.handle", "--where", condition, "--follow", "-A", "main.fetch"))
    assert whole_requests(tracer.dump(), follows=True) == CONDITIONS[condition]


@pytest.mark.parametrize("condition, ids", [
    ("id == 42", [42]), ('path == "/item/5"', [5]), ('path ~ "m/9"', [9, *range(90, 100)]),
    ('path > "/item/97"', [98, 99])])
def test_where_in_c(tracer, condition, ids):
    trace = tracer.record("-F", "handle", "--where", condition, GCC.program("requests", "-O2"), 100)
    assert [*map(id_of, trace.named("handle"))] == ids


def test_the_sample_is_drawn_from_the_matches(tracer):
    """The count of all calls also shows that the probe, not the recorder, has decided."""
    trace = tracer.record("-F", "main.handle", "--where", 'id >= 1000 && r.path ~ "item"',
                          "--sample", "1/10", server(GO_NEW), 3000, 2)
    ids = whole_requests(trace)
    assert min(ids) >= 1000 and counts(tracer) == (len(ids), 2000)


def test_what_could_not_be_decided_is_counted(tracer):
    said = tracer.run("record", "-F", "main.handle", "--where", 'r.path == "/item/14"',
                      "--max-string", 3, server(GO_NEW), 20, 1).checked().stderr
    assert "could not be decided for 20 calls" in said and "no call was chosen" in said


def test_every_view_says_that_it_is_a_sample(tracer):
    tracer.output("record", "-F", "main.handle", "--sample", "1/4", server(GO_NEW), 100, 1)
    for view in ("replay", "report", "graph", "goroutines", "slow main.handle", "info",
                 "latency main.handle", "dump", "dump --json", "dump --csv", "dump --chrome",
                 "dump --flame-graph"):
        result = tracer.run(*view.split()).checked()
        assert re.search(SAYING + ".* 1 in 4,", result.stdout + result.stderr), view
    tracer.output("html", "-o", "page.html")
    assert SAYING in (tracer.folder / "page.html").read_text()
    assert SAYING in tracer.run("-F", "main.handle", "--sample", "1/4", server(GO_NEW), 100,
                                1).checked().stderr


def test_a_waker_outside_the_request_keeps_its_name(tracer):
    trace = tracer.record("-F", "main.handle", "--sample", "1/2", server(GO_NEW), 100, 1)
    assert {wait["woken_in"] for wait in trace.events["wait"]
            if wait["reason"] == "chan receive" and not wait.get("hidden")} == {"main.fetch"}


def test_a_budget_keeps_requests_whole(tracer):
    tracer.record_unchanged(server(GO_NEW), 30000, 2, 5000, options=(
        "-F", "main.handle", "-A", "main.handle", "--budget", "5%"))
    chosen, served = counts(tracer)
    calls = tracer.call_counts()
    assert served == 30000 and 0 < chosen < served / 2
    assert 5000 * chosen <= calls["main.step"] <= 5002 * chosen
    assert {call.exit for call in tracer.dump("-D", 1).calls} <= {"return", "unwound"}
    said = tracer.run("report").checked().stderr
    assert "as many as --budget allowed" in said and "stopped tracing these" not in said


@pytest.mark.parametrize("toolchain", [GCC, GCCGO, GO_OLD, GO_NEW], ids=str)
def test_attached_again_and_again(tracer, toolchain):
    handle = toolchain.function("handle")
    with serving(toolchain.program("service", pg=False)) as service:
        code = Code(service.pid)
        for chosen, *options in ([1, "--where", "id == 142"], [200], [200, "--sample", "1"],
                                 [3, "--where", "id >= 297"]):
            with attached(tracer, code, "-F", handle, *options,
                          *own_code(toolchain)):
                ask(service, 100, 200)
            trace = tracer.dump()
            called = [call for call in trace.calls if call.depth == 1]
            assert len(called) == trace.count(handle) == chosen


@pytest.mark.parametrize("words, advice", [
    ("--sample 1/100", "-F main.handle"),
    ("--where id==1", "when reading"),
    *((f"-F main.handle --sample {share}", "like 1/100")
      for share in ("0", "100", "1/0", "2/1", "-1/5", "1/", "half", "nan", "1/1e30", "5%%")),
    ("-F main.handle --where id=", "expected"),
    ("-F main.handle --where ident==1", "main.handle has id, r"),
    ("-F main.serve --where sum==1", "is a result"),
    ("-F main.serve --where retval==1", "is a result"),
    ("-F main.absent --sample 1/2", "names no function"),
    ("--workers 0", "1 to 64"),
])
def test_refusals(tracer, words, advice):
    result = tracer.run("record", *words.split(), server(GO_NEW), 1, 1)
    assert result.status and advice in result.stderr
    assert not result.stdout and not tracer.data.exists()


def test_a_function_that_ends_in_a_tail_jump_is_drawn_each_time(tracer):
    tracer.output("record", "-F", "handle", "--sample", "1/10", GCC.build("""#include <stdlib.h>
        volatile int sum;
        __attribute__((noipa)) int handle(int id) { sum += id; return rand(); }
        int main(void) { for (int i = 0; i < 1000; i++) sum += handle(i); }""", "-O2"))
    assert counts(tracer) == (100, 1000) and tracer.call_counts()["handle"] == 100


def test_inlined_calls_of_the_function_are_said_to_be_missed(tracer):
    said = tracer.run("record", "-F", "main.handle", "--sample", "1/2", GO_NEW.build("""package main
        func work(id int) int { defer func() {}(); return id }
        func handle(id int) int { return work(id) + 1 }
        var handlers = map[int]func(int) int{1: handle}
        func main() { for id := 0; id < 10; id++ { handle(id); handlers[1](id) } }""")).checked()
    assert "some calls of main.handle are inlined" in said.stderr


def test_a_system_call_outside_the_requests_is_no_running_time(tracer):
    trace = tracer.record("-F", "main.handle", "--where", "id == 2", GO_NEW.build("""package main
        import "syscall"
        func handle(id int) { defer func() {}() }
        func main() {
            handle(1)
            for left := (syscall.Timespec{Nsec: 2e8}); syscall.Nanosleep(&left, &left) != nil; {}
            handle(2)
        }"""))
    assert trace.count("main.handle") == 1
    assert re.search(r"\d{3}\.\d+ ms +\S+ \S+ : main\.main", tracer.output("goroutines"))
