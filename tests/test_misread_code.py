"""Code that is easy to misread must be traced rightly, or be left alone with the reason said."""
import re
import shutil

import pytest

from harness.generated.builds import CLANG
from harness.paths import PROGRAMS
from harness.process import run
from harness.toolchains import GCC

SOURCES = PROGRAMS / "misread"
EVERYTHING = ("-P", ".")
NO_PIE = "-fno-pic -no-pie"
# With how many of the 13 functions of shapes.c must be traced.
BUILDS = [
    (GCC, "-O2", 12), (GCC, f"-O2 {NO_PIE}", 10), (CLANG, "-O2", 11),
    (GCC, "-O2 -mcmodel=large", 9), (CLANG, "-O2 -mcmodel=large", 10),
    (CLANG, "-O2 -mspeculative-load-hardening", 6),
    (CLANG, "-O2 -mspeculative-load-hardening -pg", 5),
    (CLANG, "-O2 -fbasic-block-sections=all -DNO_DIFFERENCES", 8), (CLANG, "-O2 -mretpoline", 11),
    (GCC, "-O2 -mindirect-branch=thunk -mfunction-return=thunk", 11),
    (GCC, "-O2 -mindirect-branch=thunk-inline", 6), (CLANG, "-O2 -mlvi-hardening", 6),
]
MORE_BUILDS = [
    *((compiler, f"{level} {flags}", 8) for compiler in (GCC, CLANG)
      for level in ("-O0", "-O1", "-Os", "-O3")
      for flags in ("", NO_PIE, "-mcmodel=medium", f"-mcmodel=large {NO_PIE}", "-fcf-protection",
                    "-fno-plt -Wl,-z,pack-relative-relocs")),
    (GCC, "-O2 -flto", 8), (GCC, "-O0 -mcmodel=large", 8), (CLANG, "-O0 -mcmodel=large", 8),
    (GCC, "-O2 -mfunction-return=thunk-inline", 0),
    (CLANG, "-O2 -mno-red-zone -mllvm -enable-machine-outliner", 8),
]


def verdicts(tracer, program):
    """For each function, why it is skipped, or "" if it is traced."""
    lines = re.findall(r"^(?:traced|skipped) +(\S+?)(?:: (.*))?$",
                       tracer.output("functions", *EVERYTHING, program), re.M)
    return dict(lines)


def stripped_copy(program, folder):
    """The copy, and the symbol for each name that tracer gives to a function of it."""
    run(["strip", "-o", folder / "stripped", program]).checked()
    symbols = re.findall(r"^0*(\w+) [tTW] (\S+)$", run(["nm", program]).checked().stdout, re.M)
    return folder / "stripped", {f"<{address}>": name for address, name in symbols}


def assert_all_returned(trace):
    """Without symbols, _start is traced too, and stays open."""
    assert [(call.name, call.exit) for call in trace.calls
            if call.exit != "return" and (call.depth or call.exit != "open")] == []


@pytest.mark.parametrize("compiler, flags, least", [
    *BUILDS, *(pytest.param(*build, marks=pytest.mark.long) for build in MORE_BUILDS)], ids=str)
def test_calls_are_those_that_the_program_counts(tracer, compiler, flags, least):
    built = compiler.build(SOURCES / "shapes.c", *flags.split(), pg=False)
    for program, symbols in ((built, {}), stripped_copy(built, tracer.folder)):
        output = tracer.record_unchanged(program, options=EVERYTHING).stdout
        own = {name: int(count) for name, count in map(str.split, output.splitlines())}
        trace = tracer.dump()
        traced = {symbols.get(name, name): trace.count(name)
                  for name, reason in verdicts(tracer, program).items() if not reason}
        assert not [name for name in traced if re.search(r"\.cold|thunk|retpoline", name)]
        counted = {name: calls for name, calls in traced.items() if name in own}
        assert counted == {name: own[name] for name in counted}
        assert len(counted) >= least, verdicts(tracer, program)
        assert not {"unwound", "lost"} & {call.exit for call in trace.calls}


