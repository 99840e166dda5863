"""Each export, as the program that it is meant for reads it."""
import json
import os
import pty
import re
import subprocess

import pytest

from harness import consumers
from harness.consumers import export
from harness.paths import PROGRAMS, ROOT, TRACER, WORKLOADS
from harness.process import Caps, run
from harness.scripted import MS, START, US, Script
from harness.toolchains import GCC, GO_OLD

AWKWARD = '="<b>&amp;</b>",\n\udcff\\é; `x` 7'
IN_JSON = AWKWARD.replace("\udcff", "\\xff")
PRINTABLE = IN_JSON.replace("\n", "\\x0a")
AWKWARD_VALUE = r'"=\"<b>&amp;</b>\",\n\xff\\é"'
MAIN, WORKER = "goroutine 1: main.main", "goroutine 2: main.work"
TO_STANDARD_OUTPUT = ["--chrome", "--perfetto", "--pprof", "--flame-graph", "--graphviz",
                      "--mermaid", "--otlp", "--csv"]
CLOCK_OFFSET = 1_700_000_000 * 10**9


def request():
    """main.handle starts a worker and waits for it; the runtime does things of its own."""
    script = Script("gc")
    script.add("fact", "clock offset", str(CLOCK_OFFSET))
    main = script.task("main.main")
    with main.inside("main.main"):
        main.work(10 * US)
        with main.inside("main.handle"):
            main.work(10 * US)
            worker = script.task("main.work", main)
            worker.work(5 * US)
            with worker.inside("main.work"):
                worker.call(AWKWARD, 75 * US)
                with worker.inside("main.reply"):
                    worker.work(20 * US)
                    main.work(10 * US)
                    main.wait("chan receive", worker, on=0xc0, runnable=30 * US, line=12)
                    worker.work(US)
                worker.call("main.fail", 4 * US, "unwound")
            worker.finish()
        script.task("runtime.bgsweep", main, system=True).wait("GC sweep wait", MS)
        main.work(50 * US)
        main.add("pause", 20 * US, "GC")
    main.finish()
    return script


@pytest.fixture
def scripted(tracer):
    request().write(tracer.data)
    return tracer


@pytest.fixture
def recorded(tracer):
    program = GO_OLD.build(PROGRAMS / "exports" / "awkward.go")
    tracer.run("record", "-a", "--no-libcall", program).checked()
    return tracer


def micros(time):
    return (time - START) / US


def timeline(name_of_awkward):
    """Track, depth, name, start and end of the slices of request()."""
    return [
        (MAIN, 0, "main.main", 0, 200), (MAIN, 1, "main.handle", 10, 150), (MAIN, 2, "go", 20, 20),
        (MAIN, 2, "chan receive", 30, 120), (MAIN, 2, "runnable", 120, 150),
        (WORKER, 0, "main.work", 25, 125), (WORKER, 1, name_of_awkward, 25, 100),
        (WORKER, 1, "main.reply", 100, 121), (WORKER, 2, "wake", 120, 120),
        (WORKER, 1, "main.fail", 121, 125), ("stop the world", 0, "GC", 180, 200)]


ARROWS = [[(MAIN, "go", 20), (WORKER, "start", 25)], [(WORKER, "wake", 120), (MAIN, "woken", 150)]]
WAIT_DETAILS = {"woken_by": "goroutine 2", "woken_in": "main.reply", "object": "0xc0",
                "file": "/src/prog.go", "line": 12}


def check_timeline(read, name_of_awkward):
    # Readers differ on the depth of a mark that lies at the edge of a call.
    assert sorted((s["track"], s["depth"], s["name"], micros(s["start"]), micros(s["end"]))
                  for s in read["slices"] if s["name"] not in ("start", "woken")
                  ) == sorted(timeline(name_of_awkward))
    assert [[(track, name, micros(time)) for track, name, time in ends]
            for ends in read["arrows"]] == ARROWS
    details = {s["name"]: s["details"] for s in read["slices"]}
    assert details["chan receive"] == WAIT_DETAILS
    assert details["main.fail"] == {"exit": "unwound"}


