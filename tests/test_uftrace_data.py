"""Directories that uftrace recorded are read like our own, and give uftrace's figures."""
import collections
import re
import struct

import pytest

from harness.paths import WORKLOADS
from harness.process import run
from harness.toolchains import GCC, GXX

UNITS = {"us": 1e3, "ms": 1e6, "s": 1e9}
CXX_AND_LIBRARY = """
#include <dlfcn.h>
#include <unistd.h>
namespace shop { struct Cart { int add(const char *, double n) { return n; } }; }
int deep(int n) { return n ? 1 + deep(n - 1) : 0; }
int main(int count, char **words)
{
    shop::Cart().add("a long enough name", 2);
    deep(1500);
    if (count < 2)
        return usleep(2000);
    ((void (*)())dlsym(dlopen(words[1], RTLD_NOW), "in_library"))();
    return execl(words[0], words[0], nullptr);
}
"""


def record(tracer, *words):
    run(["uftrace", "record", *words], tracer.folder)
    return tracer.folder / "uftrace.data"


def rows(report):
    """Total, self and calls by function."""
    found = re.findall(r"^ +([\d.]+) +(\w+) +([\d.]+) +(\w+) +(\d+)  (.+)$", report, re.M)
    return {name: (float(total) * UNITS[unit], float(own) * UNITS[own_unit], int(calls))
            for total, unit, own, own_unit, calls, name in found}


def their_report(tracer):
    return rows(run(["uftrace", "report", "--no-pager"], tracer.folder).checked().stdout)


@pytest.mark.parametrize("options", [[], ["-a"], ["-T", "fib@read=proc/statm"], ["-t", "2us"]],
                         ids=["plain", "values", "events", "filtered"])
@pytest.mark.parametrize("workload", [["fib.c", "15"], ["pthreads.c"]], ids=["fib", "threads"])
def test_report_agrees(tracer, workload, options):
    record(tracer, "--no-sched", *options, GCC.build(WORKLOADS / workload[0]), *workload[1:])
    theirs = their_report(tracer)
    ours = rows(tracer.output("report", "-f", "total,self,call"))
    assert "main" in theirs and ours.keys() == theirs.keys()
    for name, row in theirs.items():
        assert ours[name][2] == row[2], name
        assert ours[name][:2] == pytest.approx(row[:2], rel=0.002, abs=2), name


def test_a_fork_inherits_its_open_calls(tracer):
    record(tracer, GCC.build(WORKLOADS / "fork.c"))
    trace = tracer.dump()
    trace.check_times()
    assert (trace.count("fork"), trace.count("in_child"), trace.count("leaf")) == (3, 3, 31)
    assert len({call.pid for call in trace.named("in_child")}) == 3


def test_names_depth_dlopen_and_exec(tracer):
    library = GCC.build("void in_library(void) {}", "-shared", "-fPIC", name="libplug.so")
    record(tracer, "-a", "-D2000", "--max-stack=2000", GXX.build(CXX_AND_LIBRARY), library)
    trace = tracer.dump()
    assert (trace.count("main"), trace.count("shop::Cart::add")) == (2, 2)
    assert trace.count("deep") == 3002 and max(call.depth for call in trace.calls) == 1501
    assert trace.parents("in_library") == {"main"}
    assert trace.one("execl").exit == "open"
    assert "are not shown" in tracer.run("report").stderr
    assert "libplug.so" in tracer.output("info")
    assert "size on disk" not in tracer.output("info")


def test_context_switches_become_waits(tracer):
    data = record(tracer, "--no-sched", GXX.build(CXX_AND_LIBRARY))
    sleep = tracer.dump().one("usleep")
    # Written here, since the kernel may not let uftrace have them.
    switches = [(0x2000, sleep.start + 1000), (0, sleep.end - 1000)]
    (data / "perf-cpu999.dat").write_bytes(b"".join(
        struct.pack("<IHHIIQ", 14, how, 24, sleep.pid, sleep.tid, time) for how, time in switches))
    [wait] = tracer.dump().events["wait"]
    assert (wait["start"], wait["end"]) == (sleep.start + 1000, sleep.end - 1000)
    assert wait["reason"] == "linux:schedule"


def test_a_cut_file_shows_what_is_left(tracer):
    data = record(tracer, GCC.build(WORKLOADS / "fib.c"), "10")
    [log] = data.glob("[0-9]*.dat")
    log.write_bytes(log.read_bytes()[:16 * 100 + 5])
    assert "cut short" in tracer.run("report").checked().stderr
    exits = collections.Counter("lost" if call.lost else call.exit for call in tracer.dump().calls)
    assert 2 * exits["return"] + exits["lost"] == 100 and exits["lost"]
