"""Recording C: each kind of instrumentation and linking, and none."""
import pytest

from harness.directives import check_program, wants_of
from harness.generated.builds import CLANG
from harness.paths import CPU_FEATURES, IS_ARM, PROGRAMS
from harness.process import run
from harness.toolchains import GCC, GCCGO

NEST = PROGRAMS / "c/nest.c"
LIBRARY_CALLS = {"getppid": 7, "printf": 1}
# glibc does not sign what such a PLT checks, so that crashes where signatures are checked.
PROTECTED_ARM = "-mbranch-protection=standard" + " -Wl,-z,pac-plt" * ("paca" not in CPU_FEATURES)


def plugin(helper, pg=True):
    return GCC.build(PROGRAMS / "c/plugin.c", "-shared", "-fPIC", f"-DHELPER={helper}",
                     name=f"lib{helper}.so", pg=pg)


def library_calls(trace):
    return {name: sum(bool(call.lib) for call in trace.named(name)) for name in LIBRARY_CALLS}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("flags", [
    "-pg", "-finstrument-functions",
    *(["-pg -mbranch-protection=standard", "-pg -no-pie -fno-pie"] if IS_ARM else
      ["-pg -mfentry", "-pg -fcf-protection", "-pg -mfentry -no-pie -fno-pie"])])
def test_instrumentation(tracer, flags, level):
    check_program(tracer, GCC.build(NEST, level, *flags.split(), pg=False), wants_of(NEST))


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -no-pie -fno-pie", "-static", "-static-pie"])
def test_patching_needs_no_instrumentation(tracer, flags):
    program = GCC.build(NEST, *flags.split(), pg=False)
    check_program(tracer, program, wants_of(NEST), "-P", "^(main|outer|inner|leaf)$")


@pytest.mark.parametrize("flags", ["-O2", "-O2 -static"])
def test_patching_everything(tracer, flags):
    program = GCC.build(NEST, *flags.split(), pg=False)
    tracer.record_unchanged(program, options=("-P", ".", "-U", "inner"))
    trace = tracer.dump()
    assert (trace.count("leaf"), trace.count("inner")) == (7, 0)
    assert trace.parents("leaf") == {"outer", "main"}


@pytest.mark.parametrize("flags", [
    "-Wl,-z,lazy", "-Wl,-z,now", "-fno-plt", "-no-pie -fno-pie", "-O2 -fno-plt",
    PROTECTED_ARM if IS_ARM else "-fcf-protection -Wl,-z,ibtplt"])
def test_library_calls(tracer, flags):
    tracer.record_unchanged(GCC.build(NEST, *flags.split()))
    trace = tracer.dump()
    assert library_calls(trace) == LIBRARY_CALLS
    assert trace.parents("getppid") == {"leaf"}
    assert {call.exit for call in trace.named("getppid")} == {"return"}


@pytest.mark.parametrize("placement", ["-pie", "-no-pie", "-static-pie"])
def test_segments_that_share_the_files_first_page(tracer, placement):
    """Each then maps that page, and the kernel puts pages of its own into the gaps."""
    program = CLANG.build("int f(void) { return 0; } int main(void) { return f(); }", "-fPIE",
                          placement, "-fuse-ld=lld", "-Wl,-z,max-page-size=65536", pg=False)
    assert tracer.record("-P", "^(main|f)$", program).one("f").parent.name == "main"


def test_no_libcall(tracer):
    trace = tracer.record("--no-libcall", GCC.build(NEST))
    assert set(trace.by_name) == {"main", "outer", "inner", "leaf"}


def test_shared_library(tracer):
    tracer.record_unchanged(GCC.build(PROGRAMS / "c/plugin_user.c", "-DLINKED",
                                      more=[plugin("first")]))
    trace = tracer.dump("--no-libcall")
    assert [call.name for call in trace.named("twice")[0].ancestors()] == [
        "first", "plugin_run", "use", "main"]
    assert trace.count("first") == trace.count("plugin_run") == 5


def test_dlopen_of_libraries_that_reuse_an_address(tracer):
    first, second = plugin("first"), plugin("second")
    tracer.record_unchanged(GCC.build(PROGRAMS / "c/plugin_user.c"),
                            first, second, "/no/such.so", first)
    callers = [call.parent.name for call in tracer.dump().named("twice")]
    assert callers == ["first"] * 5 + ["second"] * 5 + ["first"] * 5


def test_dlopen_searches_the_callers_run_path(tracer):
    library = plugin("first")
    program = GCC.build(PROGRAMS / "c/plugin_user.c", f"-Wl,-rpath,{library.parent}")
    tracer.record_unchanged(program, library.name)
    assert tracer.dump().count("first") == 5


def test_constructor_of_a_loaded_library(tracer):
    trace = tracer.record(GCC.build(PROGRAMS / "c/plugin_user.c"), plugin("first"))
    assert trace.count("on_load") == 1


def test_callback_from_an_untraced_library(tracer):
    tracer.record_unchanged(GCC.build(PROGRAMS / "c/plugin_user.c"), plugin("plain", pg=False))
    trace = tracer.dump("--no-libcall")
    assert trace.count("twice") == 5
    assert trace.parents("twice") == {"use"}


def test_no_profiling_timer(tracer):
    program = GCC.build(PROGRAMS / "c/profile_timer.c")
    assert run([program], tracer.folder).stdout == "timer\n"
    assert tracer.output("record", program) == "no timer\n"


@pytest.mark.parametrize("toolchain, source", [(GCC, NEST), (GCCGO, PROGRAMS / "go/tree.go")],
                         ids=["gcc", "gccgo"])
def test_no_gmon_out(tracer, toolchain, source):
    tracer.output("record", toolchain.build(source))
    assert [path.name for path in tracer.folder.iterdir()] == ["tracer.data"]