def test_chrome(scripted):
    check_timeline(consumers.chrome_engine(export(scripted, "--chrome")), IN_JSON)


@pytest.mark.parametrize("option, awkward", [("--perfetto", PRINTABLE), ("--chrome", IN_JSON)],
                         ids=["perfetto", "chrome"])
def test_perfetto(scripted, option, awkward):
    check_timeline(consumers.perfetto_processor(export(scripted, option)), awkward)


def pprof_flat(profile, sample_type):
    top = consumers.pprof(profile, "-top", "-nodefraction=0", f"-sample_index={sample_type}",
                          *([] if sample_type == "calls" else ["-unit=us"]))
    rows = re.findall(r"^ *(\d+)(?:us)? +\S+% +\S+% +\S+ +\S+%  (.*)$", top, re.M)
    return {name: int(flat) for flat, name in rows if int(flat)}


def test_pprof(scripted):
    profile = export(scripted, "--pprof")
    assert pprof_flat(profile, "running") == {"main.main": 60, "main.handle": 20, PRINTABLE: 75,
                                              "main.reply": 21, "main.fail": 4}
    assert pprof_flat(profile, "waiting") == {"main.handle": 90}
    part = export(scripted, "--pprof", "-r", "10us~30us", name="part")
    assert "Duration: 20us" in consumers.pprof(part, "-top")
    assert pprof_flat(profile, "runnable") == {"main.handle": 30}
    assert pprof_flat(profile, "wall")["main.handle"] == 140
    assert pprof_flat(profile, "calls")["main.work"] == 1
    stacks = consumers.pprof(profile, "-traces", "-lines")
    assert "Type: running" in stacks and "2023" in stacks
    assert re.search(r"21us +main.reply /src/prog.c:50\n +main.work /src/prog.c:30\n", stacks)


def test_flame_graph(scripted):
    assert consumers.flame_graph(export(scripted, "--flame-graph")) == {
        "all": 300, "main.main": 200, "main.handle": 140, "[waiting]": 90, "[runnable]": 30,
        "main.work": 100, "main.reply": 21, "main.fail": 4,
        # flamegraph.pl itself turns angle brackets into parentheses.
        r'="(b)&amp\x3b(/b)",\x0a\xff\é\x3b `x`\x207': 75}
    assert scripted.output("dump", "--flame-graph", "--sample-time", "20us", "--goid", 1) == """\
main.main 3
main.main;main.handle 1
main.main;main.handle;[waiting] 4
main.main;main.handle;[runnable] 1
"""


def test_flame_graph_chooses_its_sample_time(tracer):
    script = Script()
    script.task().call("main", 50_000 * MS)
    script.write(tracer.data)
    result = tracer.run("dump", "--flame-graph").checked()
    assert result.stdout == "main 500000\n" and "a sample is 100 us" in result.stderr


def test_graphviz(scripted):
    assert consumers.dot_edges(export(scripted, "--graphviz")) == {
        ("prog", "main.main", 1), ("main.main", "main.handle", 1), ("prog", "main.work", 1),
        ("main.work", PRINTABLE, 1), ("main.work", "main.reply", 1), ("main.work", "main.fail", 1)}


def test_graphviz_adds_up_edges_and_keeps_the_program_apart(tracer):
    tracer.run("record", "--no-libcall", GCC.build(WORKLOADS / "fib.c"), 10).checked()
    assert consumers.dot_edges(export(tracer, "--graphviz")) == {
        ("fib (program)", "main", 1), ("main", "fib", 1),
        ("fib", "fib", tracer.call_counts()["fib"] - 1)}


def test_mermaid(scripted):
    page = export(scripted, "--mermaid")
    assert sorted(consumers.mermaid_labels(page)) == sorted(
        ["prog", "main.main", "main.handle", "main.work", PRINTABLE, "main.reply", "main.fail"])
    assert page.read_text().count("-->|1|") == 6


