"""replay, report, graph, info and dump, on traces whose every time is known."""
import csv
import io
import json
import os
import pty
import subprocess

import pytest

from harness import process
from harness.paths import TRACER
from harness.scripted import MS, START, US, Script
from harness.toolchains import GCC

HOSTILE = 'a"b,<i>\n=\x1b[31m\udcff\u202e'


def sample(scale=1):
    """main calls walk, which recurses once, and then leaf twice; a second thread calls leaf."""
    script = Script()
    script.function("getpid", library="libc.so.6")
    main, other = script.task(), script.task(at=12 * US)
    with main.inside("main"):
        with main.inside("walk"):
            main.work(2 * US)
            with main.inside("walk"):
                main.work(3 * US)
                main.call("getpid", 5 * US)
        main.call("leaf", 1 * US)
        main.work(10 * US)
        main.call("leaf", 3 * US * scale)
    other.call("leaf", 2 * US)
    main.finish()
    other.finish()
    return script


@pytest.fixture
def traced(tracer):
    sample().write(tracer.data)
    return tracer


def rows(tracer, *options):
    lines = tracer.output("report", "--json", *options).splitlines()
    return {row["name"]: row for row in map(json.loads, lines)}


def test_replay(traced):
    assert traced.output("replay") == """\
# DURATION     TID     FUNCTION
            [  4711] | main() {
            [  4711] |   walk() {
            [  4711] |     walk() {
   5.000 us [  4711] |       getpid();
   8.000 us [  4711] |     } /* walk */
  10.000 us [  4711] |   } /* walk */
   1.000 us [  4711] |   leaf();
   2.000 us [  4712] | leaf();
   3.000 us [  4711] |   leaf();
  24.000 us [  4711] | } /* main */
"""


@pytest.mark.parametrize("options, wanted", [
    ("-F getpid --no-merge --no-comment -f none", "getpid() {\n}\n"),
    ("-F getpid --libname -f none", "getpid@libc.so.6();\n"),
    ("--tid 4712 --srcline -f none", "leaf(); /* prog.c:40 */\n"),
    ("-F leaf --by-goroutine -f tid",
     "#   TID     FUNCTION\n [  4711] | leaf();\n [  4711] | leaf();\n          | \n"
     " [  4712] | leaf();\n"),
    ("-F leaf --column-view --column-offset 2 --task-newline -f none",
     "leaf();\n\n    leaf();\n\nleaf();\n"),
    ("-F getpid --flat", f"[0] ==> 4711/0: ip (getpid), time ({START + 5000})\n"
                         f"[1] <== 4711/0: ip (getpid), time ({START + 10000}:5000)\n"),
    ("-F getpid -f +addr,time,delta,elapsed,task,module",
     "# DURATION     TID      ADDRESS        TIMESTAMP      TIMEDELTA   ELAPSED        TASK NAME"
     "      MODULE NAME   FUNCTION\n"
     "   5.000 us [  4711]         1000      100.000005000              5.000 us            prog"
     "        libc.so.6 | getpid();\n"),
    ("-C getpid -T getpid@backtrace -f none",
     "main() {\n  walk() {\n    walk() {\n/* [ 0] main */\n/* [ 1] walk */\n/* [ 2] walk */\n"
     "      getpid();\n    } /* walk */\n  } /* walk */\n} /* main */\n"),
    ("-F getpid -T getpid@color=red --color=yes -f none", "\x1b[91mgetpid\x1b[0m();\n"),
    ("-r 15us~22us --tid 4711 -f none",
     "main() { /* entered before the time range */\n  leaf();\n"
     "} /* main */ /* ends after the time range */\n"),
])
def test_replay_options(traced, options, wanted):
    assert traced.output("replay", *options.split()) == wanted


