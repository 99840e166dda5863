"""What only aarch64 has: landing pads, signed return addresses, and branches of short reach."""
import re

import pytest

from harness.directives import check_program, wants_of
from harness.generated.builds import CLANG
from harness.paths import CPU_FEATURES, PROGRAMS, TRACER, WORKLOADS
from harness.process import run, start
from harness.service import Code, ask, attached, serving
from harness.toolchains import GC_TOOLCHAINS, GCC, GXX

pytestmark = pytest.mark.aarch64
PROTECTED = "-mbranch-protection=standard"
GUARDED_LIBRARY = """
__attribute__((noipa)) static long twice(long n) { return 2 * n; }
long (*volatile scale)(long) = twice;
long outer(long n) { return scale(n) + 1; }
long forward(long n) { return scale(n); }
"""
GUARDED_USER = """
#include <stdio.h>
#include <string.h>
long outer(long), forward(long);
int main(void)
{
    char line[999];
    long sum = 0, guarded = 0;
    FILE *maps = fopen("/proc/self/smaps", "r");
    for (long n = 0; n < 50; n++)
        sum += outer(n) + forward(n);
    while (fgets(line, sizeof(line), maps))
        guarded |= strstr(line, "VmFlags") && strstr(line, " bt");
    printf("%ld %ld\\n", sum, guarded);
}
"""
# Its data leave no free page within a branch's reach of its code.
HUGE_GO = """package main
var table [1 << 30]byte
func depth(n int) int {
    if n == 0 { return int(table[len(table)-1]) }
    table[n<<20]++
    return depth(n-1) + 1
}
func main() { println(depth(900)); panicky() }
func panicky() {
    defer func() { println(recover() != nil) }()
    depth(2000)
}
"""


@pytest.mark.parametrize("toolchain, name", [(GCC, "longjmp.c"), (GCC, "timer_signals.c"),
                                             (GXX, "exceptions.cc")], ids=str)
@pytest.mark.parametrize("pg", [True, False])
def test_signed_return_addresses(tracer, toolchain, name, pg):
    program = toolchain.build(WORKLOADS / name, PROTECTED, pg=pg)
    check_program(tracer, program, wants_of(WORKLOADS / name, True), *("-P", ".") * (not pg))


def test_a_library_with_landing_pads_stays_guarded(tracer):
    library = GCC.build(GUARDED_LIBRARY, "-O2", PROTECTED, "-shared", "-fPIC", "-nostartfiles",
                        "-Wl,-z,force-bti", pg=False, name="libguarded.so")
    program = GCC.build(GUARDED_USER, pg=False, more=[library])
    output = tracer.record_unchanged(program, options=("-P", ".@libguarded", "--no-libcall")).stdout
    assert output == f"4950 {int('bti' in CPU_FEATURES)}\n"
    assert tracer.call_counts("--no-event") == {"outer": 50, "forward": 50, "twice": 100}


@pytest.mark.parametrize("toolchain", GC_TOOLCHAINS, ids=str)
@pytest.mark.parametrize("options", [(), ("-P", "."), ("-a",)], ids="".join)
def test_trampolines_beyond_a_branchs_reach(tracer, toolchain, options):
    traced = tracer.record_unchanged(toolchain.build(HUGE_GO), options=options)
    assert re.search("^900\ntrue$", traced.stderr, re.M)
    calls = tracer.dump("-F", "main.depth", "--no-event").named("main.depth")
    assert [call.exit for call in calls] == ["return"] * 901 + ["unwound"]


def test_attaching_to_c_with_huge_data(tracer):
    huge = tracer.folder / "huge.c"
    huge.write_text("char huge[1 << 30];")
    source = PROGRAMS / "c/service.c"
    with serving(GCC.build(source, "-no-pie", pg=False, more=[huge])) as service:
        with attached(tracer, Code(service.pid), "-P", "."):
            ask(service, 100, 50)
    assert tracer.call_counts()["handle"] == 50


