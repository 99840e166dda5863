"""Holds a trace to the `// want KIND FUNCTION VALUE` lines of a test program (doc/testing.md)."""
import dataclasses
import re
from pathlib import Path
from typing import Callable, Iterable

from harness.exchange import on_fastest_machine
from harness.process import Caps, Word
from harness.tracer import Call, Trace, Tracer

CAPS = Caps(memory=None)  # gccgo reserves megabytes of stack for each of thousands of goroutines
VALUE_KINDS = ("args", "results")
COMPILER_MADE = re.compile(r"\.(func|gowrap|deferwrap)\d+|-fm$|-range\d+|thunk|\.\.stub")


@dataclasses.dataclass(frozen=True)
class Want:
    kind: str
    function: str
    value: str

    def __str__(self) -> str:
        return f"{self.kind} {self.function} {self.value}"


@dataclasses.dataclass(frozen=True)
class Evidence:
    """The calls of one function, and what the traced run wrote to standard error."""
    want: Want
    calls: list[Call]
    stderr: str
    in_go: bool

    def announced(self) -> list[int]:
        line = rf"^{self.want.kind} {re.escape(self.want.function)} (\d+)$"
        return [int(number) for number in re.findall(line, self.stderr, re.M)]

    def named_parent(self, call: Call) -> str:
        for outer in call.ancestors():
            name: str = outer.name
            if not outer.lib and (not self.in_go or name.startswith("main.")
                                  and not COMPILER_MADE.search(name)):
                return name
        return "-"

    def deepest_nesting(self) -> int:
        nesting: dict[Call, int] = {}
        for call in self.calls:
            nesting[call] = 1 + next((nesting[c] for c in call.ancestors() if c in nesting), 0)
        return max(nesting.values())

    def ended(self, how: str) -> int:
        return sum(call.exit == how for call in self.calls)


def is_number(count: Callable[[Evidence], int]) -> Callable[[Evidence], tuple[object, object]]:
    return lambda e: (count(e), int(e.want.value))


def has_text(e: Evidence) -> tuple[object, object]:
    texts = {call.fields.get(e.want.kind) for call in e.calls}
    return texts, texts | {e.want.value}


# Each kind gives what the trace says and what it should say.
KINDS: dict[str, Callable[[Evidence], tuple[object, object]]] = {
    "calls": is_number(lambda e: len(e.calls)),
    "tasks": is_number(lambda e: len({call.task for call in e.calls})),
    "depth": is_number(Evidence.deepest_nesting),
    "unwound": is_number(lambda e: e.ended("unwound")),
    "open": is_number(lambda e: e.ended("open")),
    "parent": lambda e: ({e.named_parent(c) for c in e.calls} - set(e.want.value.split("|")),
                         set()),
    "goid": lambda e: ({call.goid for call in e.calls}, set(e.announced())),
    "counted": lambda e: ([len(e.calls)], e.announced()),
    "args": has_text,
    "results": has_text,
}


def comments(source: Path, opening: str) -> list[str]:
    return re.findall(rf"^// {re.escape(opening)}(.*)$", source.read_text(), re.M)


def wants_of(source: Path, values: bool = True) -> list[Want]:
    wants = [Want(*(line.split(" ", 2) + [""])[:3]) for line in comments(source, "want ")]
    return [want for want in wants if values or want.kind not in VALUE_KINDS]


def fault(evidence: Evidence) -> str:
    if not evidence.calls and evidence.want.kind not in ("calls", "counted"):
        return f"want {evidence.want}: never called"
    got, wanted = KINDS[evidence.want.kind](evidence)
    return "" if got == wanted else f"want {evidence.want}: got {got!s:.200}, not {wanted!s:.200}"


def check_dump(dump: str, wants: list[Want], stderr: str) -> None:
    trace = Trace(dump)
    trace.check_times()
    in_go = any(want.function.startswith("main.") for want in wants)
    faults = [fault(Evidence(want, trace.named(want.function), stderr, in_go)) for want in wants]
    assert not any(faults), "\n".join([*filter(None, faults), stderr[-1000:]])


def check_program(tracer: Tracer, program: Path, wants: Iterable[Want], *options: Word) -> None:
    """Records a program, which must behave as it does untraced and meet what is wanted."""
    wants = list(wants)
    options += ("-a",) if any(want.kind in VALUE_KINDS for want in wants) else ()
    stderr = tracer.record_unchanged(program, options=options, caps=CAPS).stderr
    on_fastest_machine(check_dump, tracer.output("dump", "--json", "--no-event"), wants, stderr)
