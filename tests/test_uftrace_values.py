"""Values as uftrace's users ask for them: in triggers, without DWARF, by name and from the x87."""
import pytest

from harness.paths import PROGRAMS
from harness.toolchains import GCC, GO_NEW, GXX

VALUES = PROGRAMS / "uftrace" / "values.c"
X87 = r"""
#include <complex.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
struct boxed { long double number; };
#define APART __attribute__((noipa))
APART long double third(long double x) { return x / 3; }
APART struct boxed box(long double x) { return (struct boxed){ x }; }
APART long double complex turn(long double x) { return CMPLXL(x, -2 * x); }
APART int none(void) { return 1; }
int main(void)
{
    long double sum = 0;
    feclearexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < 20; i++)
        sum += third(1.5) + box(2.5).number + cimagl(turn(0.25)) + none() + strtold("8.5", 0);
    printf("%Lf %x\n", sum, fetestexcept(FE_ALL_EXCEPT));
}
"""
VARIABLES = """
#include <stdio.h>
namespace shop { int stock[4]; }
static char hidden;
const int constant = 1;
void use(const void *) {}
int main()
{
    int local;
    use(shop::stock), use(&shop::stock[3]), use(&hidden), use(&constant), use(&stdout), use(stdout);
    use(&local);
}
"""


def lines(tracer, *words):
    return [line.strip() for line in tracer.output("-f", "none", "--no-event", *words).splitlines()]


@pytest.mark.parametrize("flags, spec, shown", [
    (["-g0"], "", "less_one(-1) = -2;"),
    (["-g0"], "/d", "less_one(-1) = -2;"),
    (["-g0"], "/d64", "less_one(0xffffffff) = 0xfffffffe;"),
    (["-g0"], "/u", "less_one(4294967295) = 4294967294;"),
    ([], "/d", "less_one(-1) = -2;"),
])
def test_a_negative_int(tracer, flags, spec, shown):
    assert shown in lines(tracer, "-A", f"less_one@arg1{spec}", "-R", f"less_one@retval{spec}",
                          GCC.build(VALUES, *flags))


def test_a_long_that_dwarf_describes_is_not_taken_for_an_int(tracer):
    program = GCC.build("void f(long n) {} int main(void) { f(0xffffffff); }")
    assert "f(0xffffffff);" in lines(tracer, "-A", "f@arg1/d", program)


def test_a_condition_sees_the_negative_int_that_is_shown(tracer):
    tracer.record("-A", "less_one@arg1", GCC.build(VALUES, "-g0"))
    assert lines(tracer, "replay", "--where", "arg1 == -1") == ["less_one(-1);"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_results_in_the_x87_registers(tracer, level):
    program = GCC.build(X87, level, "-lm")
    tracer.record_unchanged(program, options=("-a", "-R", "strtold@retval/f80"))
    shown = lines(tracer, "replay")
    for call in ("third(1.5) = 0.5;", "box(2.5) = {number: 2.5};", "turn(0.25) = (0.25-0.5i);"):
        assert shown.count(call) == 20
    assert sum(line.startswith("strtold(") and line.endswith(" = 8.5;") for line in shown) == 20
    assert "third() = 0.5;" in lines(tracer, "-R", "third@retval/f", program)


def test_claiming_a_long_double_where_there_is_none_does_no_harm(tracer):
    tracer.record_unchanged(GCC.build(X87, "-g0", "-lm"), options=("-R", ".@retval/f80"))
    assert lines(tracer, "replay").count("third() = 0.5;") == 20


@pytest.mark.parametrize("flags", [[], ["-no-pie", "-g0"]], ids=["pie", "fixed"])
def test_pointers_to_variables_are_named(tracer, flags):
    *named, local = lines(tracer, "-F", "use", "-A", "use@arg1/p", GXX.build(VARIABLES, *flags))
    assert named == [f"use(&{name});" for name in (
        "shop::stock", "shop::stock+12", "hidden", "constant", "stdout", "_IO_2_1_stdout_")]
    assert local.startswith("use(0x")


def test_pointers_to_go_variables_are_named(tracer):
    program = GO_NEW.build("package main\nvar total int\n"
                           "func add(to *int, n int) {"
                           " for ; n > 0; n-- { defer func() { *to++ }() } }\n"
                           "func main() { add(&total, 2) }")
    assert "main.add(&main.total) {" in lines(tracer, "-T", "main.add@arg1/p", program)


@pytest.mark.parametrize("triggers, shown", [
    (["greet@arg1/s,arg2/c,retval/s"], 'greet("gopher", \'g\') = "gopher";'),
    (["scale@fparg1,filter"], "scale(1.5);"),
    (["nothing@arg1;wide@auto-args"], "wide(-5000000000, 2147483648, -3) = -2852516355;"),
    (["wide@auto-args,arg3"], "wide(-3) = -2852516355;"),
    (["wide@arg3", "wide@retval/x,depth=1"], "wide(-3) = 0xffffffff55fa0dfd;"),
    (["wide@arg3,values"], "wide(-3);"),
    (["wide@arg3,libother"], "wide();"),
])
def test_values_in_triggers(tracer, triggers, shown):
    assert shown in lines(tracer, *(f"-T{trigger}" for trigger in triggers), GCC.build(VALUES))


@pytest.mark.parametrize("option, words", [
    ("-Twide@arg1/q", "-T: 'arg1/q' has an unknown format"),
    ("-Fwide@arg1", "-F does not record values"),
])
def test_bad_values_in_triggers(tracer, option, words):
    assert words in tracer.run("record", option, GCC.build(VALUES)).refusal()
