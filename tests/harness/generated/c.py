"""Writes a program that is both C and C++. With -DCOUNTING, as C, it is the counting form."""
import random

from harness.paths import PROGRAMS

LEVELS = 5
WIDTH = 8
FIRST = 20  # f20 on are random; those before have the fixed shapes below

FIXED = r"""
static KEPT __attribute__((cold)) void f0(word n) { ENTER(0); sink = n; }
static KEPT __attribute__((noreturn)) void f1(word n) { ENTER(1); sink = n; RAISE; }
static KEPT double f2(double x, float y) { ENTER(2); return x * 0.5 + y; }
static KEPT triple f3(triple t) { ENTER(3); t.spare = t.low; t.low ^= t.high; return t; }
static KEPT word f4(word a, word b, word c, word d, word e, word f, word g, word h)
{ ENTER(4); return a + (b ^ c) + d * e + (f | g) - h; }
static KEPT word f5(int count, ...)
{
    ENTER(5); va_list list; word sum = 0; va_start(list, count);
    while (count--) { sum += va_arg(list, word); sum += (word)va_arg(list, double); }
    va_end(list); return sum;
}
static KEPT word f7(word n, int left);
static KEPT word f6(word n, int left) { ENTER(6); return left ? f7(n + 3, left - 1) : n; }
static KEPT word f7(word n, int left) { ENTER(7); return left ? f6(n * 5, left - 1) : ~n; }
static KEPT word f8(word n, int left)
{ ENTER(8); if (!left) return n; n = f8(n + 1, left - 1); sink = n; return n ^ n >> 3; }
static KEPT int f9(const void *a, const void *b)
{ ENTER(9); return *(const char *)a - *(const char *)b; }
static KEPT void f10(int number) { ENTER(10); checksum += number; }
static KEPT word f11(const char *text) { ENTER(11); return strtoul(text, NULL, 16); }
static KEPT long double f12(long double x) { ENTER(12); return x * 3; }
static KEPT void f13(void) { ENTER(13); }
"""
CALM = [
    "n += @;", "n ^= n >> 7;", "MIX(n);", "sink = n;", "n = n % 1000003 + @;", "f13();",
    "if (n % 3 == 0) { f0(n); n += @; }",
    "if (n % 5 == 0) { f0(n); sink = rand(); } sink = rand();",
    "if (__builtin_expect(n % 7 == 0, 0)) { f0(n); return n + @; }",
    "if (n % 4 == 1) return n;",
    "while (n & 3) n = (n >> 1) + (n >> 9 << 20);",
    "for (word i = n % 9; i; i--) n += i * n >> 5;",
    "n += (word)f2(n % 999, n % 7);",
    "n += (word)f12(n % 999);",
    "{ triple t = { n, n >> 4, @ }; t = f3(t); n += t.low + t.spare; }",
    "n = f4(n, n + 1, n >> 2, n >> 3, n * 5, n >> 5, n ^ 9, n >> 7);",
    "n += f5(2, n, 1.5, n >> 3, 2.5);",
    "n += f6(n, n % 5);",
    "n += f8(n, n % 4);",
    '{ char text[24]; snprintf(text, sizeof text, "%lx", n >> 40); n += f11(text); }',
    "{ char bytes[8]; memcpy(bytes, &n, 8); qsort(bytes, 4, 1, f9); n += bytes[1]; }",
    "if (n % 16 == 0) { signal(SIGUSR1, f10); raise(SIGUSR1); }",
    "{ volatile word few[6] = { n, 1, 2, 3, 4, @ }; n += few[n % 6]; }",
    "{ volatile char room[20000]; room[n % 20000] = 3; n += room[n % 20000]; }",
    "{ volatile char *room = (char *)alloca(n % 9000 + 1); *room = 5; n += *room; }",
    "{ volatile word wide __attribute__((aligned(64))) = n; n += wide >> 3; }",
]
TINY = ["return n;", "return 0;", "return n + 1;", "return n ? n : 1;", "return sink = n;",
        "do n >>= 1; while (n & 1); return n;", "if (n & 1) return 1; return n >> 1;"]


