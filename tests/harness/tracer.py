"""Runs the built tracer, and reads a trace back through `dump --json`."""
import collections
import dataclasses
import json
import re
from pathlib import Path
from typing import Any, ContextManager, Iterator, Optional

from harness import process
from harness.paths import TRACER
from harness.process import Caps, Environment, Result, Running, Word

TaskKey = tuple[int, ...]


@dataclasses.dataclass(eq=False)
class Call:
    """One call of a dump. Its JSON fields read as attributes: call.name, call.exit, call.end."""
    fields: dict[str, Any]
    task: TaskKey
    parent: Optional["Call"] = dataclasses.field(repr=False)

    def __getattr__(self, field: str) -> Any:
        return self.fields.get(field)

    def ancestors(self) -> Iterator["Call"]:
        call = self.parent
        while call:
            yield call
            call = call.parent


class Trace:
    """The calls of a dump, each task's in the order entered; other lines by their type."""

    def __init__(self, dump: str) -> None:
        self.calls: list[Call] = []
        self.events: dict[str, list[dict[str, Any]]] = collections.defaultdict(list)
        self.by_name: dict[str, list[Call]] = {}
        innermost: dict[TaskKey, Call] = {}
        # One parse of all the lines is much faster than one for each.
        for fields in json.loads("[" + dump.rstrip("\n").replace("\n", ",") + "]"):
            if fields["type"] != "call":
                self.events[fields["type"]].append(fields)
            if fields["type"] not in ("call", "frame"):
                continue
            task = (fields["pid"], fields.get("goid") or -fields["tid"], fields.get("context", 0))
            parent = innermost.get(task)
            while parent and parent.fields["depth"] >= fields["depth"]:
                parent = parent.parent
            innermost[task] = call = Call(fields, task, parent)
            if fields["type"] == "call":  # a frame was inherited, and is only an ancestor
                self.calls.append(call)
                self.by_name.setdefault(fields["name"], []).append(call)

    def named(self, name: str) -> list[Call]:
        return self.by_name.get(name, [])

    def count(self, name: str) -> int:
        return len(self.named(name))

    def one(self, name: str) -> Call:
        assert self.count(name) == 1, f"{self.count(name)} calls of {name}, not one"
        return self.named(name)[0]

    def parents(self, name: str) -> set[Optional[str]]:
        return {call.parent.name if call.parent else None for call in self.named(name)}

    def shape(self) -> list[list[tuple[int, str, str]]]:
        """Each task's calls without their times or ids, to compare two runs."""
        tasks = collections.defaultdict(list)
        for call in self.calls:
            tasks[call.task].append((call.depth, call.name, call.exit))
        return sorted(tasks.values())

    def check_times(self) -> None:
        """Each call lies within its caller, and after the call before it there."""
        free_from: dict[Call, int] = {}
        for call in self.calls:
            start, end, parent = call.fields["start"], call.fields["end"], call.parent
            assert start <= end, f"{call} ends before it starts"
            if parent:
                assert free_from.get(parent, parent.fields["start"]) <= start, f"{call} is early"
                assert end <= parent.fields["end"], f"{call} outlasts {parent}"
                free_from[parent] = end


class Tracer:
    """Runs tracer in one folder, so that commands share its tracer.data."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.data = folder / "tracer.data"

    def start(self, *words: Word, env: Optional[Environment] = None,
              caps: Caps = Caps()) -> ContextManager[Running]:
        return process.start([TRACER, *words], self.folder, env, caps)

    def run(self, *words: Word, env: Optional[Environment] = None, caps: Caps = Caps(),
            stdin: str = "") -> Result:
        return process.run([TRACER, *words], self.folder, env, caps, stdin)

    def output(self, *words: Word) -> str:
        """The standard output of a command that must succeed."""
        return self.run(*words).checked().stdout

    def dump(self, *options: Word) -> Trace:
        return Trace(self.output("dump", "--json", *options))

    def report(self, *options: Word) -> dict[str, dict[str, Any]]:
        """The rows of `report --json`, by name."""
        rows = map(json.loads, self.output("report", "--json", *options).splitlines())
        return {row["name"]: row for row in rows}

    def call_counts(self, *options: Word) -> dict[str, int]:
        """Calls by function, from `report`: for traces too large to dump."""
        rows = re.findall(r"^ *(\d+)  (.+)$", self.output("report", "-f", "call", *options), re.M)
        return {name: int(calls) for calls, name in rows}

    def record(self, *words: Word, status: int = 0) -> Trace:
        """`tracer record WORDS`, which must end with `status`, and then its dump."""
        self.run("record", *words).checked(status)
        return self.dump()

    def record_unchanged(self, program: Path, *arguments: Word, options: tuple[Word, ...] = (),
                         env: Optional[Environment] = None, caps: Caps = Caps()) -> Result:
        """Records a program, whose output and status must be those of an untraced run."""
        bare = process.run([program, *arguments], self.folder, env, caps)
        (self.folder / "gmon.out").unlink(missing_ok=True)
        traced = self.run("record", *options, program, *arguments, env=env, caps=caps)
        assert traced.checked(bare.status).stdout == bare.stdout, traced.stderr
        return traced
