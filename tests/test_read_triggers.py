"""-T FUNC@read=proc/statm and read=page-fault, held to functions that touch so many pages."""
import json
import os
import re
import signal
from pathlib import Path

import pytest

from harness import process
from harness.service import Code, ask, serving
from harness.toolchains import GCC, GCCGO, GO_NEW, GO_OLD, GXX

BOTH = "read=proc/statm,read=page-fault"
KB_PER_PAGE = 4
# Linux keeps part of a process's resident size with each processor or thread.
RSS_SLACK = 64 * KB_PER_PAGE * (os.cpu_count() or 1)
GETRUSAGE, FUTEX = 98, 202


def rows(trace, kind, name, source):
    return [row for row in trace.events[kind] if (row["name"], row["source"]) == (name, source)]


def faults(trace, name):
    return [row.get("minor", row.get("error")) for row in rows(trace, "diff", name, "page-fault")]


def sizes(trace, name):
    return [row.get("vmsize", row.get("error")) for row in rows(trace, "diff", name, "proc/statm")]


def about(pages):
    """The records of the calls within may take a new page or two of tracer's buffers."""
    return range(pages, pages + 10)


def bodies(replay):
    return [line.split("| ", 1)[1] for line in replay.splitlines() if "| " in line]


def outline(replay):
    """Without the figures that differ between runs: all but the differences of vmsize."""
    return [re.sub(r"(?<=vmsize=)\d+|(?<!vmsize)=[-+]?\d+", "N", line) for line in bodies(replay)]


@pytest.mark.parametrize("options", [[], ["-a"], ["-A", "touch@arg1"], ["--clock", "none"],
                                     ["--clock", "mono"], ["--no-event"], ["--ring", "1M"]],
                         ids=str)
def test_the_figures_are_those_of_the_pages_touched(tracer, options):
    trace = tracer.record("-T", f"touch@{BOTH};release@read=proc/statm", *options,
                          GCC.program("gauges"))
    assert faults(trace, "touch")[1] in about(1000) and not faults(trace, "release")
    assert sizes(trace, "touch") == [4, 4000] and sizes(trace, "release") == [-4, -4000]
    assert abs(rows(trace, "diff", "touch", "proc/statm")[1]["vmrss"] - 4000) <= RSS_SLACK
    assert len(trace.events["read"]) == len(trace.events["diff"]) == 6
    if "-a" in options or "-A" in options:
        assert [call.args for call in trace.named("touch")] == ["1", "1000"]


def test_an_entry_shows_what_the_program_itself_reads(tracer):
    said = tracer.run("record", "--no-libcall", "-T", f"idle@{BOTH}", GCC.program("gauges"),
                      "compare").checked()
    size, minor = map(int, said.stdout.split()[1:])
    memory, fault = tracer.dump().events["read"]
    assert memory["vmsize"] == size and 0 < memory["shared"] <= memory["vmrss"] < size
    assert 0 <= fault["minor"] - minor <= 8  # the probe's own first pages


def test_replay_is_uftraces(tracer):
    words = ["-F", "touch", "-F", "release", "--no-libcall", "--no-sched", "-T",
             "touch@read=proc/statm", "-T", "map_pages@read=page-fault,read=proc/statm", "-T",
             "release@read=proc/statm", GCC.program("gauges")]
    process.run(["uftrace", "record", *words], tracer.folder).checked()
    # uftrace shows a fall as a rise by nearly 2^64.
    theirs = re.sub(r"\+(\d{20})", lambda rise: str(int(rise[1]) - 2**64),
                    process.run(["uftrace", "replay"], tracer.folder).checked().stdout)
    assert "vmsize=-4000KB" in theirs
    assert bodies(tracer.output("replay", "-d", "uftrace.data")) == bodies(theirs)
    assert outline(tracer.output(*words)) == outline(theirs)


@pytest.mark.parametrize("toolchain", [GCCGO, GO_OLD, GO_NEW], ids=str)
def test_a_goroutine_that_changes_threads_or_panics(tracer, toolchain):
    trace = tracer.record("-a", "-T", f"main.wander@{BOTH};main.fail@read=page-fault",
                          toolchain.program("gauges"))
    entries, exits = (rows(trace, kind, "main.wander", "page-fault") for kind in ("read", "diff"))
    assert len(entries) == 3
    for entry, end in zip(entries, exits, strict=True):
        assert entry["goid"] == end["goid"] and entry["tid"] != end["tid"]
        assert 4000 <= end["minor"] < 6000  # the runtime's new threads take some too
    assert all(size >= 16000 for size in sizes(trace, "main.wander"))
    assert faults(trace, "main.fail") == ["no figures from the call's end"]
    trace.check_times()


