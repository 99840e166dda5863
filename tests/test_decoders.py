"""Both instruction decoders must agree with objdump on sizes, and on what is relative to rip."""
import ctypes
import re
from pathlib import Path

import pytest

from harness.paths import BUILD
from harness.process import Caps, run

LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
LINE = re.compile(r"^ *([0-9a-f]+):\t([0-9a-f ]+?) *\t(.*)$", re.M)
NAMED = re.compile(r"^(?:\S+ )*?(?:j\w+|call|loop\w*|xbegin)\S* +(?:0x)?([0-9a-f]+)(?: <|$)"
                   r"|\(%rip\).*# (?:0x)?([0-9a-f]+)")
# Those that capstone 4 lacks or misreads, and those whose prefixes change their size.
RARE = """
rdsspq %rax; incsspq %rcx; rstorssp -8(%rcx); saveprevssp; wrssq %rax, (%rbx); endbr64
notrack jmp *%rax; .byte 0xf2; jmp *8(%rip); rdpkru; wrpkru; xtest
serialize; rdpid %rax; tpause %ecx
xsavec 64(%rsp); clwb 8(%rip); movdiri %rax, 8(%rip); cldemote (%rax); rdfsbase %rax; xbegin .
kmovd %k1, %eax; kmovq 8(%rip), %k2; kortestq %k1, %k2; kshiftlq $3, %k1, %k2; vzeroupper
vpternlogd $1, 8(%rip), %zmm1, %zmm2{%k1}; vpcmpub $4, 64(%rdi), %ymm17, %k1
vaddps {rn-sae}, %zmm1, %zmm2, %zmm3; vaddph 8(%rip), %zmm1, %zmm2; vpshufd $1, 8(%rip), %zmm2
vpgatherdd 4(%rax,%zmm1,4), %zmm2{%k1}; vpdpbusd 8(%rip){1to16}, %zmm1, %zmm2
gf2p8affineqb $1, 8(%rip), %xmm1; sha256rnds2 8(%rip), %xmm1; vaesenc 8(%rip), %ymm1, %ymm2
tileloadd (%rax,%rbx), %tmm1; tdpbssd %tmm1, %tmm2, %tmm3; rorx $3, 8(%rip), %rax
vprotd $3, 8(%rip), %xmm1; vblendvps %xmm1, 8(%rip), %xmm2, %xmm3; pfadd 8(%rip), %mm1
movw $1, 8(%rip); cmpw $300, 8(%rip); testb $1, 8(%rip); notb 8(%rip); movdqa 8(%rip), %xmm1
movabs 0x1122334455, %eax; movabs $0x1122334455, %r9; enter $8, $1; ret $8; jrcxz .; pushw $300
"""


def disagreements(file, folder):
    listing = run(["objdump", "-d", "--insn-width=15", file], folder,
                  caps=Caps(seconds=600, memory=None)).checked().stdout
    truth = {}
    for address, code, text in LINE.findall(listing):
        # objdump joins fwait to the next instruction.
        if code not in truth and not code.startswith("9b "):
            size, named = len(code.split()), NAMED.search(text)
            target = int(named[1] or named[2], 16) if named else 0
            distance = ctypes.c_int64(target - int(address, 16) - size).value
            truth[code] = (f"{size}:{distance}" if named else str(size), text)
    answers = run([BUILD / "tests/decode_instructions"], folder, stdin="\n".join(truth) + "\n")
    lines = answers.checked().stdout.splitlines()
    assert len(lines) == len(truth) > 40
    return [(code, text, wanted, line) for (code, (wanted, text)), line in zip(truth.items(), lines)
            if line.split() != [wanted, wanted]]


def test_rare_instructions(tmp_path):
    run(["as", "-o", "rare.o"], tmp_path, stdin=RARE).checked()
    assert disagreements("rare.o", tmp_path) == []


@pytest.mark.parametrize("name", ["ld-linux-x86-64.so.2", "libmvec.so.1", *(
    pytest.param(name, marks=pytest.mark.long)
    for name in ("libc.so.6", "libm.so.6", "libstdc++.so.6", "libzstd.so.1"))])
def test_real_libraries(name, tmp_path):
    assert disagreements(LIBRARIES / name, tmp_path) == []
