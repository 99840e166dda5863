"""Writes a Go program. In its counting form each function is wrapped in one that counts."""
import dataclasses
import random

from harness.paths import PROGRAMS

LEVELS = 5
WIDTH = 8
FIRST = 20  # f20 on are random; those before have fixed shapes

CALM = [
    "n += @", "n = mix(n)", "s.sum ^= n", "if n%4 == 1 { return n }",
    "for n&3 != 0 { n = n>>1 + n>>9<<20 }",
    "n += steppers[n%2].f1(s, n)",
    "{ step := steppers[n%2].f1; n += step(s, n) }",
    "n += pair{n, @}.f2(s, n)",
    "n += f3(s, n%6)",
    "n += f4(s, float64(n%999), [3]uint64{n, 1, @}, \"text\", n, n>>1, n>>2, n>>3, n>>4, n>>5)",
    "{ var room [3000]uint64; room[n%3000] = n; n += room[n%7] + f5(s, room[:9]...) }",
    "{ seen := map[uint64]uint64{n % 3: @}; n += seen[1] + uint64(len(seen)) }",
    "{ var list []uint64; for i := n % 9; i > 0; i-- { list = append(list, i) }; "
    "n += f5(s, list...) }",
    "switch v := boxed[n%4].(type) { case int: n += uint64(v); case string: n += uint64(len(v)); "
    "case *box: n += v.held }",
    'switch words[n%4] { case "one": n++; case "three": n += 3; case "four": n *= 4 }',
    "{ c := make(chan uint64, 1); select { case c <- n: n += <-c; default: n = 0 } }",
    "if n%8 == 0 { runtime.Gosched() }",
    "if n%400 == 0 { runtime.GC() }",
    "defer f3(s, 1)",
    "for i := n % 3; i > 0; i-- { defer func(i uint64) { f3(s, i) }(i) }",
]
LEAVING = [
    'if n%11 == 0 { panic("planned") }', "if n%13 == 0 { n += *s.nowhere }",
    "if n%13 == 1 { n += uint64(len(words[n%9])) }", "if n%13 == 2 { n /= n % 2 }",
    "if n%41 == 0 { runtime.Goexit() }",
]


@dataclasses.dataclass(frozen=True)
class Function:
    number: int
    lines: list[str]
    parameters: str = "n uint64"
    arguments: str = "n"
    receiver: str = ""
    types: str = ""

    def text(self, counting: bool) -> str:
        def define(name: str, lines: list[str]) -> str:
            body = "".join(f"\t{line}\n" for line in lines)
            return (f"//go:noinline\nfunc {self.receiver} {name}{self.types}"
                    f"(s *state, {self.parameters}) (result uint64) {{\n{body}}}\n")

        # The store keeps gccgo from dropping or merging calls.
        k, lines = self.number, [f"s.sum += {self.number}", *self.lines]
        if not counting:
            return define(f"f{k}", lines)
        inner = f"{'r.' if self.receiver else ''}inner{k}(s, {self.arguments})"
        return define(f"inner{k}", lines) + define(f"f{k}", [
            f"count(&entered[{k}])", f"result = {inner}", f"count(&returned[{k}])", "return"])


FIXED = [
    Function(1, ["return n + r.held"], receiver="(r *box)"),
    Function(2, ["return n ^ r.low>>3 + r.high"], receiver="(r pair)"),
    Function(3, ["if n == 0 { return 1 }", "n = f3(s, n-1)", "s.sum ^= n", "return n * 3"]),
    Function(4, ["return uint64(x/2) + few[2] + uint64(len(text)) + a + b ^ c + d - e + f"],
             "x float64, few [3]uint64, text string, a, b, c, d, e, f uint64",
             "x, few, text, a, b, c, d, e, f"),
    Function(5, ["for _, n := range list { result += n }", "return"], "list ...uint64", "list..."),
]
GENERIC = Function(6, ["return uint64(n) + 1"], "n T", "n", types="[T uint8 | uint64]")


class Writer:
    """A function calls only those of deeper levels, so every program ends."""

    def __init__(self, chance: random.Random, generics: bool) -> None:
        self.chance = chance
        self.calm = CALM + ["n += f6(s, n) + f6(s, uint8(n))"] * generics

    def callee(self, level: int) -> str:
        if self.chance.random() < 0.25:
            return f"level{level + 1}[n%{WIDTH}]"
        deeper = min(level + self.chance.choice((1, 1, 2)), LEVELS)
        return f"f{FIRST + deeper * WIDTH + self.chance.randrange(WIDTH)}"

    def simple(self, level: int) -> str:
        kind = self.chance.random()
        if kind < 0.08:
            return self.chance.choice(LEAVING)
        if level == LEVELS or kind < 0.5:
            return self.chance.choice(self.calm).replace("@", str(self.chance.randrange(1, 999)))
        callee = self.callee(level)
        call = f"{callee}(s, n+{self.chance.randrange(99)})"
        return self.chance.choice([
            f"n += {call}", f"n ^= {call} >> 1", f"if n%3 == 0 {{ return {call} }}",
            f"for i := n % 3; i > 0; i-- {{ n += {call} }}",
            f"func() {{ m := {call}; n += m }}()",
            f"n += func() uint64 {{ defer func() {{ recover() }}(); return {call} }}()",
            f"if n%4 == 0 {{ n += <-spawn({callee}, n) }}",
            "defer func() { if recover() != nil { result = 7 } }()"])

    def statement(self, level: int) -> str:
        if self.chance.random() > 0.15:
            return self.simple(level)
        count = self.chance.randint(4, 12)
        ends = ("", "", "; fallthrough", "; return n")
        cases = "".join(f"\n\tcase {case}: {self.simple(level)}{self.chance.choice(ends)}"
                        for case in range(count))
        return f"switch n >> 3 % {count + 1} {{{cases}\n\tdefault:\n\t}}"

    def function(self, number: int, level: int) -> Function:
        lines = [self.statement(level) for _ in range(self.chance.randint(0, 6))]
        last = level == LEVELS or self.chance.random() < 0.4
        return Function(number, [*lines, "return n" if last else
                                 f"return {self.callee(level)}(s, n)"])


def go_programs(chance: random.Random, generics: bool) -> tuple[str, str]:
    """The plain form and the counting form."""
    writer = Writer(chance, generics)
    functions = FIXED + [GENERIC] * generics
    head = (PROGRAMS / "go/generated_base.go").read_text()
    for level in range(LEVELS + 1):
        numbers = range(FIRST + level * WIDTH, FIRST + (level + 1) * WIDTH)
        functions += [writer.function(number, level) for number in numbers]
        names = ", ".join(f"f{number}" for number in numbers)
        head += f"var level{level} = []func(*state, uint64) uint64{{{names}}}\n"
    plain, counting = ("\n".join([head, *(function.text(form) for function in functions)])
                       for form in (False, True))
    return plain, counting
