"""Drives programs/*/service.*, and sees from outside whether its code is patched."""
import contextlib
import os
import re
import signal
from pathlib import Path
from typing import Iterator

from harness.process import Running, Word, start, wait_until
from harness.toolchains import GCC, Toolchain
from harness.tracer import Tracer

# tracer may borrow the end of the last page for its system calls, before it patches anything.
STUB_SIZE = 256


def own_code(toolchain: Toolchain) -> list[str]:
    return ["-P", "." if toolchain is GCC else "^main."]


class Code:
    """The machine code of a running program, as it was when this was made."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        own = re.escape(os.readlink(f"/proc/{pid}/exe"))
        found = re.search(rf"^(\w+)-(\w+) r-xp .* {own}$", self.maps(), re.M)
        assert found, self.maps()
        self.start, self.end = int(found[1], 16), int(found[2], 16)
        self.original = self.read()

    def maps(self) -> str:
        return Path(f"/proc/{self.pid}/maps").read_text()

    def read(self) -> bytes:
        with open(f"/proc/{self.pid}/mem", "rb") as memory:
            return os.pread(memory.fileno(), self.end - self.start, self.start)

    def is_patched(self) -> bool:
        return self.read() != self.original

    def wait_for_patches(self, tracer: Running) -> None:
        def has_patches() -> bool:
            return self.read()[:-STUB_SIZE] != self.original[:-STUB_SIZE]

        wait_until(lambda: has_patches() or tracer.popen.poll() is not None, "the patches")
        assert tracer.popen.poll() is None, tracer.finish()


def has_held_threads(pid: int) -> bool:
    """They are released one by one, so a service may answer while tracer still holds some."""
    for status in Path(f"/proc/{pid}/task").glob("*/status"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if "TracerPid:\t0\n" not in status.read_text():
                return True
    return False


@contextlib.contextmanager
def attached(tracer: Tracer, code: Code, *options: Word) -> Iterator[Running]:
    """Records while the block runs, then interrupts tracer, which must restore the code."""
    with tracer.start("record", "-p", code.pid, *options) as recorder:
        code.wait_for_patches(recorder)
        wait_until(lambda: not has_held_threads(code.pid), "the attach's pause to end")
        yield recorder
        os.kill(recorder.pid, signal.SIGINT)
        recorder.finish().checked()
    assert not code.is_patched()


def ask(service: Running, first: int, count: int) -> None:
    """Has requests handled, and checks the answer."""
    service.write_line(f"{first} {count}")
    assert int(service.read_line()) == sum(range(first, first + count))


@contextlib.contextmanager
def serving(*command: Word) -> Iterator[Running]:
    """A service that is answering, and that must still answer and end well afterwards."""
    with start(command) as service:
        ask(service, 0, 10)
        yield service
        ask(service, 0, 1000)
        service.finish().checked()
