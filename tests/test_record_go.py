"""Recording Go: what is selected, unusual builds, tracebacks and the go command."""
import re
import shutil

import pytest

from harness.directives import check_program, wants_of
from harness.paths import PROGRAMS, TRACER, WORKLOADS
from harness.process import Caps, run
from harness.toolchains import GC_TOOLCHAINS, GCCGO, GO_NEW, GO_OLD, GO_TOOLCHAINS

SHOP = PROGRAMS / "go/shop"
TREE = PROGRAMS / "go/tree.go"
ADD = "example.com/shop/cart.(*Cart).Add"
LABEL = "example.com/shop/cart.(*Cart).Label"
each_gc = pytest.mark.parametrize("toolchain", GC_TOOLCHAINS, ids=str)


@each_gc
def test_default_is_the_main_module_and_its_library_calls(tracer, toolchain):
    trace = tracer.record(toolchain.build(SHOP))
    assert trace.count(ADD) == 2
    assert trace.one("strings.Join").lib and trace.parents("strings.Join") == {LABEL}
    assert {call.name for call in trace.calls if not call.lib} == {"main.main", ADD, LABEL}
    assert not any(call.parent and call.parent.lib for call in trace.calls)


@each_gc
def test_patch_adds_and_unpatch_removes(tracer, toolchain):
    trace = tracer.record("--no-libcall", "-P", "^fmt.", "-U", ADD, toolchain.build(SHOP))
    assert trace.parents("fmt.(*pp).doPrintln") == {"fmt.Fprintln"}
    assert (trace.count(ADD), trace.count(LABEL), trace.count("strings.Join")) == (0, 1, 0)


@each_gc
@pytest.mark.parametrize("name", ["panic_recover", "nil_deref", "callers", "goid", "exec_self"])
def test_patching_everything(tracer, toolchain, name):
    source = WORKLOADS / f"{name}.go"
    check_program(tracer, toolchain.build(source), wants_of(source), "-P", ".")


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-static"])
def test_gccgo_without_instrumentation(tracer, flags):
    source = WORKLOADS / "goexit.go"
    check_program(tracer, GCCGO.build(source, flags, pg=False), wants_of(source), "-P", "^main.")


@each_gc
@pytest.mark.parametrize("flags", [
    ["-ldflags=-s -w -linkmode=external"],
    ["-ldflags=-s -w", "-buildmode=pie"],
    ["-ldflags=-s -w -linkmode=external", "-buildmode=pie"],
    pytest.param(["-trimpath"], marks=pytest.mark.long),  # rebuilds the standard library
], ids=" ".join)
def test_same_tree_as_a_plain_build(tracer, toolchain, flags):
    plain = tracer.record(toolchain.build(SHOP)).shape()
    other = toolchain.build(SHOP, *flags, cgo="external" in flags[0])
    assert tracer.record(other).shape() == plain


@each_gc
@pytest.mark.parametrize("claimed", [b"go1.17", b"go1.22", b"go1.99", b"xx9.zz"], ids=bytes.decode)
def test_altered_version_gives_true_goids_or_a_refusal(tracer, toolchain, claimed):
    source = WORKLOADS / "goid.go"
    image = toolchain.build(source, "-ldflags=-s -w").read_bytes()
    version = f"go1.{toolchain.go_minor}".encode()
    assert version in image
    program = tracer.folder / "altered"
    program.write_bytes(image.replace(version, claimed))
    program.chmod(0o755)
    result = tracer.run("record", program)
    if result.status:
        assert result.refusal() and result.stdout == ""
    else:
        check_program(tracer, program, wants_of(source))


@each_gc
def test_cgo_callbacks(tracer, toolchain):
    module = PROGRAMS / "go/callbacks"
    check_program(tracer, toolchain.build(module, cgo=True), wants_of(module / "main.go"))


@pytest.mark.parametrize("toolchain", [GO_OLD, pytest.param(GO_NEW, marks=pytest.mark.long)],
                         ids=str)
def test_race_detector(tracer, toolchain):
    program = toolchain.build(WORKLOADS / "stateful.go", "-race", cgo=True)
    tracer.record_unchanged(program, caps=Caps(memory=None))
    trace = tracer.dump("--no-libcall")
    assert (trace.count("main.apply"), trace.parents("main.apply")) == (5500, {"main.owner"})


@pytest.mark.parametrize("toolchain", GO_TOOLCHAINS, ids=str)
@pytest.mark.parametrize("options", [(), ("-P", ".")], ids=["default", "everything"])
def test_tracebacks_are_unchanged(tracer, toolchain, options):
    def without_arguments(text):
        return re.sub(r"\(.*\)$", "", text, flags=re.M)

    program = toolchain.build(PROGRAMS / "go/traceback.go", *["-no-pie"] * (toolchain is GCCGO))
    bare = run([program], tracer.folder).checked(2).stderr
    traced = tracer.run("record", *options, program).checked(2).stderr
    assert "main.middle" in bare
    assert without_arguments(traced).startswith(without_arguments(bare))


def test_exec_of_another_go_program(tracer):
    launcher = GO_NEW.build(PROGRAMS / "go/launcher.go")
    tracer.record_unchanged(launcher, GO_OLD.build(WORKLOADS / "abc.go"))
    trace = tracer.dump("--no-libcall")
    assert trace.one("main.launch").exit == "return"
    assert len({call.pid for call in trace.named("main.c")}) == 2
    assert trace.parents("main.c") == {"main.b"}


@each_gc
@pytest.mark.parametrize("verb, package, calls", [("run", ".", 2),
                                                  ("test -vet=off", "./cart", 1)])
def test_go_command_runs_tracer(tracer, toolchain, verb, package, calls):
    module = shutil.copytree(SHOP, tracer.folder / "shop")
    toolchain.go(*verb.split(), "-exec", f"'{TRACER}' record", package, cwd=module).checked()
    assert tracer.dump("-d", module / package / "tracer.data").count(ADD) == calls


@each_gc
def test_filter_on_an_inlined_function(tracer, toolchain):
    tracer.output("record", toolchain.build(TREE))
    advice = tracer.run("replay", "-F", "main.tiny").stderr
    assert "inlined" in advice and "main.main" in advice and "-gcflags" in advice


@pytest.mark.parametrize("toolchain", GO_TOOLCHAINS, ids=str)
def test_functions_lists_what_a_pattern_matches(tracer, toolchain):
    listing = tracer.output("functions", toolchain.build(TREE), "^main.(left|right|.*Put)$")
    assert set(re.findall(r"main\.\S+", listing)) == {
        "main.left", "main.right", "main.(*Shelf).Put"}


@each_gc
def test_functions_says_why_not(tracer, toolchain):
    listing = tracer.output("functions", toolchain.build(TREE), "runtime.memmove")
    assert listing == "skipped    runtime.memmove: it is part of Go's runtime\n"
