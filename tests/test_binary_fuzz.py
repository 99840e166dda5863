"""Fuzzes the parsers of utils/program: ELF tables, unwind data, pclntab, types and names."""
import random

import pytest

from harness.binaries import output
from harness.fuzz import fuzz
from harness.paths import PROGRAMS
from harness.toolchains import GCCGO, GO_NEW, GO_OLD, GXX, OTHER_GC_TOOLCHAINS

NAMES = PROGRAMS / "binary" / "names.go"
SMALLEST = "package main\n\nfunc main() {}\n"
SYMBOLS = [b"main.main_0Point_0Move..r", b"g._61024_7uint8..eq", b"a_1b_0c.h_u00e9_U0001f600_x3c",
           b"main.main..init0..func1.isra.0.cold", b"_ZNSt6vectorIiSaIiEEixB5cxx11Em.part.1",
           b"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc"]


@pytest.mark.parametrize("toolchain, source, flags, runs", [
    pytest.param(GXX, PROGRAMS / "binary" / "native.cc", ["-O2"], 2000, id="c++"),
    pytest.param(GCCGO, NAMES, [], 1000, id="gccgo"),
    pytest.param(GO_NEW, SMALLEST, [], 100, id="go-new"),
    pytest.param(GCCGO, NAMES, ["-static-libgo"], 50, id="libgo", marks=pytest.mark.long),
    pytest.param(GO_OLD, SMALLEST, ["-buildmode=pie"], 100, id="go-pie", marks=pytest.mark.long),
    pytest.param(OTHER_GC_TOOLCHAINS[0], SMALLEST, [], 100, id="go-old", marks=pytest.mark.long),
])
def test_damaged_binaries(toolchain, source, flags, runs, tmp_path, size):
    # DWARF is libdw's to parse.
    output("strip", "--strip-debug", "-o", tmp_path / "subject", toolchain.build(source, *flags))
    chance = random.Random(1)
    edits = [bytes([128 + n]) + chance.randbytes(chance.choice([12, 40, 200])) for n in range(32)]
    fuzz("binary", SYMBOLS + edits, runs * size(1, 30), tmp_path)
