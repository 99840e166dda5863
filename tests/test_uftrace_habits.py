"""What people type out of habit: -a when reading, and uftrace's harmless options and operands."""
import re
import shlex

import pytest

from harness.paths import PROGRAMS
from harness.scripted import SECOND, US, Script
from harness.toolchains import GCC, GCCGO, GO_NEW

SOURCES = PROGRAMS / "uftrace"
READERS = ["replay", "report", "graph", "graph measure", "info", "dump", "dump --json", "html",
           "dump --chrome", "goroutines", "latency measure", "slow measure", "report --task"]
WITHOUT_PLACE = ["report --csv", "dump --flame-graph", "dump --graphviz"]


@pytest.fixture
def program():
    return GCC.build(SOURCES / "calls.c", more=[SOURCES / "measure.c"])


def lines(tracer, line, *more):
    words = [*shlex.split(line), "-f", "none", "--no-event", *more]
    return [line.strip() for line in tracer.output(*words).splitlines()]


def test_every_reader_shows_values(tracer, program):
    tracer.record("-A", "measure@arg1/x", "-R", "measure@retval/o", program)
    for reader in READERS:
        result = tracer.run(*reader.split(), "-a").checked()
        assert not result.stderr, reader
        assert reader == "html" or re.search(r"0x3\b.*\b06\b", result.stdout, re.S), reader
    for reader in WITHOUT_PLACE:
        result = tracer.run(*reader.split(), "-a").checked()
        assert result.stdout == tracer.output(*reader.split())
        assert result.stderr.count("\n") == 1 and "no place for values" in result.stderr
    assert "0x3" not in tracer.output("report") + tracer.output("report", "-a", "--no-args")


def test_every_reader_says_in_one_line_that_there_are_no_values(tracer, program):
    tracer.record(program)
    for reader in [*READERS, *WITHOUT_PLACE]:
        result = tracer.run(*reader.split(), "-a").checked()
        assert result.stdout == tracer.output(*reader.split()), reader
        assert result.stderr.count("\n") == 1 and "tracer record -a" in result.stderr, reader
    for asking in ("-Ameasure@arg1", "-Rmeasure@retval", "-Tmeasure@arg1", "--auto-args"):
        assert "has no values" in tracer.run("replay", asking).checked().stderr


@pytest.mark.parametrize("toolchain", [GCCGO, GO_NEW], ids=str)
def test_totals_show_the_values_of_the_longest_call(tracer, toolchain):
    # A short call may be held up, so the trace itself says which was the longest.
    trace = tracer.record("-a", toolchain.build(
        'package main\nimport "time"\nfunc nap(ms int) int {\n'
        'defer time.Sleep(time.Duration(ms) * 1e6)\n'
        'return -ms\n}\nfunc main() { nap(1); nap(30); nap(2) }'))
    longest = max(trace.named("main.nap"), key=lambda call: call.end - call.start)
    assert f"  main.nap({longest.args}) = -{longest.args}\n" in tracer.output("report", "-a")
    assert "  main.nap(2) = -2\n" in tracer.output("report", "-a", "--where", "ms == 2")


@pytest.mark.parametrize("options", [
    "--srcline --demangle=full", "--max-stack 2 -b 1M --num-thread=2", "-e --no-pltbind",
    "--libmcount-single --rt-prio 1 --debug-domain mcount:2 --buffer=128k"])
def test_options_that_tracer_does_not_need(tracer, program, options):
    plain = tracer.record(program).shape()
    assert not tracer.run("record", *options.split(), program).checked().stderr
    assert tracer.dump(*options.replace("=full", "=simple").split()).shape() == plain


@pytest.mark.parametrize("command, options", [
    ("replay", "--avg-self -s call --force -P . --chrome --task --clock mono"),
    ("report", "--no-merge --column-view --libname --flat"),
    ("graph", "--no-comment --sort total"),
    ("info", "-F main -D 1 --no-libcall -t 1ms"),
    ("dump", "-f none --avg-total"),
])
def test_another_commands_option_is_ignored_aloud(tracer, program, command, options):
    tracer.record(program)
    result = tracer.run(command, *options.split()).checked()
    assert result.stdout == tracer.output(command)
    named = ", ".join(word for word in options.split() if word.startswith("-"))
    assert result.stderr == f"tracer: {command} ignores {named}, as uftrace does\n"


