"""The Go workloads without optimisation or inlining, all of them patched, in a storm of signals."""
import re

import pytest

from harness import process
from harness.directives import check_program, comments, wants_of
from harness.paths import TRACER, WORKLOADS
from harness.toolchains import GC_TOOLCHAINS, GCC, GO_LATEST, GO_NEW
from harness.tracer import Tracer

UNOPTIMISED = "-gcflags=all=-N -l"
USUAL = {"exec_self", "migrate", "nil_deref", "values"}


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
    for go in (*GC_TOOLCHAINS, GO_LATEST):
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
