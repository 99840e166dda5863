"""Exports say where and when their rows were recorded, and an engine agrees with report."""
import csv
import io
import json
import re
import socket
import time

import pytest

from harness import consumers
from harness.clickhouse import clickhouse
from harness.paths import ROOT, TRACER
from harness.process import in_namespaces, run
from harness.toolchains import GO_NEW

AWKWARD = '=a,"b"\n\\ \u00e9'


def record(tracer, *options):
    tracer.output("record", *options, GO_NEW.program("requests", "-gcflags=-l"), 300, 2)


def rows(tracer, *options):
    return list(csv.DictReader(io.StringIO(tracer.output("dump", "--csv", *options))))


def test_rows_carry_their_origin(tracer):
    began = time.time_ns()
    record(tracer, "--label", "release=v1", "--label", "zone=a")
    ended = time.time_ns()
    plain, labelled = rows(tracer), rows(tracer, "--label", f"zone={AWKWARD}")
    assert plain and "host" not in plain[0]
    for before, after in zip(plain, labelled, strict=True):
        assert list(after.items())[:len(before)] == list(before.items())
        assert after["host"] == socket.gethostname()
        assert json.loads(after["labels"]) == {"release": "v1", "zone": AWKWARD}
        assert began < int(after["start_unix_ns"]) <= int(after["end_unix_ns"]) < ended
    (recording,) = {row["recording"] for row in labelled + rows(tracer, "--origin", "-D", 1)}
    span = consumers.otlp_spans(consumers.export(tracer, "--otlp", "--origin"))[0]
    assert span["attributes"].items() >= {"host.name": socket.gethostname(), "zone": "a",
                                          "tracer.recording": recording}.items()
    record(tracer)
    assert rows(tracer, "--origin")[0]["recording"] != recording


@pytest.mark.parametrize("words, advice", [
    ("dump --csv --label zone", "env=prod"), ("dump --csv --label =a", "env=prod"),
    ("dump --pprof --origin", "--csv"), ("record --label zone true", "env=prod")])
def test_refusals(tracer, words, advice):
    record(tracer)
    assert advice in tracer.run(*words.split()).refusal()


@pytest.mark.long
def test_clickhouse_agrees_with_report(tracer):
    table, by_host = re.findall(r"```clickhouse\n(.*?)```", (ROOT / "doc/exports.md").read_text(),
                                re.S)
    hosts = {"a": "north", "b": "north", "c": "south"}

    def report(traces):
        return tracer.report(*(f"-d{trace}" for trace in traces))

    with clickhouse(tracer.folder / "server") as query:
        query(table)
        for size, (trace, host) in enumerate(hosts.items(), 1):
            run(in_namespaces(["--uts"], 'hostname "$1"; shift; exec "$@"', host, TRACER, "record",
                              "-a", "-d", trace, GO_NEW.program("requests", "-gcflags=-l"),
                              1030 * size, 4), tracer.folder).checked()
            query("INSERT INTO calls FORMAT CSVWithNames",
                  tracer.output("dump", "-d", trace, "--csv", "--label", f"note={AWKWARD}"))
        sums = query("SELECT name, count(), sumIf(total_ns - overhead_ns, outermost = 'true') "
                     "FROM calls WHERE name LIKE 'main.%' GROUP BY name")
        tails = query(by_host)
    assert {name: (int(calls), int(total)) for name, calls, total in
            (line.split("\t") for line in sums.splitlines())} == {
        name: (row["calls"], row["total"]) for name, row in report(hosts).items()
        if name.startswith("main.")}
    for (host, calls, p99), traces in zip(map(str.split, tails.splitlines()), ["ab", "c"],
                                          strict=True):
        handle = report(traces)["main.handle"]
        assert (host, int(calls)) == (hosts[traces[0]], handle["calls"])
        assert int(p99) == pytest.approx(handle["p99"], rel=0.04)
