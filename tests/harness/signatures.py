"""Writes Go programs with random signatures, which print what they passed and returned."""
import dataclasses
import random
from typing import Callable, Optional

from harness.paths import PROGRAMS

SPELLING = PROGRAMS / "values" / "spell.go"
USES = "var _, _, _, _ = errors.New, math.Inf, os.Exit, syscall.EPERM"
INTEGERS = {"int8": 8, "int16": 16, "int32": 32, "int64": 64, "int": 64,
            "uint8": 8, "uint16": 16, "uint32": 32, "uint64": 64, "uint": 64, "uintptr": 64}
CHARACTERS = [*"abcxyz 019,{}[]", r"\"", r"\\", r"\n", r"\t", r"\x00", r"\x1b", r"\x7f", r"\xff",
              r"\xc3", r"\u00e9", r"\u4e16", r"\u202e", r"\u0085", r"\U0001f600"]
# As deep as slices, pointers and interfaces are followed.
DEPTH = 3


@dataclasses.dataclass(frozen=True)
class Type:
    name: str
    value: Callable[[], str]
    is_empty: bool = False


@dataclasses.dataclass(frozen=True)
class Room:
    """What a type may still hold and yet be captured whole."""
    nesting: int = 3
    depth: int = DEPTH
    pointers: bool = True
    held: bool = False  # inside an interface


@dataclasses.dataclass(frozen=True)
class Function:
    name: str  # as the trace has it, without type arguments
    blanks: frozenset[int]  # positions of the parameters that have no name


