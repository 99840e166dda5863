"""Other systems than this machine's: a newer glibc, and a newer kernel in a virtual machine."""
import lzma
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Sequence

from harness.paths import BUILD, ROOT, TESTS, TOOL_CACHE
from harness.process import Caps, Result, Word, run
from harness.toolchains import GO_NEW

# In the order in which they need each other.
GUEST_MODULES = ("netfs", "9pnet", "9pnet_virtio", "9p", "overlay")
GUEST_CAPS = Caps(seconds=3600, memory=None)


def unpacked(name: str) -> Path:
    folder = TOOL_CACHE / name
    assert folder.is_dir(), f"{folder} is missing: run scripts/install-systems"
    return folder


def new_glibc_flags(static: bool = False) -> list[str]:
    """For gcc and g++, to compile against the new glibc and to run on it."""
    root = unpacked("glibc-new")
    libraries = root / "usr/lib/x86_64-linux-gnu"
    loading = (f"-Wl,--dynamic-linker={libraries}/ld-linux-x86-64.so.2,"
               f"--disable-new-dtags,-rpath,{libraries}")
    return [f"--sysroot={root}", f"-B{libraries}", "-idirafter", "/usr/include/x86_64-linux-gnu",
            "-idirafter", "/usr/include", "-static" if static else loading]


def pytest_command(tests: Sequence[str]) -> list[Word]:
    """Runs tests named as FILE::TEST[CASE], from the project's root. A wrong name fails it."""
    return [sys.executable, "-m", "pytest", "--quiet", "--color=no", "-p", "no:cacheprovider",
            *(f"tests/{test}" for test in tests)]


def check_all_passed(result: Result) -> None:
    """A skipped test has shown nothing about the system that it was to run on."""
    summary = r"^\d+ passed(, \d+ (deselected|warnings?))* in "
    assert re.search(summary, result.stdout, re.M), result.stdout
    result.checked()


def write_initramfs(kernel: Path, script: str, folder: Path) -> Path:
    tree, busybox = folder / "initramfs", unpacked("kernel-new") / "usr/bin/busybox"
    tree.mkdir()
    shutil.copy(busybox, tree)
    shutil.copy(TESTS / "tools" / "guest_init.sh", tree / "init")
    (tree / "command").write_text(script)
    for number, name in enumerate(GUEST_MODULES):
        (module,) = kernel.rglob(f"{name}.ko.xz")
        (tree / f"{number}-{name}.ko").write_bytes(lzma.decompress(module.read_bytes()))
    run(["sh", "-c", 'ls | "$0" cpio -o -H newc >../initramfs.cpio', busybox], tree).checked()
    return folder / "initramfs.cpio"


def run_on_new_kernel(command: Sequence[Word], folder: Path) -> Result:
    """Runs a command from the project's root, as the root of an emulated machine with no network.

    The guest sees this machine's files, but what it writes stays in its memory.
    """
    (kernel,) = (unpacked("kernel-new") / "usr/lib/modules").iterdir()
    line = shlex.join(["/usr/bin/env", f"--chdir={ROOT}", "PATH=/usr/sbin:/usr/bin",
                       f"HOME={Path.home()}", f"TRACER_BUILD={BUILD}",
                       f"XDG_CACHE_HOME={TOOL_CACHE.parent}", f"TRACER_TEST_GO={GO_NEW.command}",
                       *map(str, command)])
    console = run([
        "qemu-system-x86_64", "-nodefaults", "-no-reboot", "-nic", "none", "-display", "none",
        "-serial", "stdio", "-accel", "tcg", "-cpu", "max", "-smp", 2, "-m", "3G",
        "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap",
        "-kernel", kernel / "vmlinuz", "-initrd", write_initramfs(kernel, line, folder),
        "-append", "console=ttyS0 loglevel=1 panic=-1",
    ], caps=GUEST_CAPS).checked().stdout.replace("\r", "")
    ended = re.search(r"guest: began\n(.*)guest: status (\d+)\n", console, re.S)
    assert ended, console
    return Result(line, int(ended[2]), ended[1], "")