@pytest.mark.parametrize("name, function", [("stripped_cold", "work"), ("stripped_phantom", "f12")])
def test_a_cold_part_without_a_symbol_is_no_function(tracer, name, function):
    program, symbols = stripped_copy(GCC.build(SOURCES / f"{name}.c", "-O2", pg=False),
                                     tracer.folder)
    assert f"{function}.cold" in symbols.values()
    tracer.record_unchanged(program, options=EVERYTHING)
    trace = tracer.dump()
    names = [symbols.get(call.name) for call in trace.calls]
    assert names.count(function) == 100 and f"{function}.cold" not in names
    assert_all_returned(trace)


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=str)
@pytest.mark.parametrize("flags", ["-mcmodel=large", "-mcmodel=medium", f"-mcmodel=large {NO_PIE}"])
def test_the_jump_table_of_a_code_model_is_no_tail_call(tracer, compiler, flags):
    program = compiler.build(SOURCES / "large_model.c", "-O2", *flags.split(), pg=False)
    tracer.record_unchanged(program, options=EVERYTHING)
    # With clang, one case may be a lone ret just before the next function.
    has_room = compiler is GCC or "no room" not in verdicts(tracer, program)["sw"]
    assert [call.exit for call in tracer.dump().named("sw")] == ["return"] * (9 if has_room else 0)


@pytest.mark.parametrize("compiler, flags", [
    (CLANG, "-mretpoline"), (GCC, "-mindirect-branch=thunk"), (GCC, "-mfunction-return=thunk"),
    (GCC, "-mindirect-branch=thunk -mfunction-return=thunk")], ids=str)
def test_calls_return_through_thunks(tracer, compiler, flags):
    program = compiler.build(SOURCES / "return_thunk.c", "-O2", *flags.split(), pg=False)
    tracer.record_unchanged(program, options=EVERYTHING)
    trace = tracer.dump()
    assert (trace.count("via"), trace.count("leaf"), trace.parents("leaf")) == (2, 2, {"via"})
    assert_all_returned(trace)


HAND_DRIVER = """
#include <stdio.h>
extern int (*cases[])(int);
int main(void)
{
    for (int i = 0; cases[i]; i++)
        for (int x = 0; x < 8; x++)
            printf("%d\\n", cases[i](x));
}
"""
LEFT_ALONE = {
    "holds_data": "no room", "is_read": "as data", "returns_carry": "flags", "takes_carry": "flags",
    "spares_stack": "below the stack pointer", "has_two_entries": "shares code",
    "enters_another": "shares code", "outer": "shares code", "inner": "shares code",
    "has_subroutine": "its own middle", "computes_jump": "cannot be known",
    "jumps_by_return": "cannot be known", "jumps_through_red_zone": "below the stack",
    "has_foreign_table": "cannot be known", "entered_by_table": "the final check found a table",
}


@pytest.mark.parametrize("flags", ["", NO_PIE])
def test_assembly_that_breaks_the_rules_is_left_alone(tracer, flags):
    program = GCC.build(HAND_DRIVER, *flags.split(), pg=False, more=[SOURCES / "by_hand.s"])
    said = tracer.record_unchanged(program, options=EVERYTHING).stderr
    assert "left out, such as entered_by_table: the final check" in said
    trace, reasons = tracer.dump(), verdicts(tracer, program)
    for name, reason in LEFT_ALONE.items():
        assert reason in reasons[name] and not trace.count(name), name
    for name in ("reads_code", "passes_flags", "keeps_red_zone", "jumps_to_withdrawn"):
        assert trace.count(name) == 8, name
    assert trace.count("ordinary") == 24
    assert_all_returned(trace)


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_instructions_that_the_loader_relocates_stay_in_place(tracer, linker):
    program = GCC.build("""
        long sink = 5;
        __attribute__((noinline)) long relocated(long x)
        {
            long *address;
            __asm__ volatile("add $1000, %1; movabs $sink, %0; add $1000, %1"
                             : "=&r"(address), "+r"(x));
            return x + *address;
        }
        __attribute__((noinline)) long *at_entry(void)
        {
            long *address;
            __asm__ volatile("movabs $sink, %0" : "=r"(address));
            return address;
        }
        int main(int count) { return relocated(count) + *at_entry() != 2011; }
        """, "-O2", "-pie", f"-fuse-ld={linker}", "-Wl,-z,notext", pg=False)
    assert tracer.record_unchanged(program, options=EVERYTHING).status == 0
    assert tracer.dump().count("relocated") == 1
    assert "no room" in verdicts(tracer, program)["at_entry"]


def test_a_symbol_without_a_size_is_said(tracer):
    program = GCC.build("""
        asm(".text; .type sizeless, @function; sizeless: ret");
        int main(void) {}""", pg=False)
    assert "where it ends" in verdicts(tracer, program)["sizeless"]


