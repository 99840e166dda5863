"""--signal switches the recording exactly, and leaves the program's own handlers working."""
import os
from signal import SIGHUP, SIGPWR, SIGRTMAX, SIGRTMIN, SIGTERM, SIGUSR1, SIGUSR2

import pytest

from harness.fuzz import fuzz
from harness.paths import TRACER
from harness.process import run, start, wait_until
from harness.toolchains import GCC, GCCGO, GO_NEW, GO_OLD, PROGRAMS

ON, OFF = int(SIGUSR1), int(SIGUSR2)
SWITCHES = ("--signal", "SIGUSR1@trace_on", "--signal", "SIGUSR2@trace_off")
BUILDS = {
    "c": lambda: GCC.program("switched"),
    "static": lambda: GCC.program("switched", "-static"),
    "gccgo": lambda: GCCGO.program("switched"),
    "go-old": lambda: GO_OLD.program("switched"),
    "go-new": lambda: GO_NEW.program("switched"),
    "cgo": lambda: GO_NEW.build(PROGRAMS / "go" / "switched.go", "-ldflags=-linkmode=external",
                                cgo=True),
}
each_build = pytest.mark.parametrize("build", BUILDS)
each_c = pytest.mark.parametrize("build", ["c", "static"])
each_go = pytest.mark.parametrize("build", ["gccgo", "go-old", "go-new", "cgo"])


def record(tracer, options, build, *words):
    return tracer.run("record", "-A", "step$@arg1/i32", *options, BUILDS[build](), *words).checked()


def steps(tracer):
    """The places on the command line of the steps that were recorded."""
    trace = tracer.dump()
    trace.check_times()
    return [int(call.args) for call in trace.named("step") + trace.named("main.step")]


@each_build
def test_raise_switches_exactly(tracer, build):
    result = record(tracer, SWITCHES, build, "step", OFF, "step", ON, "step", OFF, "step")
    assert result.stdout.count("step") == 4
    assert steps(tracer) == [1, 5]
    trace = tracer.dump()
    (main,) = trace.named("main") + trace.named("main.main")
    assert main.exit == "return"
    assert "a signal switched tracing" in tracer.run("report").stderr
    assert tracer.output("info").count("(SIGUSR2)") == 2


@each_build
@pytest.mark.parametrize("number", [SIGTERM, SIGRTMIN])
def test_finish_ends_the_trace_but_not_the_program(tracer, build, number):
    result = record(tracer, ("--signal", f"{int(number)}@finish"), build,
                    "step", int(number), "step", int(number), "step")
    assert result.stdout.count("step") == 3
    assert steps(tracer) == [1]
    trace = tracer.dump()
    assert [call.exit for call in trace.named("main") + trace.named("main.main")] == ["open"]
    assert f"{number.name} ended the recording" in result.stderr


@pytest.mark.parametrize("off", [("--disable",), ("--trace", "off")])
def test_starting_off(tracer, off):
    record(tracer, (*off, *SWITCHES), "c", "step", ON, "step")
    assert steps(tracer) == [3]


def test_more_switches_than_the_log_holds(tracer):
    record(tracer, SWITCHES, "c", *[OFF, "step", ON, "step"] * 3000)
    assert steps(tracer) == list(range(4, 12001, 4))


@each_c
def test_own_handler_runs_too(tracer, build):
    words = ("handle", OFF, "vfork", OFF, "once", ON, OFF, "step", ON, "step", "ignore", OFF, OFF,
             "step", "handle", OFF, OFF, "step", "handle", ON)
    tracer.record_unchanged(BUILDS[build](), *words, options=("-A", "step@arg1/i32", *SWITCHES))
    assert steps(tracer) == [10, 14]


@each_c
@pytest.mark.parametrize("words", [("handle", OFF, OFF, "default", OFF, OFF),
                                   ("once", OFF, OFF, OFF)], ids=["restored", "once"])
def test_a_program_can_die_of_a_signal_that_it_has_handled(tracer, build, words):
    tracer.run("record", *SWITCHES, BUILDS[build](), *words).checked(128 + OFF)


@each_c
def test_ignoring_outlasts_an_exec(tracer, build):
    tracer.record_unchanged(BUILDS[build](), "ignore", OFF, "exec", "handle", OFF, options=SWITCHES)


@each_build
def test_ignoring_is_inherited(tracer, build):
    run(["nohup", TRACER, "record", "-A", "step$@arg1/i32", "--signal", "HUP@trace_off",
         BUILDS[build](), int(SIGHUP), "step"], tracer.folder).checked()
    assert steps(tracer) == [2]


@each_go
def test_go_listener_gets_it_too(tracer, build):
    hang_up = int(SIGHUP)
    result = record(tracer, ("--signal", "hup@trace_off;usr1@trace_on"), build, "notify", hang_up,
                    hang_up, "receive", "step", ON, "step", "stop")
    assert result.stdout == "got hangup\nstep 5\nstep 7\n"
    assert steps(tracer) == [7]


