"""Builds tests/fuzz/NAME_fuzz.c with libFuzzer, ASan and UBSan, and runs it from a fixed seed."""
import os
from pathlib import Path
from typing import Iterable

from harness.paths import ROOT, cache_folder
from harness.process import Caps, run
from harness.toolchains import BUILD_CAPS


def build_fuzzer(name: str) -> Path:
    with cache_folder("fuzz") as build:
        if not (build / "build.ninja").exists():
            run(["cmake", "-G", "Ninja", "-S", ROOT, "-B", build, "-DTRACER_FUZZ=ON",
                 "-DCMAKE_C_COMPILER=clang", "-DCMAKE_BUILD_TYPE=Fuzz",
                 "-DCMAKE_C_FLAGS_FUZZ=-gline-tables-only"], caps=BUILD_CAPS).checked()
        run(["cmake", "--build", build, "--target", f"{name}_fuzz"], caps=BUILD_CAPS).checked()
    return build / "tests" / f"{name}_fuzz"


def fuzz(name: str, seeds: Iterable[bytes], runs: int, folder: Path) -> None:
    """Mutates the seeds `runs` times. An input that fails is left in `folder`."""
    corpus = folder / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    # Without address randomisation: clang 14's ASan cannot start under some kernels' layouts.
    run(["setarch", "-R", build_fuzzer(name), f"-seed={os.environ.get('TEST_SEED', 1)}",
         f"-runs={runs}", "-timeout=25", "-rss_limit_mb=2048", "-verbosity=0", corpus],
        folder, caps=Caps(seconds=3600, memory=None)).checked()
