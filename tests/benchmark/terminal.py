"""Runs a full-screen program on a pseudo-terminal, and times what it draws."""
import os
import select
import subprocess
import time
from pathlib import Path
from typing import Sequence

from harness.process import Word

PATIENCE_SECONDS = 20
QUIET_SECONDS = 0.03


class Terminal:
    def __init__(self, command: Sequence[Word], cwd: Path) -> None:
        self.screen, side = os.openpty()
        self.started = time.perf_counter()
        self.popen = subprocess.Popen(
            [str(word) for word in command], cwd=cwd, stdin=side, stdout=side, stderr=side,
            env={**os.environ, "TERM": "xterm", "LINES": "50", "COLUMNS": "120"})
        os.close(side)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.popen.kill()
        self.popen.wait()
        os.close(self.screen)

    def read(self, seconds: float) -> bytes:
        try:
            ready = select.select([self.screen], [], [], seconds)[0]
            return os.read(self.screen, 1 << 16) if ready else b""
        except OSError:
            raise AssertionError(f"{self.popen.args!r} ended early") from None

    def seconds_until(self, text: str) -> float:
        drawn = b""
        while text.encode() not in drawn:
            more = self.read(PATIENCE_SECONDS)
            assert more, f"'{text}' was never drawn"
            drawn += more
        return time.perf_counter() - self.started

    def seconds_to_answer(self, key: str) -> float:
        while self.read(QUIET_SECONDS):
            pass
        pressed = time.perf_counter()
        os.write(self.screen, key.encode())
        assert self.read(PATIENCE_SECONDS), f"the key {key!r} drew nothing"
        return time.perf_counter() - pressed
