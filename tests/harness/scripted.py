"""Describes a trace call by call, with exact times, and has the real writer store it."""
import contextlib
import urllib.parse
from pathlib import Path
from typing import Iterator, Optional, Union

from harness.paths import BUILD
from harness.process import run

US, MS, SECOND = 10**3, 10**6, 10**9
START = 100 * SECOND
LANGUAGES = ["c", "gccgo", "gc"]
ORIGINS = ["entered", "inherited", "under way"]
EXITS = ["return", "unwound", "open", "jumped", "lost"]
CAUSES = [None, "task", "network", "timer", "runtime"]
STATUSES = ["traced", "not selected", "unsafe", "inlined"]


class Script:
    """One process. Its functions are declared as they are first called."""

    def __init__(self, language: str = "c", pid: int = 4711) -> None:
        self.lines: list[str] = []
        self.functions: dict[str, int] = {}
        self.tasks: list[Task] = []
        self.locations: dict[tuple[str, int], int] = {}
        self.is_go, self.pid = language != "c", pid
        self.add("process", pid, LANGUAGES.index(language), START, "/bin/prog")

    def add(self, *words: Union[str, int]) -> None:
        self.lines.append("\t".join(
            urllib.parse.quote(word, errors="surrogateescape") if isinstance(word, str)
            else str(int(word)) for word in words))

    def function(self, name: str, library: str = "", symbol: str = "") -> int:
        if name not in self.functions:
            number = self.functions[name] = len(self.functions) + 1
            self.add("function", name, symbol or name, library or "prog",
                     "" if library else "/src/prog.c", 0 if library else 10 * number,
                     16 * number, bool(library), 0x1000 * number)
        return self.functions[name]

    def location(self, function: str, line: int) -> int:
        if (function, line) not in self.locations:
            self.locations[function, line] = len(self.locations) + 1
            self.add("location", function, "/src/prog.go", line)
        return self.locations[function, line]

    def catalogue(self, name: str, status: str, detail: str = "") -> None:
        self.add("catalogue", name, STATUSES.index(status), detail)

    def task(self, runs: str = "", parent: Optional["Task"] = None, at: int = 0,
             system: bool = False, timer_set: int = 0) -> "Task":
        """Goroutines count from 1, and threads from the pid."""
        task = Task(self, len(self.tasks) + 1, parent.now if parent else START + at)
        self.tasks.append(task)
        self.add("task", self.is_go, 1, self.pid + (0 if self.is_go else task.id - 1),
                 task.id if self.is_go else 0, task.now, parent.id if parent else 0,
                 parent.innermost if parent else 0, 0, self.location(runs, 1) if runs else 0,
                 system, timer_set)
        if parent:
            parent.add("create", task.id)
        return task

    def write(self, directory: Path, timed: bool = True) -> None:
        end = max(task.now for task in self.tasks)
        run([BUILD / "tests" / "write_trace", directory, end, "timed" if timed else "untimed"],
            stdin="\n".join(self.lines) + "\n").checked()


class Task:
    """A goroutine or thread, with a clock of its own."""

    def __init__(self, script: Script, number: int, now: int) -> None:
        self.script, self.id, self.now = script, number, now
        self.stack: list[int] = []

    @property
    def innermost(self) -> int:
        return self.stack[-1] if self.stack else 0

    def add(self, verb: str, *words: Union[str, int]) -> None:
        self.script.add(verb, self.id, self.now, *words)

    def work(self, time: int) -> None:
        self.now += time

    def enter(self, name: str, origin: str = "entered") -> None:
        self.stack.append(self.script.function(name))
        self.add("enter", self.innermost, ORIGINS.index(origin))

    def leave(self, how: str = "return") -> None:
        self.stack.pop()
        self.add("exit", EXITS.index(how))

    @contextlib.contextmanager
    def inside(self, name: str, how: str = "return") -> Iterator[None]:
        self.enter(name)
        yield
        self.leave(how)

    def call(self, name: str, time: int, how: str = "return") -> None:
        with self.inside(name, how):
            self.work(time)

    def wait(self, reason: str, until: Union[int, "Task"], cause: Optional[str] = None,
             on: int = 0, runnable: int = 0, line: int = 0, unfinished: bool = False) -> None:
        """Blocks for a time, or until another task's present, when that task wakes this one."""
        waker = until if isinstance(until, Task) else None
        blocked = until.now - self.now if isinstance(until, Task) else until
        self.now += blocked + runnable
        self.add("wait", blocked, runnable, on, reason,
                 self.script.location("main.site", line) if line else 0,
                 CAUSES.index("task" if waker else cause), waker.id if waker else 0,
                 waker.innermost if waker else 0, unfinished)

    def finish(self) -> None:
        self.add("end", True)
