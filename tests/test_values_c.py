"""Values of C and C++, and of the C library's functions."""
import re

import pytest

from harness.paths import PROGRAMS
from harness.process import run
from harness.toolchains import GCC, GXX, Toolchain

KINDS = PROGRAMS / "values" / "kinds.c"
ANN = '{name: "Ann", city: "Oslo", next: NULL, age: %d, balance: -3}'
C_VALUES = {
    "scalars": (r"-3, 65535, -1099511627776, '\n', GREEN, 9", "true"),
    "wide": (f"0.1, {-1 << 100}, 3, (1.5-2i), (0+0.25i)",
             "-1.2676506002282294015e+30"),
    "in_registers": ("{x: 1, y: -2}, {weight: 1.5, tag: 'x', ratio: 0.5}, "
                     "{number: 1065353216, real: 1}",
                     "{weight: 1.5, tag: 'x', ratio: 1.5}"),
    "in_memory": (ANN % 99 + ", {first: 'p', second: 5}, 40", ANN % 40),
    "split": ("1, 2, 3, 4, 5, {quot: 6, rem: 7}, {quot: 8, rem: 9}, 10", "41"),
    "pointers": (r'"tab\there", &{x: 1, y: -2}, &7, NULL, &scalars', r'"tab\there"'),
    "variadic": ("2, 3, ...", "6"),
}


def values_of(trace, names):
    return {name: (trace.one(name).args, trace.one(name).results) for name in names}


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O1 -gdwarf-4 -gz", "-O2 -no-pie -fno-plt"])
def test_c(tracer, flags):
    tracer.record_unchanged(GCC.build(KINDS, *flags.split()), options=("-a",))
    trace = tracer.dump()
    assert values_of(trace, C_VALUES) == C_VALUES
    first, second = (call.args for call in trace.named("at_page_end"))
    assert re.fullmatch(r'"ok", NULL, <unreadable 0x[0-9a-f]+000>', first)
    assert second == 'NULL, "ok!"..., <unreadable 0x8>'
    cloned = [call for call in trace.calls if call.name.startswith("cloned")]
    assert [(call.args, call.results) for call in cloned] == [
        ("11, 1, 1.5", "12"), ("11, 2, 1.5", "24")]
    assert [trace.one(name).args for name in ("mmap", "open", "signal", "write")] == [
        "0, 131072, PROT_READ|PROT_WRITE, MAP_PRIVATE|MAP_ANONYMOUS, -1, 0",
        '"/dev/null", O_WRONLY|O_APPEND|O_CLOEXEC', "SIGUSR1, NULL", r'1, "done\n", 5']
    assert trace.one("getenv").results == "NULL"


@pytest.mark.x86_64  # elsewhere its DWARF gives the parameter a later value from the start
def test_signature_changed_by_clang(tracer):
    trace = tracer.record("-a", Toolchain("clang", "gcc", "clang").build(KINDS, "-O1", "-w"))
    assert trace.one("in_memory").args == C_VALUES["in_memory"][0]
    assert re.fullmatch(r"(11|\?), 2, (1\.5|\?)", trace.named("cloned")[1].args)


def test_separate_debug_file(tracer, tmp_path):
    built = GCC.build(KINDS, "-O0")
    run(["objcopy", "--only-keep-debug", built, "kinds.debug"], tmp_path).checked()
    run(["objcopy", "--strip-debug", "--add-gnu-debuglink=kinds.debug", built, "kinds"],
        tmp_path).checked()
    assert values_of(tracer.record("-a", "./kinds"), C_VALUES) == C_VALUES


