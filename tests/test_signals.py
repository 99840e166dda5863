"""A signal reaches the program once, whether it was sent to tracer or to all around it."""
import contextlib
import os
import shutil
import signal
from pathlib import Path

import pytest

from harness.paths import BUILD, TRACER
from harness.process import process_state, run, start, stopped, wait_until
from harness.toolchains import GCC

# Signals are passed on in order, and the program takes the lowest first: this one ends the count.
LAST = signal.SIGRTMAX
each_kind = pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGRTMIN])


def children(recorder):
    """The program, and the witness."""
    listing = Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text()
    return [int(pid) for pid in listing.split()]


def has_pending(pid):
    return "ShdPnd:\t0000000000000000" not in Path(f"/proc/{pid}/status").read_text()


@contextlib.contextmanager
def counting(tracer, number, *words, command=TRACER):
    program = GCC.program("signal_counter")
    with start([command, "record", program, int(number), int(LAST), *words],
               tracer.folder) as recorder:
        assert recorder.read_line() == "ready"
        yield recorder


def check_arrivals(recorder, count):
    """That many more come, and no others."""
    assert [recorder.read_line() for _ in range(count)] == ["got"] * count
    wait_until(lambda: not has_pending(recorder.pid), "tracer to take its signals")
    os.kill(recorder.pid, LAST)
    assert recorder.finish().checked().stdout == ""


@each_kind
def test_sent_to_the_group(tracer, number):
    with counting(tracer, number) as recorder:
        # The program has taken its own copy before a second could merge with it.
        with stopped(recorder.pid):
            os.killpg(recorder.pid, number)
            assert recorder.read_line() == "got"
        check_arrivals(recorder, 0)


@each_kind
def test_sent_to_each_process_of_a_service(tracer, number):
    with counting(tracer, number) as recorder:
        with stopped(recorder.pid):
            for pid in (*children(recorder), recorder.pid):
                os.kill(pid, number)
            assert recorder.read_line() == "got"
        check_arrivals(recorder, 0)


def test_real_time_signals_are_counted(tracer):
    with counting(tracer, signal.SIGRTMIN) as recorder:
        for send in (os.kill, os.killpg, os.killpg, os.kill) * 5:
            send(recorder.pid, signal.SIGRTMIN)
        check_arrivals(recorder, 20)


def test_two_senders_signal_the_group(tracer):
    with counting(tracer, signal.SIGRTMIN) as recorder:
        with stopped(recorder.pid):
            os.killpg(recorder.pid, signal.SIGRTMIN)
            run(["bash", "-c", f"kill -RTMIN -- -{recorder.pid}"]).checked()
        check_arrivals(recorder, 2)


def test_sent_to_a_group_that_the_program_has_left(tracer):
    with counting(tracer, signal.SIGTERM, "leave") as recorder:
        os.killpg(recorder.pid, signal.SIGTERM)
        check_arrivals(recorder, 1)


def test_the_witness_is_not_taken_for_tracer_and_ends_with_it(tracer):
    with counting(tracer, signal.SIGTERM) as recorder:
        _, witness = children(recorder)
        about = Path(f"/proc/{witness}")
        wait_until(lambda: len(list((about / "fd").iterdir())) == 2, "it to close tracer's files")
        assert (about / "exe").resolve() != TRACER
        assert "tracer" not in (about / "comm").read_text() + (about / "cmdline").read_text()
        os.kill(recorder.pid, signal.SIGKILL)
        wait_until(lambda: process_state(witness) in "ZX", "the witness to end")


def test_passed_on_after_the_witness_was_killed(tracer):
    with counting(tracer, signal.SIGTERM) as recorder:
        _, witness = children(recorder)
        os.kill(witness, signal.SIGKILL)
        wait_until(lambda: process_state(witness) == "Z", "the witness to end")
        os.kill(recorder.pid, signal.SIGTERM)
        check_arrivals(recorder, 1)


def test_passed_on_without_a_witness(tracer):
    shutil.copy(BUILD / "libmcount.so", tracer.folder)
    with counting(tracer, signal.SIGTERM, command=shutil.copy(TRACER, tracer.folder)) as recorder:
        os.kill(recorder.pid, signal.SIGTERM)
        check_arrivals(recorder, 1)
