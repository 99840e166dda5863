"""The parsers of traces, of uftrace.data and of filters, under ASan and UBSan."""
import random
import struct

from harness.fuzz import fuzz
from harness.paths import WORKLOADS
from harness.process import run
from harness.toolchains import GCC

FILTERS = [
    b"Fmain.(*T[int]).M;net/http.\nN^(a|b)+c{2,3}$\nD3\nt1.5ms\nnmain.(*T[int]).M",
    b"Tmain@depth=2,time=5us,size=16,color=red,backtrace,trace_off,libc\noff\nZ10",
    b"mglob\nHns::*[a-z]?\nLsrc/*.go@hide\nCoperator[]",
    b"r1ms~123.456\ng1,2\ni3\nL./a.go",
    b"Elinux:schedule;linux:task-*\nTgrow@read=proc/statm,read=page-fault,arg1/s,retval",
]


def test_filters(tmp_path, size):
    fuzz("filter", FILTERS, size(2000, 100000), tmp_path)


def test_seccomp_filters(tmp_path, size):
    fuzz("seccomp", [bytes.fromhex("2000000000000000 1500000127000000 060000000000ff7f")],
         size(5000, 1000000), tmp_path)


def test_traces(tmp_path, size):
    chance = random.Random(1)
    edits = [chance.randbytes(2 + 5 * chance.choice([0, 1, 2, 8])) for _ in range(60)]
    fuzz("trace", edits, size(150, 10000), tmp_path)


def test_uftrace_data(tmp_path, size):
    subject = tmp_path / "subject"
    run(["uftrace", "record", "-a", "--no-sched", "-d", subject, GCC.build(WORKLOADS / "fork.c")],
        tmp_path).checked()
    for library in [*subject.glob("lib*"), *subject.glob("ld-*"), *subject.glob("perf-*")]:
        library.unlink()
    tid = min(int(log.stem) for log in subject.glob("[0-9]*.dat"))
    (subject / "perf-cpu0.dat").write_bytes(b"".join(
        struct.pack("<IHHIIQ", 14, how, 24, tid, tid, 2**62 - how) for how in (0x2000, 0)))
    files = sorted(subject.iterdir())
    seeds = [bytes([number]) + file.read_bytes()[:3000] for number, file in enumerate(files)]
    fuzz("uftrace_data", seeds, size(200, 15000), tmp_path)
