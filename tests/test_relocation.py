"""Random machine code must compute the same, and be counted right, with probes in it."""
import random

import pytest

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
# Of one to eleven bytes. They work on rax, and some on the flags of the instruction before.
ARITHMETIC = ["stc", "cmc", "cdqe", "inc eax", "neg rax", "rol rax, 7", "adc rax, 77777",
              "sbb eax, 3", "bswap rax", "nop", "xor rax, [rip + salt]", "xchg eax, edi",
              "add dword ptr [rip + salt], 123456", "imul rax, [rip + salt], 1000001",
              "lea rcx, [rip + salt]; add rax, [rcx]", "setc cl; add al, cl", "add rax, rdi"]
CONDITIONS = ["z", "nz", "c", "nc", "s", "ns", "p", "np", "l", "ge"]


class Function:
    """Blocks that branch only forwards, in a frame or without one, as compilers lay them out."""

    def __init__(self, rng, number):
        self.rng, self.number = rng, number
        self.frame = number > 0 and rng.random() < 0.7
        self.blocks = rng.randint(1, 7)
        self.lines, self.data = [], []

    def label(self, block):
        return f".L{self.number}_{block}"

    def later(self, block):
        return self.label(self.rng.randint(block + 1, self.blocks - 1))

    def leave(self, last):
        pop = ["pop rbx", ".cfi_adjust_cfa_offset -8"] if self.frame else []
        return [".cfi_remember_state", *pop, last, ".cfi_restore_state"]

    def call(self):
        callee = f"f{self.rng.randrange(self.number)}"
        return self.rng.choice([[f"call {callee}"], [f"lea rcx, [rip + {callee}]", "call rcx"],
                                ["push rbp; push rbp; mov rbp, rsp; .cfi_adjust_cfa_offset 16",
                                 f"lea rcx, [rip + {callee}]", "mov [rbp + 8], rcx",
                                 "call labs@PLT", "mov rdi, rax", "call [rbp + 8]",
                                 "pop rbp; pop rcx; .cfi_adjust_cfa_offset -16"],
                                ["call labs@PLT"], ["call [rip + labs@GOTPCREL]"]])

    def switch(self, block):
        table = f".Ltable{self.number}_{block}"
        self.data += [f"{table}:", *(f".long {self.later(block)} - {table}" for _ in range(4))]
        return ["mov ecx, eax", "and ecx, 3", f"lea rdx, [rip + {table}]",
                "movsxd rcx, [rdx + 4 * rcx]", "add rcx, rdx", "jmp rcx"]

    def ending(self, block):
        rng = self.rng
        exits = [self.leave("ret"), self.leave("ret"),
                 ["mov rdi, rax", *self.leave("jmp labs@PLT")]]
        if self.number:
            exits.append(["mov rdi, rax", *self.leave(f"jmp f{rng.randrange(self.number)}")])
        if self.frame:
            exits.append(["mov rdi, rax", *self.call(), *self.leave("ret")])
        if block == self.blocks - 1:
            return rng.choice(exits)
        if rng.random() < 0.1:
            return self.switch(block)
        branch = ["cmp al, 100", f"j{rng.choice(CONDITIONS)} {self.later(block)}"]
        endings = [[], branch, branch, branch + rng.choice(exits), [f"jmp {self.later(block)}"],
                   ["mov ecx, 3", "1: add rax, rcx", "dec ecx", "jnz 1b", "cmp al, 9"]]
        if self.frame:
            endings += [["mov rdi, rax", *self.call(), "mov edi, 5", "cmp al, 50"],
                        # The next block is reached only by a jump, with its flags live.
                        ["cmp al, 128", f"jmp {self.label(block + 1)}", "call abort@PLT"]]
        return rng.choice(endings)

    def text(self):
        name, rng = f"f{self.number}", self.rng
        lines = [".text", rng.choice(["", ".p2align 4"]), f".type {name}, @function", f"{name}:",
                 ".cfi_startproc", rng.choice(["", "endbr64"])]
        lines += ["push rbx", ".cfi_adjust_cfa_offset 8"] if self.frame else []
        lines += ["mov rax, rdi", f"inc qword ptr [rip + calls + {8 * self.number}]", "cmp al, 9"]
        for block in range(self.blocks):
            lines += [f"{self.label(block)}:", *rng.choices(ARITHMETIC, k=rng.randint(0, 3))]
            lines += self.ending(block)
        return [*lines, ".cfi_endproc", f".size {name}, . - {name}", ".section .rodata", *self.data]


def assembly(seed):
    rng = random.Random(seed)
    lines = [".intel_syntax noprefix"]
    for number in range(FUNCTIONS):
        lines += Function(rng, number).text()
    lines += [".data", "salt: .quad 0x1234567", ".globl calls, functions",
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
    assert len(traced) >= FUNCTIONS * 0.9, listing

    trace = tracer.dump()
    assert {name: trace.count(name) for name in traced} == {n: own_counts[n] for n in traced}
    assert {call.exit for call in trace.calls} == {"return"}
    trace.check_times()
