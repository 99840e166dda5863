"""Feeds exports to the programs that they are meant for, and returns what those understood."""
import html
import json
import os
import re
import shutil
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from harness.paths import TESTS, TOOL_CACHE, TRACER
from harness.process import Caps, Word, run
from harness.toolchains import GO_OLD
from harness.tracer import Tracer

FLAME_GRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
SVG = "{http://www.w3.org/2000/svg}"
# These reserve far more memory than they use.
UNCAPPED = Caps(memory=None)
PERFETTO_QUERIES = (
    """SELECT slice.id, coalesce(thread.name, track.name) AS track, depth, slice.name, category,
              ts AS start, ts + dur AS end
       FROM slice JOIN track ON track.id = track_id
       LEFT JOIN thread_track ON thread_track.id = track_id LEFT JOIN thread USING (utid)
       ORDER BY slice.id""",
    """SELECT slice.id, key, coalesce(string_value, int_value) AS value
       FROM slice JOIN args USING (arg_set_id) WHERE key GLOB 'debug.*' OR key GLOB 'args.*'""",
    "SELECT slice_out, slice_in FROM flow ORDER BY id",
    # Some losses count as mere information, so all statistics but the harmless are asked for.
    """SELECT name, value FROM stats
       WHERE value AND name NOT GLOB '*_duration_ns' AND name != 'json_display_time_unit'""")


def installed(path: Path) -> Path:
    """What scripts/install-consumers provides. Away from CI, its tests are listed as skipped."""
    if not path.exists():
        raise (AssertionError if os.environ.get("CI") else unittest.SkipTest)(
            f"{path} is missing: run scripts/test")
    return path


def export(tracer: Tracer, *options: Word, name: str = "export") -> Path:
    """The file that `tracer dump OPTIONS` wrote."""
    text = run([TRACER, "dump", *options], tracer.folder).checked().stdout
    (tracer.folder / name).write_bytes(text.encode(errors="surrogateescape"))
    return tracer.folder / name


def node(script: str, *arguments: Word) -> Any:
    folder = installed(TOOL_CACHE / "node" / "node_modules").parent
    return json.loads(run(["node", TESTS / "tools" / script, *arguments], folder,
                          caps=UNCAPPED).checked().stdout)


def chrome_engine(file: Path) -> Any:
    """Its `slices`, each track's in the order of their tree, and its `arrows`."""
    return node("read_chrome.mjs", file)


def perfetto_processor(file: Path) -> Any:
    """As chrome_engine(). The processor must report no error or loss in its table of statistics."""
    folder = installed(TOOL_CACHE / "perfetto" / "trace_processor.wasm").parent
    slices, details, arrows, troubles = node("query_perfetto.cjs", folder, file, *PERFETTO_QUERIES)
    assert not troubles
    by_id: dict[int, Any] = {row["id"]: {**row, "details": {}} for row in slices}
    for row in details:
        by_id[row["id"]]["details"][row["key"].partition(".")[2]] = row["value"]
    return {"slices": list(by_id.values()),
            "arrows": [[[by_id[end][field] for field in ("track", "name", "start")]
                        for end in ends.values()] for ends in arrows]}


def attributes(owner: Any) -> dict[str, Any]:
    return {item["key"]: int(item["value"]["intValue"]) if "intValue" in item["value"]
            else item["value"]["stringValue"] for item in owner["attributes"]}


def otlp_spans(file: Path) -> list[Any]:
    """Each has its resource's attributes among its own."""
    return [{**span, "attributes": {**attributes(batch["resource"]), **attributes(span)}}
            for batch in node("read_otlp.mjs", file)["resourceSpans"]
            for scope in batch["scopeSpans"] for span in scope["spans"]]


def pprof(file: Path, *options: str) -> str:
    return GO_OLD.go("tool", "pprof", *options, file, cwd=file.parent).checked().stdout


def flame_graph(file: Path) -> dict[str, int]:
    """Samples by the name of a frame, for frames that are drawn once."""
    drawing = ElementTree.fromstring(
        run(["perl", FLAME_GRAPH, "--minwidth=0", file]).checked().stdout)
    titles = (re.fullmatch(r"(.*) \(([\d,]+) samples, .*\)", title.text or "")
              for title in drawing.iter(f"{SVG}title"))
    return {title[1]: int(title[2].replace(",", "")) for title in titles if title}


def dot_edges(file: Path) -> set[tuple[str, str, int]]:
    """Caller, callee and label, as dot draws them."""
    graph = json.loads(run(["dot", "-Tjson", file]).checked().stdout)
    names = [" ".join(step["text"] for step in node["_ldraw_"] if "text" in step)
             for node in graph.get("objects", [])]
    return {(names[edge["tail"]], names[edge["head"]], int(edge["xlabel"]))
            for edge in graph.get("edges", [])}


def mermaid_labels(file: Path) -> list[str]:
    """The nodes' texts once Chromium has run the page, with a local copy of its one script."""
    script = installed(TOOL_CACHE / "node" / "mermaid.min.js").as_uri()
    page, count = re.subn(r"https://[^\"]*", script, file.read_text())
    assert count == 1
    file.with_suffix(".html").write_text(page)
    drawn = run(["chromium", "--headless", "--no-sandbox", "--disable-gpu",
                 "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                 f"--user-data-dir={file.parent / 'browser'}", "--virtual-time-budget=60000",
                 "--dump-dom", file.with_suffix(".html").as_uri()], caps=UNCAPPED).checked().stdout
    return [html.unescape(label)
            for label in re.findall(r'class="nodeLabel"[^>]*><p>([^<]*)</p>', drawn)]


def duckdb(folder: Path, query: str) -> Any:
    """The rows, as dictionaries."""
    command = shutil.which("duckdb") or installed(TOOL_CACHE / "duckdb" / "bin" / "duckdb")
    return json.loads(run([command, "-json", "-c", query], folder,
                          caps=UNCAPPED).checked().stdout or "[]")


def uftrace(directory: Path, *words: Word) -> str:
    result = run(["uftrace", *words, "--no-pager", "-d", directory]).checked()
    assert not result.stderr
    return result.stdout