def test_the_faults_of_every_thread_count(tracer):
    trace = tracer.record("-T", "delegate@read=page-fault", GCC.program("gauges"), "delegate")
    assert 300 <= faults(trace, "delegate")[0] < 400


def test_a_thread_that_outlives_the_first(tracer):
    assert sizes(tracer.record("-T", f"touch@{BOTH}", GCC.program("gauges"), "outlive"),
                 "touch") == [4, 400]


def test_a_call_that_is_unwound_says_that_it_has_no_difference(tracer):
    trace = tracer.record("-T", "^(leap|main)$@read=page-fault", GCC.program("gauges"), "leap")
    assert faults(trace, "main")[0] >= 11
    assert "/* diff:page-fault (not read: no figures from the call's end) */" in tracer.output(
        "replay", "-F", "leap")
    program = GXX.build("""void fail() { throw 1; }
        void guard() { try { fail(); } catch (int) {} }
        int main() { guard(); }""")
    trace = tracer.record("-T", "^(fail|guard)$@read=page-fault", program)
    assert faults(trace, "fail") == ["no figures from the call's end"]
    assert faults(trace, "guard")[0] >= 0


def test_a_child_has_figures_of_its_own(tracer):
    trace = tracer.record("-T", f"^(split|touch)$@{BOTH}", GCC.program("gauges"), "fork")
    child = trace.named("touch")[1].pid
    assert sizes(trace, "touch")[1] == 800 and faults(trace, "touch")[1] in about(200)
    assert {row["pid"] == child: row.get("error") for row in trace.events["diff"]
            if row["name"] == "split"} == {False: None, True: "no figures from the call's entry"}


TAIL_CALLS = r"""
#include <string.h>
#include <sys/mman.h>
char *pages;
void fill(long count) { for (long i = 0; i < count; i++) *(pages += 4096) = 1; }
void (*volatile chosen)(long) = fill;
void to_traced(long count) { fill(count + 1); }
void to_pointer(long count) { chosen(count + 2); }
void to_library(long count) { memset(pages + 4096, 1, count * 4096); }
void to_jumper(long count) { to_library(count + 3); }
void (*volatile unwatched[])(long) = { to_traced, to_library };
int main(void) {
    pages = mmap(0, 1 << 24, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, 1 << 24, MADV_NOHUGEPAGE);
    to_traced(99);
    unwatched[0](199);
    to_pointer(298);
    to_jumper(397);
    pages += 400 * 4096;
    unwatched[1](500);
    return 0;
}"""


@pytest.mark.parametrize("name, wanted", [
    ("to_traced", [100, 200]), ("to_pointer", [300]), ("to_jumper", [400]),
    ("to_library", [400, None]), ("memset", [400, None])])
def test_a_call_that_ends_in_a_jump_counts_what_it_jumped_to(tracer, name, wanted):
    program = GCC.build(TAIL_CALLS, "-O2", "-fno-inline", "-fno-ipa-cp")
    trace = tracer.record("-T", f"{name}@read=page-fault", program)
    for found, pages in zip(faults(trace, name), wanted, strict=True):
        assert found in about(pages) if pages else found == "no figures from the call's end"
    assert {row["name"] for row in trace.events["read"] + trace.events["diff"]} == {name}
    trace.check_times()
    assert trace.shape() == tracer.record(program).shape()


@pytest.mark.parametrize("options, shown", [
    ("-D 2", "touch"), ("-H touch", "map_pages"), ("-N touch", ""), ("-F map_pages", "map_pages"),
    ("-C touch", "touch"), ("-C release", ""), ("-t 1000s", ""), ("-F touch -D 1", "touch"),
    ("-t 1000s -T touch@trace", "touch"), ("-T map_pages@trace_off", "touch"),
    ("--no-sched", "touch map_pages")])
def test_the_figures_come_and_go_with_their_call(tracer, options, shown):
    words = ["-T", "^(touch|map_pages)$@read=page-fault", GCC.program("gauges")]
    recorded = tracer.record(*options.split(), *words)
    tracer.record(*words)
    for trace in (recorded, tracer.dump(*options.split())):
        calls = sorted(call.name for call in trace.calls if call.name in ("touch", "map_pages"))
        assert set(calls) == set(shown.split())
        for kind in ("read", "diff"):
            assert sorted(row["name"] for row in trace.events[kind]) == calls


