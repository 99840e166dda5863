"""The compilers under test, and a cache of what they built."""
import dataclasses
import functools
import hashlib
import os
import re
import shutil
import unittest
from pathlib import Path
from typing import Sequence, Union

from harness.exchange import HAS_HOST, ask_host, shown_to_host
from harness.paths import PROGRAMS, ROOT, TOOL_CACHE, cache_folder
from harness.process import Caps, Environment, Result, Word, run

BUILD_CAPS = Caps(seconds=900, memory=None)
# A source file, a folder with a Go module, or the text of a program.
Source = Union[Path, str]


@dataclasses.dataclass(frozen=True)
class Toolchain:
    name: str
    kind: str  # gcc, g++, gccgo or gc
    command: str

    def __str__(self) -> str:
        return self.name

    @property
    def suffix(self) -> str:
        return {"gcc": ".c", "g++": ".cc"}.get(self.kind, ".go")

    @functools.cached_property
    def version(self) -> str:
        if HAS_HOST:
            return str(ask_host(self))
        if not shutil.which(self.command):
            # Debian 12 has no new Go: away from CI, its tests are listed as skipped.
            excused = self is GO_NEW and not os.environ.get("CI")
            raise (unittest.SkipTest if excused else AssertionError)(
                f"{self.name} is missing ({self.command}): run scripts/test")
        flag = "version" if self.kind == "gc" else "--version"
        return run([self.command, flag], env=self.environment()).checked().stdout

    @property
    def go_minor(self) -> int:
        """The 19 of Go 1.19, for the gc toolchain."""
        return int(re.findall(r"go1\.(\d+)", self.version)[0])

    def function(self, name: str) -> str:
        """How a trace spells a function of a test program."""
        return f"main.{name}" if self.suffix == ".go" else name

    def environment(self, cgo: bool = False) -> Environment:
        """For the go command: the same whatever the user has set, and never on the network."""
        return {"CGO_ENABLED": str(int(cgo)), "CC": "gcc", "CXX": "g++", "GOFLAGS": "",
                "GOPROXY": "off", "GOTOOLCHAIN": "local", "GOENV": "off", "GOWORK": "off",
                "GOROOT": None, "GO111MODULE": None}

    def go(self, *words: Word, cwd: Path) -> Result:
        """Runs the go command of a gc toolchain."""
        assert self.go_minor
        return run([self.command, *words], cwd, self.environment(), BUILD_CAPS)

    def build(self, source: Source, *flags: str, pg: bool = True, cgo: bool = False,
              more: Sequence[Path] = (), name: str = "") -> Path:
        """Builds once and returns the program, which tests must not change.

        gcc, g++ and gccgo get -g, and -pg unless `pg` is false. `more` lists further inputs:
        sources, or libraries to link. The program is named after its source unless `name` says.
        """
        if HAS_HOST:
            return Path(ask_host(self, shown_to_host(source), *flags, {
                "pg": pg, "cgo": cgo, "more": list(map(shown_to_host, more)), "name": name}))
        digest = hashlib.sha256(repr((self.version, flags, pg, cgo, name)).encode())
        for part in (source, *more):
            digest.update(contents(part))
        name = name or (source.stem if isinstance(source, Path) else "program")
        with cache_folder(f"{name}-{self.name}-{digest.hexdigest()[:16]}") as folder:
            program, done = folder / name, folder / ".built"
            if not done.exists():
                if isinstance(source, str):
                    text, source = source, folder / f"main{self.suffix}"
                    source.write_text(text)
                inputs = ["." if source.is_dir() else str(source), *map(str, more)]
                run(self.build_command(inputs, program, flags, pg),
                    source if source.is_dir() else folder, self.environment(cgo),
                    BUILD_CAPS).checked()
                done.touch()
        return program

    def program(self, name: str, *flags: str, pg: bool = True) -> Path:
        """Builds programs/c/NAME.c or programs/go/NAME.go, whichever this toolchain takes."""
        return self.build(PROGRAMS / self.suffix[1:] / f"{name}{self.suffix}", *flags, pg=pg)

    def build_command(self, inputs: list[str], program: Path, flags: Sequence[str],
                      pg: bool) -> list[str]:
        if self.kind == "gc":
            return [self.command, "build", *flags, "-o", str(program), *inputs]
        return [self.command, "-g", *(["-pg"] if pg else []), "-pthread", "-o", str(program),
                *inputs, *flags]


def contents(source: Source) -> bytes:
    if isinstance(source, str):
        return source.encode()
    files = sorted(source.rglob("*")) if source.is_dir() else [source]
    return b"\0".join(bytes(file) + file.read_bytes() for file in files if file.is_file())


def installed_go(label: str) -> str:
    """The go command that scripts/install-go put in the user's cache."""
    return str(TOOL_CACHE / f"go-{label}" / "bin" / "go")


def debian_versions(package: str) -> list[str]:
    """The versions of a compiler that scripts/test installs on this release of Debian."""
    release = 12 if "VERSION_CODENAME=bookworm\n" in Path("/etc/os-release").read_text() else 13
    packages = (ROOT / "scripts" / f"packages-debian-{release}.txt").read_text()
    return re.findall(rf"^{package}-([\d.]+)", packages, re.M)


GCC = Toolchain("gcc", "gcc", "gcc")
GXX = Toolchain("g++", "g++", "g++")
GCCGO_OLD, GCCGO = (Toolchain(f"gccgo-{version}", "gccgo", f"gccgo-{version}")
                    for version in debian_versions("gccgo"))
(GO_OLD,) = (Toolchain(f"go{version}", "gc", f"/usr/lib/go-{version}/bin/go")
             for version in debian_versions("golang"))
GO_NEW = Toolchain("go-new", "gc", os.environ.get("TRACER_TEST_GO") or installed_go("new"))
GC_TOOLCHAINS = (GO_OLD, GO_NEW)
GO_TOOLCHAINS = (GCCGO, GO_OLD, GO_NEW)
GO_TOO_OLD = Toolchain("go1.15", "gc", installed_go("1.15"))
GO_LATEST = Toolchain("go1.27", "gc", installed_go("1.27"))
# Go 1.16 stands for the versions that pass arguments on the stack.
OTHER_GC_TOOLCHAINS = (*(Toolchain(f"go1.{minor}", "gc", installed_go(f"1.{minor}"))
                         for minor in (16, 17, 18, 20, 21, 22, 23, 24, 25)), GO_LATEST)
