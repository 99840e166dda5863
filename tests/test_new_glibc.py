"""C and C++ on glibc 2.44 or later, which has a new pointer guard and shadow-stack code."""
import dataclasses

import pytest

from harness.directives import check_program, comments, wants_of
from harness.paths import PROGRAMS, WORKLOADS
from harness.process import run
from harness.service import Code, ask, serving
from harness.systems import new_glibc_flags
from harness.toolchains import GCC, GXX

pytestmark = pytest.mark.long

SOURCES = sorted([*WORKLOADS.glob("*.c"), *WORKLOADS.glob("*.cc")])
VERSION = """#include <gnu/libc-version.h>
#include <stdio.h>
int main(void) { printf("%d.%d %s", __GLIBC__, __GLIBC_MINOR__, gnu_get_libc_version()); }
"""
UNWATCHED = "could not be watched"


@dataclasses.dataclass(frozen=True)
class Build:
    flags: tuple = ()
    pg: bool = True
    static: bool = False

    def of(self, source):
        toolchain = GXX if source.suffix == ".cc" else GCC
        keeps_calls = comments(source, "with -O2: ") if "-O2" in self.flags else []
        return toolchain.build(source, *new_glibc_flags(self.static), *self.flags,
                               *" ".join(keeps_calls).split(), pg=self.pg)


BUILDS = {
    "plain": Build(),
    "fortified": Build(("-O2", "-D_FORTIFY_SOURCE=2", "-fcf-protection")),
    "patched": Build(pg=False),
    "static": Build(pg=False, static=True),
}


@pytest.mark.parametrize("static", [False, True], ids=["dynamic", "static"])
def test_programs_are_built_for_it_and_run_on_it(static):
    program = GCC.build(VERSION, *new_glibc_flags(static), pg=False)
    headers, library = run([program]).checked().stdout.split()
    assert headers == library
    assert tuple(map(int, library.split("."))) >= (2, 44)


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.name)
@pytest.mark.parametrize("label", BUILDS)
def test_workload(tracer, label, source):
    build, wants = BUILDS[label], wants_of(source)
    own = {want.function for want in wants} | {"main"}
    own |= {name for want in wants if want.kind == "parent" for name in want.value.split("|")}
    options = () if build.pg else ("-P", f"^({'|'.join(sorted(own))})$")
    check_program(tracer, build.of(source), wants, *options)


def test_longjmp_unwinds_only_the_frames_that_it_skips(tracer):
    source = PROGRAMS / "c/longjmp_new_glibc.c"
    check_program(tracer, Build().of(source), wants_of(source))


@pytest.mark.parametrize("label", ["plain", "static"])
def test_every_hook_is_placed(tracer, label):
    program = BUILDS[label].of(WORKLOADS / "contexts.c")
    assert UNWATCHED not in tracer.run("record", "-P", "^main$", program).checked().stderr


def test_dlopen(tracer):
    first, second = (GCC.build(PROGRAMS / "c/plugin.c", *new_glibc_flags(), "-shared", "-fPIC",
                               f"-DHELPER={helper}", name=f"lib{helper}.so")
                     for helper in ("first", "second"))
    tracer.record_unchanged(Build().of(PROGRAMS / "c/plugin_user.c"), first, second, first)
    callers = [call.parent.name for call in tracer.dump().named("twice")]
    assert callers == ["first"] * 5 + ["second"] * 5 + ["first"] * 5


def test_attach(tracer):
    with serving(BUILDS["patched"].of(PROGRAMS / "c/service.c")) as service:
        code = Code(service.pid)
        with tracer.start("record", "-p", service.pid, "-P", ".") as recorder:
            code.wait_for_patches(recorder)
            ask(service, 100, 50)
            recorder.popen.terminate()
            assert UNWATCHED not in recorder.finish().checked().stderr
        assert not code.is_patched()
    assert tracer.call_counts()["handle"] == 50