def test_where_and_no_event(tracer):
    words = ["-a", "-T", "touch@read=page-fault", GCC.program("gauges")]
    tracer.record(*words)
    [found] = faults(tracer.dump("--where", "count == 1000", "-F", "touch"), "touch")
    assert found in about(1000)
    assert "read:" not in tracer.output("replay", "--no-event")
    assert "minor=+100" in tracer.output("--no-event", *words)


def test_descriptors_errno_and_waits_are_the_programs_own(tracer):
    program = GCC.program("gauges")
    tracer.record_unchanged(program, "descriptors",
                            options=("--no-libcall", "-T", f"idle@{BOTH}"))
    trace = tracer.dump("-F", "idle_often")
    assert sum(isinstance(size, int) for size in sizes(trace, "idle")) == 900
    # Each of 1,800 reads blocks the thread. A page fault may too, now and then.
    assert sum(not wait["runnable"] for wait in trace.events["wait"]) < 100


@pytest.mark.parametrize("number, name, source, other", [
    (GETRUSAGE, "getrusage", "page-fault", sizes), (FUTEX, "futex", "proc/statm", faults)])
def test_a_read_that_a_sandbox_forbids_is_left_out_and_said(tracer, number, name, source, other):
    said = tracer.run("record", "-T", f"touch@{BOTH}", GCC.program("gauges"), "forbid",
                      number).checked()
    assert f"some reads of {source} failed" in said.stderr and f"forbids {name}" in said.stderr
    trace = tracer.dump()
    for kind in ("read", "diff"):
        before, after = rows(trace, kind, "touch", source)
        assert "error" not in before and "seccomp" in after["error"]
        assert not {"minor", "vmsize"} & set(after)
    assert other(trace, "touch")[1] >= 100


@pytest.mark.parametrize("toolchain", [GCC, GCCGO, GO_NEW], ids=str)
def test_an_attached_process(tracer, toolchain):
    handle = toolchain.function("handle")
    with serving(toolchain.program("service")) as service:
        code = Code(service.pid)
        with tracer.start("record", "-p", service.pid, "-F", handle, "-T",
                          f"{handle}@{BOTH}") as recorder:
            code.wait_for_patches(recorder)
            ask(service, 100, 7)
            assert not any("/proc/" in os.readlink(descriptor)
                           for descriptor in Path(f"/proc/{service.pid}/fd").iterdir())
            os.kill(recorder.pid, signal.SIGINT)
            recorder.finish().checked()
    trace = tracer.dump()
    assert [type(figure) for figure in sizes(trace, handle) + faults(trace, handle)] == [int] * 14


def test_a_process_in_another_pid_namespace(tracer):
    trace = tracer.record("-T", f"touch@{BOTH}", GCC.program("gauges"), "contain")
    assert trace.named("touch")[1].pid == 1 and sizes(trace, "touch") == [4, 800]


def test_every_view_shows_them_or_passes_over_them(tracer):
    tracer.record("-T", f"touch@{BOTH}", "-T", "leap@read=page-fault", GCC.program("gauges"),
                  "leap")
    text = "diff:proc/statm (vmsize=+40KB "
    assert f"[event] {text}" in tracer.output("dump")
    assert text in tracer.output("replay", "--flat")
    marks = [event for event in json.loads(tracer.output("dump", "--chrome"))["traceEvents"]
             if event["name"] == "diff:proc/statm"]
    assert marks[1]["args"]["values"].startswith("vmsize=+40KB ")
    for command in ("report", "graph"):
        assert "statm" not in tracer.output(command)
    tracer.output("dump", "--uftrace", "out")
    theirs = process.run(["uftrace", "replay", "-d", "out"], tracer.folder).checked().stdout
    assert text in theirs and "diff:page-fault-failed" in theirs


def test_a_reader_says_that_it_cannot_read_afterwards(tracer):
    tracer.record("-T", "touch@read=page-fault", GCC.program("gauges"))
    assert not tracer.run("replay", "-T", "touch@read=page-fault").checked().stderr
    for command, trigger in (("replay", "touch@read=proc/statm"),
                             ("report", "release@read=page-fault")):
        [line] = tracer.run(command, "-T", trigger).checked().stderr.splitlines()
        assert f"record with -T '{trigger}'" in line


@pytest.mark.parametrize("source, why", [
    ("pmu-cycle", "processor's counters"), ("statm", "takes proc/statm or page-fault"),
    ("", "takes proc/statm or page-fault")])
def test_other_sources_are_refused(tracer, source, why):
    said = tracer.run("record", "-T", f"touch@read={source}", GCC.program("gauges")).checked(1)
    assert why in said.stderr and not tracer.data.exists()