def test_calls_that_did_not_simply_return_are_marked(tracer):
    script = Script()
    thread = script.task()
    thread.enter("forked", "inherited")
    thread.enter("attached", "under way")
    with thread.inside("thrower", "unwound"):
        thread.call("jumper", US, "jumped")
    thread.call("dropped", US, "lost")
    thread.add("lost", 7)
    script.write(tracer.data)
    assert tracer.output("replay", "-f", "none") == """\
forked() { /* inherited from the parent process */ /* open */
  attached() { /* already under way */ /* open */
    thrower() {
      jumper(); /* left by a jump */
    } /* thrower */ /* unwound */
    dropped(); /* its end was lost */
    /* LOST 7 records!! */

tracer stopped tracing with remaining functions
===============================================
task: 4711
[1] attached
[0] forked
"""
    trace = tracer.dump()
    assert [(call.name, call.exit) for call in trace.calls] == [
        ("attached", "open"), ("thrower", "unwound"), ("jumper", "return"), ("dropped", "open")]
    assert trace.one("attached").under_way and trace.one("jumper").jumped
    assert trace.one("dropped").lost and trace.events["lost"][0]["records"] == 7
    assert [frame["name"] for frame in trace.events["frame"]] == ["forked"]
    report = rows(tracer)
    assert (report["forked"]["calls"], report["forked"]["total"]) == (0, 2 * US)
    assert (report["thrower"]["unwound"], report["attached"]["open"]) == (1, 1)


def test_report_counts_recursion_once(traced):
    assert traced.output("report") == """\
  Total time   Self time       Calls  Function
  ==========  ==========  ==========  ====================
   24.000 us   10.000 us           1  main
   10.000 us    5.000 us           2  walk
    6.000 us    6.000 us           3  leaf
    5.000 us    5.000 us           1  getpid
"""


def test_report_columns_and_order(traced):
    assert traced.output("report", "--avg-self", "-s", "max", "-F", "walk") == """\
    Self avg    Self min    Self max  Function
  ==========  ==========  ==========  ====================
    5.000 us    5.000 us    5.000 us  getpid
    2.500 us    2.000 us    3.000 us  walk
"""
    assert list(rows(traced, "-s", "func")) == ["getpid", "leaf", "main", "walk"]
    assert list(rows(traced, "-s", "call,total_avg")) == ["leaf", "walk", "main", "getpid"]
    leaf = rows(traced)["leaf"]
    assert (leaf["total_avg"], leaf["total_stdv"], leaf["max"]) == (2000, 40.82, 3000)
    assert leaf["p50"] == pytest.approx(2000, rel=0.016) and leaf["waiting"] is None


@pytest.mark.parametrize("options", [(), ("--tid", "4711")])
def test_a_threads_time_off_the_cpu_has_its_own_row(tracer, options):
    script = Script()
    thread = script.task()
    thread.wait("linux:schedule", MS)
    with thread.inside("read"):
        thread.work(US)
        thread.wait("linux:schedule", 5 * US)
    script.write(tracer.data)
    assert {name: (row["total"], row["self"], row["calls"])
            for name, row in rows(tracer, *options).items()} == {
        "read": (6 * US, US, 1), "linux:schedule": (5 * US, 5 * US, 1)}


def test_only_the_part_of_a_wait_within_the_range_counts(tracer):
    script = Script()
    thread = script.task()
    with thread.inside("read"):
        thread.wait("linux:schedule", 10 * MS)
    script.write(tracer.data)
    assert {name: row["total"] for name, row in rows(tracer, "-r", "1ms~3ms").items()} == {
        "read": 2 * MS, "linux:schedule": 2 * MS}


def test_report_by_task(traced):
    assert traced.output("report", "--task") == """\
  Total time   Self time     TID   Num funcs  Task name
  ==========  ==========  ======  ==========  ====================
   24.000 us   24.000 us    4711           6  prog
    2.000 us    2.000 us    4712           1  prog
"""