class Writer:
    """A function calls only those of deeper levels, so every program ends."""

    def __init__(self, chance: random.Random, label_distances: bool) -> None:
        self.chance, self.label_distances = chance, label_distances

    def callee(self, level: int) -> str:
        if self.chance.random() < 0.25:
            return f"level{level + 1}[n % {WIDTH}]"
        deeper = min(level + self.chance.choice((1, 1, 2)), LEVELS)
        return f"f{FIRST + deeper * WIDTH + self.chance.randrange(WIDTH)}"

    def simple(self, level: int) -> str:
        if level == LEVELS or self.chance.random() < 0.55:
            return self.chance.choice(CALM).replace("@", str(self.chance.randrange(1, 999)))
        call = f"{self.callee(level)}(n + {self.chance.randrange(99)})"
        return self.chance.choice([
            f"n += {call};", f"n ^= {call} >> 1;", f"sink = {call};", f"{{ GUARD; n += {call}; }}",
            f"if (n % 3 == 0) return {call};", f"if (n % 3 == 1) {{ f0(n); return {call}; }}",
            f"for (int i = n % 3; i; i--) n += {call};", "if (n % 11 == 0) f1(n);"])

    def switch(self, level: int) -> str:
        count, step = self.chance.randint(4, 12), self.chance.choice((1, 1, 1, 2, 37))
        ends = ("break;", "break;", "", "return n;")
        cases = " ".join(f"case {case * step}: {self.simple(level)} {self.chance.choice(ends)}"
                         for case in range(count))
        if self.chance.random() < 0.3:  # a table without a bounds check
            return (f"switch (n % {count} * {step}) "
                    f"{{ {cases} break; default: __builtin_unreachable(); }}")
        return f"switch ((n >> 3) % {count + 2} * {step}) {{ {cases} }}"

    def computed_goto(self) -> str:
        """A small interpreter. Its table holds addresses, or distances from the first label."""
        names = [f"op{n}" for n in range(self.chance.randint(2, 5))]
        place = f"steps-- ? n % {len(names) - 1} : {len(names) - 1}"
        if self.chance.random() < 0.5 or not self.label_distances:
            table = "static void *const ops[] = { %s };" % ", ".join(f"&&{name}" for name in names)
            jump = f"goto *ops[{place}];"
        else:
            table = "static const int ops[] = { %s };" % ", ".join(
                f"(int)((char *)&&{name} - (char *)&&{names[0]})" for name in names)
            jump = f"goto *((char *)&&{names[0]} + ops[{place}]);"
        bodies = " ".join(f"{name}: {self.chance.choice(('n++;', 'MIX(n);', 'n >>= 1;'))} {jump}"
                          for name in names[:-1])
        return f"{table} int steps = 5; {jump} {bodies} {names[-1]}:"

    def statement(self, level: int) -> str:
        kind = self.chance.random()
        if kind < 0.16:
            return self.switch(level)
        if kind < 0.22 and level < LEVELS:
            return f"ATTEMPT(n, {self.callee(level)}(n))"
        return self.simple(level)

    def body(self, level: int) -> list[str]:
        if self.chance.random() < (0.5 if level == LEVELS else 0.1):
            return [self.chance.choice(TINY) if level == LEVELS else
                    f"return {self.callee(level)}(n);"]
        ends = ["return n;"]
        if level < LEVELS:
            ends += [f"return {self.callee(level)}(n);", f"return {self.callee(level)}(n) + 1;",
                     "if (n % 9) return n; f1(n);"]
        if self.chance.random() < 0.12:
            interpreter, end = self.computed_goto(), self.chance.choice(ends[:3])
            # A call of a cold function would move its label to another section.
            return [interpreter, ends[0] if "(char *)" in interpreter else end]
        return [*(self.statement(level) for _ in range(self.chance.randint(1, 6))),
                self.chance.choice(ends)]

    def level(self, level: int) -> str:
        numbers = range(FIRST + level * WIDTH, FIRST + (level + 1) * WIDTH)
        text = ""
        for number in numbers:
            manner = self.chance.choice(("static", "static", "", "", "__attribute__((cold))"))
            lines = "".join(f"\t{line}\n" for line in self.body(level))
            text += f"{manner} KEPT word f{number}(word n)\n{{\n\tENTER({number});\n{lines}}}\n"
        manner = self.chance.choice(("const", "volatile"))
        names = ", ".join(f"f{number}" for number in numbers)
        return f"{text}static word (*{manner} level{level}[])(word) = {{ {names} }};\n"


def c_program(chance: random.Random, label_distances: bool) -> str:
    """`label_distances` allows what only links if a function's blocks share a section."""
    writer = Writer(chance, label_distances)
    return "\n".join([
        (PROGRAMS / "c/generated_base.h").read_text(), FIXED,
        *(writer.level(level) for level in range(LEVELS, -1, -1)),
        "static void *roots(void *start)\n{\n\tfor (volatile word i = 0; i < 64; i++) {",
        "\t\tword n = i + (start ? 64 : 0);\n\t\tMIX(n);",
        f"\t\tATTEMPT(n, level0[i % {WIDTH}](n))\n\t\tchecksum += n;\n\t}}\n\treturn NULL;\n}}\n"])
