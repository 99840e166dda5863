"""Go programs without optimisation or inlining, all of them patched, in a storm of signals."""
import re

import pytest

from harness import process
from harness.directives import check_program, comments, wants_of
from harness.paths import PROGRAMS, TRACER, WORKLOADS
from harness.real_programs import check_standard_tests
from harness.toolchains import GC_TOOLCHAINS, GCC, GO_LATEST, GO_NEW
from harness.tracer import Tracer

UNOPTIMISED = "-gcflags=all=-N -l"
USUAL = {"exec_self", "migrate", "nil_deref", "values"}
TOOLCHAINS = (*GC_TOOLCHAINS, GO_LATEST)
long_on_each = pytest.mark.parametrize(
    "go", [pytest.param(go, marks=pytest.mark.long) for go in TOOLCHAINS], ids=str)


class StormyTracer(Tracer):
    """The signals from outside only run Go's handler; the frequent collections also preempt."""

    def run(self, *words, env=None, caps=process.Caps(), stdin=""):
        if words[0] != "record":
            return super().run(*words, env=env, caps=caps, stdin=stdin)
        result = process.run([GCC.program("storm", pg=False), TRACER, *words], self.folder,
                             {"GOGC": "10", **(env or {})}, caps, stdin)
        assert re.search(r"^storm of [1-9]\d* signals$", result.stderr, re.M)
        return result


def cases():
    for go in TOOLCHAINS:
        for source in sorted(WORKLOADS.glob("*.go")):
            needs = comments(source, "needs: go1.")
            if "gc" in comments(source, "toolchains:")[0].split() and (
                    not needs or go is GO_NEW or int(go.name[len("go1."):]) >= int(needs[0])):
                usual = go is GO_NEW and source.stem in USUAL
                yield pytest.param(go, source, marks=() if usual else pytest.mark.long,
                                   id=f"{go}-{source.name}")


@pytest.mark.parametrize("go, source", cases())
def test_workload(tmp_path, go, source):
    check_program(StormyTracer(tmp_path), go.build(source, UNOPTIMISED), wants_of(source),
                  "-P", ".")


@long_on_each
def test_cgo_callbacks(tmp_path, go):
    module = PROGRAMS / "go/callbacks"
    check_program(StormyTracer(tmp_path), go.build(module, UNOPTIMISED, cgo=True),
                  wants_of(module / "main.go"), "-P", ".")


@long_on_each
def test_race_detector(tmp_path, go):
    source = WORKLOADS / "stateful.go"
    check_program(StormyTracer(tmp_path), go.build(source, UNOPTIMISED, "-race", cgo=True),
                  wants_of(source), "-P", ".")


@long_on_each
def test_gofmt(tmp_path, go):
    tracer, gofmt = StormyTracer(tmp_path), tmp_path / "gofmt"
    go.go("build", UNOPTIMISED, "-o", gofmt, "cmd/gofmt", cwd=tmp_path).checked()
    sources = sorted(WORKLOADS.glob("[a-f]*.go"))
    tracer.record_unchanged(gofmt, *sources, options=("-P", "."))
    assert tracer.call_counts()["main.processFile"] == len(sources)


@long_on_each
@pytest.mark.parametrize("package", ["os/signal", "os/exec"])
def test_standard_library_tests(tracer, go, package):
    """These signal and fork enough by themselves."""
    check_standard_tests(tracer, go, package, "--ring 16M -P .", UNOPTIMISED)
    assert tracer.call_counts()
