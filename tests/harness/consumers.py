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


def node(script: str, file: Path) -> Any:
    folder = installed(TOOL_CACHE / "node" / "node_modules").parent
    return json.loads(run(["node", TESTS / "tools" / script, file], folder,
                          caps=UNCAPPED).checked().stdout)


def chrome_engine(file: Path) -> Any:
    """Its `slices`, each track's in the order of their tree, and its `arrows`."""
    return node("read_chrome.mjs", file)


def attributes(owner: Any) -> dict[str, Any]:
    return {item["key"]: int(item["value"]["intValue"]) if "intValue" in item["value"]
            else item["value"]["stringValue"] for item in owner["attributes"]}


def otlp_spans(file: Path) -> list[Any]:
    """Each has its resource's attributes among its own."""
    return [{**span, "attributes": {**attributes(batch["resource"]), **attributes(span)}}
            for batch in node("read_otlp.mjs", file)["resourceSpans"]
            for scope in batch["scopeSpans"] for span in scope["spans"]]


def protoc_fields(file: Path) -> list[tuple[int, Any]]:
    """Fields by number, as protoc finds them without a schema: numbers, texts and such lists."""
    text = run(["sh", "-c", 'protoc --decode_raw <"$1"', "sh", file]).checked().stdout
    nest: list[list[tuple[int, Any]]] = [[]]
    for line in text.splitlines():
        number, _, value = line.strip().replace(": ", " ", 1).partition(" ")
        if number == "}":
            nest.pop()
        elif value == "{":
            nest[-1].append((int(number), []))
            nest.append(nest[-1][-1][1])
        elif value.startswith('"'):
            text = value[1:-1].encode().decode("unicode_escape").encode("latin-1").decode()
            nest[-1].append((int(number), text))
        else:
            nest[-1].append((int(number), int(value, 0)))
    return nest[0]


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