def test_report_adds_up_and_compares_traces(traced):
    sample(scale=3).write(traced.folder / "slower")
    both = rows(traced, "-d", "tracer.data", "-d", "slower")["leaf"]
    assert (both["calls"], both["total"], both["max"]) == (6, 18 * US, 9 * US)
    compact = traced.output("report", "--diff", "slower", "-F", "leaf").splitlines()
    assert compact[-1] == "     +6.000 us     +6.000 us            +0   leaf"
    full = traced.output("report", "-d", "slower", "--diff", "tracer.data", "-f", "total,call",
                         "--diff-policy", "full,percent").splitlines()
    assert full[7] == \
        "    12.000 us    6.000 us   -50.00%            3          3         +0   leaf"


@pytest.mark.parametrize("option, value", [("--where", "id == 7"), ("--by", "id")])
def test_a_value_is_looked_for_in_every_trace(traced, option, value):
    traced.output("record", "-a", "-d", "valued", GCC.build("""
        __attribute__((noipa)) int take(int id) { return id - 7; }
        int main(void) { return take(7); }"""))
    for traces in ("-d valued -d tracer.data", "-d tracer.data -d valued", "--diff valued",
                   "-d valued --diff tracer.data"):
        result = traced.run("report", *traces.split(), option, value).checked()
        assert "take" in result.stdout
        assert f"tracer.data: {option} needs values" in result.stderr
    traced.run("report", "--diff", "valued", option, value.replace("id", "other")).refusal()


def test_graph(traced):
    assert traced.output("graph") == """\
# Function Call Graph for 'prog'
========== FUNCTION CALL GRAPH ==========
# TOTAL TIME   FUNCTION
   26.000 us : (1) prog
   24.000 us :  +-(1) main
   10.000 us :  |  +-(1) walk
    8.000 us :  |  | (1) walk
    5.000 us :  |  | (1) getpid
             :  |  | \n\
    4.000 us :  |  +-(2) leaf
             :  | \n\
    2.000 us :  +-(1) leaf

"""
    assert traced.output("graph", "leaf", "-f", "self,total-max") == """\
# Function Call Graph for 'leaf'
=============== BACKTRACE ===============
 backtrace #0: hit 2, time   4.000 us
   [0] main (0x2000)
   [1] leaf (0x4000)

 backtrace #1: hit 1, time   2.000 us
   [0] leaf (0x4000)

========== FUNCTION CALL GRAPH ==========
#  SELF TIME   TOTAL MAX   FUNCTION
    6.000 us    3.000 us : (3) leaf

"""


def test_dump(traced):
    assert traced.dump().one("getpid").fields == {
        "type": "call", "pid": 4711, "tid": 4711, "name": "getpid", "lib": True, "depth": 3,
        "start": START + 5 * US, "end": START + 10 * US, "exit": "return"}
    assert traced.output("dump", "--tid", "4712") == """\
reading thread 4712 of process 4711
100.000012000   4712: [entry] leaf(4000) depth: 0
100.000014000   4712: [exit ] leaf(4000) depth: 0
"""


def test_info_and_caveats(tracer):
    script = sample()
    script.add("fact", "hostname", "box")
    script.add("fact", "exit status", "exited with code: 7")
    script.add("caveat", "3 functions were left alone")
    script.write(tracer.data)
    system, program, contents = tracer.output("info").split("#\n")
    assert "# hostname            : box\n" in system
    assert "# exit status         : exited with code: 7\n" in program
    assert "# calls               : 7\n" in contents
    assert "[  4712]" in tracer.output("info", "--task")
    assert "0x3000: walk (size: 48)" in tracer.output("info", "--symbols")
    for words in ("replay", "report", "graph", "dump", "goroutines", "latency main", "slow main"):
        assert "tracer: 3 functions were left alone\n" in tracer.run(*words.split()).stderr


def test_an_untimed_trace_shows_no_times(tracer):
    sample().write(tracer.data, timed=False)
    for words in ("replay", "report", "graph", "graph --task", "goroutines"):
        assert " us" not in tracer.output(*words.split())
    assert tracer.output("report").splitlines()[2].split() == ["3", "leaf"]
    assert "start" not in tracer.dump().one("main").fields
    assert rows(tracer)["main"]["total"] is None
    for command in ("latency", "slow"):
        assert "needs times" in tracer.run(command, "main").refusal()