@each_go
def test_a_go_program_can_die_of_a_signal_that_it_has_handled(tracer, build):
    hang_up = int(SIGHUP)
    tracer.run("record", "--signal", "hup@trace_off", BUILDS[build](), "notify", hang_up, hang_up,
               "receive", "stop", hang_up, "step").checked(128 + SIGHUP)


def test_info_lists_a_repeated_signal_between_triggers(tracer):
    record(tracer, (*SWITCHES, "-T", "step@trace_on"), "c", OFF, "step", OFF, "step")
    assert tracer.output("info").count("(SIGUSR2)") == 2


@pytest.mark.parametrize("how, wanted", [("fork", [1, 6]), ("exec", [1, 3])])
def test_children_share_the_switch(tracer, how, wanted):
    record(tracer, SWITCHES, "c", "step", OFF, how, "step", ON, "step", OFF, "step")
    assert steps(tracer) == wanted


def test_other_signals_still_kill(tracer):
    tracer.run("record", *SWITCHES, BUILDS["c"](), int(SIGTERM)).checked(128 + SIGTERM)
    tracer.run("record", BUILDS["c"](), ON).checked(128 + ON)


@pytest.mark.parametrize("to_tracer", [False, True])
def test_sent_from_outside(tracer, to_tracer):
    with tracer.start("record", "-A", "step@arg1/i32", *SWITCHES, BUILDS["c"](),
                      "handle", OFF, "step", "wait", "step") as recorder:
        program = int([recorder.read_line() for _ in range(3)][-1])
        os.kill(recorder.pid if to_tracer else program, OFF)
        assert b"a signal switched tracing" in recorder.popen.stderr.readline()
        assert recorder.finish("\n").checked().stdout == f"step 5\nhandled {int(not to_tracer)}\n"
    assert steps(tracer) == [3]


def test_attached_process_is_switched_through_tracer(tracer):
    with start([GCC.program("switched", pg=False), "wait", "step", "wait"], tracer.folder) as alone:
        alone.read_line()
        with tracer.start("record", "-P", "step", "-A", "step@arg1/i32", "-p", alone.pid,
                          "--signal", "RTMIN@trace_off;PWR@finish") as recorder:
            assert b"send the signals of --signal to tracer" in recorder.popen.stderr.readline()
            alone.write_line()
            assert [alone.read_line(), alone.read_line()] == ["step 2", str(alone.pid)]
            os.kill(recorder.pid, SIGPWR)
            assert "SIGPWR ended the recording" in recorder.finish().checked().stderr
        assert alone.finish("\n").checked().stdout == "handled 0\n"
    assert steps(tracer) == [2]


def test_ring_keeps_the_signal_that_is_not_named(tracer):
    with tracer.start("record", "--ring", "1M", "--signal", "USR1@trace_off", BUILDS["c"](),
                      "step", "wait") as recorder:
        recorder.read_line(), recorder.read_line()
        os.kill(recorder.pid, SIGUSR1)
        assert b"a signal switched tracing" in recorder.popen.stderr.readline()
        assert not (tracer.folder / "tracer.data.1").exists()
        os.kill(recorder.pid, SIGUSR2)
        wait_until((tracer.folder / "tracer.data.1").exists, "the snapshot")
        recorder.finish("\n").checked()


@pytest.mark.parametrize("text, number", [
    ("sigusr1@trace_off", SIGUSR1), ("Usr2@trace-off", SIGUSR2), ("15@traceoff", SIGTERM),
    ("SIGRTMIN+2@trace_off", SIGRTMIN + 2), ("rtmax-1@trace_off;", SIGRTMAX - 1),
    ("HUP@finish; TERM@trace_off", SIGTERM)])
def test_spellings(tracer, text, number):
    record(tracer, ("--signal", text), "c", "step", int(number), "step")
    assert steps(tracer) == [1]


@pytest.mark.parametrize("text, cause", [
    ("", "no signal"), ("USR1", "names no action"), ("USR1@depth=1", "names no action"),
    ("USR3@finish", "not a signal"), ("0@finish", "not a signal"), ("32@finish", "not a signal"),
    ("65@finish", "not a signal"), ("RTMIN+31@finish", "not a signal"),
    ("KILL@finish", "cannot be caught"), ("SEGV@finish", "a failure"),
    ("CHLD@finish", "job control"), ("USR1@trace_on;10@trace_off", "two actions")])
def test_bad_values(tracer, text, cause):
    assert cause in tracer.run("record", "--signal", text, BUILDS["c"]()).refusal()


def test_needs_a_clock(tracer):
    assert "--clock none" in tracer.run("record", "--clock", "none", *SWITCHES,
                                        BUILDS["c"]()).refusal()


def test_fuzzed_values(tmp_path, size):
    seeds = [b"SIGUSR1@trace_on;12@trace-off", b"rtmin+3@finish; SIGRTMAX-1@traceon"]
    fuzz("signal_triggers", seeds, size(5000, 500000), tmp_path)
