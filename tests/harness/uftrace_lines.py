"""Runs one command line through uftrace and through tracer, and makes their texts comparable."""
import re
import shlex
from pathlib import Path
from typing import Callable

from harness.paths import PROGRAMS, TRACER
from harness.process import run
from harness.toolchains import GCC, GXX

SOURCES = PROGRAMS / "uftrace"
DURATION = r" *\b\d+\.\d{3} (?:us|ms| s)\b"
TIMESTAMP = r" *\b\d+\.\d{9}\b"


def library() -> Path:
    return GCC.build(SOURCES / "measure.c", "-shared", "-fPIC", name="libmeasure.so")


# The words that stand for programs in a command line.
BUILDS: dict[str, Callable[[], Path]] = {
    "CALLS": lambda: GCC.build(SOURCES / "calls.c", more=[SOURCES / "measure.c"]),
    "LINKED": lambda: GCC.build(SOURCES / "calls.c", more=[library()]),
    "PLAIN": lambda: GCC.build(SOURCES / "calls.c", more=[SOURCES / "measure.c"], pg=False),
    "PADDED": lambda: GCC.build(SOURCES / "calls.c", "-fpatchable-function-entry=5",
                                more=[SOURCES / "measure.c"], pg=False),
    "VALUES": lambda: GCC.build(SOURCES / "values.c"),
    "BARE": lambda: GCC.build(SOURCES / "values.c", "-g0"),
    "TASKS": lambda: GCC.build(SOURCES / "tasks.c"),
    "SHAPES": lambda: GXX.build(SOURCES / "shapes.cc"),
}


def renumbered(text: str, pattern: str, label: str) -> str:
    """Replaces each match by the rank of its first group, in the order of first appearance."""
    ranks: dict[str, int] = {}
    return re.sub(pattern, lambda found: f"{label}{ranks.setdefault(found[1], len(ranks) + 1)}",
                  text)


def less_times_and_ids(text: str) -> str:
    text = re.sub(TIMESTAMP, " STAMP", re.sub(DURATION, " TIME", text))
    text = renumbered(text, r"(?m)(?:\[ *|^task: |(?:(?<=STAMP)|(?<=TIME)) +)(\d{3,})\b\]?", "TID")
    text = re.sub(r"(?<=[=>] )\d+(?=/)|(?<=time )\(.*\)", "", text)  # as --flat has them
    text = re.sub(r"\b(?:0x)?[0-9a-f]{12}\b", "ADDRESS", text)
    # The column of thread ids is one wider in later versions of uftrace.
    text = re.sub(r"(?m) +TID +|^ +(?=\| *$)|(?<= )={6,7}(?= )", " ID ", text)
    return re.sub(r"(?m) +$", "", text)


def output_of(tool: str, line: str, folder: Path) -> str:
    """Runs the line's commands, which `&&` joins, and gives what they printed."""
    folder.mkdir(exist_ok=True)
    executable = str(TRACER) if tool == "tracer" else tool
    text = ""
    for command in line.split(" && "):
        if "FIRST_TASK" in command:
            info = run([executable, "info"], folder).checked().stdout
            command = command.replace("FIRST_TASK", re.findall(r"task list +: (\d+)", info)[0])
        words = [str(BUILDS[word]()) if word in BUILDS else word for word in shlex.split(command)]
        # When a thread is switched out is up to the machine.
        text += run([executable, "--no-sched", *words], folder).checked().stdout
    return less_times_and_ids(text)