@pytest.mark.parametrize("line, words", [
    ("record --max-stak 9 PROGRAM", "did you mean --max-stack?"),
    ("record -b much PROGRAM", "'much' is not a size"),
    ("record --where arg1==1 PROGRAM", "when reading"),
    ("record --watch cpu PROGRAM", "tracer lacks"),
    ("replay --format html", "tracer html"),
    ("replay --record PROGRAM", "not of replay"),
    ("replay -p 1", "not of replay"),
    ("--report --diff other PROGRAM", "not of live"),
    ("slow main --no-merge", "not of slow"),
    ("replay ./", "does not expect"),
    ("replay main.main", "does not expect"),
])
def test_what_would_mislead_is_still_refused(tracer, program, line, words):
    assert words in tracer.run(*line.replace("PROGRAM", str(program)).split()).refusal()


@pytest.mark.parametrize("reader", ["replay", "report", "dump", "info", "graph main"])
def test_a_program_after_a_reader(tracer, program, reader):
    tracer.record(program)
    plain = tracer.output(*reader.split())
    for operands, remark in (([program, "argument"], ""), (["./gone/calls"], ""),
                             ([program, "-x"], "such as -x"), (["true"], "not of true")):
        result = tracer.run(*reader.split(), *operands).checked()
        assert result.stdout == plain
        assert remark in result.stderr and bool(remark) == bool(result.stderr)


def test_live_shapes_its_report(tracer, program):
    text = tracer.output("--report", "--avg-self", "-s", "func", "-F", "leaf", program)
    assert re.search(r"Self avg .*getpid\n.*leaf\n.*tracer replay", text, re.S)
    assert "Task name" in tracer.output("--report", "--task", program)


@pytest.mark.parametrize("options", [
    "-T inner@filter,backtrace", "-F inner -T inner@backtrace",
    "-H outer -H main -T inner@backtrace",
    "-F inner --follow -T inner@backtrace", "--trace off -T inner@trace_on,backtrace",
    "-F inner -T inner@time=1ns,backtrace", "-C nap -H outer -T inner@backtrace"])
def test_a_backtrace_has_the_callers_that_filters_hide(tracer, program, options):
    tracer.record(program)
    shown = [line for line in lines(tracer, f"replay {options}") if re.match(r"/\* \[|inner", line)]
    assert shown == ["/* [ 0] main */", "/* [ 1] outer */", "inner() {",
                     "/* [ 0] main */", "inner() {"]


def test_a_library_call_has_the_size_of_a_plt_entry(tracer, program):
    tracer.record(program)
    for command, more in (("replay", []), ("live", [program])):
        assert "getpid();" in lines(tracer, f"{command} -F leaf -Z 16", *more)
        assert set(lines(tracer, f"{command} -F leaf -Z 17", *more)) == {"leaf();"}


def test_minutes_cannot_be_taken_for_milliseconds(tracer):
    script = Script()
    thread = script.task()
    for name, time in (("a", 90 * SECOND), ("b", 3599 * SECOND), ("c", 1500 * US)):
        thread.call(name, time)
    script.write(tracer.data)
    assert tracer.output("replay", "-f", "duration").splitlines()[1:] == [
        "  1.500 min | a();", " 59.983 min | b();", "   1.500 ms | c();"]
    for reader in ("report", "graph", "latency .", "goroutines", "info", "slow a"):
        assert not re.search(r"\d +m\b", tracer.output(*reader.split())), reader
    assert tracer.output("replay", "-f", "none", "-t", "1.6min") == "b();\n"


def test_libname_knows_a_function_whose_code_the_loader_picks(tracer):
    program = GCC.build("#include <string.h>\nint main(int n, char **v) { return strlen(*v) < 2; }")
    assert "strlen@libc.so.6()" in tracer.output("live", "--libname", program)
