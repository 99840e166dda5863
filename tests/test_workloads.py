"""Every workload, on every toolchain and kind of build, is held to its `// want` lines."""
import dataclasses

import pytest

from harness.directives import check_program, comments, wants_of
from harness.paths import IS_ARM, WORKLOADS
from harness.toolchains import (GC_TOOLCHAINS, GCC, GCCGO, GCCGO_OLD, GO_LATEST, GO_NEW, GXX,
                                OTHER_GC_TOOLCHAINS, Toolchain)

# Between them these reach every part of the runtime's layout that a kind of build could move.
CORE = {"callers", "exec_self", "goexit", "goid", "methods", "migrate", "nil_deref",
        "panic_recover", "values"}
STRIPPED = "-ldflags=-s -w"


@dataclasses.dataclass(frozen=True)
class Build:
    toolchain: Toolchain
    label: str = "plain"
    flags: tuple = ()
    usual: object = None  # the workloads that run without --long; None is all


BUILDS = [
    *(Build(toolchain) for toolchain in (GCC, GXX, GCCGO, *GC_TOOLCHAINS)),
    *(Build(toolchain, "O2", ("-O2",)) for toolchain in (GCC, GXX, GCCGO)),
    *(Build(toolchain, "no-pie", ("-no-pie", "-fno-pie")) for toolchain in (GCC, GXX)),
    Build(GCCGO, "no-pie", ("-no-pie", "-fno-pie"), CORE),
    Build(GCCGO, "static-libgo", ("-static-libgo",), {"goexit", "goid", "panic_recover"}),
    Build(GCCGO_OLD, usual=CORE),
    Build(GCCGO_OLD, "O2", ("-O2",), {"goid", "panic_recover"}),
    Build(GCCGO_OLD, "static-libgo", ("-static-libgo",), {"goid"}),
    *(Build(toolchain, "stripped", (STRIPPED,), CORE) for toolchain in GC_TOOLCHAINS),
    *(Build(toolchain, "pie", ("-buildmode=pie",), CORE) for toolchain in GC_TOOLCHAINS),
    *(Build(toolchain, usual=()) for toolchain in OTHER_GC_TOOLCHAINS),
    *(Build(toolchain, "stripped", (STRIPPED,), ()) for toolchain in OTHER_GC_TOOLCHAINS),
    Build(GO_LATEST, "pie", ("-buildmode=pie",), ()),
]


def suits(source, toolchain):
    if toolchain.kind not in comments(source, "toolchains:")[0].split():
        return False
    if IS_ARM and toolchain.kind == "gccgo" and source.stem == "deep":
        return False  # its stacks do not grow there, so this overflows untraced too
    needs = comments(source, "needs: go1.")
    return not needs or toolchain is GO_NEW or int(toolchain.name[len("go1."):]) >= int(needs[0])


def cases():
    for build in BUILDS:
        for source in sorted(WORKLOADS.iterdir()):
            if suits(source, build.toolchain):
                usual = build.usual is None or source.stem in build.usual
                yield pytest.param(build, source, marks=() if usual else pytest.mark.long,
                                   id=f"{build.toolchain}-{build.label}-{source.name}")


@pytest.mark.parametrize("build, source", cases())
def test_workload(tracer, build, source):
    keeps_calls = comments(source, "with -O2: ") if "-O2" in build.flags else []
    program = build.toolchain.build(source, *build.flags, *" ".join(keeps_calls).split())
    wants = wants_of(source, values=STRIPPED not in build.flags)
    if build.toolchain.name == "go1.17":  # whose DWARF has no results
        wants = [want for want in wants if want.kind != "results"]
    check_program(tracer, program, wants)
