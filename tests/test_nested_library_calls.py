"""-l shows the calls that libraries make, and changes nothing that a program does."""
import pytest

from harness.debian_jobs import jobs, run_job, write_inputs
from harness.paths import TRACER
from harness.toolchains import GCC, GCCGO, GO_NEW, GXX, PROGRAMS

SOURCES = PROGRAMS / "c" / "nested"
GO_SOURCE = 'package main\n\nimport "fmt"\n\nfunc main() { fmt.Println("hello") }\n'


def library(name, source, *flags, more=()):
    return GCC.build(SOURCES / source, "-shared", "-fPIC", "-fno-builtin", "-D__NO_INLINE__",
                     *flags, pg=False, more=more, name=name)


def build(*flags, pg=True):
    """The program, and the library that it is to open."""
    inner = library("libinner.so", "inner.c", *flags)
    linked, opened = (library(name, "outer.c", *flags, more=[inner])
                      for name in ("libouter.so", "libopened.so"))
    return GCC.build(SOURCES / "main.c", pg=pg, more=[linked]), opened


def tree(trace, names):
    return [("  " * sum(outer.name in names for outer in call.ancestors())) + call.name
            for call in trace.calls if call.name in names]


@pytest.mark.parametrize("flags", [("-O0",), ("-O2",), ("-O2", "-fno-plt", "-s")], ids=" ".join)
@pytest.mark.parametrize("pg", [True, False], ids=["pg", "plain"])
def test_calls_nest_under_the_library_call_that_made_them(tracer, flags, pg):
    tracer.record_unchanged(*build(*flags, pg=pg), options=("-l",))
    trace = tracer.dump()
    trace.check_times()
    inner = ["inner", "  atoi", "  getenv"]
    under = ["  " + line for line in inner]
    assert tree(trace, {"escape", "outer", "inner", "atoi", "getenv", "getpid", "printf"}) == [
        "escape", *under, "outer", "  getpid", *under, "getpid", *inner, "printf"]
    assert [call.name for call in trace.calls if call.jumped or call.lost] == []
    assert trace.one("escape").exit == "unwound"


@pytest.mark.parametrize("options", [(), ("-l", "--no-libcall")], ids=" ".join)
def test_only_when_asked(tracer, options):
    trace = tracer.record(*options, *build("-O2"))
    assert trace.count("main") == 1 and trace.count("inner") == 0


def test_both_calls_of_a_jump_keep_their_values(tracer):
    trace = tracer.record("-l", "-A", "^inner$@arg1/s", "-R", "^outer$@retval/i32", *build("-O2"))
    assert [call.args for call in trace.named("inner")] == ['"0"', '"1"', '"2"']
    assert trace.one("outer").results == "1"


def test_exceptions_pass_through_the_standard_library(tracer):
    source = """#include <vector>
#include <stdexcept>
int main() { try { std::vector<int>().at(1); } catch (std::out_of_range &) { return 3; } }
"""
    tracer.record_unchanged(GXX.build(source), options=("--nest-libcall",))
    trace = tracer.dump()
    raised = trace.one("_Unwind_RaiseException")
    assert "std::__throw_out_of_range_fmt" in [call.name for call in raised.ancestors()]
    assert raised.exit == "unwound" and trace.one("main").exit == "return"
    assert "operator new" in trace.parents("malloc")


@pytest.mark.parametrize("toolchain", [GCCGO, GO_NEW], ids=str)
def test_in_go_the_libraries_are_packages(tracer, toolchain):
    tracer.record_unchanged(toolchain.build(GO_SOURCE), options=("-l",))
    callers = [call.name for call in tracer.dump().one("internal/poll.(*FD).Write").ancestors()]
    assert "fmt.Fprintln" in callers and "main.main" in callers


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_inputs(folder)
    return folder


@pytest.mark.parametrize("job", [
    pytest.param(job, id=job.name, marks=() if job.usual and job.libraries else pytest.mark.long)
    for job in jobs()])
def test_debians_programs_do_their_jobs(tracer, inputs, job):
    bare = run_job(job, inputs, tracer.folder)
    traced = run_job(job, inputs, tracer.folder,
                     [TRACER, "record", "-d", tracer.data, "-l", "--max-size", "32M"])
    assert bare.status == 0 and traced == bare, traced.notes
