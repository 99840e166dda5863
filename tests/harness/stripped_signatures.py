"""Random signatures for a binary without DWARF: the program also prints its arguments' words."""
from typing import Optional

from harness.paths import PROGRAMS
from harness.signatures import Generator, Room, Type

WORDS = PROGRAMS / "values" / "words.go"


class StrippedGenerator(Generator):
    """Most functions are methods, of which some lose their type to the linker. Some functions
    call nothing, and so have no stack check."""
    shapes = ["plain", "plain", "value", "value", "pointer", "pointer", "generic", "generic method"]
    imports = Generator.imports + '\nimport "unsafe"'

    def __init__(self, seed: int, go_minor: int) -> None:
        super().__init__(seed, go_minor)
        self.lists_empty_values = True
        self.described: set[str] = set()  # the methods whose signature must be found
        self.declarations += [WORDS.read_text().partition(")\n")[2],
                              "//go:noinline\nfunc Keep(any interface{}) {}"]

    def type(self, room: Room = Room()) -> Type:
        """A leaf's words are placed only if they are few, so half the functions get small ones."""
        return self.simple(room) if len(self.functions) % 2 else super().type(room)

    def body(self, used: list[str], passed: list[str]) -> str:
        if self.random.random() < 0.6:
            return super().body(used, passed)
        # Each global gets the value that it has. A generic value would need a conversion.
        return "; ".join(f"{variable} = {name}" for name, variable in zip(used, passed)
                         if name not in ("_", "last") and "[" not in self.receiver_name
                         and self.random.random() < 0.8)

    def emit(self, name: str, traced: str, head: str, receiver: Optional[Type],
             parameters: list[str], arguments: list[Type], results: list[Type]) -> None:
        self.receiver_name = receiver.name if receiver else ""
        super().emit(name, traced, head, receiver, parameters, arguments, results)
        self.calls.append(self.calls[-2].replace("say(", "sayWords(", 1))
        if receiver and "[" not in receiver.name and self.random.random() < 0.7:
            passed, returned = (", ".join(kind.name for kind in side)
                                for side in (arguments, results))
            self.calls += [f"Keep((func({passed}) ({returned}))(nil))",
                           f"Keep(A{len(self.functions)}x0)"]
            self.described.add(traced)