def test_an_untimed_wait_has_no_duration(tracer):
    script = Script("gc")
    goroutine = script.task()
    with goroutine.inside("main.main"):
        goroutine.wait("sleep", MS, "timer")
    script.write(tracer.data, timed=False)
    assert "/* sleep, woken by a timer */" in tracer.output("replay")


def test_cxx_names_in_each_style(tracer):
    script = Script()
    script.function("ns::f", symbol="_ZN2ns1fEi")
    script.task().call("ns::f", US)
    script.write(tracer.data)
    for style, name in (("simple", "ns::f"), ("full", "ns::f(int)"), ("no", "_ZN2ns1fEi")):
        assert list(rows(tracer, "--demangle", style)) == [name]


@pytest.mark.parametrize("options", [(), ("--tid", "4711")])
def test_overloads_that_call_each_other_count_once(tracer, options):
    script = Script()
    for key, symbol in (("int", "_Z1fi"), ("long", "_Z1fl")):
        script.function("f", symbol=symbol)
        script.functions[key] = script.functions.pop("f")
    thread = script.task()
    with thread.inside("int"):
        thread.call("long", US)
    script.write(tracer.data)
    assert [(row["calls"], row["total"]) for row in rows(tracer, *options).values()] == [(2, US)]
    assert rows(tracer, "--demangle", "full", *options)["f(long)"]["total"] == US
    table = csv.DictReader(io.StringIO(tracer.output("dump", "--csv", *options)))
    assert [row["outermost"] for row in table] == ["false", "true"]


@pytest.mark.parametrize("name, words", [
    ("main.idle", "main.idle was never called"),
    ("fmt.Sprint", "record with -P 'fmt.Sprint'"),
    ("main.tiny", "could not be traced safely: too short"),
    ("main.small", "inlined into main.handle; build with -gcflags=all=-l"),
    ("main.hnadle", "does not exist in the program; did you mean main.handle?"),
    ("handle", "did you mean main.handle?"),
])
def test_a_name_that_matches_nothing_is_explained(tracer, name, words):
    script = Script("gc")
    script.task().call("main.handle", US)
    for entry in (("main.handle", "traced"), ("main.idle", "traced"),
                  ("fmt.Sprint", "not selected"), ("main.tiny", "unsafe", "too short"),
                  ("main.small", "inlined", "main.handle")):
        script.catalogue(*entry)
    script.write(tracer.data)
    assert words in tracer.run("replay", "-F", name).checked().stderr
    assert words in tracer.run("slow", name).refusal()
    assert tracer.run("replay", "-F", "main.handle").stderr == ""


@pytest.mark.parametrize("options, words", [
    ("--goid 1", "the trace has no goroutines"),
    ("--tid 5", "matches no task"),
    ("-r 1s~", "-r lies outside the trace"),
    ("-r 1~2", "without a unit is a timestamp"),
    ("-t 1s", "the filters leave no call"),
])
def test_an_empty_view_says_why(traced, options, words):
    for command in (["replay"], ["report"], ["report", "--task"], ["graph"]):
        stderr = traced.run(*command, *options.split()).checked().stderr
        assert words in stderr and stderr.count("\n") == 1
        assert traced.run(*command, "--tid", "4712", "-r", "1us~").stderr == ""


def test_a_name_in_the_wrong_module_is_not_said_to_be_uncalled(traced):
    words = "getpid is in the module 'libc.so.6'"
    assert words in traced.run("replay", "-F", "getpid@libm").checked().stderr
    assert words in traced.run("graph", "getpid@libm").refusal()


