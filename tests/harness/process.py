"""Runs commands in a process group of their own, under caps on time, memory and file size."""
import contextlib
import dataclasses
import os
import select
import shlex
import signal
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterator, Mapping, Optional, Sequence, TypeVar, Union

from harness.paths import CACHE

Word = Union[str, int, Path]
Environment = Mapping[str, Optional[str]]
GIB = 1 << 30
T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Caps:
    seconds: float = 120
    memory: Optional[int] = 4 * GIB  # private writable memory; None for sanitised programs
    file_size: int = 4 * GIB


@dataclasses.dataclass(frozen=True)
class Result:
    """A fatal signal n gives the status 128 + n. Bytes that are not UTF-8 become surrogates."""
    command: str
    status: int
    stdout: str
    stderr: str

    def checked(self, status: int = 0) -> "Result":
        if self.status != status:
            raise AssertionError(f"{self.command} gave status {self.status}, not {status}\n"
                                 f"{self.stdout[-2000:]}\n{self.stderr[-4000:]}")
        return self

    def refusal(self) -> str:
        """The one line with which bad input was turned down."""
        if not 0 < self.status < 128 or len(self.stderr.splitlines()) != 1:
            raise AssertionError(f"not a one-line refusal: {self}")
        return self.stderr


class Running:
    """A started command. Its pipes are on `popen`, for tests that talk to it."""

    def __init__(self, popen: "subprocess.Popen[bytes]", command: str, caps: Caps) -> None:
        self.popen, self.command, self.caps = popen, command, caps
        self.pid = popen.pid

    def read_line(self) -> str:
        """One line of its standard output; blocks no longer than the time cap."""
        assert self.popen.stdout
        descriptor, line = self.popen.stdout.fileno(), b""
        while not line.endswith(b"\n"):
            ready = select.select([descriptor], [], [], self.caps.seconds)[0]
            byte = os.read(descriptor, 1) if ready else b""
            if not byte:
                self.kill()
                raise AssertionError(f"no line came after {line!r}: {self.finish()}")
            line += byte
        return decode(line[:-1])

    def write_line(self, text: str = "") -> None:
        assert self.popen.stdin
        os.write(self.popen.stdin.fileno(), f"{text}\n".encode())

    def finish(self, stdin: str = "") -> Result:
        try:
            out, err = self.popen.communicate(stdin.encode(errors="surrogateescape"),
                                              timeout=self.caps.seconds)
        except subprocess.TimeoutExpired as late:
            raise AssertionError(f"{self.command} ran for over {self.caps.seconds} s\n"
                                 f"{decode(late.stderr or b'')[-4000:]}") from None
        code = self.popen.returncode
        return Result(self.command, code if code >= 0 else 128 - code, decode(out), decode(err))

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)


def decode(output: bytes) -> str:
    return output.decode(errors="surrogateescape")


@contextlib.contextmanager
def start(command: Sequence[Word], cwd: Optional[Path] = None, env: Optional[Environment] = None,
          caps: Caps = Caps()) -> Iterator[Running]:
    """Starts a command, and ends its whole group on the way out. None in `env` unsets a name."""
    words = [str(word) for word in command]
    limits = ["--core=0", f"--fsize={caps.file_size}"]
    limits += [f"--data={caps.memory}"] if caps.memory else []
    wanted = dict([*os.environ.items(), *(env or {}).items()])
    variables = {name: value for name, value in wanted.items() if value is not None}
    # An untraced -pg program gives up its SIGPROF handler at exit, and may then die of a last tick.
    calm = ["/usr/bin/env", "--ignore-signal=PROF"] if CACHE in Path(words[0]).parents else []
    with subprocess.Popen([*calm, "/usr/bin/prlimit", *limits, "--", *words], cwd=cwd,
                          env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, start_new_session=True) as popen:
        running = Running(popen, shlex.join(words), caps)
        try:
            yield running
        finally:
            running.kill()


def run(command: Sequence[Word], cwd: Optional[Path] = None, env: Optional[Environment] = None,
        caps: Caps = Caps(), stdin: str = "") -> Result:
    with start(command, cwd, env, caps) as running:
        return running.finish(stdin)


def in_namespaces(kinds: Sequence[str], script: str, *arguments: Word) -> list[Word]:
    """A command that runs a shell script as the root of new namespaces (unshare's options)."""
    return ["unshare", "--map-root-user", *kinds, "sh", "-ec", script, "sh", *arguments]


def wait_until(condition: Callable[[], Optional[T]], what: str, seconds: float = 120) -> T:
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s for {what}")
        time.sleep(0.005)
    return value


def process_state(pid: int) -> str:
    """The kernel's letter for a process: R, S, T, Z and so on, or X once it is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "X"


@contextlib.contextmanager
def stopped(pid: int) -> Iterator[None]:
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@contextlib.contextmanager
def busy_loops(count: int) -> Iterator[int]:
    """Keeps one core busy with so many processes, and gives its number."""
    core = max(os.sched_getaffinity(0))
    with contextlib.ExitStack() as loops:
        for _ in range(count):
            loops.enter_context(start(["taskset", "-c", core, "sh", "-c", "while :; do :; done"]))
        yield core


def only_child(pid: int) -> int:
    (child,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return int(child)