def test_code_in_no_known_function_is_said(tracer):
    source = "".join(f"int f{i}(int x) {{ return x * {i} + 1; }}\n" for i in range(400))
    program = GCC.build(source + "int main(void) { return f0(0) - 1; }", "-s",
                        "-fno-asynchronous-unwind-tables", "-g0", pg=False)
    said = tracer.record_unchanged(program, options=(*EVERYTHING, "--force")).stderr
    assert re.search(r"\d+ KB of code in program lie in no known function", said)


def self_checking(first, last, text):
    return GCC.build(SOURCES / "self_check.c", "-O1", "-fno-toplevel-reorder", f"-DFIRST={first}",
                     f"-DLAST={last}", f'-DTEXT="{text}"', pg=False)


@pytest.mark.parametrize("first, last, text", [
    ("BORINGSSL_bcm_text_start", "BORINGSSL_bcm_text_end", "FIPS integrity test"),
    ("wolfCrypt_FIPS_first", "wolfCrypt_FIPS_last", "")])
def test_a_fips_module_keeps_its_bytes(tracer, first, last, text):
    said = tracer.record_unchanged(self_checking(first, last, text), options=EVERYTHING).stderr
    assert "3 functions in self_check" in said and "checks its own bytes" in said
    assert (tracer.dump().count("inside"), tracer.dump().count("outside")) == (0, 1)


@pytest.mark.parametrize("text", ["failed the FIPS integrity test", "etaonrishdlcupfm"])
def test_talk_of_fips_is_no_module(tracer, text):
    """The second is the old module's key, which the openssl command holds too."""
    assert verdicts(tracer, self_checking("first", "last", text))["inside"] == ""


@pytest.mark.parametrize("flags", ["-O2", "-Os", "-O2 -pg"])
def test_ordinary_code_is_not_taken_for_awkward(tracer, flags):
    program = GCC.build("""
        volatile int sink;
        __attribute__((noinline)) int leaf(int x) { return x + sink; }
        __attribute__((noipa)) int fences(int x)
        {
            __asm__ volatile("lock orl $0, -0x40(%rsp)");
            return leaf(x) + 1;
        }
        __attribute__((noipa)) int calls_back(int x, int (*f)(int))
        {
            switch (x) {
            case 0: return f(x);
            case 1: sink++; return sink;
            case 2: return f(fences(x));
            case 3: return sink * 7;
            case 4: sink = 9; return f(5);
            case 5: return sink ^ 3;
            }
            return sink;
        }
        int main(void) { for (int i = 0; i < 7; i++) calls_back(i, leaf); }
        """, *flags.split(), pg=False)
    tracer.record_unchanged(program, options=EVERYTHING)
    trace = tracer.dump()
    assert (trace.count("calls_back"), trace.count("leaf")) == (7, 4)
    assert_all_returned(trace)


def test_a_fips_module_without_symbols_leaves_its_file_alone(tracer):
    program, _ = stripped_copy(self_checking("first", "last", "FIPS integrity test"), tracer.folder)
    said = tracer.record_unchanged(program, options=(*EVERYTHING, "--force")).stderr
    assert "checks its own bytes" in said and not tracer.dump().calls


def test_v8s_builtins_keep_their_bytes(tracer):
    source = (SOURCES / "self_check.c").read_text() + """
        __asm__(".pushsection .rodata; v8_Default_embedded_blob_code_size_:"
                ".long last - v8_Default_embedded_blob_code_; .popsection");"""
    program = GCC.build(source, "-O1", "-fno-toplevel-reorder", "-DLAST=last", '-DTEXT=""',
                        "-DFIRST=v8_Default_embedded_blob_code_", pg=False)
    assert "V8's builtins" in tracer.record_unchanged(program, options=EVERYTHING).stderr
    assert (tracer.dump().count("inside"), tracer.dump().count("outside")) == (0, 1)


def test_python_runs_with_every_function_traced(tracer):
    python = shutil.which("python3", path="/usr/bin")
    assert tracer.record_unchanged(python, "-S", "-c", "print(6 * 7)",
                                   options=EVERYTHING).stdout == "42\n"
    assert len(tracer.call_counts()) > 500


@pytest.mark.parametrize("flags", ["-O0", "-O1", f"-O1 {NO_PIE}"])
@pytest.mark.parametrize("entry, base", [("short", "add"), ("long", "last"),
                                         ("unsigned char", "add"), ("signed char", "last")])
def test_labels_from_a_table_of_differences_keep_their_code(tracer, entry, base, flags):
    program = GCC.build(SOURCES / "threaded.c", f"-DENTRY={entry}", f"-DBASE={base}",
                        *flags.split())
    assert tracer.record_unchanged(program, options=EVERYTHING).stdout == "7\n"
    assert tracer.call_counts()["work"] == 4