def spans_by_name(tracer, *options):
    return {span["name"]: span for span in consumers.otlp_spans(export(tracer, "--otlp", *options))}


def test_otlp(scripted):
    spans = spans_by_name(scripted, "-F", "main.handle", "--follow")
    names = {span["spanId"]: name for name, span in spans.items()}
    assert {name: names.get(span.get("parentSpanId")) for name, span in spans.items()} == {
        "main.handle": None, "main.work": "main.handle", PRINTABLE: "main.work",
        "main.reply": "main.work", "main.fail": "main.work"}
    assert len({span["traceId"] for span in spans.values()}) == 1
    handle = spans["main.handle"]
    assert [micros(int(handle[edge]) - CLOCK_OFFSET)
            for edge in ("startTimeUnixNano", "endTimeUnixNano")] == [10, 150]
    assert handle["attributes"] == {
        "service.name": "prog", "process.pid": 4711, "thread.id": 4711, "goroutine.id": 1,
        "waiting_ns": 90 * US, "runnable_ns": 30 * US}
    assert [names[link["spanId"]] for link in handle["links"]] == ["main.reply"]
    assert [event["name"] for event in handle["events"]] == ["go", "chan receive"]
    assert WAIT_DETAILS.items() < consumers.attributes(handle["events"][1]).items()
    assert spans["main.fail"]["status"] == {"code": 2, "message": "unwound"}


def test_otlp_links_traces_whose_events_are_hidden(scripted):
    spans = spans_by_name(scripted, "-F", "main.handle", "-F", "main.reply", "-D", 1)
    assert not spans["main.handle"]["events"]
    assert spans["main.handle"]["links"][0]["spanId"] == spans["main.reply"]["spanId"]


def test_otlp_batches_spans_and_counts_dropped_events(tracer):
    script = Script()
    thread = script.task()
    for _ in range(5000):
        thread.call("handle", US)
    with thread.inside("idle"):
        for _ in range(130):
            thread.wait("sleep", US)
    script.write(tracer.data)
    *handles, idle = consumers.otlp_spans(export(tracer, "--otlp"))
    assert len({span["traceId"] for span in handles}) == 5000
    assert (len(idle["events"]), idle["droppedEventsCount"]) == (128, 2)
    assert "dated 1970" in tracer.run("dump", "--otlp").stderr


def test_csv(scripted):
    export(scripted, "--csv", name="calls.csv")
    rows = consumers.duckdb(scripted.folder, """
        SELECT c.name, p.name AS parent, c.goid, c.exit, c.total_ns, c.self_waiting_ns
        FROM 'calls.csv' c LEFT JOIN 'calls.csv' p ON p.id = c.parent_id ORDER BY c.id""")
    assert [tuple(row.values()) for row in rows] == [
        ("main.main", None, 1, "return", 200 * US, 0),
        ("main.handle", "main.main", 1, "return", 140 * US, 90 * US),
        ("main.work", None, 2, "return", 100 * US, 0),
        ("'" + PRINTABLE, "main.work", 2, "return", 75 * US, 0),
        ("main.reply", "main.work", 2, "return", 21 * US, 0),
        ("main.fail", "main.work", 2, "unwound", 4 * US, 0)]


def report_rows(tracer, *options):
    report = tracer.output("report", "--json", "--no-sched", "--raw-times", "-f",
                           "total,self,call", *options)
    return {row["name"]: row for row in map(json.loads, report.splitlines())}


@pytest.mark.parametrize("toolchain, workload",
                         [(GCC, "fib.c"), (GCC, "fork.c"), (GO_OLD, "panic_recover.go")], ids=str)