class Generator:
    shapes = ["plain"] * 5 + ["value", "pointer", "generic", "generic method"]
    imports = 'import ("errors"; "math"; "os"; "syscall")'

    def __init__(self, seed: int, go_minor: int) -> None:
        self.random = random.Random(seed)
        self.generics = go_minor >= 18
        self.lists_empty_values = go_minor >= 17  # before, their order in DWARF is by chance
        self.declarations: list[str] = []
        self.calls: list[str] = []
        self.functions: list[Function] = []

    def integer(self, name: str) -> str:
        bits = INTEGERS[name]
        low = 0 if name.startswith("u") else -1 << bits - 1
        high = low + (1 << bits) - 1
        number = self.random.choice([low, high, 0, 7, *[self.random.randint(low, high)] * 4])
        return f"{name}({number})"

    def real(self, bits: int) -> str:
        pick = self.random.randrange(8)
        if pick == 0:
            special = ["math.Inf(1)", "math.Inf(-1)", "math.NaN()", "math.Copysign(0, -1)", "0"]
            return f"float{bits}({self.random.choice(special)})"
        if pick <= 2:
            return f"math.Float{bits}frombits({self.random.getrandbits(bits)})"
        if pick == 3:
            power = self.random.randint(-120, 120)
            if (bits, power) == (32, -12):  # halfway between two spellings; Go's versions differ
                power = 12
            return f"float{bits}(math.Ldexp(1, {power}))"
        return f"float{bits}({self.random.randint(-9999, 9999)}e{self.random.randint(-8, 6)})"

    def text(self) -> str:
        return '"' + "".join(self.random.choices(CHARACTERS, k=self.random.randrange(12))) + '"'

    def error(self) -> str:
        errno = f"syscall.Errno({self.random.randint(1, 34)})"
        return self.random.choice([
            "error(nil)", f"errors.New({self.text()})", f"error({errno})",
            f'fmt.Errorf("%s: %w", {self.text()}, {errno})',
            f'fmt.Errorf("%d", {self.integer("int")})',
            f'error(&os.PathError{{Op: "open", Path: {self.text()}, Err: {errno}}})',
            f'os.NewSyscallError("read", errors.New({self.text()}))'])

    def moment(self, with_zone: bool) -> str:
        zones = ["time.UTC", 'time.FixedZone("CET", 3600)', 'time.FixedZone("", -16200)']
        nanoseconds = self.random.choice([0, 500000000, self.random.randrange(10 ** 9)])
        return (f"time.Unix({self.random.randint(-10 ** 10, 10 ** 11)}, {nanoseconds})"
                f".In({self.random.choice(zones) if with_zone else zones[0]})")

    def duration(self) -> str:
        most = 10 ** self.random.randrange(19)
        return f"time.Duration({self.random.randint(-most, most)})"

    def nil_or(self, name: str, value: Callable[[], str]) -> Type:
        return Type(name, lambda: f"({name})(nil)" if self.random.random() < 0.2 else value())

    def simple(self, room: Room) -> Type:
        integer = self.random.choice(list(INTEGERS))
        bits = self.random.choice([32, 64])
        draw = self.random.randrange
        kinds = [
            *[Type(integer, lambda: self.integer(integer))] * 8,
            *[Type(f"float{bits}", lambda: self.real(bits))] * 6,
            *[Type("string", self.text)] * 3,
            Type("bool", lambda: self.random.choice(["true", "false"])),
            Type(f"complex{2 * bits}", lambda: f"complex({self.real(bits)}, {self.real(bits)})"),
            Type("time.Duration", self.duration),
            Type("time.Time", lambda: self.moment(with_zone=not room.held)),
            self.nil_or("[]byte", lambda: f"[]byte({self.text()})"),
            self.nil_or("map[int]bool", lambda: "map[int]bool{%s}" % ", ".join(
                f"{key}: true" for key in range(draw(12)))),
            self.nil_or("chan int", lambda: f"channel({draw(3)}, {2 + draw(3)})"),
            self.nil_or("func(int) int", lambda: self.random.choice(["First", "Second"]))]
        if not room.held:
            kinds += [Type("error", self.error)] * 2
        return self.random.choice(kinds)

    def declare(self, definition: str) -> str:
        name = f"T{len(self.declarations)}"
        self.declarations.append(f"type {name} {definition}")
        return name

    def structure(self, room: Room) -> Type:
        fields = [self.type(room) for _ in range(self.random.choice([0, 1, 1, 2, 2, 2, 3, 3, 5]))]
        name = self.declare("struct{ %s }" % "; ".join(
            f"F{number} {field.name}" for number, field in enumerate(fields)))
        return Type(name, lambda: name + "{%s}" % ", ".join(field.value() for field in fields),
                    all(field.is_empty for field in fields))

    def sequence(self, room: Room, length: Optional[int]) -> Type:
        item = self.type(room)
        name = f"[{'' if length is None else length}]{item.name}"

        def value() -> str:
            count = self.random.randrange(4) if length is None else length
            return name + "{%s}" % ", ".join(item.value() for _ in range(count))
        if length is None:
            return self.nil_or(name, value)
        return Type(name, value, length == 0 or item.is_empty)

    def type(self, room: Room = Room()) -> Type:
        pick = self.random.randrange(20) if room.nesting else 19
        inner = dataclasses.replace(room, nesting=room.nesting - 1)
        deeper = dataclasses.replace(inner, depth=room.depth - 1)
        if pick < 4:
            return self.structure(inner)
        if pick < 6:
            return self.sequence(inner, self.random.choice([0, 1, 1, 2, 3]))
        if pick == 6 and room.depth:
            return self.sequence(deeper, None)
        if pick == 7 and room.depth and room.pointers:
            target = self.type(dataclasses.replace(deeper, pointers=False))
            return self.nil_or(f"*{target.name}",
                               lambda: f"&[]{target.name}{{{target.value()}}}[0]")
        if pick == 8 and not room.held:
            return self.nil_or("interface{}", lambda: "interface{}(%s)" % self.type(
                Room(nesting=2, depth=1, held=True)).value())
        return self.simple(room)

    def types(self, counts: list[int]) -> list[Type]:
        drawn = [self.type() for _ in range(self.random.choice(counts))]
        return [kind for kind in drawn if self.lists_empty_values or not kind.is_empty]

    def variables(self, prefix: str, types: list[Type]) -> list[str]:
        """Globals that main sets, so that no optimiser knows their values."""
        names = [f"{prefix}{len(self.functions)}x{number}" for number in range(len(types))]
        for name, kind in zip(names, types):
            self.declarations.append(f"var {name} {kind.name}")
            self.calls.append(f"{name} = {kind.value()}")
        return names

    def add_function(self) -> None:
        name = f"Fn{len(self.functions)}"
        shape = self.random.choice(self.shapes)
        arguments = self.types([0, 1, 2, 3, 4, 6, 9, 14, 20])
        results = self.types([0, 1, 1, 2, 2, 3, 5, 11])
        if results and results[-1].is_empty:  # gccgo drops such a result, or crashes on it
            results.append(self.simple(Room()))
        blanks = {number for number in range(len(arguments))
                  if len(self.functions) % 5 == 4 and self.random.random() < 0.3}
        parameters = [f"{'_' if number in blanks else f'p{number}'} {kind.name}"
                      for number, kind in enumerate(arguments)]
        receiver, head, traced = None, name, f"main.{name}"
        if shape in ("value", "pointer"):
            target = self.structure(Room(2, DEPTH - 1, pointers=False))
            star = "*" if shape == "pointer" or (
                target.is_empty and not self.lists_empty_values) else ""
            receiver = Type(star + target.name, lambda: ("&" if star else "") + target.value())
            head = f"(r {receiver.name}) {name}"
            traced = f"main.(*{target.name}).{name}" if star else f"main.{target.name}.{name}"
        elif shape == "generic" and self.generics:
            arguments.append(self.random.choice(
                [Type("string", self.text), Type("float64", lambda: self.real(64))]))
            parameters.append("last X")
            head = f"{name}[X any]"
        elif shape == "generic method" and self.generics:
            box = self.declare("[X any] struct{ F0 X }")
            receiver = Type(f"*{box}[string]", lambda: f"&{box}[string]{{{self.text()}}}")
            head, traced = f"(r *{box}[X]) {name}", f"main.(*{box}).{name}"
        self.emit(name, traced, head, receiver, parameters, arguments, results)
        self.functions.append(
            Function(traced, frozenset(number + bool(receiver) for number in blanks)))

    def body(self, used: list[str], passed: list[str]) -> str:
        """It uses its arguments, so that no optimiser drops them."""
        return "Used = []interface{}{%s}" % ", ".join(name for name in used if name != "_")

    def emit(self, name: str, traced: str, head: str, receiver: Optional[Type],
             parameters: list[str], arguments: list[Type], results: list[Type]) -> None:
        passed = self.variables("A", [receiver, *arguments] if receiver else arguments)
        returned = self.variables("R", results)
        named = self.random.random() < 0.3
        declared = [f"{self.random.choice(['_', f'r{number}'])} {kind.name}" if named else kind.name
                    for number, kind in enumerate(results)]
        used = ["r"] * bool(receiver) + [each.split()[0] for each in parameters]
        self.declarations.append(
            f"//go:noinline\nfunc {head}({', '.join(parameters)}) ({', '.join(declared)}) {{\n"
            f"\t{self.body(used, passed)}\n\treturn {', '.join(returned)}\n}}")
        call = (f"{passed[0]}.{name}({', '.join(passed[1:])})" if receiver
                else f"{name}({', '.join(passed)})")
        self.calls.append(f"{', '.join(returned)} = {call}" if results else call)
        for names in (passed, returned):
            self.calls.append(f'say("{traced}"' + "".join(f", &{each}" for each in names) + ")")


def generate(seed: int, count: int, go_minor: int) -> tuple[str, list[Function]]:
    """A program that prints two lines for each function: its arguments, and its results."""
    return write_program(Generator(seed, go_minor), count)


def write_program(generator: Generator, count: int) -> tuple[str, list[Function]]:
    parts = []
    for number in range(count):
        generator.add_function()
        body = "".join(f"\t{line}\n" for line in generator.calls)
        parts.append(f"//go:noinline\nfunc Call{number}() {{\n{body}}}")
        generator.calls.clear()
    main = "func main() {\n%s}" % "".join(f"\tCall{number}()\n" for number in range(count))
    spelling = SPELLING.read_text().replace("import (", f"{generator.imports}\nimport (")
    source = "\n\n".join([spelling, USES, "var Used []interface{}",
                          *generator.declarations, *parts, main])
    return source + "\n", generator.functions
