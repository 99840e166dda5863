"""Builds for aarch64 on another machine, and runs tests there in an emulator."""
import dataclasses
from pathlib import Path
from typing import Any, Sequence

from harness import exchange
from harness.guest import Guest
from harness.paths import BUILD, TOOL_CACHE
from harness.process import Environment, Result, Word
from harness.toolchains import Toolchain

HOME = TOOL_CACHE / "arm64"
CROSS_BUILD = BUILD / "aarch64"
TRIPLE = "aarch64-linux-gnu"
# The first has only what every such machine has. The second checks landing pads and signatures.
# The third is that of many servers.
PROCESSORS = {"4k": "cortex-a72,cntfrq=25000000", "16k": "max,pauth-impdef=on,sve-max-vq=2",
              "64k": "neoverse-n1"}


class CrossToolchain(Toolchain):
    def environment(self, cgo: bool = False) -> Environment:
        return {**super().environment(cgo), "GOARCH": "arm64", "CC": f"{TRIPLE}-gcc",
                "CXX": f"{TRIPLE}-g++"}

    def build_command(self, inputs: list[str], program: Path, flags: Sequence[str],
                      pg: bool) -> list[str]:
        target = [f"--target={TRIPLE}"] * self.command.startswith("clang")
        return super().build_command(inputs, program, [*flags, *target], pg)


def cross(toolchain: Toolchain) -> Toolchain:
    is_gnu = toolchain.kind != "gc" and not toolchain.command.startswith("clang")
    return CrossToolchain(**{**dataclasses.asdict(toolchain), "name": f"arm64-{toolchain.name}",
                             "command": f"{TRIPLE}-" * is_gnu + toolchain.command})


def answer(toolchain: Toolchain, *request: Any) -> object:
    """See Toolchain.version and Toolchain.build."""
    if not request:
        return cross(toolchain).version
    return cross(toolchain).build(*request[:-1], **request[-1])


def run_on_arm64(command: Sequence[Word], folder: Path, pages: str = "4k") -> Result:
    kernel, root = HOME / f"kernel-{pages}", HOME / "root"
    assert kernel.is_dir() and (CROSS_BUILD / "tracer").exists(), "run scripts/test"
    guest = Guest(["qemu-system-aarch64", "-M", "virt", "-cpu", PROCESSORS[pages]], "device",
                  "ttyAMA0", kernel, root / "usr/bin/busybox", root, CROSS_BUILD)
    with exchange.answering(folder / "exchange", answer):
        return guest.run([f"{exchange.VARIABLE}={folder / 'exchange'}", *command], folder)
