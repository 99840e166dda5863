"""Debian's own programs, as shipped, do the same with every function traced as they do untraced."""
import collections
import re
import shutil

import pytest

from harness.debian_jobs import fingerprints, jobs, run_job, write_inputs
from harness.paths import TRACER

JOBS = [pytest.param(job, id=job.name, marks=() if job.usual else pytest.mark.long)
        for job in jobs()]
# Stripped, and built without unwind tables: nothing says where their functions start.
OPAQUE = ("busybox", "mksh")


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_inputs(folder)
    return folder


def called_functions(tracer):
    """How many of each module's own functions have calls in the trace. Library calls are apart."""
    called = tracer.call_counts()
    listed = re.findall(r"^\[ *\d+\] 0x(?!0:)\w+: (.*) \(size: \d+\) in (\S+)",
                        tracer.output("info", "--symbols"), re.M)
    return collections.Counter(module for name, module in listed if name in called)


def test_each_job_has_a_program_of_its_own():
    assert len({job.name for job in jobs()}) == len(jobs()) >= 120


@pytest.mark.parametrize("values", [(), ("-a",)], ids=["calls", "values"])
@pytest.mark.parametrize("job", JOBS)
def test_job_is_done_as_if_untraced(tracer, inputs, job, values):
    bare = run_job(job, inputs, tracer.folder)
    assert bare.status == 0, bare.stderr
    assert bare.stdout or bare.stderr or bare.files != fingerprints(inputs), "nothing was done"

    patches = [f"--patch=.@{library}" for library in job.libraries]
    traced = run_job(job, inputs, tracer.folder, [TRACER, "record", "-d", tracer.data, "-P", ".",
                                                  *patches, *values, "--max-size", "32M"])
    assert traced.status == 0, (traced.stderr[-20:], traced.notes)
    assert traced == bare, traced.notes

    called = called_functions(tracer)
    if job.name in OPAQUE and called.total() < 5:
        assert called and "in no known function" in traced.notes
    else:
        assert called.total() >= 5, traced.notes
    for library in job.needed_libraries:
        assert any(module.startswith(library) for module in called), traced.notes
    shutil.rmtree(tracer.data)


@pytest.mark.long
def test_a_stripped_static_program_is_refused_before_it_does_anything(tracer):
    refusal = tracer.run("record", "-P", ".", "/bin/bash-static", "-c", ">done").refusal()
    assert "has no symbols" in refusal and not (tracer.folder / "done").exists()
