"""Which function a name stands for: in -P, -U and -A, in `tracer functions`, and in an import."""
import pytest

from harness.paths import PROGRAMS
from harness.toolchains import GCC, GCCGO, GO_NEW, GXX

NEST = PROGRAMS / "c/nest.c"
TREE = PROGRAMS / "go/tree.go"
OVERLOADS = """
int twice(int n) { return 2 * n; }
int twice(char c) { return 2 * c; }
int main() { return twice(1) + twice('\\1') - 4; }
"""
LIBRARY = """
int parse(const char *text) { return text[0]; }
int wait(const char *text) { return parse(text); }
"""
NAMESAKE = """
static int parse(double number) { return number; }
int use_library(void);
int main(void) { return parse(0.5) + use_library(); }
"""
LIBRARY_USER = """
int parse(const char *), wait(const char *);
int use_library(void) { return parse("a") - wait("ab"); }
"""
INLINED = """
static inline __attribute__((always_inline)) int tiny(int n) { return n + 1; }
int run_all(int n) { return tiny(n); }
int run(int n) { return tiny(n); }
int main(void) { return run_all(-2) + run(0); }
"""
GO_STATEMENTS = """package main

import "sync/atomic"
import "time"

var sum int32
var done = make(chan bool)

func add(n int32) { atomic.AddInt32(&sum, n) }
func nap(n int) { time.Sleep(time.Duration(n)); done <- true }

//go:noinline
func whole(n int) { done <- n > 0 }

func main() {
    go add(1)
    go nap(1)
    go whole(1)
    <-done
    <-done
    for atomic.LoadInt32(&sum) == 0 {
    }
}
"""


def test_a_symbol_selects_one_overload(tracer):
    program = GXX.build(OVERLOADS, pg=False)
    assert tracer.record("-P", "_Z5twicei", "-A", "_Z5twicei", program).one("twice").args == "1"
    assert tracer.record("-P", ".", "-U", "_Z5twicei", "-a", program).one("twice").args == r"'\x01'"
    assert tracer.output("functions", program, "_Z5twicec") == "available  twice\n"


def test_an_import_is_not_taken_for_its_namesakes(tracer):
    library = GCC.build(LIBRARY, "-shared", "-fPIC", pg=False, name="libparse.so")
    (tracer.folder / "user.c").write_text(LIBRARY_USER)
    program = GCC.build(NAMESAKE, more=[tracer.folder / "user.c", library])
    trace = tracer.record("-a", "-P", "wait@libnone", program)
    assert [(call.parent.name, call.args) for call in trace.named("parse")] == [
        ("main", "0.5"), ("use_library", '"a"')]
    assert trace.one("wait").args == '"ab"'
    trace = tracer.record("-a", "-P", "wait@libparse", program)
    assert (trace.named("parse")[-1].parent.name, trace.named("parse")[-1].args) == ("wait", '"ab"')


@pytest.mark.parametrize("toolchain", [GCCGO, GO_NEW], ids=str)
def test_a_pattern_that_patches_nothing_is_named(tracer, toolchain):
    program = toolchain.build(TREE)
    said = tracer.run("record", "-P", "main.left;main.rigth", program).checked().stderr
    assert "matches main.rigth" in said and "did you mean main.right" in said
    assert "matches main.left" not in said


def test_a_pattern_that_only_names_the_untraceable_is_explained(tracer):
    said = tracer.run("record", "-P", "runtime.mallocgc", GO_NEW.build(TREE)).checked().stderr
    assert "runtime.mallocgc cannot be traced: it is part of Go's runtime" in said


@pytest.mark.parametrize("options, said", [
    ("-P lefa", "did you mean leaf?"), ("-P leaf -U leaf", "is left out")])
def test_why_nothing_is_selected(tracer, options, said):
    assert said in tracer.run("record", *options.split(), GCC.build(NEST, pg=False)).refusal()


def test_functions_reads_patterns_as_other_commands_do(tracer):
    program = GCC.build(NEST)
    listing = tracer.output("functions", program, "leaf;inner@nest;outer@libc")
    assert sorted(listing.split()[1::2]) == ["inner", "leaf"]
    assert "did you mean leaf?" in tracer.run("functions", program, "lefa").refusal()
    assert "not the module 'libc'" in tracer.run("functions", program, "leaf@libc").refusal()


def test_functions_names_each_holder_of_an_inlined_copy(tracer):
    assert tracer.output("functions", GCC.build(INLINED), "tiny") == (
        "inlined    tiny: into run_all, run\n")


def test_a_function_inlined_into_its_go_statement_shows_as_the_wrapper(tracer):
    if GO_NEW.go_minor < 26:
        pytest.skip("this Go may not inline there")
    trace = tracer.record(GO_NEW.build(GO_STATEMENTS))
    assert {call.name for call in trace.calls if not call.parent} == {
        "main.main", "main.main.gowrap1", "main.main.gowrap2", "main.whole"}
    assert trace.parents("time.Sleep") == {"main.main.gowrap2"}
    goroutines = tracer.output("goroutines")
    assert "main.add" in goroutines and "main.nap" in goroutines
