"""Chooses a compiler and flags that go together."""
import dataclasses
import random
import re

from harness.paths import IS_ARM
from harness.toolchains import GCC, GCCGO, GO_NEW, GO_OLD, GXX, Toolchain

CLANG = Toolchain("clang", "gcc", "clang")
CLANGXX = Toolchain("clang++", "g++", "clang++")

LEVELS = ("-O0", "-O1", "-O2", "-O2", "-O2", "-O3", "-Os", "-Oz", "-Og")
# Each of these is taken now and then. Bars part those that exclude each other.
EITHER = """-fstack-protector-strong|-fstack-protector-all -fstack-clash-protection -fno-plt
    -fno-omit-frame-pointer -mno-red-zone -falign-functions=1 -ffunction-sections -Wl,-z,now
    -funroll-loops -g0""".split()
C_ONLY = """-D_FORTIFY_SOURCE=2 -ftrivial-auto-var-init=pattern -fpatchable-function-entry=5
    -fno-jump-tables -fexceptions -rdynamic -march=x86-64-v2""".split()
GCC_ONLY = """-fzero-call-used-regs=all|-fzero-call-used-regs=used-gpr -mharden-sls=all
    -freorder-blocks-and-partition -fno-shrink-wrap""".split()
BLOCK_SECTIONS = "-fbasic-block-sections=all"
CLANG_ONLY = [f"{BLOCK_SECTIONS}|-mllvm -enable-machine-outliner"]
GCC_THUNKS = ("-mindirect-branch=thunk", "-mfunction-return=thunk",
              "-mindirect-branch=thunk -mfunction-return=thunk",
              "-mindirect-branch=thunk-inline -mfunction-return=thunk-inline")
CLANG_THUNKS = ("-mretpoline", "-mspeculative-load-hardening", "-mlvi-hardening", "-mlvi-cfi")
PLACEMENTS = ("-fPIE -pie", "-fPIE -pie", "-fPIC -pie", "-fno-pie -no-pie", "-fno-pie -no-pie",
              "-fno-pie -static", "-fPIE -static-pie")
MODELS = ("small", "small", "small", "medium", "large")
ARM_OPTIONS = """-mbranch-protection=standard|-mbranch-protection=pac-ret+leaf+b-key
    -mharden-sls=retbr -fomit-frame-pointer -mno-omit-leaf-frame-pointer""".split()
X86_ONLY = re.compile("-mno-red-zone|-march=|-mharden-sls=all|-fbasic-block|-freorder-blocks")
GC_CODE = ("", "", "-N -l", "-N", "-l", "" if IS_ARM else "-spectre=all", "-smallframes",
           "-d=checkptr")


@dataclasses.dataclass(frozen=True)
class Build:
    toolchain: Toolchain
    flags: list[str]
    strip: bool
    ordinary: bool  # nothing in it gives tracer cause to leave most functions alone

    def __str__(self) -> str:
        return " ".join([self.toolchain.command, *self.flags, *["(stripped)"] * self.strip])


def some(chance: random.Random, options: list[str], share: float = 0.15) -> list[str]:
    return [chance.choice(option.split("|")) for option in options if chance.random() < share]


def native_build(chance: random.Random, toolchain: Toolchain) -> Build:
    clang, go = toolchain in (CLANG, CLANGXX), toolchain is GCCGO
    placement = chance.choice(PLACEMENTS[:5] if go else PLACEMENTS)
    flags = [chance.choice(LEVELS), placement, "-w", *some(chance, EITHER),
             *some(chance, CLANG_ONLY if clang else GCC_ONLY), *some(chance, [] if go else C_ONLY)]
    # Thunks go with neither a shadow stack nor the large code model.
    thunks = not IS_ARM and chance.random() < 0.25
    if IS_ARM:
        model = "large" if "no-pie" in placement and chance.random() < 0.3 else "small"
        flags = [flag for flag in flags if not X86_ONLY.match(flag)]
        flags += [f"-mcmodel={model}", *some(chance, ARM_OPTIONS, share=0.3)]
    else:
        model = "small" if thunks or go else chance.choice(MODELS)
        flags += [f"-mcmodel={model}",
                  chance.choice(CLANG_THUNKS if clang else GCC_THUNKS) if thunks
                  else f"-fcf-protection={chance.choice(('none', 'full'))}"]
    if go:
        flags += some(chance, ["-static-libgo"])
    elif chance.random() < 0.2 and (model == "small" or not clang):  # or clang fails to link
        flags += ["-fuse-ld=lld", chance.choice(("-flto", "-flto=thin"))] if clang else ["-flto"]
    elif "static" not in placement:
        # A cross gcc does not find lld.
        flags += some(chance, ["-fuse-ld=gold" + "|-fuse-ld=lld" * (clang or not IS_ARM)])
    words = " ".join(flags).split()
    if toolchain is GXX:  # gcc's unwind tables for inline thunks crash even an untraced throw
        words = [word.removesuffix("-inline") for word in words]
    # clang cannot build these.
    if clang and model == "medium":
        words = ["-pie" if word == "-static-pie" else word for word in words]
    if model == "large":
        words = [word for word in words if word not in ("-mllvm", "-enable-machine-outliner")]
    if IS_ARM and clang and model == "large":  # or the program crashes even untraced
        words = [word for word in words if word != "-fuse-ld=gold"]
    if "-static" in words or "-static-pie" in words:
        words = [word for word in words if word != "-rdynamic"]
    # A static program needs its symbols: see doc/limits.md.
    strip = chance.random() < 0.5 and not any(word.startswith("-static") for word in words)
    if not strip and toolchain.suffix == ".c":
        words += some(chance, ["-fno-asynchronous-unwind-tables"])
    unusual = thunks or model == "large" or BLOCK_SECTIONS in words or (go and strip)
    return Build(toolchain, words, strip, ordinary=not unusual)


def gc_build(chance: random.Random, toolchain: Toolchain, rebuild_runtime: bool) -> Build:
    code = chance.choice(GC_CODE)
    everywhere = chance.random() < 0.5 and rebuild_runtime
    flags = [f"-gcflags={'all=' * everywhere}{code}"] if code else []
    flags += some(chance, ["-ldflags=-w", *["-buildmode=pie", "-trimpath"] * rebuild_runtime])
    return Build(toolchain, flags, strip=chance.random() < 0.5, ordinary=True)


def choose_build(chance: random.Random, toolchain: Toolchain, rebuild_runtime: bool) -> Build:
    """Flags that have Go's runtime compiled again are slow, and so need `rebuild_runtime`."""
    if toolchain in (GO_OLD, GO_NEW):
        return gc_build(chance, toolchain, rebuild_runtime)
    return native_build(chance, toolchain)


# The usual run has one program for each of these.
TOOLCHAINS = (GCC, CLANG, GO_NEW, GCC, GXX, GCCGO, GCC, CLANG, GO_OLD, GCC, CLANGXX, GO_NEW)
