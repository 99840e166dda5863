"""Runs commands with fewer privileges than root has, or as another user."""
import contextlib
import os
import shutil
import tempfile
import unittest
from pathlib import Path
from typing import Iterator

from harness.paths import BUILD
from harness.process import Word


def without(capability: str) -> list[Word]:
    """The words before a command that is to lack it. An ordinary user needs none."""
    return ["setpriv", f"--bounding-set=-{capability}"] if os.geteuid() == 0 else []


def need_root() -> None:
    """Away from CI, such a test is listed as skipped for an ordinary user."""
    if os.geteuid() != 0:
        raise (AssertionError if os.environ.get("CI") else unittest.SkipTest)("needs root")


def as_user(number: int, *options: str) -> list[Word]:
    need_root()
    return ["setpriv", f"--reuid={number}", f"--regid={number}", "--clear-groups", *options]


@contextlib.contextmanager
def public_copy(*programs: Path) -> Iterator[Path]:
    """A folder that every user can write to, with tracer and these programs in it."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        for file in (BUILD / "tracer", BUILD / "libmcount.so", BUILD / "signal-witness", *programs):
            shutil.copy(file, name)
        yield Path(name)
