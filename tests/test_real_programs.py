"""Real programs do real work, traced, with the same results as untraced."""
import re
import shutil

import pytest

from harness.paths import TRACER
from harness.process import Caps, run
from harness.real_programs import (GOFMT, HUGO, caddy, caddy_serving, check_standard_tests, fetch,
                                   goldmark, patched_share, requests_per_second, write_hugo_site)
from harness.toolchains import GC_TOOLCHAINS

GOLDMARK = "github.com/yuin/goldmark"
GOLDMARK_SYMBOL = "github_0com_1yuin_1goldmark"
# The name in the trace, and gccgo's symbol for it.
COUNTED = {
    "main.render": "main.render",
    f"{GOLDMARK}/ast.NewHeading": f"{GOLDMARK_SYMBOL}_1ast.NewHeading",
    f"{GOLDMARK}/parser.ProcessDelimiters": f"{GOLDMARK_SYMBOL}_1parser.ProcessDelimiters",
    f"{GOLDMARK}/ast.(*BaseNode).AppendChild": f"{GOLDMARK_SYMBOL}_1ast.BaseNode.AppendChild",
}


def debugger_counts(symbols, program, *arguments, cwd):
    """gdb counts a hit twice if a signal lands on it, so preemption and -pg's timer are off."""
    commands = ["set debuginfod enabled off", "handle all nostop noprint pass", "set language c",
                "set environment GODEBUG asyncpreemptoff=1", "set breakpoint pending on"]
    for number, symbol in enumerate(symbols, 1):
        commands += [f"break *'{symbol}'", f"ignore {number} 1000000000"]
    commands += ["tbreak __monstartup", "run", "return", "continue", "info breakpoints"]
    options = [f"--eval-command={command}" for command in commands]
    listing = run(["gdb", "-nx", "-batch", *options, "--args", program, *arguments], cwd,
                  caps=Caps(seconds=600)).checked().stdout
    return [int(hits) for hits in re.findall(r"already hit (\d+) time", listing)]


@pytest.mark.long
def test_goldmark_counts_agree_with_a_debugger(tracer):
    tracer.record_unchanged(goldmark(), 12)
    counts = tracer.call_counts()
    assert [counts[name] for name in COUNTED] == debugger_counts(
        COUNTED.values(), goldmark(), 12, cwd=tracer.folder)


def test_gofmt_formats_a_tree(tracer, size):
    sources = GOFMT.resolve().parents[1] / "src" / size("container", "net")
    tree = shutil.copytree(sources, tracer.folder / "tree")
    for file in tree.rglob("*.go"):
        file.write_text(file.read_text().replace("\t", "  "))
    assert tracer.record_unchanged(GOFMT, tree, options=("-P", ".")).status == 0
    assert tracer.call_counts()["main.processFile"] == len(list(tree.rglob("*.go")))


@pytest.mark.long
def test_hugo_builds_a_site(tracer):
    def files(name):
        root = tracer.folder / name
        return {file.relative_to(root): file.read_bytes() for file in root.rglob("*.*")}

    write_hugo_site(tracer.folder, pages=30)
    run([HUGO, "--destination", "bare"], tracer.folder).checked()
    tracer.output("record", "-P", ".", HUGO, "--destination", "traced")
    assert len(files("bare")) > 30 and files("traced") == files("bare")
    assert tracer.call_counts()[f"{GOLDMARK}/parser.(*atxHeadingParser).Open"] == 30


@pytest.mark.long
def test_caddy_serves_load(tracer):
    with caddy_serving(tracer.folder, TRACER, "record", "-P", ".") as (_, port):
        for n in range(100):
            assert fetch(port, f"/?page{n}") == (200, f"<p>PAGE{n}</p>\n".encode())
        assert fetch(port, "/absent")[0] == 404
        requests_per_second(port, seconds=2)
    assert tracer.call_counts()["net/http.serverHandler.ServeHTTP"] > 101


@pytest.mark.long
@pytest.mark.parametrize("program", [lambda: GOFMT, lambda: HUGO, caddy],
                         ids=["gofmt", "hugo", "caddy"])
def test_nearly_every_function_can_be_patched(tracer, program):
    assert patched_share(tracer, program()) >= 0.99


@pytest.mark.long
@pytest.mark.parametrize("toolchain", GC_TOOLCHAINS, ids=str)
@pytest.mark.parametrize("package", ["sync", "context", "encoding/json", "net/http"])
def test_standard_library_tests(tracer, toolchain, package):
    check_standard_tests(tracer, toolchain, package, f"-P ^{package}[.]")
    assert sum(name.startswith(f"{package}.") for name in tracer.call_counts()) > 20