@pytest.mark.sve
def test_scalable_vectors_survive_a_probes_system_call(tracer):
    program = GCC.program("scalable", "-O2", "-march=armv8-a+sve", pg=False)
    traced = tracer.record_unchanged(program, options=("-P", "bump", "-A", "bump@arg1/s%x0"))
    assert traced.stdout == "ready\n0\n"
    assert [call.args for call in tracer.dump().named("bump")] == ['"1"'] * 100


@pytest.mark.sve
def test_scalable_vectors_survive_an_attach(tracer):
    with start([GCC.program("scalable", "-O2", "-march=armv8-a+sve", pg=False), "loop"]) as target:
        assert target.read_line() == "ready"
        tracer.output("record", "-p", target.pid, "-P", "bump", "--duration", "5ms")
        target.popen.terminate()
        assert target.finish().checked().stdout == "0\n"


def test_alignment_of_a_whole_struct_does_not_move_it(tracer):
    trace = tracer.record("-a", GCC.build("""
        struct __attribute__((aligned(16))) whole { long a, b; };
        struct member { _Alignas(16) long a; long b; };
        void f(int n, struct whole w, struct member m, long z) {}
        int main(void) { f(1, (struct whole){ 2, 3 }, (struct member){ 4, 5 }, 6); }"""))
    assert trace.one("f").args == "1, {a: 2, b: 3}, {a: 4, b: 5}, 6"


@pytest.mark.parametrize("toolchain", [GCC, GXX, CLANG], ids=str)
def test_floats_beside_an_array_of_no_elements_have_no_sure_place(tracer, toolchain):
    trace = tracer.record("-a", toolchain.build("""
        struct floats { double none[0], d; };
        struct mixed { double none[0], d; long n; };
        void f(struct mixed m, struct floats s, long z) {}
        int main(void) { struct mixed m = { {}, 1, 2 }; struct floats s = { {}, 3 }; f(m, s, 4); }
    """))
    assert trace.one("f").args == "{none: [], d: 1, n: 2}, ?, ?"


@pytest.mark.parametrize("fix", ["adrp", "full"], ids=["used", "unused"])
def test_a_function_with_an_erratums_veneer_is_traced(tracer, fix):
    source = tracer.folder / "veneered.s"
    source.write_text("""
        .text; .p2align 12; .skip 4092
        .globl fetch; .type fetch, @function
        fetch: adrp x1, seven; str xzr, [sp, -8]; ldr x0, [x1, :lo12:seven]; ret
        .size fetch, . - fetch
        .data; .p2align 12; .skip 2040; seven: .quad 7
        .section .note.GNU-stack, "", @progbits
    """)
    program = GCC.build("long fetch(void); int main(void) { return fetch() != 7; }",
                        f"-Wl,--fix-cortex-a53-843419={fix}", pg=False, more=[source])
    load_and_jump_back = rb"(?s)\x20\xfc\x43\xf9...\x17"
    assert re.search(load_and_jump_back, program.read_bytes()), "the linker made no veneer"
    assert tracer.record("-P", "fetch", program).one("fetch").exit == "return"


@pytest.mark.parametrize("toolchain, flags", [
    (CLANG, "-O2"), (CLANG, "-O2 -fomit-frame-pointer"), (CLANG, f"-Os {PROTECTED}"),
    (CLANG, "-O2 -mharden-sls=retbr"), (GCC, "-O2 -mharden-sls=retbr"),
    (GCC, "-O2 -fpatchable-function-entry=2"),
    (GCC, f"-O2 -fpatchable-function-entry=2 {PROTECTED}")], ids=str)
def test_a_tail_call_nests_whatever_the_unwind_data_says(tracer, toolchain, flags):
    program = toolchain.program("epilogues", *flags.split(), pg=False)
    tracer.record_unchanged(program, options=("-a", "-P", ".", "--no-libcall"))
    trace = tracer.dump()
    assert [(call.parent.name, call.args) for call in trace.named("last")] == [
        (name, str(number)) for number, name in enumerate(
            ("direct", "indirect", "large", "dynamic", "early", "early", "by_switch", "by_label",
             "frameless_switch", "frameless_switch"))]
    assert {call.exit for call in trace.named("last")} == {"return"}
    assert not any(call.lost for call in trace.calls)


