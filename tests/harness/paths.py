"""Where the sources and the build are. TRACER_BUILD names another build folder."""
import contextlib
import fcntl
import os
import platform
from pathlib import Path
from typing import Iterator

IS_ARM = platform.machine() == "aarch64"
CPU_FEATURES = set(Path("/proc/cpuinfo").read_text().split())
ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "tests"
PROGRAMS = TESTS / "programs"
WORKLOADS = TESTS / "workloads"
BUILD = Path(os.environ.get("TRACER_BUILD", ROOT / "build")).resolve()
TRACER = BUILD / "tracer"
CACHE = Path(os.environ.get("TRACER_TEST_CACHE", BUILD / "test-cache"))
# Where the install scripts put what Debian lacks.
TOOL_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tracer"


@contextlib.contextmanager
def cache_folder(name: str) -> Iterator[Path]:
    """A folder that outlives the run, held by one test process at a time."""
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder
