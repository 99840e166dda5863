"""Runs tests as the root of an emulated machine with no network.

The guest sees this machine's files, but what it writes stays in its memory.
"""
import dataclasses
import lzma
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Mapping, Sequence

from harness.paths import BUILD, CACHE, ROOT, TESTS, TOOL_CACHE
from harness.process import Caps, Result, Word, run
from harness.toolchains import GO_NEW

# In the order in which they need each other. A kernel has some of them built in.
MODULES = ("virtio_mmio", "netfs", "fscache", "9pnet", "9pnet_virtio", "9p", "overlay")
GUEST_CAPS = Caps(seconds=3600, memory=None)


@dataclasses.dataclass(frozen=True)
class Guest:
    emulator: Sequence[str]
    bus: str  # of its devices
    console: str
    kernel: Path  # a folder with its image and its modules
    busybox: Path
    root: Path = Path("/")
    build: Path = BUILD

    def write_initramfs(self, settings: Mapping[str, object], folder: Path) -> Path:
        tree = folder / "initramfs"
        tree.mkdir()
        shutil.copy(self.busybox, tree)
        shutil.copy(TESTS / "tools" / "guest_init.sh", tree / "init")
        (tree / "settings").write_text("".join(f"{name}={shlex.quote(str(value))}\n"
                                               for name, value in settings.items()))
        (tree / "shared").write_text(f"{ROOT}\n{BUILD}\n{TOOL_CACHE}\n")
        for number, name in enumerate(MODULES):
            for module in self.kernel.rglob(f"{name}.ko*"):
                code = module.read_bytes()
                (tree / f"{number}-{name}.ko").write_bytes(
                    lzma.decompress(code) if module.suffix == ".xz" else code)
        run(["sh", "-c", "ls | cpio -o -H newc >../initramfs.cpio"], tree).checked()
        return folder / "initramfs.cpio"

    def share(self, tag: str, path: Path, options: str = "") -> list[str]:
        device = f"local,id={tag},path={path},security_model=none,multidevs=remap{options}"
        return ["-fsdev", device,
                "-device", f"virtio-9p-{self.bus},fsdev={tag},mount_tag={tag}"]

    def run(self, command: Sequence[Word], folder: Path) -> Result:
        """From the project's root. Both machines can write to the folder `exchange` in `folder`."""
        exchange = folder / "exchange"
        exchange.mkdir(exist_ok=True)
        line = shlex.join([sys.executable, str(TESTS / "tools" / "keep_perf_on.py"),
                           "/usr/bin/env", f"--chdir={ROOT}", "PATH=/usr/sbin:/usr/bin:/applets",
                           f"HOME={Path.home()}", f"TRACER_BUILD={self.build}",
                           f"TRACER_TEST_CACHE={CACHE}", f"XDG_CACHE_HOME={TOOL_CACHE.parent}",
                           f"TRACER_TEST_GO={GO_NEW.command}", *map(str, command)])
        settings = {"root": self.root, "exchange": exchange, "command": line}
        (image,) = self.kernel.glob("vmlinuz*")
        console = run([
            *self.emulator, "-nodefaults", "-no-reboot", "-nic", "none", "-display", "none",
            "-serial", "stdio", "-accel", "tcg", "-smp", 2, "-m", "3G",
            *self.share("host", Path("/"), ",readonly=on"), *self.share("exchange", exchange),
            "-kernel", image, "-initrd", self.write_initramfs(settings, folder),
            # Where gccgo's stacks are fixed, a huge page for each would exhaust the memory.
            "-append", f"console={self.console} loglevel=1 oops=panic panic_on_warn=1 panic=-1 "
                       "transparent_hugepage=madvise",
        ], caps=GUEST_CAPS).checked().stdout.replace("\r", "")
        ended = re.search(r"guest: began\n(.*)guest: status (\d+)\n", console, re.S)
        assert ended, console
        return Result(line, int(ended[2]), ended[1], "")


def pytest_command(tests: Sequence[str]) -> list[Word]:
    """Runs tests named as FILE::TEST[CASE], from the project's root. A wrong name fails it."""
    return [sys.executable, "-m", "pytest", "--quiet", "--color=no", "-p", "no:cacheprovider",
            *(f"tests/{test}" for test in tests)]


def check_all_passed(result: Result) -> None:
    """A skipped test has shown nothing about the system that it was to run on."""
    summary = r"^\d+ passed(, \d+ (deselected|warnings?))* in "
    assert re.search(summary, result.stdout, re.M), result.stdout
    result.checked()