def test_the_documented_query_reproduces_report(tracer, toolchain, workload):
    query = re.search(r"```sql\n(.*?)```", (ROOT / "doc" / "exports.md").read_text(), re.S)[1]
    tracer.run("record", toolchain.build(WORKLOADS / workload), 15).checked()
    for options in [(), ("-D", 4, "--no-libcall"), ("-r", "1us~")]:
        export(tracer, "--csv", *options, name="calls.csv")
        rows = {row["name"]: row for row in consumers.duckdb(tracer.folder, query)}
        assert rows and rows == report_rows(tracer, *options)


def test_uftrace(scripted):
    scripted.output("dump", "--uftrace", "out")
    _, calls = consumers.uftrace(scripted.folder / "out", "replay").split("FUNCTION\n")
    # The width of the ids differs between versions of uftrace.
    assert re.sub(r"\[ +(\d)]", r"[     \1]", calls) == f"""\
            [     1] | main.main() {{
            [     1] |   main.handle() {{
            [     1] |     /* event:go */
            [     2] | main.work() {{
  75.000 us [     2] |   {PRINTABLE}();
  21.000 us [     2] |   main.reply();
   4.000 us [     2] |   main.fail();
 100.000 us [     2] | }} /* main.work */
            [     1] |     /* wait:chan_receive */
 140.000 us [     1] |   }} /* main.handle */
            [     1] |   /* event:GC */
 200.000 us [     1] | }} /* main.main */
"""
    assert "not an empty directory" in scripted.run("dump", "--uftrace", "out").refusal()
    assert "cannot create" in scripted.run("dump", "--uftrace", "no/such").refusal()


@pytest.mark.parametrize("toolchain, workload", [(GCC, "pthreads.c"), (GO_OLD, "exec_self.go")],
                         ids=str)
def test_uftrace_reports_what_tracer_does(tracer, toolchain, workload):
    tracer.run("record", "--no-libcall", toolchain.build(WORKLOADS / workload)).checked()
    tracer.output("dump", "--uftrace", "out")
    theirs = consumers.uftrace(tracer.folder / "out", "report", "-f", "call")
    counts = {name: int(calls) for calls, name in re.findall(r"^ *(\d+)  (.+)$", theirs, re.M)}
    assert counts == tracer.call_counts("--no-sched") == tracer.call_counts("-d", "out")


def test_recorded_values_and_waits_reach_each_consumer(recorded):
    for read in (consumers.chrome_engine(export(recorded, "--chrome")),
                 consumers.perfetto_processor(export(recorded, "--perfetto"))):
        details = {s["name"]: s["details"] for s in read["slices"]}
        assert list(details["main.echo"].values()) == [AWKWARD_VALUE] * 2
        assert details["chan receive"]["woken_in"] == "main.answer"
        assert [[name for _, name, _ in ends] for ends in read["arrows"]] == [
            ["go", "start"], ["wake", "woken"]]

    spans = spans_by_name(recorded)
    assert spans["main.echo"]["attributes"]["results"] == AWKWARD_VALUE
    assert spans["main.answer"]["parentSpanId"] == spans["main.handle"]["spanId"]
    assert spans["main.handle"]["links"][0]["spanId"] == spans["main.answer"]["spanId"]
    assert abs(int(spans["main.main"]["endTimeUnixNano"]) / 1e9
               - recorded.data.stat().st_mtime) < 3600

    export(recorded, "--csv", name="calls.csv")
    assert consumers.duckdb(recorded.folder, "SELECT arguments FROM 'calls.csv' "
                            "WHERE name = 'main.echo'") == [{"arguments": AWKWARD_VALUE}]

    recorded.output("dump", "--uftrace", "out")
    assert f'main.echo("{AWKWARD_VALUE}") = "{AWKWARD_VALUE}";' in consumers.uftrace(
        recorded.folder / "out", "replay")
    assert "amp" not in recorded.output("dump", "--chrome", "--no-args")
    chosen = recorded.output("dump", "--csv", "--where", 'text != ""')
    assert re.findall(r'"(main\.\w+)"', chosen) == ["main.echo", "main.measure"]


