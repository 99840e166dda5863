"""Random machine code must compute the same, and be counted right, with probes in it."""
import random

import pytest

from harness.paths import IS_ARM
from harness.toolchains import GCC

FUNCTIONS = 120
DRIVER = """
#include <stdio.h>
extern unsigned long calls[], (*const functions[])(unsigned long);
int main(void)
{
    for (int i = 0; i < %d; i++) {
        unsigned long sum = 0;
        for (unsigned long x = 0; x < 24; x++)
            sum = sum * 31 + functions[i](x * 0x9e3779b97f4a7c15 + i);
        printf("sum %%lu\\n", sum);
    }
    for (int i = 0; i < %d; i++)
        printf("f%%d %%lu\\n", i, calls[i]);
}
""" % (FUNCTIONS, FUNCTIONS)


class Function:
    """Blocks that branch only forwards, in a frame or without one, as compilers lay them out."""

    def __init__(self, rng, number):
        self.rng, self.number = rng, number
        self.frame = number > 0 and rng.random() < 0.7
        self.blocks = rng.randint(1, 7)
        self.data = []

    def label(self, block):
        return f".L{self.number}_{block}"

    def later(self, block):
        return self.label(self.rng.randint(block + 1, self.blocks - 1))

    def callee(self):
        return f"f{self.rng.randrange(self.number)}"

    def ending(self, block):
        if block == self.blocks - 1:
            return self.rng.choice(self.exits())
        if self.rng.random() < 0.1:
            return self.switch(block, f".Ltable{self.number}_{block}")
        branch = self.branch(self.later(block))
        return self.rng.choice([[], branch, branch, branch + self.rng.choice(self.exits()),
                                *self.continuations(block)])

    def text(self):
        name, rng = f"f{self.number}", self.rng
        lines = [".text", rng.choice(["", ".p2align 4"]), f".type {name}, @function", f"{name}:",
                 ".cfi_startproc", *self.prologue(f"calls + {8 * self.number}")]
        for block in range(self.blocks):
            lines += [f"{self.label(block)}:", *rng.choices(self.ARITHMETIC, k=rng.randint(0, 3))]
            lines += self.ending(block)
        return [*lines, ".cfi_endproc", f".size {name}, . - {name}", ".section .rodata", *self.data]


class X86Function(Function):
    SYNTAX = ".intel_syntax noprefix"
    # Of one to eleven bytes. They work on rax, and some on the flags of the instruction before.
    ARITHMETIC = ["stc", "cmc", "cdqe", "inc eax", "neg rax", "rol rax, 7", "adc rax, 77777",
                  "sbb eax, 3", "bswap rax", "nop", "xor rax, [rip + salt]", "xchg eax, edi",
                  "add dword ptr [rip + salt], 123456", "imul rax, [rip + salt], 1000001",
                  "lea rcx, [rip + salt]; add rax, [rcx]", "setc cl; add al, cl", "add rax, rdi"]
    CONDITIONS = ["z", "nz", "c", "nc", "s", "ns", "p", "np", "l", "ge"]

    def prologue(self, counter):
        return [self.rng.choice(["", "endbr64"]),
                *["push rbx", ".cfi_adjust_cfa_offset 8"] * self.frame,
                "mov rax, rdi", f"inc qword ptr [rip + {counter}]", "cmp al, 9"]

    def leave(self, last):
        pop = ["pop rbx", ".cfi_adjust_cfa_offset -8"] if self.frame else []
        return [".cfi_remember_state", *pop, last, ".cfi_restore_state"]

    def call(self):
        callee = self.callee()
        return self.rng.choice([[f"call {callee}"], [f"lea rcx, [rip + {callee}]", "call rcx"],
                                ["push rbp; push rbp; mov rbp, rsp; .cfi_adjust_cfa_offset 16",
                                 f"lea rcx, [rip + {callee}]", "mov [rbp + 8], rcx",
                                 "call labs@PLT", "mov rdi, rax", "call [rbp + 8]",
                                 "pop rbp; pop rcx; .cfi_adjust_cfa_offset -16"],
                                ["call labs@PLT"], ["call [rip + labs@GOTPCREL]"]])

    def switch(self, block, table):
        self.data += [f"{table}:", *(f".long {self.later(block)} - {table}" for _ in range(4))]
        return ["mov ecx, eax", "and ecx, 3", f"lea rdx, [rip + {table}]",
                "movsxd rcx, [rdx + 4 * rcx]", "add rcx, rdx", "jmp rcx"]

    def branch(self, target):
        return ["cmp al, 100", f"j{self.rng.choice(self.CONDITIONS)} {target}"]

    def exits(self):
        exits = [self.leave("ret"), self.leave("ret"),
                 ["mov rdi, rax", *self.leave("jmp labs@PLT")]]
        if self.number:
            exits.append(["mov rdi, rax", *self.leave(f"jmp {self.callee()}")])
        if self.frame:
            exits.append(["mov rdi, rax", *self.call(), *self.leave("ret")])
        return exits

    def continuations(self, block):
        yield [f"jmp {self.later(block)}"]
        yield ["mov ecx, 3", "1: add rax, rcx", "dec ecx", "jnz 1b", "cmp al, 9"]
        if self.frame:
            yield ["mov rdi, rax", *self.call(), "mov edi, 5", "cmp al, 50"]
            # The next block is reached only by a jump, with its flags live.
            yield ["cmp al, 128", f"jmp {self.label(block + 1)}", "call abort@PLT"]