@pytest.mark.x86_64
@pytest.mark.parametrize("flag", ["-g", "-g0"])
def test_uftrace_grammar(tracer, flag):
    trace = tracer.record(
        "-A", "scalars@arg1/i8,arg2/x16,arg4/c,arg3/o;pointers@arg1/s,arg5/p",
        "-R", "pointers@retval/s",
        "-A", "split@arg1%RDI,arg2/i%rsi,arg3/u%stack+1,arg4/i%stack+2,arg5/t4%r9",
        "-A", "variadic@fparg1/64,arg1/i32,arg2/s,arg3/x32", "-R", "^spl.t$@retval",
        "-A", "mmap@arg3/e:prot", GCC.build(KINDS, "-O0", flag))
    assert values_of(trace, ["scalars", "pointers", "split", "variadic", "mmap"]) == {
        "scalars": (r"-3, 0xffff, '\n', 01777777760000000000000", None),
        "pointers": (r'"tab\there", &scalars', r'"tab\there"'),
        "split": ("1, 2, 8, 9, [0x6, 0, 0, 0]", "41"),
        "variadic": ('2, 3, "extra", 0x1234', None),
        "mmap": ("PROT_READ|PROT_WRITE", None)}


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_cxx(tracer, flags):
    trace = tracer.record("-a", GXX.build(PROGRAMS / "values" / "kinds.cc", flags))
    name = "a name too long for the small buffer"
    wanted = {
        "greet": (f'"{name}", "!", High', f'"{name}!"'),
        "hidden": ("{count: 1}, {count: 2}, {}, {sides: 4}, 3", "{count: 10}"),
        "Account::add": ('&{{id: 7}, owner: "Ann"}, -7', "0")}
    assert values_of(trace, wanted) == wanted
    assert trace.one("moved").args.endswith("}, 2, 3")
    assert [(call.args, call.results) for call in trace.calls if call.name.startswith("sum")] == [
        ("1, 2.5, 3", "6.5")]


def test_a_place_beyond_the_stack_is_unreadable(tracer):
    program = GCC.build("""#include <sys/mman.h>
#include <ucontext.h>
void top(void) {}
int main(void) {
    static ucontext_t caller, callee;
    char *stack = mmap(0, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack, 1 << 19, PROT_READ | PROT_WRITE);
    getcontext(&callee);
    callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = 1 << 19 };
    callee.uc_link = &caller;
    makecontext(&callee, top, 0);
    return swapcontext(&caller, &callee);
}
""")
    assert tracer.record("-A", "top@arg1%stack+1000", program).one("top").args.startswith("<unread")


PLAIN = """
enum __attribute__((packed)) small { HIGH = 200 };
enum sign { LOW = -5 };
struct pair { float x; _Bool flag : 1; const char *name; };
int take(struct pair pair, enum small small, enum sign sign, int n, int rows[n][n]) { return n; }
int main(void) { return take((struct pair){ 1.5, 1, "a" }, HIGH, LOW, 2, (void *)16) - 2; }
"""


@pytest.mark.parametrize("flags", ["-gdwarf-2 -gstrict-dwarf", "-gdwarf-3", "-gsplit-dwarf",
                                   "-gsplit-dwarf -gdwarf-4"])
def test_forms_of_dwarf(tracer, flags):
    call = tracer.record("-a", GCC.build(PLAIN, *flags.split())).one("take")
    assert (call.args, call.results) == ('{x: 1.5, flag: true, name: "a"}, HIGH, LOW, 2, 0x10', "2")


def test_dwarf_without_types_counts_as_none(tracer):
    program = GCC.build(PLAIN, "-g1")
    assert "has no DWARF" in tracer.run("record", "-a", program).checked().stderr
    assert tracer.record("-R", "take@retval/i32", program).one("take").results == "2"


HIDDEN_PARAMETERS = """
struct Base {};
struct Middle : virtual Base { Middle(int n) {} ~Middle() {} };
struct Leaf : Middle { Leaf(int n) : Middle(n + 1) {} };
struct Counted { Counted() {} Counted(const Counted &) {} };
template <class A, class B> struct Pair {};
int ignore(Counted unused, int n) { return n; }
int nested(Pair<int, char> *pair, int (*call)(int, int), int n) { return n; }
int main() { Leaf leaf(5); return ignore(Counted(), 0) + nested(nullptr, nullptr, 0); }
"""


def test_constructors_of_a_class_with_a_virtual_base(tracer):
    trace = tracer.record("-a", GXX.build(HIDDEN_PARAMETERS))
    assert trace.one("Leaf::Leaf").args == "&{}, 5"
    assert re.fullmatch(r"&\{\}, &\w+, 6", trace.one("Middle::Middle").args)


def test_a_parameter_missing_from_dwarf_does_not_shift_the_rest(tracer):
    trace = tracer.record("-a", Toolchain("clang++", "g++", "clang++").build(HIDDEN_PARAMETERS))
    assert trace.one("ignore").args in ("?", "{}, 0")
    assert trace.one("nested").args == "NULL, NULL, 0"