def readable(tracer, option, *filters):
    """The export, with its names in the clear."""
    file = export(tracer, option, *filters)
    if option == "--pprof":
        return consumers.pprof(file, "-raw")
    return file.read_text(errors="replace").replace("#46;", ".")


@pytest.mark.parametrize("option", TO_STANDARD_OUTPUT)
def test_filters_apply(scripted, option):
    assert "main.fail" in readable(scripted, option)
    for filters in [("-N", "main.fail"), ("-H", "main.fail"), ("-t", "5us"), ("--goid", 1),
                    ("-r", "~110us"), ("-F", "main.handle"), ("-C", "main.reply"), ("-D", 1)]:
        text = readable(scripted, option, *filters)
        assert "main.fail" not in text and re.search(r"main\.(work|handle)", text), filters


def test_deep_stacks_are_shortened_and_that_is_said(tracer):
    script = Script()
    thread = script.task()
    for level in range(3000):
        thread.enter("leaf" if level == 2999 else "recurse")
        thread.work(US)
    for _ in range(3000):
        thread.leave()
    script.write(tracer.data)
    folded = tracer.run("dump", "--flame-graph").checked()
    assert folded.stdout.splitlines()[-2:] == ["recurse;" * 1023 + "recurse 1976",
                                               "recurse;" * 1023 + "leaf 1"]
    assert "deeper than 1024" in folded.stderr
    assert pprof_flat(export(tracer, "--pprof"), "calls") == {"recurse": 2999, "leaf": 1}
    assert "1976 deeper calls" in tracer.run("dump", "--uftrace", "out").checked().stderr
    assert re.search(r" 1024  recurse", consumers.uftrace(tracer.folder / "out", "report"))


def test_a_tree_of_many_stacks_keeps_each(tracer):
    script = Script()
    thread = script.task()
    for caller in range(200):
        with thread.inside(f"f{caller}"):
            for callee in range(200):
                thread.call(f"f{callee}", (caller + callee + 1) * US)
    script.write(tracer.data)
    assert tracer.output("dump", "--flame-graph", "--sample-time", "1us").splitlines() == [
        f"f{caller};f{callee} {caller + callee + 1}"
        for caller in range(200) for callee in range(200)]


def test_an_untimed_trace_gives_counts_or_a_refusal(tracer):
    request().write(tracer.data, timed=False)
    assert tracer.output("dump", "--flame-graph").startswith("main.main 1\n")
    assert pprof_flat(export(tracer, "--pprof"), "calls")["main.handle"] == 1
    assert ",0,,,,,,,,,true,entered,return,\"main.main\"" in tracer.output("dump", "--csv")
    for options in (["--chrome"], ["--perfetto"], ["--otlp"], ["--uftrace", "out"],
                    ["--flame-graph", "--sample-time", "1us"]):
        assert "needs times" in tracer.run("dump", *options).refusal()


@pytest.mark.parametrize("option", ["--perfetto", "--pprof", "--otlp"])
def test_binary_formats_are_refused_on_a_terminal(scripted, option):
    master, terminal = pty.openpty()
    result = subprocess.run([TRACER, "dump", option], cwd=scripted.folder, stdout=terminal,
                            stderr=subprocess.PIPE, text=True, timeout=60)
    os.close(master)
    os.close(terminal)
    assert result.returncode == 1 and "add -o FILE" in result.stderr


def test_options_that_do_not_go_together_are_refused(scripted):
    assert "--flame-graph" in scripted.run("dump", "--csv", "--sample-time", "1us").refusal()
    assert "choose one" in scripted.run("dump", "--csv", "--uftrace", "out").refusal()


def test_a_failed_write_of_uftrace_data_is_said(scripted):
    command = ["sh", "-c", 'trap "" XFSZ; exec "$@"', "sh", TRACER, "dump", "--uftrace", "out"]
    assert "incomplete" in run(command, scripted.folder, caps=Caps(file_size=64)).refusal()