class ArmFunction(Function):
    SYNTAX = ".arch armv8.5-a"
    # They work on x0, and some on the flags or on the registers that a veneer would take.
    ARITHMETIC = ["adc x0, x0, x16", "sbc x0, x0, x17", "ror x0, x0, 7", "rev x0, x0", "nop",
                  "adds x16, x16, x0", "eor x17, x17, x0", "cinc x0, x0, mi", "add x0, x0, x9",
                  "ldr x10, salt; eor x0, x0, x10", "ldr d16, salt; fmov x9, d16",
                  "adr x10, salt; ldr x11, [x10]; add x11, x11, 1234; str x11, [x10]",
                  "adrp x10, salt; ldr x10, [x10, :lo12:salt]; madd x0, x0, x10, x17"]
    CONDITIONS = ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "hi", "lt", "ge"]
    SET_UP = "mov x16, x0; mvn x17, x0; mov x9, 5; cmp w0, 9"
    # The instruction that the entry's branch replaces, unless a landing pad comes first.
    FIRST = ["", "ldr x10, salt; add x0, x0, x10", "ldrsw x10, salt + 8; add x0, x0, x10",
             "adr x16, salt; ldr x16, [x16]; add x0, x0, x16", "cbz x0, 2f; add x0, x0, 3; 2:",
             "tbnz x0, 33, 2f; add x0, x0, 3; 2:", "b 2f; udf 0; 2:"]

    def prologue(self, counter):
        self.is_signed = self.frame and self.rng.random() < 0.4
        start = "paciasp; .cfi_negate_ra_state" if self.is_signed else self.rng.choice(
            ["bti c", *self.FIRST])
        push = ["stp x29, x30, [sp, -16]!", ".cfi_adjust_cfa_offset 16", ".cfi_offset 29, -16",
                ".cfi_offset 30, -8", "mov x29, sp"]
        return [start, *push * self.frame, f"adrp x10, {counter}",
                f"ldr x11, [x10, :lo12:{counter}]", "add x11, x11, 1",
                f"str x11, [x10, :lo12:{counter}]", self.SET_UP]

    def leave(self, last):
        pop = ["ldp x29, x30, [sp], 16", ".cfi_restore 30", ".cfi_restore 29",
               ".cfi_adjust_cfa_offset -16"]
        return [".cfi_remember_state", *pop * self.frame,
                *["autiasp", ".cfi_negate_ra_state"] * self.is_signed, last, ".cfi_restore_state"]

    def call(self):
        return self.rng.choice([f"bl {self.callee()}", f"adr x10, {self.callee()}; blr x10",
                                f"adr x17, {self.callee()}; blr x17", "bl labs",
                                "adrp x10, :got:labs; ldr x10, [x10, :got_lo12:labs]; blr x10"])

    def switch(self, block, table):
        size, letter, shift = (".byte", "b", "") if self.blocks < 4 else (".2byte", "h", "1")
        self.data += [".p2align 1", f"{table}:",
                      *(f"{size} ({self.later(block)} - {table}_base) / 4" for _ in range(4))]
        return ["and w10, w0, 3", f"adrp x11, {table}", f"add x11, x11, :lo12:{table}",
                f"ldr{letter} w10, [x11, w10, uxtw {shift}]", f"adr x11, {table}_base",
                f"add x10, x11, w10, sxt{letter} 2", "br x10", f"{table}_base:"]

    def branch(self, target):
        return [self.rng.choice([f"cmp w0, w16; b.{self.rng.choice(self.CONDITIONS)} {target}",
                                 f"and x10, x0, 4; cbnz x10, {target}", f"tbz x0, 5, {target}"])]

    def exits(self):
        exits = [self.leave("ret"), self.leave("ret"), self.leave("b labs")]
        if self.number:
            exits.append(self.leave(f"b {self.callee()}"))
        if self.frame:
            exits.append([self.call(), *self.leave("ret")])
        return exits

    def continuations(self, block):
        yield [f"b {self.later(block)}"]
        yield ["mov x10, 3", "1: add x0, x0, x10", "subs x10, x10, 1", "b.ne 1b", "cmp w0, 9"]
        if self.frame:
            yield [self.call(), self.SET_UP]
            # The next block is reached only by a branch, with its flags live.
            yield ["cmp w0, w17", f"b {self.label(block + 1)}", "bl abort"]
        elif self.number:
            yield self.branch(self.callee())


def assembly(seed):
    rng = random.Random(seed)
    kind = ArmFunction if IS_ARM else X86Function
    lines = [kind.SYNTAX]
    for number in range(FUNCTIONS):
        lines += kind(rng, number).text()
    lines += [".data", ".p2align 4", "salt: .quad 0x1234567, 0x89", ".globl calls, functions",
              f"calls: .zero {8 * FUNCTIONS}", "functions:",
              *(f".quad f{number}" for number in range(FUNCTIONS)),
              '.section .note.GNU-stack, "", @progbits']
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(n, marks=pytest.mark.long)
                                               for n in range(4, 200))])
def test_patched_code_behaves_as_the_original(tracer, seed):
    source = tracer.folder / "functions.s"
    source.write_text(assembly(seed))
    program = GCC.build(DRIVER, "-O1", pg=False, more=[source])
    output = tracer.record_unchanged(program, options=("-P", ".")).stdout
    own_counts = {name: int(count) for name, count in map(str.split, output.splitlines())}
    listing = tracer.output("functions", "-P", ".", program, "^f[0-9]+$")
    traced = [line.split()[1] for line in listing.splitlines() if line.startswith("traced")]
    # On x86-64 some have no room at a return: 6% on average, and 13% at the worst seed.
    assert len(traced) >= FUNCTIONS * 0.85, listing

    trace = tracer.dump()
    assert {name: trace.count(name) for name in traced} == {n: own_counts[n] for n in traced}
    assert {call.exit for call in trace.calls} == {"return"}
    trace.check_times()
