"""Other systems than this machine's: a newer glibc, and a newer kernel in a virtual machine."""
from pathlib import Path
from typing import Sequence

from harness.guest import Guest
from harness.paths import TOOL_CACHE
from harness.process import Result, Word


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


def run_on_new_kernel(command: Sequence[Word], folder: Path) -> Result:
    system = unpacked("kernel-new")
    (kernel,) = (system / "usr/lib/modules").iterdir()
    return Guest(["qemu-system-x86_64", "-cpu", "max"], "pci", "ttyS0", kernel,
                 system / "usr/bin/busybox").run(command, folder)