def test_an_operand_is_read_like_a_filters_pattern(tracer):
    script = Script()
    script.function("ns::f", symbol="_ZN2ns1fEi")
    script.function("getpid", library="libc.so.6")
    thread = script.task()
    for name in ("ns::f", "getpid", "other"):
        thread.call(name, US)
    script.write(tracer.data)
    result = tracer.run("latency", "_ZN2ns1fEi;getpid@libc;absent").checked()
    assert [line for line in result.stdout.splitlines() if " call" in line] == [
        "getpid: 1 call", "ns::f: 1 call"]
    assert "absent matches no call" in result.stderr


def test_a_function_that_was_inlined_only_in_places_is_pointed_out(tracer):
    script = Script()
    script.task().call("half", US)
    script.catalogue("half", "traced")
    script.catalogue("half", "inlined", "main")
    script.write(tracer.data)
    for words in (["report", "-F", "half"], ["latency", "half"]):
        assert "also inlined into main; build with -fno-inline" in tracer.run(*words).stderr


def test_the_programs_text_stays_text(tracer):
    script = Script("gc")
    goroutine = script.task(runs=HOSTILE)
    for name in (HOSTILE, "=1+1"):
        with goroutine.inside(name):
            goroutine.wait(HOSTILE, MS, "timer")
    goroutine.enter(HOSTILE)
    script.add("fact", "cmdline", HOSTILE)
    script.add("caveat", HOSTILE)
    script.write(tracer.data)
    shown = 'a"b,<i>\\x0a=\\x1b[31m\\xff\\u202e'
    for words in ("replay", "replay --flat", "report", "report --task", "graph", "graph --task",
                  "info", "dump", "goroutines", "latency .", "slow ."):
        result = tracer.run(*words.split()).checked()
        assert shown in result.stdout and shown in result.stderr, words
        assert (result.stdout + result.stderr).isascii() and "\x1b" not in result.stdout, words
    assert tracer.dump().calls[0].name == HOSTILE.replace("\udcff", "\\xff")
    table = csv.DictReader(io.StringIO(tracer.output("report", "--csv", "-s", "func")))
    assert [row["name"] for row in table] == ["'=1+1", shown]


def test_any_depth(tracer):
    script = Script()
    thread = script.task()
    for depth in range(100_000):
        thread.enter("odd" if depth % 2 else "even")
        thread.work(1)
    script.write(tracer.data)
    assert rows(tracer)["odd"]["total"] == 99_999
    assert tracer.output("graph").count("(1) odd") == 50_000
    assert "[99999] odd" in tracer.output("goroutines")


def test_a_reader_that_leaves_ends_it_quietly_but_a_full_disk_does_not(tracer):
    script = Script()
    thread = script.task()
    for _ in range(20_000):
        thread.call("leaf", US)
    script.write(tracer.data)
    piped = process.run(["bash", "-o", "pipefail", "-c", '"$0" replay | head -1', TRACER],
                        tracer.folder).checked()
    assert (piped.stdout, piped.stderr) == ("# DURATION     TID     FUNCTION\n", "")
    full = process.run(["sh", "-c", '"$0" replay >/dev/full', TRACER], tracer.folder)
    assert "No space left" in full.refusal()


def on_a_terminal(tracer, pager, *words):
    master, terminal = pty.openpty()
    subprocess.run([TRACER, *words], cwd=tracer.folder, stdout=terminal, stderr=terminal,
                   env={"TERM": "xterm", "PAGER": pager, "PATH": os.environ["PATH"]},
                   timeout=60, check=True)
    os.write(terminal, b"THE END")
    shown = b""
    while not shown.endswith(b"THE END"):
        shown += os.read(master, 4096)
    os.close(master)
    os.close(terminal)
    return shown.decode()


def test_colour_and_pager_on_a_terminal_only(traced):
    pager = "sed s/^/paged:/"
    assert on_a_terminal(traced, pager, "replay").count("paged:") == 11
    assert "\x1b[90m /* main */" in on_a_terminal(traced, "no-such-pager", "replay")
    plain = on_a_terminal(traced, pager, "replay", "--no-pager", "--color", "no")
    assert plain.replace("\r", "") == traced.run("replay", env={"PAGER": pager}).stdout + "THE END"