def test_a_goto_through_a_veneers_register_is_no_tail_call(tracer):
    source = tracer.folder / "counting.s"
    source.write_text("""
        .globl count; .type count, @function
        count: .cfi_startproc; adr x16, 1f
        1: subs x0, x0, 1; b.eq 2f; br x16
        2: ret; .cfi_endproc; .size count, . - count
        .section .note.GNU-stack, "", @progbits
    """)
    program = GCC.build("long count(long); int main(void) { return count(3); }", more=[source])
    assert "count: it jumps to addresses that cannot" in tracer.output("functions", program)


def test_a_piece_called_without_a_frame_does_not_end_its_caller(tracer):
    """clang's outliner keeps the caller's return address in a register over such a call."""
    source = tracer.folder / "outlined.s"
    source.write_text("""
        .globl whole; .type whole, @function; .type piece, @function
        whole: .cfi_startproc; mov x9, x30; bl piece; mov x30, x9; add x0, x0, 1; ret
        .cfi_endproc; .size whole, . - whole
        piece: .cfi_startproc; lsl x0, x0, 1; ret; .cfi_endproc; .size piece, . - piece
        .section .note.GNU-stack, "", @progbits
    """)
    program = GCC.build("long whole(long); int main(void) { return whole(3) != 7; }", pg=False,
                        more=[source])
    assert re.search("^skipped +piece: .*caller's frame",
                     tracer.output("functions", "-P", ".", program), re.M)
    call = tracer.record("-P", ".", program).one("whole")
    assert (call.parent.name, call.exit) == ("main", "return") and not call.jumped


@pytest.mark.parametrize("strip", [False, True], ids=["named", "stripped"])
def test_an_outlined_epilogue_is_no_function(tracer, strip):
    source = tracer.folder / "outlined.s"
    source.write_text("""
        .globl whole; .type whole, @function; .type ending, @function
        whole: .cfi_startproc; stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16
        .cfi_offset 29, -16; .cfi_offset 30, -8; bl getppid; b ending
        .cfi_endproc; .size whole, . - whole
        ending: .cfi_startproc; mov x0, 7; ldp x29, x30, [sp], 16; ret
        .cfi_endproc; .size ending, . - ending
        .section .note.GNU-stack, "", @progbits
    """)
    program = GCC.build("long whole(void); int main(void) { return whole() + whole() != 14; }",
                        "-rdynamic", *["-s"] * strip, pg=False, more=[source])
    assert "whole: it ends in another" in tracer.output("functions", "-P", ".", program)
    main = tracer.record("-P", ".", "--no-libcall", program).one("main")
    assert main.exit == "return" and not main.children


def test_a_barrier_that_a_branch_leads_to_is_code(tracer):
    program = GCC.build("""
        __attribute__((noipa)) int fenced(int n, int *p) {
            if (__builtin_expect(n != 3, 1)) return n;
            asm volatile("dsb sy; isb" ::: "memory");
            return *p;
        }
        int main(void) { return fenced(3, &(int){ 0 }) + fenced(0, 0); }""", "-O2", pg=False)
    trace = tracer.record("-P", "fenced", program)
    assert [call.exit for call in trace.named("fenced")] == ["return"] * 2


def test_system_calls_that_share_their_way_of_failing_are_traced(tracer):
    program = GCC.build("""#include <unistd.h>
        int main(void) { return chdir("/") + (chdir("") != -1); }""", pg=False)
    trace = tracer.record("-P", "^chdir$@libc", "--no-libcall", program)
    assert [call.exit for call in trace.named("chdir")] == ["return"] * 2


def test_the_heap_of_a_low_program_can_grow(tracer):
    program = GCC.build("""#include <unistd.h>
        int main(void) { return sbrk(200 << 20) == (void *)-1; }""", "-no-pie")
    run(["setarch", "-R", TRACER, "record", program], tracer.folder).checked()
    assert tracer.dump().count("main") == 1
